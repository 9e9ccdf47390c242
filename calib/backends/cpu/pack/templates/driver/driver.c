// Runs the jobs that fit this machine, and writes what they printed into a folder. It draws no conclusions.
//
//   build/driver FOLDER
#define _GNU_SOURCE
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <regex.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "settings.h"
#include "system.h"
#include "nodes.h"
#include "machine.h"
#include "memory.h"
#include "jobs.h"
#include "quiet.h"
#include "visit.h"

static const double CHEAP_VISIT_S = 0.04;
// For making up disturbed visits, of first tries and of retries. Past it, only needed jobs get any more.
static const double MAKING_UP_S[] = {45, 5};
enum { MORE_VISITS = 16, MORE_FOR_A_RETRY = 6 };

// The visit may spend a share of `waiting_s` on waiting for a neighbour to leave.
static void visit(struct job *job, double *waiting_s) {
    // A team may wait in vain, since all of its cores must be quiet at once.
    double share = job->threads > 1 ? 1 / 600.0 : 1 / 90.0, started = now_s();
    char *line = run_visit(job, 1000 * share * fmax(*waiting_s, WAITING_S / 50));
    if (!line) return;
    double waited_s = field(line, "\"waited_ns\":") * 1e-9, seconds = now_s() - started - waited_s;
    *waiting_s -= waited_s;
    job->seconds_a_visit = job->visited ? fmin(job->seconds_a_visit, seconds) : seconds;
    job->lines[job->visited++] = line;
    observe(line);
    if (job->is_retry && !job->is_needed && job->visited == 2 && job->seconds_a_visit > CHEAP_VISIT_S)
        job->outcome = text("dear\tanother try would have taken too long");
}

// Nothing here can tell whether a value will stand. So a job goes on until it has usable visits to spare, and
// a cheap one that is needed gets as many as all of a live build's tries would give it.
static int wants_visit(const struct job *job, int round, int has_time) {
    if (round < job->visits) return 1;
    int most = fmin(job->visits + (job->is_retry ? MORE_FOR_A_RETRY : MORE_VISITS), MOST_VISITS);
    int is_cheap = job->seconds_a_visit <= CHEAP_VISIT_S;
    if (job->visited >= most || !(job->is_needed || has_time)) return 0;
    if (is_cheap && job->is_needed && !job->is_retry) return 1;
    int lacking = job->enough - usable_visits(job), to_spare = is_cheap && !job->is_retry ? 4 : 1;
    // A dear one is given up when a third of the visits still to come would not be enough.
    int hopeless = !is_cheap && !job->is_needed && 3 * lacking > most - job->visited;
    return lacking + to_spare > 0 && !hopeless;
}

// In rounds, so that each job's samples are spread over the whole batch.
static void run_batch(int retries) {
    double making_up_s = MAKING_UP_S[retries], waiting_s = WAITING_S / (retries ? 3 : 1);
    // Jobs that are still short of visits get a second allowance, and the needed ones have their own.
    double waiting_again_s[] = {retries ? 0 : WAITING_S, retries ? WAITING_S / 2 : 2 * WAITING_S};
    for (int round = 0, visited = 1; visited; round++) {
        double started = now_s();
        visited = 0;
        EACH_JOB(job) {
            if (job->is_retry != retries || job->outcome || !wants_visit(job, round, making_up_s > 0)) continue;
            double before = now_s();
            int is_short = round >= job->visits && usable_visits(job) <= job->enough;
            visit(job, is_short ? &waiting_again_s[job->is_needed] : &waiting_s), visited++;
            if (round >= job->visits && !job->is_needed) making_up_s -= now_s() - before;
        }
        if (!visited) break;
        fprintf(stderr, "%s, round %d: %d jobs in %.1f s\n", retries ? "other variants" : "measuring", round + 1, visited,
                now_s() - started);
        usleep(1e6 * fmax(0, started + SHORTEST_ROUND_S - now_s()));
    }
}

static void set_aside_what_cannot_run(void) {
    long budget = memory_budget();
    EACH_JOB(job) {
        long needed = job->memory * job->threads;
        if (access(text("build/bin/%s", job->benchmark), F_OK))
            job->outcome = text("uncompiled\t%s", job->benchmark);
        else if (needed > budget)
            job->outcome = text("memory\tit needs %ld MiB, and a quarter of the free memory was %ld MiB", needed >> 20, budget >> 20);
    }
}

static FILE *create(const char *folder, const char *name) {
    FILE *file = fopen(text("%s/%s", folder, name), "w");
    if (!file) fail(text("cannot write %s/%s", folder, name), strerror(errno));
    return file;
}

static void finish(FILE *file) {
    if (ferror(file) | fclose(file)) fail("cannot write the results", strerror(errno));
}

static void write_results(const char *folder) {
    FILE *runs = create(folder, "runs.tsv");
    fprintf(runs, "format %d\n", RAW_FORMAT);
    EACH_JOB(job) {
        char *name = text("%s.%d.jsonl", job->benchmark, (int)(job - jobs));
        fprintf(runs, "%s\t%s\t%s\t%s\n", job->benchmark, job->arguments, name, job->outcome ? job->outcome : "ran\t");
        FILE *samples = create(folder, name);
        for (int i = 0; i < job->visited; i++) fprintf(samples, "%s\n", job->lines[i]);
        finish(samples);
    }
    finish(runs);
}

// Two runs on one machine would pin to the same core. Another user's lock can only be opened for reading.
static void wait_for_turn(void) {
    const char *path = getenv("CALIB_LOCK") ? getenv("CALIB_LOCK") : "/tmp/calib.lock";
    int lock = open(path, O_RDONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0444);
    if (lock >= 0) fchmod(lock, 0444);
    else lock = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (lock < 0 || !flock(lock, LOCK_EX | LOCK_NB)) return;
    fprintf(stderr, "waiting for another calib that is measuring this machine, and holds %s\n", path);
    flock(lock, LOCK_EX);
}

int main(int argc, char **argv) {
    if (argc != 2) fail("usage", "build/driver FOLDER");
    signal(SIGCHLD, SIG_DFL);
    wait_for_turn();
    describe_machine();
    FILE *description = create(argv[1], "machine.txt");
    write_machine(description);
    finish(description);
    read_jobs();
    set_aside_what_cannot_run();
    fprintf(stderr, "%d jobs on core %d\n", job_count, machine.core);
    start_quiet_rate();
    run_batch(0);
    run_batch(1);
    write_results(argv[1]);
    return 0;
}
