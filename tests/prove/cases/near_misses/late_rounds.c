/* Definitions that are read, or overwritten, only many rounds later. */
int late(unsigned n)
{
    int mark = 0;                               /* expect def:A */
    int seen = 0;
    for (unsigned i = 0; i < n; i++) {
        if (i == 70)
            mark = 1;                           /* expect def:B */
        if (i == 90)
            seen = mark;                        /* expect use:B:feasible use:A:open */
    }
    if (seen)                                   /* expect true:feasible false:feasible */
        return mark;                            /* expect use:B:feasible */
    return mark;                                /* expect use:A:feasible use:B:feasible */
}

int nested(int rows, int columns)
{
    int state = 0;
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++) {
            if (state == 2 && row == 5)         /* expect true:feasible */
                return 1;
            if (column == 4)
                state = state == 1 ? 2 : 1;
        }
    return 0;
}
