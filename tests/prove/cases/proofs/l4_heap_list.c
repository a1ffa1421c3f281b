/* Every node of a heap list holds a digit, and the list is empty exactly when nothing was pushed. */
#include <stdio.h>
#include <stdlib.h>

struct node { int digit; struct node *next; };

int main(void)
{
    struct node *top = NULL;
    int pushed = 0;
    int c;

    while ((c = getchar()) >= '0' && c <= '9') {
        struct node *n = malloc(sizeof *n);

        if (n == NULL)
            return 1;
        n->digit = c - '0';
        n->next = top;
        top = n;
        pushed = 1;
    }
    if (pushed &&                               /* expect true:feasible false:feasible */
        top == NULL)                            /* expect true:infeasible false:feasible */
        return 2;
    for (struct node *n = top; n != NULL; n = n->next) { /* expect true:feasible false:feasible */
        if (n->digit > 9)                       /* expect true:open false:feasible */
            return 3;
        if (n->digit == 9)                      /* expect true:feasible false:feasible */
            puts("nine");
    }
    return 0;
}
