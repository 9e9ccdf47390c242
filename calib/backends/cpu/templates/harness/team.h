// The threads that run a kernel together. Most benchmarks have a team of one.
struct member {
    _Alignas(256) struct point point;  // apart, so that members share no cache line
    struct rulers rulers;
    int correct;
};
typedef void job_fn(struct member *, long argument);

static struct member members[MAX_THREADS];
static struct { _Alignas(256) atomic_long number; job_fn *job; long argument; } announced;
static _Alignas(256) atomic_long finished;

static void pin(long core) {
    cpu_set_t set[8];
    CPU_ZERO_S(sizeof set, set);
    CPU_SET_S(core, sizeof set, set);
    if (sched_setaffinity(0, sizeof set, set)) fail("cannot pin to the core", strerror(errno));
}

static void *follow(void *argument) {
    struct member *self = argument;
    pin(options.team[self - members - 1]);
    for (long done = 0;; done++) {
        while (announced.number == done) continue;
        announced.job(self, announced.argument);
        finished++;
    }
    return NULL;
}

static void start_team(void) {
    for (long i = 1; i <= options.team_size; i++) {
        pthread_t thread;
        int error = pthread_create(&thread, NULL, follow, &members[i]);
        if (error) fail("cannot start a thread", strerror(error));
    }
}

// Returns when the slowest member has done the job. It spins without a pause hint, which a hypervisor
// would answer by taking the CPU away.
static void together(job_fn *job, long argument) {
    if (options.team_size) {
        announced.job = job, announced.argument = argument;
        finished = 0;
        announced.number++;
    }
    job(&members[0], argument);
    while (finished < options.team_size) continue;
}
