// Simulated time, and the pseudo-instructions that mark a stretch of it in gem5's statistics.
long now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

int core_is_quiet(void) { return 1; }

// The same stretch of adds in both units.
static struct { long cycles, ns; } ruler;
enum { RULER_TRIPS = 30, RESET_STATISTICS = 0x40, DUMP_STATISTICS = 0x41 };

#ifdef __x86_64__
enum { CLOCK_STEP = 1 };
#define TELL_GEM5(what) __asm__ volatile(".byte 0x0f, 0x04\n.short %c0" :: "n"(what), "D"(0L), "S"(0L) : "rax", "memory")

// In gem5 this counts the core's own cycles.
static long now_cycles(void) {
    uint32_t low, high;
    __asm__ volatile("lfence\nrdtsc\nlfence" : "=a"(low), "=d"(high) :: "memory");
    return (long)high << 32 | low;
}
#else
enum { CLOCK_STEP = 3 };  // a nanosecond is the finest time there is
#define TELL_GEM5(what) \
    __asm__ volatile("mov x0, 0\nmov x1, 0\n.inst 0xff000110 | %c0 << 16" :: "n"(what) : "x0", "x1", "memory")

static long now_cycles(void) {
    static long start;
    if (!start) start = now_ns();
    return ruler.ns ? (now_ns() - start) * ruler.cycles / ruler.ns : 0;
}
#endif

static __attribute__((noinline)) long cycles_of_load(const void *at) {
    long start = now_cycles();
    (void)*(const volatile long *)at;
    return now_cycles() - start;
}

long load_cycles(const void *at) {
    long cycles = cycles_of_load(at);
    return cycles - cycles_of_load(at) + 1;
}

static void reset_statistics(void) { TELL_GEM5(RESET_STATISTICS); }
static void dump_statistics(void) { TELL_GEM5(DUMP_STATISTICS); }

static __attribute__((noinline)) long time_trips(const struct point *point, long trips) {
    long start = now_cycles();
    point->kernel(trips, point->state);
    return now_cycles() - start;
}

// The first pass fills the caches. The difference of the next two leaves out the calls that read the time.
static void read_ruler(void) {
    const struct point adds = {.kernel = add_chain};
    long cycles[3], ns[3];
    for (int pass = 0; pass < 3; pass++) {
        long start = now_ns();
        cycles[pass] = time_trips(&adds, 1 + pass * RULER_TRIPS);
        ns[pass] = now_ns() - start;
    }
    ruler.cycles = cycles[2] > cycles[1] ? cycles[2] - cycles[1] : RULER_TRIPS * CHAIN_ADDS;
    ruler.ns = ns[2] > ns[1] ? ns[2] - ns[1] : 1;
}
