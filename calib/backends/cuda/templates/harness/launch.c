// Runs the kernels of a plan, and prints one line of JSON for each. It concludes nothing.
// Build: nvcc -O2 -cudart none -o launch harness/launch.c -ldl
//
//   launch GPU describe     what the driver reports
//   launch GPU time PLAN    one visit: every line of the plan, at N trips and at 2N
//   launch GPU count PLAN   the plan's counted lines, once each, for a profiler
//
// Exit status: 0 done, even if a kernel failed; 2 bad arguments; 3 no GPU to use.
#define _GNU_SOURCE
#define RAW_FORMAT 1
#include <signal.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "describe.h"
#include "timing.h"

enum { MOST_LAUNCHES = 20000, MOST_TRIPS = 1 << 16, MOST_SAMPLES = 64, TIME_LIMIT_S = 20, START_LIMIT_S = 120 };

static Launch plan[MOST_LAUNCHES];
static int plan_length;

// A kernel's fault ruins its process, so the work is done in a child, which keeps its parent informed here.
static struct {
    int started, at;
    char failure[400];
}* progress;

_Noreturn static void give_up(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(progress->failure, sizeof progress->failure, format, arguments);
    if (!progress->started) fprintf(stderr, "%s\n", progress->failure);
    _exit(3);
}

static int read_plan(const char* path) {
    FILE* file = fopen(path, "r");
    for (Launch* l = plan; file && plan_length < MOST_LAUNCHES; ++l, ++plan_length) {
        int fields = fscanf(file, "%255s %u %255s %15s %u %u %u %u %u %zu %u %u %u %zu %zu", l->cubin, &l->counted,
                            l->kernel, l->mode, &l->buffers, &l->blocks_per_sm, &l->threads, &l->shared_bytes,
                            &l->carveout, &l->memory, &l->trips, &l->span_cycles, &l->samples, &l->x, &l->y);
        if (fields != 15 || l->samples > MOST_SAMPLES) return fields == EOF;
    }
    return 0;
}

static void print_launch(const Launch* l) {
    printf("{\"format\":%d,\"launch\":\"%s %s %u %u %u %u %u %zu %u %u %u %zu %zu\"", RAW_FORMAT, l->kernel, l->mode,
           l->buffers, l->blocks_per_sm, l->threads, l->shared_bytes, l->carveout, l->memory, l->trips,
           l->span_cycles, l->samples, l->x, l->y);
}

// Doubles the trips until a run lasts the plan's span. It also warms the instruction cache.
static unsigned trips_for(const Launch* launch) {
    unsigned trips = launch->trips;
    if (launch->samples > 1) run(launch, trips, 0);
    while (launch->span_cycles && trips < MOST_TRIPS && run(launch, trips, 0).cycles < launch->span_cycles) trips *= 2;
    return trips;
}

static void time_launch(const Launch* launch) {
    Reading once[MOST_SAMPLES], twice[MOST_SAMPLES] = {{0}};
    prepare(launch);
    unsigned trips = trips_for(launch), sms = gpu.sms, wrong = 0;
    for (unsigned i = 0; i < launch->samples; ++i) {
        once[i] = run(launch, trips, 0);
        if (strcmp(launch->mode, "own")) twice[i] = run(launch, 2 * trips, 0);
        wrong += once[i].wrong + twice[i].wrong;
        if (once[i].sms < sms) sms = once[i].sms;
    }
    print_launch(launch);
    printf(",\"trips\":%u,\"blocks\":%u,\"sms\":%u,\"wrong\":%u,\"samples\":[", trips, blocks_of(launch), sms, wrong);
    for (unsigned i = 0; i < launch->samples; ++i)
        printf("%s[%lld,%lld,%lld,%lld]", i ? "," : "", once[i].cycles, twice[i].cycles, once[i].ns, twice[i].ns);
    puts("]}");
}

static int time_plan(int index) {
    for (pid_t child; progress->at < plan_length && (child = fork()) >= 0;) {
        if (!child) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            progress->started = 0;
            alarm(START_LIMIT_S);
            start_context(open_device(index));
            for (progress->started = 1; progress->at < plan_length; ++progress->at) {
                alarm(TIME_LIMIT_S);
                time_launch(&plan[progress->at]);
            }
            _exit(0);
        }
        int status;
        if (waitpid(child, &status, 0) < 0 || !progress->started) return 3;
        const char* failure = WIFEXITED(status)           ? progress->failure
                              : WTERMSIG(status) == SIGALRM ? "it hung, and was stopped"
                                                            : strsignal(WTERMSIG(status));
        // The kernel's next points would only fail the same way.
        for (const Launch* failed = &plan[progress->at];
             progress->at < plan_length && !strcmp(plan[progress->at].kernel, failed->kernel); ++progress->at) {
            print_launch(&plan[progress->at]);
            printf(",\"failure\":");
            print_text(failure);
            puts("}");
        }
    }
    return progress->at < plan_length ? 3 : 0;
}

static void count_plan(int index) {
    start_context(open_device(index));
    for (const Launch* launch = plan; launch < plan + plan_length; ++launch) {
        if (!launch->counted) continue;
        prepare(launch);
        run(launch, 2 * trips_for(launch), 1);
    }
}

int main(int count, char** words) {
    progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (progress == MAP_FAILED) return perror("mmap"), 3;
    setvbuf(stdout, NULL, _IOLBF, 1 << 16);
    int index = count > 1 ? atoi(words[1]) : 0;
    if (count == 3 && !strcmp(words[2], "describe")) describe(open_device(index));
    else if (count != 4 || !read_plan(words[3])) return fputs("usage: launch GPU describe|time PLAN|count PLAN\n", stderr), 2;
    else if (!strcmp(words[2], "count")) count_plan(index);
    else return time_plan(index);
    return 0;
}
