// Runs a benchmark once, in a process of its own, so that its crash or hang costs nothing else.
static double now_s(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec * 1e-9;
}

_Noreturn static void become(char *command, unsigned limit_s) {
    char **words = calloc(strlen(command), sizeof *words);
    for (int i = 0; words && command; i++) words[i] = strsep(&command, " ");
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGALRM, SIG_DFL);
    alarm(limit_s);  // it outlasts exec
    if (words) execv(words[0], words);
    fprintf(stderr, "it cannot be started: %s", strerror(errno));
    _exit(127);
}

static char *one_line(char *message) {
    for (char *at = message; *at; at++) *at = iscntrl((unsigned char)*at) ? ' ' : *at;
    return text("%.300s", message);
}

// Returns the line that the harness printed, or NULL with the job's outcome set.
static char *run_visit(struct job *job, long patience_ms) {
    unsigned limit_s = TIME_LIMIT_S + (double)job->memory * job->threads / SLOWEST_SET_UP;
    char *command = text("build/bin/%s --core %d --samples %d --seed %d --quiet %.0f --patience-ms %ld %s", job->benchmark,
                         machine.core, job->samples, job->visited + 1, job->shares_core ? 0 : 1000 * quiet_rate,
                         patience_ms, job->arguments);
    int printed[2], said[2], status;
    pid_t child = pipe2(printed, O_CLOEXEC) || pipe2(said, O_CLOEXEC) ? -1 : fork();
    if (child < 0) fail("cannot start a process", strerror(errno));
    if (!child) dup2(printed[1], STDOUT_FILENO), dup2(said[1], STDERR_FILENO), become(command, limit_s);
    close(printed[1]), close(said[1]), free(command);
    char *line = read_all(fdopen(printed[0], "r")), *message = read_all(fdopen(said[0], "r"));
    if (waitpid(child, &status, 0) < 0) fail("cannot wait for a benchmark", strerror(errno));

    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
        job->outcome = text("failed\tthe benchmark hung, and was stopped after %u s", limit_s);
    else if (WIFSIGNALED(status))
        job->outcome = text("failed\tthe benchmark crashed: %s", strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        job->outcome = text("failed\tthe benchmark stopped with status %d: %s", WEXITSTATUS(status), one_line(message));
    else if (!strstr(line, "\"waited_ns\":") || strchr(line, '\n'))
        job->outcome = text("failed\tthe benchmark ended without printing its samples");
    if (job->outcome) fprintf(stderr, "warning: %s: %s\n", job->benchmark, strchr(job->outcome, '\t') + 1);
    return job->outcome ? NULL : line;
}
