/* What C leaves undefined may have any value. */
#include <limits.h>

int overflow(int x)
{
    if (x == INT_MAX) {
        if (x + 1 > x)                          /* expect true:feasible false:feasible */
            return 1;
    }
    return 0;
}

int unset(int c)
{
    int x;
    if (c)
        x = 1;
    if (x == 2) {
        if (x == 3)                             /* expect true:feasible */
            return 1;
    }
    return 0;
}

int shifted(unsigned n)
{
    if (n > 40) {
        if ((1u << n) == 3)                     /* expect true:feasible */
            return 1;
    }
    return 0;
}

int divided(int a, int b)
{
    if (b == 0 && a == 0) {
        if (a / b == 5)                         /* expect true:feasible */
            return 1;
    }
    return 0;
}
