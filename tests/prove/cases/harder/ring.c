/* A ring buffer and a frame decoder, driven from main. */
#include <stdio.h>

#define SIZE 8
static unsigned char slots[SIZE];
static unsigned head, tail, used;

static int push(int byte)
{
    if (used == SIZE)
        return 0;
    slots[head] = byte;
    head = (head + 1) % SIZE;
    used++;
    return 1;
}

static int pop(void)
{
    if (used == 0)                              /* expect true:infeasible false:feasible */
        return -1;
    int byte = slots[tail];
    tail = (tail + 1) % SIZE;
    used--;
    return byte;
}

int main(void)
{
    int c;
    while ((c = getchar()) != EOF) {
        if (c == '-' && used > 0) {
            if (pop() < 0)                      /* expect true:infeasible false:feasible */
                return 1;
        } else if (!push(c))                    /* expect true:feasible false:feasible */
            puts("full");
        if (used > SIZE)                        /* expect true:infeasible false:feasible */
            return 2;
        if (head >= SIZE)                       /* expect true:infeasible false:feasible */
            return 3;
        if (used == 0)
            if (head != tail)                   /* expect true:open false:feasible */
                return 4;
    }
    return 0;
}
