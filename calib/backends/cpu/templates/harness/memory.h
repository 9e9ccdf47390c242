// Buffers, and a cycle through every line of one.
enum { LEAST_ALIGNMENT = 2 << 20, POLICY_BIND = 2, POLICY_INTERLEAVE = 3 };

size_t system_page_bytes(void) { return sysconf(_SC_PAGESIZE); }

size_t page_stride(size_t count) { return fmin(system_page_bytes(), fmax(PAGE, options.memory / count / PAGE * PAGE)); }

// 2 MiB where small pages have 4 KiB, 32 MiB where they have 16 KiB, and 512 MiB where they have 64 KiB.
static size_t huge_page_bytes(void) {
    size_t bytes = 0;
    FILE *file = fopen("/sys/kernel/mm/transparent_hugepage/hpage_pmd_size", "r");
    if (file && fscanf(file, "%zu", &bytes) != 1) bytes = 0;
    if (file) fclose(file);
    return bytes;
}

// A huge page is granted only for a whole, aligned one. A very large one is not spent on a buffer that the first TLB
// covers anyway, nor on each thread of a team whose buffers would then take over twice the memory.
static size_t alignment(void) {
    size_t huge = benchmark.small_pages ? 0 : huge_page_bytes();
    size_t worth_it = options.team_size ? huge / 2 : 32 * system_page_bytes();
    return huge > LEAST_ALIGNMENT && (size_t)options.memory > worth_it ? huge : LEAST_ALIGNMENT;
}

static void place_on_nodes(char *base, size_t bytes) {
    unsigned long mask[MAX_NODES / 64 + 1] = {0};
    for (long i = 0; i < options.node_count; i++)
        mask[options.nodes[i] % MAX_NODES / 64] |= 1UL << options.nodes[i] % 64;
    long policy = options.node_count > 1 ? POLICY_INTERLEAVE : POLICY_BIND;
    if (syscall(SYS_mbind, base, bytes, policy, mask, MAX_NODES + 1L, 0L))
        fail("cannot place memory on a NUMA node", strerror(errno));
}

// NULL if a limit on the address space forbids it.
static char *map_aligned(size_t unit) {
    size_t whole = (options.memory + unit - 1) / unit * unit;
    char *mapped = mmap(NULL, whole + unit, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) return NULL;
    char *base = mapped + (-(uintptr_t)mapped & (unit - 1));
    madvise(base, whole, benchmark.small_pages ? MADV_NOHUGEPAGE : MADV_HUGEPAGE);  // huge_bytes tells the outcome
    if (options.node_count) place_on_nodes(base, whole);
    return base;
}

char *buffer(size_t bytes) {
    static __thread char *base;
    if (bytes > (size_t)options.memory) fail("the buffer is too large", "raise --memory");
    if (!base) base = map_aligned(alignment());
    if (!base) base = map_aligned(LEAST_ALIGNMENT);
    if (!base) fail("cannot map memory", strerror(errno));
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
