// Cycles and events from the performance counters, where the machine lets us have them.
static int cycle_counter = -1;
static const char *no_pmu = "";

static int open_counter(uint32_t type, uint64_t config) {
    struct perf_event_attr attributes = {
        .type = type, .size = sizeof attributes, .config = config,
        .pinned = 1,  // never shared in time with other events: a count is whole or absent
        .exclude_kernel = 1, .exclude_hv = 1,
    };
    // A hybrid chip has a PMU for each kind of core. Linux takes the one of the CPU that is named, and otherwise
    // always the same one, which counts nothing on the other cores.
    return syscall(SYS_perf_event_open, &attributes, 0L, options.core, -1L, 0L);
}

// -1 when the counter is not running.
static long read_counter(int counter) {
    long count;
    return counter >= 0 && read(counter, &count, sizeof count) == sizeof count ? count : -1;
}

// Some hypervisors offer a counter that counts nothing, or not cycles. The add chain tells.
static int counts_cycles(int counter) {
    enum { TRIPS = 1000 };
    for (int tries = 0; tries < 20; tries++) {
        long before = read_counter(counter);
        add_chain(TRIPS, NULL);
        if (fabs((read_counter(counter) - before) / (double)(TRIPS * CHAIN_ADDS) - 1) < 0.02) return 1;
    }
    return 0;
}

static void open_cycle_counter(void) {
    int counter = open_counter(PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    if (counter < 0) no_pmu = errno == EACCES || errno == EPERM ? "denied" : "absent";
    else if (!counts_cycles(counter)) no_pmu = "miscounts";
    else cycle_counter = counter;
}

// An event is TYPE,CONFIG as perf_event_open takes them. Each gets a run of its own, apart from the timing.
static long count_event(const char *event, const struct point *point, long trips) {
    long code[2] = {0};
    read_numbers(event, code, 2);
{% if asm.table.page_walk_event %}
    // Linux's generic event does not count page walks here.
    if (code[0] == PERF_TYPE_HW_CACHE && code[1] == (PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_RESULT_MISS << 16))
        code[0] = PERF_TYPE_RAW, code[1] = {{ "%#x" % asm.table.page_walk_event }};
{% endif %}
    int counter = *no_pmu ? -1 : open_counter(code[0], code[1]);
    if (counter < 0) return -1;
    point->kernel(point->warm_trips + trips, point->state);
    long before = read_counter(counter);
    point->kernel(trips, point->state);
    long after = read_counter(counter);
    close(counter);
    return before < 0 || after < 0 ? -1 : after - before;
}
