/* Variable-length integers, UTF-8 and hexadecimal digits. */
#include <stddef.h>

int varint(const unsigned char *bytes, size_t length, unsigned *value)
{
    unsigned shift = 0;
    *value = 0;
    for (size_t at = 0; at < length && at < 5; at++) {
        if (shift > 28)                         /* expect true:open false:feasible */
            return -2;
        *value |= (bytes[at] & 127u) << shift;
        if (!(bytes[at] & 128))                 /* expect true:feasible false:feasible */
            return at + 1;
        shift += 7;
    }
    return -1;
}

int two_bytes(const unsigned char *s)
{
    if (s[0] < 0xc2 || s[0] > 0xdf || (s[1] & 0xc0) != 0x80)
        return -1;
    int point = (s[0] & 0x1f) << 6 | (s[1] & 0x3f);
    if (point < 0x80)                           /* expect true:infeasible false:feasible */
        return -2;
    if (point > 0x7ff)                          /* expect true:infeasible false:feasible */
        return -3;
    if (point == 0x7ff)                         /* expect true:feasible false:feasible */
        return 0;
    return point;
}

static int digit(int c)
{
    if (c >= '0' && c <= '9')
        return c - '0';
    c |= 32;
    return c >= 'a' && c <= 'f' ? c - 'a' + 10 : -1;
}

int hex_byte(const char *s)
{
    int high = digit(s[0]), low = digit(s[1]);
    if ((high | low) < 0)
        return -1;
    if (high * 16 + low > 255)                  /* expect true:infeasible false:feasible */
        return -2;
    return high * 16 + low;
}

int bits_set(unsigned char byte)
{
    int count = 0;
    for (unsigned rest = byte; rest; rest >>= 1)
        count += rest & 1;
    if (count > 8)                              /* expect true:open false:feasible */
        return -1;
    if (count == 8)                             /* expect true:feasible false:feasible */
        return 0;
    return count;
}
