// `threads HOW` walks arrays that miss the first level, in one of several arrangements.
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 3, SMALL = 256 << 10, LARGE = 4 << 20, VISITS = 300000 };
#define IS(name) !strcmp(how, name)

static const char *how;
static pthread_barrier_t *started;
static volatile char *common, own[WORKERS][SMALL];

// Half of its misses are of its own lines, which it writes.
static void *work(void *number) {
    long size = IS("far") ? LARGE : SMALL, writes = IS("written") || IS("mapped") || IS("forked");
    volatile char *mine = own[(long)number], *other = IS("parted") ? common + (long)number * SMALL : common;
    pthread_barrier_wait(started);
    for (long at = 0; at < 64L * VISITS; at += 64) {
        mine[at % SMALL]++;
        if (writes) other[at % size]++;
        else other[at % size];
    }
    return 0;
}

int main(int words, char **word) {
    pthread_t threads[WORKERS];
    pthread_barrierattr_t among_processes;
    how = word[1];
    started = mmap(0, sizeof *started, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_SHARED, -1, 0);
    pthread_barrierattr_init(&among_processes);
    pthread_barrierattr_setpshared(&among_processes, PTHREAD_PROCESS_SHARED);
    pthread_barrier_init(started, &among_processes, IS("in-turn") ? 1 : WORKERS);
    common = mmap(0, LARGE, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | (IS("mapped") ? MAP_SHARED : MAP_PRIVATE), -1, 0);
    for (long at = 0; at < WORKERS * SMALL; at += 64) common[at] = 1;
    for (long each = 0; each < WORKERS; each++) {
        if (!IS("mapped") && !IS("forked")) pthread_create(&threads[each], 0, work, (void *)each);
        else if (!fork()) work(0), _exit(0);
        if (IS("in-turn")) pthread_join(threads[each], 0);
    }
    for (long each = 0; each < WORKERS && !IS("in-turn"); each++)
        if (wait(0) < 0) pthread_join(threads[each], 0);
}
