/* A test that leads to a null pointer's access is worth running. A test after the access is not. */
struct box { int size; };

int crashes(struct box *box)
{
    if (!box)                                   /* expect true:feasible false:feasible */
        box->size = 0;
    return 0;
}

int too_late(struct box *box)
{
    int size = box->size;
    if (!box)                                   /* expect true:infeasible false:feasible */
        return -1;
    return size;
}

int one_way(struct box *box, int look)
{
    int size = look ? box->size : 0;
    if (!box)                                   /* expect true:feasible false:feasible */
        return -1;
    return size;
}
