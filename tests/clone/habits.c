/* habits HOW TRIPS: a program for the tracer's tests, which does the same in every run. */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static unsigned char memory[32 << 20] __attribute__((aligned(1 << 14)));
static unsigned long seed = 1;
static volatile long sink;

static unsigned long any(unsigned long limit) {
    seed = seed * 6364136223846793005UL + 1442695040888963407UL;
    return (seed >> 33) % limit;
}

/* 256 functions, far enough apart to crowd some sets. */
#define ONE(n) \
    static __attribute__((aligned(128))) void step##n(void) { \
        if (seed >> 40 & 1) sink += 0x##n; \
        sink ^= sink >> 3; \
    }
#define NAME(n) step##n,
#define FOUR(make, n) make(n##0) make(n##1) make(n##2) make(n##3)
#define SIXTEEN(make, n) FOUR(make, n##0) FOUR(make, n##1) FOUR(make, n##2) FOUR(make, n##3)
#define MANY(make, n) SIXTEEN(make, n##0) SIXTEEN(make, n##1) SIXTEEN(make, n##2) SIXTEEN(make, n##3)
#define ALL(make) MANY(make, 0) MANY(make, 1) MANY(make, 2) MANY(make, 3)
ALL(ONE)
static void (*const steps[])(void) = {ALL(NAME)};

/* Reuse at every distance, conflicts, loads that span two lines, and writes to what was just read. */
static __attribute__((noinline)) void mixed(long trips) {
    for (long trip = 0; trip < trips; trip++) {
        long word;
        memcpy(&word, memory + any(1024 << any(12)), sizeof word);
        sink += word;
        memory[any(12) * 8192 + 4096]++;
        steps[any(8 << any(6))]();
    }
}

static void sweeps(long lines) {
    for (int sweep = 0; sweep < 3; sweep++)
        for (long line = 0; line < lines; line++) sink += ((volatile unsigned char *)memory)[64 * line];
}

int main(int count, char **words) {
    /* The stack then falls on the same sets, whatever is in the environment. */
    volatile char gap[1 + (unsigned long)__builtin_frame_address(0) % (1 << 18)];
    long trips = atol(words[2]) + (gap[0] = 0);
    if (!strcmp(words[1], "sweeps")) sweeps(trips);
    else mixed(trips);
    if (!strcmp(words[1], "fails-to-exec")) {
        execl("", "", (char *)NULL);
        mixed(trips);
    }
    if (!strcmp(words[1], "child-aborts") || !strcmp(words[1], "child-is-killed")) {
        int ready[2];
        pid_t child = pipe(ready) ? -1 : fork();
        if (child < 0) return 1;
        if (!child) {
            mixed(trips);
            if (write(ready[1], "", 1) == 1 && !strcmp(words[1], "child-aborts")) abort();
            pause();
        }
        if (read(ready[0], &count, 1) == 1 && !strcmp(words[1], "child-is-killed")) kill(child, SIGKILL);
        wait(NULL);
    }
#ifdef __x86_64__
    if (!strcmp(words[1], "unknown")) __asm__ volatile(".byte 0x62, 0xf1, 0x7d, 0x48, 0xef, 0xc0"); /* AVX-512 */
#endif
    return 0;
}
