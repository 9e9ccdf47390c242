// Until its input closes, prints every few milliseconds the core's clock in hertz, and its no-ops a cycle.
// No core folds a chain of adds of a register. No-ops run at full width, unless another thread shares the core.
#include <poll.h>
#include <stdio.h>
#include <time.h>

enum { ADD_TRIPS = 200, NO_OP_TRIPS = 600, TRIES = 3, PAUSE_MS = 5 };

// The compiler cannot merge adds whose values it does not see.
#define HIDE(value) __asm__ volatile("" : "+r"(value))
#define TEN_TIMES(code) { code code code code code code code code code code }

static long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

int main(void) {
    long sum = 0, step = 1;
    HIDE(step);
    setvbuf(stdout, NULL, _IOLBF, 0);  // several write to one file
    do {
        long adds = 1L << 60, no_ops = adds;
        for (int try = 0; try < TRIES; try++) {
            long before = now_ns(), start = now_ns(), timer = start - before;
            for (int trip = 0; trip < ADD_TRIPS; trip++) TEN_TIMES(TEN_TIMES(sum += step; HIDE(sum);))
            long middle = now_ns();
            for (int trip = 0; trip < NO_OP_TRIPS; trip++) __asm__ volatile(".rept 100\nnop\n.endr");
            long end = now_ns();
            if (timer > (middle - start) / 10) timer = 0;  // it was interrupted
            if (middle - start - timer < adds) adds = middle - start - timer;
            if (end - middle - timer < no_ops) no_ops = end - middle - timer;
        }
        if (adds > 0 && no_ops > 0)
            printf("%.0f %.3f\n", 1e9 * 100 * ADD_TRIPS / adds, 1.0 * NO_OP_TRIPS / ADD_TRIPS * adds / no_ops);
    } while (!poll(&(struct pollfd){0, POLLIN, 0}, 1, PAUSE_MS));
}
