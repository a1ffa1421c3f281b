/* What strlen and strchr find holds only until the bytes change. */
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
