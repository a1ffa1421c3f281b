/* A counter that moves by two. */
int doubled(int n) {
    int x = 0, i;
    for (i = 0; i < n && i < 1000; i++) x += 2;
    if (x != 2 * i)   /* expect true:infeasible */
        return 1;
    return 0;
}
