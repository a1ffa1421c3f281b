/* C may evaluate these operands in either order. */
#include <stdlib.h>

static int shared;
static int set(void) { shared = 1; return 0; }
static int get(void) { return shared; }
static int second(int a, int b) { return a + b; }

int interfering(void)
{
    shared = 0;
    if (second(set(), get()))                   /* expect true:feasible false:feasible */
        return 1;
    return 0;
}

static int checked(int x) { if (x < 0) exit(1); return x; }
static int sign(int x)
{
    if (x < 0)                                  /* expect true:feasible false:feasible */
        return -1;
    return 1;
}
int may_stop(int x) { return second(checked(x), sign(x)); }

static int fails(void) { exit(1); }
int stops(int x)
{
    return second(fails(),
                  x ? 1 : 2);                   /* expect true:feasible false:feasible */
}
