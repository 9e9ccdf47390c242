// Prints the core's clock in hertz, from a chain of adds of a register, which no core folds.
#include <stdio.h>
#include <time.h>

enum { ADDS = 100, TRIPS = 2000, TRIES = 150 };

static long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

int main(void) {
    long quickest = 1L << 60, sum = 0, step = 1;
    for (int try = 0; try < TRIES; try++) {
        long started = now_ns();
        for (int trip = 0; trip < TRIPS; trip++)
#ifdef __x86_64__
            __asm__ volatile(".rept %c2\nadd %1, %0\n.endr" : "+&r"(sum) : "r"(step), "n"(ADDS));
#else
            __asm__ volatile(".rept %c2\nadd %0, %0, %1\n.endr" : "+&r"(sum) : "r"(step), "n"(ADDS));
#endif
        long took = now_ns() - started;
        if (took < quickest) quickest = took;
    }
    printf("%.0f\n", 1e9 * ADDS * TRIPS / quickest);
}
