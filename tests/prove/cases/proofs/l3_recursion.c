/* What every call of a recursive function guarantees, its own calls included. */
struct tree { struct tree *left, *right; };

static int count(struct tree *t)
{
    if (!t)                                     /* expect true:infeasible false:feasible */
        return 0;
    return 1 + (t->left ? count(t->left) : 0);
}

static int odd(int n);

static int even(int n)
{
    if (n < 0)                                  /* expect true:infeasible false:feasible */
        return 0;
    return n > 0 ? odd(n - 1) : 1;
}

static int odd(int n)
{
    return n > 0 ? even(n - 1) : 0;
}

static int deeper(int depth, int *first)
{
    int mine = depth;
    if (depth == 5)                             /* expect true:feasible false:feasible */
        return *first;
    if (first && *first == depth - 3)           /* expect true:feasible false:feasible */
        *first = -1;
    deeper(depth + 1, first ? first : &mine);
    if (mine < 0)                               /* expect true:feasible false:feasible */
        return 1;
    return 0;
}

int survey(struct tree *t, int n)
{
    int sum = t ? count(t) : 0;
    return sum + (n >= 0 ? even(n) : deeper(0, 0));
}
