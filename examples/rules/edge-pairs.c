static int grade(int score)
{
    int points = 0;
    if (score >= 50)
        points++;
    if (score >= 80)
        points++;
    return points;
}

int main(int argc, char **argv)
{
    (void)argv;
    return grade(10 * argc) + grade(90) != 2;
}
