static int digit(int c)
{
    if (c < '0')
        return -1;
    if (c > '9')
        return -2;
    return c - '0';
}

int is_digit(int c)
{
    if (digit(c) < 0)
        return 0;
    return 1;
}

int value(int c)
{
    int found = digit(c);
    if (found == -1)
        return 0;
    return found;
}

int main(void)
{
    return is_digit(' ') + value('x') != -2;
}
