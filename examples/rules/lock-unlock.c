#include <pthread.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int balance = 10;

int withdraw(int amount)
{
    if (amount <= 0)
        return 0;
    pthread_mutex_lock(&mutex);
    if (amount < 0) {
        pthread_mutex_unlock(&mutex);
        return 0;
    }
    if (amount > balance) {
        pthread_mutex_unlock(&mutex);
        return 0;
    }
    balance -= amount;
    pthread_mutex_unlock(&mutex);
    return 1;
}

int main(void)
{
    return !withdraw(3);
}
