// Follows the neighbour probe. This steers only how long sampling goes on: which samples count is decided
// later, from the samples.
static double quiet_rate = 1;  // the probe's no-ops per cycle on a free core

// The slower and the faster of a sample's two probes. Both are 0 if the clock changed between them.
struct rates { double low, high; };
struct reader { const char *at; double scale, overhead, slack; };

static double field(const char *line, const char *name) {
    const char *found = strstr(line, name);
    return found ? atof(found + strlen(name)) : 0;
}

static struct reader read_visit(const char *line) {
    return (struct reader){line, field(line, "\"probe_nops\":") / field(line, "\"chain_adds\":"),
                           field(line, "\"timer_overhead_ns\":"), field(line, "\"probe_slack\":")};
}

static int next_point(struct reader *reader) {
    const char *label = "\"samples\":", *found = strstr(reader->at, label);
    if (found) reader->at = found + strlen(label);
    return !!found;
}

static int next_sample(struct reader *reader, struct rates *rates) {
    if (!*reader->at || *reader->at == ']' || reader->at[1] != '[') return 0;
    double ns[6];
    char *end = (char *)reader->at + 1;
    for (int i = 0; i < 6; i++) ns[i] = *end ? strtol(end + 1, &end, 10) - reader->overhead : 0;
    reader->at = end + strcspn(end, "]");
    reader->at += *reader->at == ']';
    double before = reader->scale * ns[0] / fmax(1, ns[1]), after = reader->scale * ns[4] / fmax(1, ns[5]);
    int held = fabs(ns[4] - ns[0]) <= CLOCK_DRIFT * (ns[0] + reader->overhead);
    *rates = held ? (struct rates){fmin(before, after), fmax(before, after)} : (struct rates){0, 0};
    return 1;
}

static int descending(const void *a, const void *b) {
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

// It starts near what is listed for the core, in case a neighbour never leaves.
static void start_quiet_rate(void) {
    for (const struct listed_core *core = LISTED_CORES; core->identity; core++) {
        regex_t pattern;
        if (!regcomp(&pattern, text("^(%s)$", core->identity), REG_EXTENDED) && !regexec(&pattern, machine.identity, 0, NULL, 0))
            quiet_rate = fmax(1, OF_FREE_RATE * core->no_ops);
    }
}

// Raises the quiet rate to the best that a fair share of visits agree on.
static void observe(const char *line) {
    enum { MOST_SEEN = 1 << 13, MOST_RATES = 1024 };
    static double seen[MOST_SEEN], own[MOST_RATES];
    static int seen_count;
    int own_count = 0;
    struct reader reader = read_visit(line);
    struct rates rates;
    for (int point = 0; point < 4 && next_point(&reader); point++)
        while (next_sample(&reader, &rates))
            if (rates.low && own_count < MOST_RATES) own[own_count++] = rates.low;
    if (own_count < 3 || seen_count == MOST_SEEN) return;
    qsort(own, own_count, sizeof *own, descending);
    seen[seen_count++] = own[own_count - 1 - own_count * 2 / 3];
    qsort(seen, seen_count, sizeof *seen, descending);
    int enough = fmax(3, seen_count / 20), best = 0;
    while (best + enough <= seen_count && seen[best + enough - 1] < 0.985 * seen[best]) best++;
    if (best + enough <= seen_count && seen[best + enough / 2] > 1.01 * quiet_rate) quiet_rate = seen[best + enough / 2];
}

// How many visits gave undisturbed samples of the job's worst point.
static int usable_visits(const struct job *job) {
    struct reader readers[MOST_VISITS];
    struct rates rates;
    for (int i = 0; i < job->visited; i++) readers[i] = read_visit(job->lines[i]);
    for (int fewest = job->visited;;) {
        int usable = 0, points = 0;
        for (struct reader *reader = readers; reader < readers + job->visited; reader++) {
            int quiet = 0;
            points += next_point(reader);
            while (next_sample(reader, &rates))
                quiet += job->shares_core ? rates.low > 0
                    : rates.low >= (1 - reader->slack) * quiet_rate && rates.high <= (1 + reader->slack) * quiet_rate;
            usable += quiet >= FEWEST_SAMPLES;
        }
        if (!points) return fewest;
        fewest = fmin(fewest, usable);
    }
}
