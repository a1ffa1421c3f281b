#include <stdlib.h>

static int process(size_t size)
{
    char *input = malloc(size);
    if (!input)
        return 1;
    char *output = calloc(2, size);
    if (!output) {
        free(input);
        return 1;
    }
    free(input);
    if (size > 4096) {
        free(output);
        return 1;
    }
    free(output);
    return 0;
}

int main(void)
{
    return process(16);
}
