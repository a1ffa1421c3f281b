/* What holds of real numbers, and not of floats. */
#include <string.h>

int unordered(double x, double y)
{
    if (x < y || x >= y)
        return 0;
    if (x == x)                                 /* expect true:feasible false:feasible */
        return 1;
    if (-x != -x)                               /* expect true:feasible */
        return 2;
    return 3;
}

int zeros(double x)
{
    if (x >= 0)
        if (1 / x < 0)                          /* expect true:feasible false:feasible */
            return 1;
    if (x > 0)
        if (x * x > 0)                          /* expect true:feasible false:feasible */
            return 2;
    if (x >= 0)
        if (x * 0 >= 0)                         /* expect true:feasible false:feasible */
            return 3;
    return 0;
}

int rounded(double x, int i)
{
    float narrow = x, tenth = 0.1f;
    if (x > 0)
        if (narrow == 0)                        /* expect true:feasible false:feasible */
            return 1;
    if (tenth > 0.1)                            /* expect true:feasible false:infeasible */
        if (i == 16777217)
            if ((float)i == 16777216.0f)        /* expect true:feasible */
                return 2;
    return 0;
}

int punned(void)
{
    union { float real; int whole; } both = {.real = 1};
    if (both.whole == 0x3f800000)               /* expect true:feasible */
        both.whole = 0x40000000;
    if (both.real == 2)                         /* expect true:feasible */
        return 1;
    return 0;
}
