/* What the C library promises of counts and of cleared memory, and where each promise ends. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct buffer { char *data; size_t length, room; };

int zeroed(void)
{
    struct buffer *b = calloc(1, sizeof *b);
    if (!b)
        return -1;
    if (b->length)                              /* expect true:infeasible false:feasible */
        return 1;
    return 0;
}

int cleared(struct buffer *b, int i)
{
    int counts[8];
    memset(counts, 0, sizeof counts);
    if (counts[i & 7])                          /* expect true:infeasible false:feasible */
        return 1;
    counts[7] = 1;
    memset(counts, 0, 7 * sizeof *counts);
    if (counts[i & 7])                          /* expect true:feasible false:feasible */
        return 2;
    b->room = 4;
    memset(b, 0, sizeof b->data + 1);
    if (b->room != 4)                           /* expect true:infeasible false:feasible */
        return 3;
    if (b->length)                              /* expect true:feasible false:feasible */
        return 4;
    memset(b, 1, sizeof *b);
    if (b->room)                                /* expect true:feasible */
        return 5;
    return 0;
}

int counted(int file)
{
    char text[64];
    int x, y;
    ssize_t got = read(file, text, sizeof text);
    if (got > 64)                               /* expect true:infeasible false:feasible */
        return 1;
    if (got == 64)                              /* expect true:feasible false:feasible */
        return 2;
    if (got < 0)                                /* expect true:feasible false:feasible */
        return 3;
    if (fread(text, 4, 10, stdin) > 10)         /* expect true:infeasible false:feasible */
        return 4;
    got = scanf("%d %d", &x, &y);
    if (got > 2)                                /* expect true:infeasible false:feasible */
        return 5;
    if (got == 2)                               /* expect true:feasible false:feasible */
        return 6;
    if (!memcpy(text, "x", 2))                  /* expect true:infeasible false:feasible */
        return 7;
    return 0;
}

int measured(char *text, char *other)
{
    if (strlen(text) > 10)
        return 0;
    if (strlen(text) > 20)                      /* expect true:infeasible false:feasible */
        return 1;
    *other = 'x';
    if (strlen(text) > 20)                      /* expect true:feasible false:feasible */
        return 2;
    return 3;
}

int bucket(unsigned hash, unsigned size)
{
    if (size == 0)
        return -1;
    if (hash % size >= size)                    /* expect true:infeasible false:feasible */
        return 1;
    return 0;
}
