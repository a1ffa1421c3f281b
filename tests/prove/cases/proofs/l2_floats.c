/* Comparisons, copies and signs of floats. */
#include <math.h>

struct range { float low, high; };

int ordered(double x)
{
    if (x > 1.0)                                /* expect true:feasible false:feasible */
        if (x < 0.5)                            /* expect true:infeasible false:feasible */
            return 1;
    return 0;
}

int widened(struct range *r)
{
    double low = r->low;
    if (low >= r->high)
        return 0;
    if (r->high < r->low)                       /* expect true:infeasible false:feasible */
        return 1;
    return 2;
}

static double clamp(double x)
{
    return x < 0 ? 0 : x > 1 ? 1 : x;
}

int clamped(double x)
{
    double y = clamp(x);
    if (y > 1.5)                                /* expect true:infeasible */
        return 1;
    if (y >= 0)                                 /* expect true:feasible false:feasible */
        return 2;
    return 3;
}

int squares(const double *x, unsigned n)
{
    double sum = 0;
    for (unsigned i = 0; i < n; i++)
        sum += x[i] * x[i];
    if (n == 0)
        return 0;
    if (sum / n < -1)                           /* expect true:infeasible */
        return 1;
    if (fabs(x[0]) < 0)                         /* expect true:infeasible false:feasible */
        return 2;
    return 0;
}

int truth(float x)
{
    if (!x && x > 0)                            /* expect true:feasible */
        return 1;
    if (x == 0)
        if (x)                                  /* expect true:infeasible false:feasible */
            return 2;
    return 0;
}
