// Times a benchmark's kernel at each point, and prints every sample as one line of JSON.
// It draws no conclusions.
//
//   cc {{ flags | join(" ") }} -c harness.c
#define _GNU_SOURCE
#include <errno.h>
#include <limits.h>
#include <linux/perf_event.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"
#include "options.h"
#include "rulers.h"
#include "timer.h"
#include "order.h"
#include "memory.h"
#include "pmu.h"
#include "team.h"

enum { MOST_SAMPLES = 256, LONGEST_RUN_NS = 100000 };

struct sample {
    struct rulers before, after;
    long ns[2], cycles[2];  // for N trips, and for 2N
};

static long waited_ns;

static void set_up(struct member *member, long arguments) {
    member->point = (struct point){
        .arguments = (const long *)arguments, .thread = member - members, .threads = 1 + options.team_size};
    benchmark.set_up(&member->point);
}

static void run(struct member *member, long trips) {
    if (trips) member->point.kernel(trips, member->point.state);
}

static void watch(struct member *member, long unused) { (void)unused, member->rulers = read_rulers(); }

static void check(struct member *member, long unused) {
    (void)unused, member->correct = benchmark.computed_right(&member->point);
}

// A team is as disturbed as its worst member, so that one's probe is the one recorded.
static struct rulers watch_team(void) {
    together(watch, 0);
    struct rulers worst = members[0].rulers;
    for (long i = 1; i <= options.team_size; i++) {
        struct rulers own = members[i].rulers;
        worst.probe_ns = fmax(worst.probe_ns, (double)own.probe_ns * worst.chain_ns / own.chain_ns);
    }
    return worst;
}

static long time_team(long trips) {
    long start = now_ns();
    together(run, trips);
    return now_ns() - start;
}

// Stops doubling at a cap, so that a kernel that does nothing is sampled, and then rejected.
// A run that was pre-empted looks long enough, so one that does is timed again.
static long choose_trips(void) {
    long trips = 1, ns = 0;
    for (int long_runs = 0; long_runs < 4 && trips < 1 << 24;) {
        long latest = time_team(trips);
        if (latest < options.span_ns / 2) trips *= 2, long_runs = 0;
        else ns = long_runs++ ? fmin(ns, latest) : latest;
    }
    return trips < 1 << 24 ? 1 + trips * options.span_ns / ns : trips;
}

static void sleep_ms(long ms) { nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL); }

// Cores throttle dense code for their first few milliseconds, and caches take as long to adapt.
static void keep_busy(long trips, long ms) {
    for (long end = now_ns() + ms * 1000000; now_ns() < end;) together(run, trips);
}

// Keeps a kernel that needs it busy meanwhile, and refills the caches once the neighbour has gone.
// Naps now and then: on waking, a virtual CPU may get a free core.
static void wait_for_quiet(long trips) {
    long refill = fmin(members[0].point.warm_trips, 20 * trips);
    long start = now_ns(), napped = start;
    for (int calm = 0; calm < 2 && waited_ns + now_ns() - start < options.patience_ms * 1000000;) {
        together(run, calm ? refill : options.busy_ms ? 1 + trips / 2 : 0);
        calm = is_quiet(watch_team()) ? calm + 1 : 0;
        if (!calm && now_ns() - napped > 10000000) {
            sleep_ms(1);
            keep_busy(trips, fmin(options.busy_ms, 5));
            napped = now_ns();
        }
    }
    waited_ns += now_ns() - start;
}

static struct sample take_sample(long trips) {
    struct sample sample = {.before = watch_team()};
    int counter = options.team_size ? -1 : cycle_counter;
    together(run, 1 + trips / 4);  // so that N trips start as warm as 2N do
    for (int i = 0; i < 2; i++) {
        long before = read_counter(counter);
        sample.ns[i] = time_team(trips << i);
        long after = read_counter(counter);
        sample.cycles[i] = before < 0 || after < 0 ? 0 : after - before;
    }
    sample.after = watch_team();
    return sample;
}

// A core may slow dense code for a moment each time that it starts. Longer runs make that a small part.
static long outlast_start(long trips) {
    for (long shortest = 0; shortest < LONGEST_RUN_NS && trips < 1 << 24; trips *= 2)
        for (int tries = 0; tries < 3; tries++) {
            struct sample sample = take_sample(trips);
            if (sample.ns[1] > 1.9 * sample.ns[0]) return trips;
            shortest = tries ? fmin(shortest, sample.ns[0]) : sample.ns[0];
        }
    return trips;
}

