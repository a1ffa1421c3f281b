/* cflags: -O2 -ffast-math */
int folded(double x)
{
    if (x > 1.0)
        if (x < 0.5)                            /* expect true:feasible */
            return 1;
    return 0;
}
