#define LIMIT 4
#define IS_FULL(queue) ((queue)->count == LIMIT)

struct queue { int items[LIMIT]; unsigned count : 4; };

static int twice(int value) { return value < 0 ? 0 : 2 * value; }

int push(struct queue *queue, int value)
{
    if (!queue || IS_FULL(queue))
        return -1;
    int stored = twice(value);
    switch (stored) {
    case 0: stored = 1; break;
    case 2: stored++;
    }
    queue->items[queue->count++] = stored;
    return stored;
}

int main(int count, char **words)
{
    static struct queue queue;
    int last = 0;
    for (int i = 0; i < 3 * count; i++)
        last = push(&queue, i);
    return last > 0 && queue.items[0] == 7;
}
