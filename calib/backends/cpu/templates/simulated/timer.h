// Simulated time, and the pseudo-instructions that mark a stretch of it in gem5's statistics.
long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

int core_is_quiet(void) { return 1; }

// The same stretch of adds in both units.
static struct { long cycles, ns; } ruler;
enum { RULER_TRIPS = 100, RESET_STATISTICS = 0x40, DUMP_STATISTICS = 0x41 };

#include "isa.h"

static __attribute__((noinline)) long cycles_of_load(const void *at) {
    long start = now_cycles();
    (void)*(const volatile long *)at;
    return now_cycles() - start;
}

// The searches compare ratios. What is added for a coarse clock keeps its error from looking like a miss.
long load_cycles(const void *at) {
    long cycles = cycles_of_load(at);
    return cycles - cycles_of_load(at) + 1 + 8 * (CLOCK_STEP - 1);
}

static void reset_statistics(void) { TELL_GEM5(RESET_STATISTICS); }
static void dump_statistics(void) { TELL_GEM5(DUMP_STATISTICS); }

static __attribute__((noinline)) long time_trips(const struct point *point, long trips) {
    long start = now_cycles();
    point->kernel(trips, point->state);
    return now_cycles() - start;
}

// Two passes fill the caches and the predictors. The difference of the last two leaves out the calls that read the time.
static void read_ruler(void) {
    const struct point adds = {.kernel = add_chain};
    long cycles[4], ns[4];
    for (int pass = 0; pass < 4; pass++) {
        long start = now_ns();
        cycles[pass] = time_trips(&adds, 10 + pass / 3 * RULER_TRIPS);
        ns[pass] = now_ns() - start;
    }
    ruler.cycles = cycles[3] > cycles[2] ? cycles[3] - cycles[2] : RULER_TRIPS * CHAIN_ADDS;
    ruler.ns = ns[3] > ns[2] ? ns[3] - ns[2] : 1;
}
