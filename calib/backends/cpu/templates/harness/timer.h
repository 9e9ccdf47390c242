// Wall time, and what reading it costs.
static double timer_overhead_ns;
static long timer_step_ns, ruler_trips;

// Whole nanoseconds: a double loses them when the clock has run for long.
long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

static long time_kernel(kernel_fn *kernel, long trips, void *state) {
    long start = now_ns();
    kernel(trips, state);
    return now_ns() - start;
}

static int ascending(const void *a, const void *b) {
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

// The mean of the middle half sees through a coarse timer, as a median would not.
static double typical_chain_ns(long trips) {
    enum { COUNT = 64 };
    long times[COUNT], sum = 0;
    for (int i = 0; i < COUNT; i++) times[i] = time_kernel(add_chain, trips, NULL);
    qsort(times, COUNT, sizeof *times, ascending);
    for (int i = COUNT / 4; i < 3 * COUNT / 4; i++) sum += times[i];
    return sum / (COUNT / 2.0);
}

static void study_timer(void) {
    timer_step_ns = LONG_MAX;
    for (int i = 0; i < 32; i++) {
        long start = now_ns(), end;
        while ((end = now_ns()) == start) continue;
        if (end - start < timer_step_ns) timer_step_ns = end - start;
    }
    double one = typical_chain_ns(4), three = typical_chain_ns(12), per_trip = (three - one) / 8;
    timer_overhead_ns = fmin(fmax(one - 4 * per_trip, 0), 2.0 * timer_step_ns);
    // A coarse or slow timer needs longer runs for the same precision.
    options.span_ns = fmax(options.span_ns, 400.0 * timer_step_ns);
    ruler_trips = 1 + fmax(5000, 200.0 * timer_step_ns) / fmax(per_trip, 10);
}

struct rulers { long chain_ns, probe_ns; };

static struct rulers read_rulers(void) {
    neighbour_probe(4, NULL);  // a large kernel may have pushed both loops out of the instruction cache
    add_chain(1, NULL);
    long chain_ns = time_kernel(add_chain, ruler_trips, NULL);
    return (struct rulers){chain_ns, time_kernel(neighbour_probe, ruler_trips, NULL)};
}

// This steers only how long sampling goes on. Which samples count is decided later, from the samples.
static int is_quiet(struct rulers rulers) {
    double adds = CHAIN_ADDS / (rulers.chain_ns - timer_overhead_ns);
    double rate = 1000 * PROBE_NOPS / (rulers.probe_ns - timer_overhead_ns) / adds;
    return !options.quiet || rate > (1 - PROBE_SLACK) * options.quiet;
}

int core_is_quiet(void) { return is_quiet(read_rulers()); }
