// Buffers, and a cycle through every line of one.
enum { HUGE_PAGE = 2 << 20, POLICY_BIND = 2, POLICY_INTERLEAVE = 3 };

size_t system_page_bytes(void) { return sysconf(_SC_PAGESIZE); }

static void place_on_nodes(char *base, size_t bytes) {
    unsigned long mask[MAX_NODES / 64 + 1] = {0};
    for (long i = 0; i < options.node_count; i++)
        mask[options.nodes[i] % MAX_NODES / 64] |= 1UL << options.nodes[i] % 64;
    long policy = options.node_count > 1 ? POLICY_INTERLEAVE : POLICY_BIND;
    if (syscall(SYS_mbind, base, bytes, policy, mask, MAX_NODES + 1L, 0L))
        fail("cannot place memory on a NUMA node", strerror(errno));
}

char *buffer(size_t bytes) {
    static __thread char *base;
    if (bytes > (size_t)options.memory) fail("the buffer is too large", "raise --memory");
    if (base) return base;
    size_t whole = (options.memory + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    char *mapped = mmap(NULL, whole + HUGE_PAGE, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (mapped == MAP_FAILED) fail("cannot map memory", strerror(errno));
    base = mapped + (-(uintptr_t)mapped & (HUGE_PAGE - 1));
    madvise(base, whole, benchmark.small_pages ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);  // huge_bytes tells the outcome
    if (options.node_count) place_on_nodes(base, whole);
    return base;
}

static long huge_bytes(void) {
    long kibibytes = 0;
    char line[128];
    FILE *file = fopen("/proc/self/smaps_rollup", "r");
    while (file && fgets(line, sizeof line, file)) sscanf(line, "AnonHugePages: %ld", &kibibytes);
    if (file) fclose(file);
    return kibibytes * 1024;
}

// Some prefetchers learn which line follows which. So a cycle short enough for that makes several laps,
// each through its own word of every line, and each with its own order within windows of 16 lines.
static char *node_on_lap(char *base, const struct order *order, size_t position, size_t lap) {
    if ((position | 15) < order->count) position = (position & ~15UL) | (position * (2 * lap + 1) & 15);
    return base + nth(order, position) * LINE + lap * sizeof(void *);
}

void *link_lines(char *base, size_t lines) {
    struct order order = random_order(lines);
    size_t laps = lines <= 1 << 16 ? LINE / sizeof(void *) : 1;
    char *first = node_on_lap(base, &order, 0, 0), *last = first;
    for (size_t lap = 0; lap < laps; lap++)
        for (size_t i = 0; i < lines; i++) {
            char *node = node_on_lap(base, &order, i, lap);
            *(void **)last = node;
            last = node;
        }
    *(void **)last = first;
    return first;
}
