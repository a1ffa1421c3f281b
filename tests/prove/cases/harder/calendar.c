/* Dates, gains and a table of handlers. */
static const int lengths[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};

static int is_leap(int year)
{
    return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
}

int days_in(int year, int month)
{
    if (month < 0 || month > 11)
        return -1;
    int days = lengths[month] + (month == 1 && is_leap(year));
    if (days < 28)                              /* expect true:infeasible false:feasible */
        return -2;
    if (days == 29)                             /* expect true:feasible false:feasible */
        if (year & 1)                           /* expect true:infeasible false:feasible */
            return -3;
    return days;
}

int clock_face(unsigned seconds)
{
    unsigned of_day = seconds % 86400, hours = of_day / 3600, minutes = (of_day - hours * 3600) / 60;
    if (hours > 23)                             /* expect true:infeasible false:feasible */
        return -1;
    if (minutes > 59)                           /* expect true:infeasible false:feasible */
        return -2;
    return hours * 100 + minutes;
}

int peak(const float *samples, int count)
{
    float highest = 0;
    for (int i = 0; i < count; i++)
        if (samples[i] > highest)
            highest = samples[i];
    if (highest < 0)                            /* expect true:infeasible false:feasible */
        return -1;
    if (highest > 1)
        highest = 1;
    if (highest * 100 > 200)                    /* expect true:open false:feasible */
        return -2;
    return 0;
}

static unsigned gcd(unsigned a, unsigned b)
{
    return b ? gcd(b, a % b) : a;
}

int reduced(unsigned top, unsigned bottom)
{
    if (bottom == 0)
        return -1;
    unsigned common = gcd(top, bottom);
    if (common == 0)                            /* expect true:open false:feasible */
        return -2;
    return top / common;
}

int sorted_pair(int *values)
{
    for (int i = 0; i < 4; i++)
        if (values[i] < 0)
            return -1;
    if (values[2] < 0)                          /* expect true:open false:feasible */
        return -2;
    return 0;
}
