// Prints the core's clock in hertz, from a chain of adds of a register, which no core folds.
#include <stdio.h>
#include <time.h>

enum { ADDS = 100, TRIPS = 2000, TRIES = 150 };

// The compiler cannot merge adds whose values it does not see.
#define HIDE(value) __asm__ volatile("" : "+r"(value))
#define TEN_TIMES(code) { code code code code code code code code code code }

static long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

int main(void) {
    long quickest = 1L << 60, sum = 0, step = 1;
    HIDE(step);
    for (int try = 0; try < TRIES; try++) {
        long started = now_ns();
        for (int trip = 0; trip < TRIPS; trip++)
            TEN_TIMES(TEN_TIMES(sum += step; HIDE(sum);))
        long took = now_ns() - started;
        if (took < quickest) quickest = took;
    }
    printf("%.0f\n", 1e9 * ADDS * TRIPS / quickest);
}
