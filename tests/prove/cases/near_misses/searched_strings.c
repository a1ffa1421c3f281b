/* What the C library promises of bytes and strings, and no more. */
#include <stdio.h>
#include <string.h>

int rewritten(char *text, char *alias)
{
    size_t n = strlen(text);
    alias[0] = 'x';
    if (text[n])                                /* expect true:feasible false:feasible */
        return 1;
    char *found = strchr(text, ':');
    if (found) {
        alias[1] = ';';
        if (*found != ':')                      /* expect true:feasible false:feasible */
            return 2;
    }
    return 0;
}

int from_the_middle(char *text)
{
    text[0] = 0;
    if (strlen(text + 1) > 3)                   /* expect true:feasible false:feasible */
        return 1;
    if (strlen(text) > 3)                       /* expect true:infeasible false:feasible */
        return 2;
    return 0;
}

int pushed_back(int c, FILE *stream)
{
    int result = ungetc(c, stream);
    if (c == EOF) {
        if (result == EOF)                      /* expect true:feasible false:infeasible */
            return 1;
    } else if (result == EOF)                   /* expect true:feasible false:feasible */
        return 2;
    if (putchar(EOF) == 255)                    /* expect true:feasible false:feasible */
        return 3;
    return 0;
}
