/* Clean-up paths, growing buffers and list walks. */
#include <stdio.h>
#include <stdlib.h>

struct node { struct node *next; int key; };

int copy(const char *from, const char *to)
{
    int status = -1;
    FILE *in = fopen(from, "r"), *out = NULL;
    if (!in)
        goto done;
    if (!(out = fopen(to, "w")))
        goto done;
    status = 0;
    for (int c; (c = getc(in)) != EOF;)
        if (putc(c, out) == EOF)
            status = -2;
done:
    if (status != -1)
        if (!out)                               /* expect true:infeasible false:feasible */
            return 1;
    if (out)
        if (!in)                                /* expect true:infeasible false:feasible */
            return 2;
    return status;
}

char *slurp(FILE *in)
{
    size_t length = 0, room = 16;
    char *text = malloc(room);
    for (int c; text && (c = getc(in)) != EOF;) {
        if (length == room) {
            if (room > 1 << 20)
                break;
            text = realloc(text, room *= 2);
        }
        if (length >= room)                     /* expect true:infeasible false:feasible */
            abort();
        if (text)                               /* expect true:feasible false:feasible */
            text[length++] = c;
    }
    return text;
}

int unlink_key(struct node **first, int key)
{
    struct node *before = NULL, *at = *first;
    int skipped = 0;
    while (at && at->key != key) {
        before = at;
        at = at->next;
        skipped = 1;
    }
    if (!at)
        return 0;
    if (at->key != key)                         /* expect true:infeasible false:feasible */
        return -1;
    if (skipped)
        if (!before)                            /* expect true:infeasible false:feasible */
            return -2;
    return 1;
}
