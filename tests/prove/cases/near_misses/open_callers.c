/* A bodyless function may call whatever is not static, with any arguments. */
void elsewhere(void);

static int last;
static int *target = &last;

static void store(int *where, int value) { *where = value; }
void poke(int value) { store(target, value); }

static int only_small(int n)
{
    if (n > 9)                                  /* expect true:infeasible false:feasible */
        return 1;
    return 0;
}

int also_public(int n)
{
    if (n > 9)                                  /* expect true:feasible false:feasible */
        return 1;
    return 0;
}

int main(void)
{
    last = 0;
    elsewhere();
    if (last)                                   /* expect true:feasible false:feasible */
        return 1;
    return only_small(3) + also_public(3);
}
