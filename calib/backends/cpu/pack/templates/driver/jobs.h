// Picks from jobs.txt the rows that fit this machine. That file's header explains its columns.
enum { MOST_VISITS = 32 };

struct job {
    char *benchmark, *arguments;
    int is_retry, is_needed, visits, samples, enough, threads, shares_core;
    long memory;
    char *outcome;  // NULL while all is well
    char *lines[MOST_VISITS];
    int visited;
    double seconds_a_visit;
};
static struct job *jobs;
static int job_count;
#define EACH_JOB(job) for (struct job *job = jobs; job < jobs + job_count; job++)

static int holds(char *condition) {
    if (*condition == '+' || *condition == '-') return has_feature(condition + 1) == (*condition == '+');
    const char *name = strsep(&condition, ":");
    if (!strcmp(name, "always")) return 1;
    double value = !strcmp(name, "peers") ? count(machine.peers) : !strcmp(name, "vector_bytes") ? machine.vector_bytes : fact(name);
    double low = strtod(condition, &condition), high = strtod(condition + 1, &condition);
    return isnan(value) ? *condition == '?' : low <= value && value <= high;
}

// NULL when the machine has no such CPUs.
static char *team_of(const char *role) {
    int nearest = -1;
    EACH(cpu, machine.peers) nearest = nearest < 0 || abs(cpu - machine.core) < abs(nearest - machine.core) ? cpu : nearest;
    if (!strcmp(role, "peers")) return machine.cores_withheld ? NULL : joined(machine.peers);
    if (!strcmp(role, "nearest")) return nearest < 0 ? NULL : text("%d", nearest);
    return count(machine.siblings) ? joined(machine.siblings) : NULL;
}

// NULL when the machine has no such nodes, or one of them can give no memory.
static char *nodes_of(const char *role) {
    if (!*machine.other_nodes) return NULL;
    char *nodes = !strcmp(role, "all") ? text("%d,%s", machine.node, machine.other_nodes)
                                       : text("%d", !strcmp(role, "local") ? machine.node : atoi(machine.other_nodes));
    return count(common(numbers(nodes), machine.unusable_nodes)) ? NULL : nodes;
}

// Rows that come to the same command are one job.
static void add_job(struct job fresh) {
    EACH_JOB(job) {
        if (strcmp(job->benchmark, fresh.benchmark) || strcmp(job->arguments, fresh.arguments)) continue;
        job->is_retry &= fresh.is_retry, job->is_needed |= fresh.is_needed;
        return;
    }
    if (!(jobs = realloc(jobs, (job_count + 1) * sizeof *jobs))) fail("cannot list the jobs", strerror(errno));
    jobs[job_count++] = fresh;
}

static void read_row(char *row) {
    struct job job = {.threads = 1};
    char team[16], nodes[16], *conditions;
    long whole, step, arrays;
    int length = 0;
    if (sscanf(row, "%ms %ms %d %d %d %d %d %15s %15s %ld %ld %ld %ld %n", &job.benchmark, &conditions, &job.is_retry,
               &job.is_needed, &job.visits, &job.samples, &job.enough, team, nodes, &job.memory, &whole, &step, &arrays,
               &length) < 13 || !length)
        fail("jobs.txt has a damaged row", row);
    for (char *condition; (condition = strsep(&conditions, ","));)
        if (!holds(condition)) return;

    const char *cpus = strcmp(team, "-") ? team_of(team) : "", *places = strcmp(nodes, "-") ? nodes_of(nodes) : "";
    if (!cpus || !places) return;
    job.threads += count(numbers(text("%s", cpus)));
    job.shares_core = !strcmp(team, "siblings");
    char *rest = row + length;
    if (whole) {
        char *point = strrchr(rest, ' ');
        long share = (long)fmax(1, whole / job.threads / step) * step;
        job.memory += arrays * (share - atol(point));
        rest = text("%.*s %ld", (int)(point - rest), rest, share);
    }
    job.arguments = text("%s%s--memory %ld %s", *cpus ? text("--team %s ", cpus) : "",
                         *places ? text("--nodes %s ", places) : "", job.memory, rest);
    add_job(job);
}

static void read_jobs(void) {
    FILE *file = fopen("jobs.txt", "r");
    if (!file) fail("cannot read jobs.txt", strerror(errno));
    char *rows = read_all(file);
    for (char *row; (row = strsep(&rows, "\n"));)
        if (*row && *row != '#') read_row(row);
}
