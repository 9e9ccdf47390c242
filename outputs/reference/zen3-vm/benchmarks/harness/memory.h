// Buffers, and the random orders in which benchmarks visit them.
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

uint64_t random_below(uint64_t limit) {
    static __thread uint64_t calls;
    uint64_t x = (++calls + ((uint64_t)options.seed << 40)) * 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; round++) x = (x ^ x >> 29) * 0xd6e8feb86659fd93;
    return (x ^ x >> 32) % limit;
}

struct order random_order(size_t count) {
    int bits = 2;
    while ((1UL << bits) < count) bits++;
    return (struct order){count, (1UL << bits) - 1, random_below(UINT64_MAX), (bits + 1) / 2};
}

// Each step permutes the numbers under the mask; repeating it until one is under `count` permutes those.
size_t nth(const struct order *order, size_t position) {
    uint64_t x = position;
    do {
        for (int round = 0; round < 3; round++) {
            x = (x * 0x9e3779b97f4a7c15 + (order->key >> 16 * round)) & order->mask;
            x ^= x >> order->shift;
        }
    } while (x >= order->count);
    return x;
}

void *link_nodes(char *const *nodes, size_t count) {
    struct order order = random_order(count);
    for (size_t i = 0; i < count; i++) *(void **)nodes[nth(&order, i)] = nodes[nth(&order, (i + 1) % count)];
    return nodes[0];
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

void *walk(void *node, long steps) {
    while (steps--) node = *(void *volatile *)node;
    return node;
}
