/* Each of N threads adds to one counter. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long total;

static void *count(void *unused)
{
    for (int i = 0; i < 500; i++)
        __atomic_fetch_add(&total, 1, __ATOMIC_SEQ_CST);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[16];
    int others = atoi(argv[argc - 1]) - 1;
    for (int i = 0; i < others; i++)
        if (pthread_create(&threads[i], 0, count, 0))
            return 1;
    count(0);
    for (int i = 0; i < others; i++)
        pthread_join(threads[i], 0);
    printf("figure total %ld\n", total);
    return 0;
}
