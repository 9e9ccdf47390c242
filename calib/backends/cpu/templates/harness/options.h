// The command line: ./BENCHMARK [--OPTION VALUE]... [POINT]...   A point is numbers joined by commas.
enum { MAX_THREADS = 1024, MAX_NODES = 1024, MAX_EVENTS = 16, MAX_ARGUMENTS = 4 };

static struct {
    long core;         // the CPU to pin to
    long memory;       // the most bytes that one thread may use
    long samples;      // the fewest undisturbed samples of a point
    long span_ns;      // the least length of a timed run
    long quiet;        // the probe's no-ops per 1,000 cycles when it has the core to itself; 0 ignores it
    long patience_ms;  // the longest that this visit waits for a neighbour to leave
    long idle_ms, busy_ms, seed;
{% if asm.machine.simulator %}
    long span_cycles;  // the least length of a timed run
    long trips;        // the fewest in a timed run
    long warm_trips;   // the most before timing
{% endif %}
    long team[MAX_THREADS], team_size;
    long nodes[MAX_NODES], node_count;
    const char *events[MAX_EVENTS];
    int event_count;
} options = {.core = -1, .memory = 1L << 31, .samples = 6, .span_ns = 10000, .seed = 1};

void fail(const char *what, const char *detail) {
    fprintf(stderr, "%s: %s\n", what, detail);
    exit(1);
}

static long read_numbers(const char *text, long *numbers, long most) {
    for (long count = 0; count < most;) {
        char *end;
        numbers[count++] = strtol(text, &end, 10);
        if (end == text || (*end && *end != ',')) break;
        if (!*end) return count;
        text = end + 1;
    }
    fail("not a list of numbers, or too long a one", text);
    return 0;
}

// Returns the index of the first point.
static int read_options(int argc, char **argv) {
    const struct { const char *name; long *values, *count, most; } known[] = {
        {"--core", &options.core, NULL, 1},       {"--memory", &options.memory, NULL, 1},
        {"--samples", &options.samples, NULL, 1}, {"--span-ns", &options.span_ns, NULL, 1},
        {"--quiet", &options.quiet, NULL, 1},     {"--patience-ms", &options.patience_ms, NULL, 1},
        {"--idle-ms", &options.idle_ms, NULL, 1}, {"--busy-ms", &options.busy_ms, NULL, 1},
        {"--seed", &options.seed, NULL, 1},       {"--team", options.team, &options.team_size, MAX_THREADS - 1},
        {"--nodes", options.nodes, &options.node_count, MAX_NODES},
{% if asm.machine.simulator %}
        {"--span-cycles", &options.span_cycles, NULL, 1}, {"--trips", &options.trips, NULL, 1},
        {"--warm-trips", &options.warm_trips, NULL, 1},
{% endif %}
    };
    const size_t known_count = sizeof known / sizeof *known;
    int at = 1;
    for (; at < argc && argv[at][0] == '-'; at += 2) {
        if (at + 1 == argc) fail("usage", "[--OPTION VALUE]... [POINT]...; harness/options.h lists the options");
        if (!strcmp(argv[at], "--count") && options.event_count < MAX_EVENTS) {
            options.events[options.event_count++] = argv[at + 1];
            continue;
        }
        size_t i = 0;
        while (i < known_count && strcmp(argv[at], known[i].name)) i++;
        if (i == known_count) fail("unknown option", argv[at]);
        long count = read_numbers(argv[at + 1], known[i].values, known[i].most);
        if (known[i].count) *known[i].count = count;
    }
    return at;
}