// The middle half's range, over the median.
static double spread(const long *times, int count) {
    long sorted[MOST_SAMPLES];
    memcpy(sorted, times, count * sizeof *times);
    qsort(sorted, count, sizeof *sorted, ascending);
    return (double)(sorted[count * 3 / 4] - sorted[count / 4]) / sorted[count / 2];
}

// The noise is low, or the last few samples have not changed it.
static int settled(const long *times, int count) {
    if (count < options.samples) return 0;
    double now = spread(times, count);
    return now < 0.01 || (count > options.samples + 2 && fabs(now - spread(times, count - 3)) < 0.25 * now);
}

static int take_samples(struct sample *samples, long trips) {
    long quiet_times[MOST_SAMPLES];
    int count = 0, quiet = 0, most = fmin(3 * options.samples, MOST_SAMPLES);
    while (count < most && !settled(quiet_times, quiet)) {
        struct sample *sample = &samples[count++];
        *sample = take_sample(trips);
        if (is_quiet(sample->before) && is_quiet(sample->after)) {
            quiet_times[quiet++] = sample->ns[1];
        } else if (waited_ns < options.patience_ms * 1000000) {
            wait_for_quiet(trips);
        } else if (count >= options.samples && !quiet) {
            break;
        }
    }
    return count;
}

static void time_point(const char *text, int first) {
    static struct sample samples[MOST_SAMPLES];
    long arguments[MAX_ARGUMENTS] = {0}, argument_count = read_numbers(text, arguments, MAX_ARGUMENTS);
    const struct point *point = &members[0].point;

    together(set_up, (long)arguments);
    together(run, point->warm_trips);
    long trips = choose_trips();
    if (first) keep_busy(trips, options.busy_ms);
    if (options.busy_ms && options.span_ns < LONGEST_RUN_NS) trips = outlast_start(trips);
    if (options.idle_ms) sleep_ms(options.idle_ms);
    int count = take_samples(samples, trips);

    printf("{\"point\":[");
    for (long i = 0; i < argument_count; i++) printf("%s%ld", i ? "," : "", arguments[i]);
    printf("],\"trips\":%ld,\"found\":%ld,\"samples\":[", trips, point->found);
    for (const struct sample *s = samples; s < samples + count; s++) {
        printf("%s[%ld,%ld,%ld,%ld,%ld,%ld", s == samples ? "" : ",", s->before.chain_ns, s->before.probe_ns,
               s->ns[0], s->ns[1], s->after.chain_ns, s->after.probe_ns);
        printf(s->cycles[0] ? ",%ld,%ld]" : "]", s->cycles[0], s->cycles[1]);
    }
    printf("],\"counts\":{");
    for (int i = 0, printed = 0; i < options.event_count && !options.team_size; i++) {
        long events = count_event(options.events[i], point, 20 * trips);
        if (events >= 0) printf("%s\"%s\":%ld", printed++ ? "," : "", options.events[i], events);
    }
    together(check, 0);
    int correct = 1;
    for (long i = 0; i <= options.team_size; i++) correct &= members[i].correct;
    printf("},\"correct\":%s}", correct ? "true" : "false");
}

int main(int argc, char **argv) {
    int first_point = read_options(argc, argv);
    prctl(PR_SET_PDEATHSIG, 9L);  // a stuck benchmark must not outlive the build
    if (options.core < 0) options.core = sched_getcpu();
    start_team();
    pin(options.core);
    add_chain(2000, NULL);
    study_timer();
    open_cycle_counter();

    printf("{\"format\":{{ raw_format }},\"core\":%ld,\"chain_adds\":%ld,\"probe_nops\":%ld,", options.core,
           ruler_trips * CHAIN_ADDS, ruler_trips * PROBE_NOPS);
    printf("\"probe_slack\":%g,", PROBE_SLACK);
    printf("\"timer_overhead_ns\":%.1f,\"timer_step_ns\":%ld,\"no_pmu\":\"%s\",\"points\":[", timer_overhead_ns,
           timer_step_ns, no_pmu);
    if (first_point == argc) time_point(benchmark.example, 1);
    for (int i = first_point; i < argc; i++) {
        if (i > first_point) printf(",");
        time_point(argv[i], i == first_point);
    }
    printf("],\"huge_bytes\":%ld,\"waited_ns\":%ld}\n", huge_bytes(), waited_ns);
    return 0;
}
