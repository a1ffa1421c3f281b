/* Checks and decodes the header of a small network packet. */
#include <stddef.h>
#include <stdint.h>

enum { HEADER = 4, ENCRYPTED = 0x80 };

static int payload_length(const uint8_t *packet, size_t size)
{
    if (size < HEADER)
        return -1;
    return packet[2] << 8 | packet[3];
}

int frame_size(const uint8_t *packet, size_t size)
{
    if (packet == NULL || size < HEADER)
        return -1;

    int encrypted = packet[0] & ENCRYPTED;
    int tag = 0;
    if (encrypted)
        tag = 16;

    int length = payload_length(packet, size);
    if (length < 0)
        return -1;
    if (encrypted)
        length += tag;
    return HEADER + length;
}
