// Calls functions of a library on the cases that come on standard input, and prints what each call did.
// Every batch has a process of its own, with limits on time and memory. Everything is in 64-bit words.
//
//   batch:    bytes of the function's name, the name, flags, milliseconds for a call and for all, words of room, cases
//   case:     repeats, arguments, and for each: kind, value, size, misalignment, bytes of pattern, the pattern
//   printed:  the wait status, words of answers, comparisons; then those
#define _GNU_SOURCE
#include <dlfcn.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NUMBER, BUFFER, INSIDE };
enum { SHOWS = 1, WATCHES = 2 };
enum { TOO_SLOW = 90, TOO_LARGE, NOT_LOADED };
enum { MOST_ARGUMENTS = 16, SITES = 4096, TICK_MS = 10, MOST_KIB = 400 << 10, HEAD = 5 };

// One comparison in the code. `seen` has a bit for less, equal and greater, and one for operands that changed.
struct site { uint64_t place, count, seen, left, right, bytes, in_case; };
static struct shared { uint64_t used; struct site sites[SITES]; uint64_t answers[]; } *shared;
static volatile uint64_t call_ms, all_ms, most_call_ms;
static int gives_address;  // a checksum, too, can equal a buffer's address
static uint64_t current_case, is_watching, origin;  // places count from the function, wherever it is loaded

static void compared(void *address, uint64_t left, uint64_t right, uint64_t bytes) {
    if (!is_watching) return;
    uint64_t place = (uint64_t)address - origin, at = place % SITES;
    for (int tries = 0; shared->sites[at].place && shared->sites[at].place != place; at = (at + 1) % SITES)
        if (++tries == SITES) abort();
    struct site *site = &shared->sites[at];
    site->seen |= (left < right ? 1 : left == right ? 2 : 4) | (site->count && (left != site->left || right != site->right)) << 3;
    site->place = place, site->count++, site->left = left, site->right = right;
    site->bytes = bytes, site->in_case = current_case;
}

// The compiler calls these, under -fsanitize-coverage=trace-cmp.
#define HOOK(name, type) void __sanitizer_cov_trace_##name(type a, type b) { compared(__builtin_return_address(0), a, b, sizeof a); }
#define HOOKS(bytes, type) HOOK(cmp##bytes, type) HOOK(const_cmp##bytes, type)
HOOKS(1, uint8_t) HOOKS(2, uint16_t) HOOKS(4, uint32_t) HOOKS(8, uint64_t) HOOK(cmpf, float) HOOK(cmpd, double)
void __sanitizer_cov_trace_switch(uint64_t value, uint64_t *cases) {
    for (uint64_t at = 2; at < 2 + cases[0]; at++) compared(cases + at, value, cases[at], (cases[1] + 7) / 8);
}

static void tick(int signal) {
    struct rusage usage;
    (void)signal, all_ms += TICK_MS;
    if ((call_ms += TICK_MS) > most_call_ms) _exit(TOO_SLOW);
    if (!getrusage(RUSAGE_SELF, &usage) && usage.ru_maxrss > MOST_KIB) _exit(TOO_LARGE);
}

static uint64_t mixed(uint64_t word) {
    word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
    word = (word ^ word >> 29) * 0xd6e8feb86659fd93;
    return word ^ word >> 32;
}

// A repeat after the first has random contents, which driver.py can make again.
static uint64_t noise(uint64_t repeat, uint64_t argument, uint64_t at) { return mixed(repeat << 28 | argument << 24 | at); }

static uint64_t words_for(uint64_t bytes) { return (bytes + 7) / 8; }

static const uint64_t *call(uint64_t (*function)(const uint64_t *), const uint64_t *in, uint64_t repeat, int shows) {
    uint64_t count = *in++, words[MOST_ARGUMENTS], digest;
    const uint64_t *given[MOST_ARGUMENTS];
    void *held[MOST_ARGUMENTS];
    for (uint64_t i = 0; i < count; i++, in += HEAD + words_for(in[4])) {
        uint64_t size = in[2];
        given[i] = in;
        words[i] = repeat && size ? noise(repeat, i, 0) & size : in[1];  // a number's size masks its noise
        if (in[0] != BUFFER) continue;
        if (posix_memalign(&held[i], in[3] ? 64 : 16, in[3] + size)) _exit(TOO_LARGE);
        char *start = (char *)held[i] + in[3];
        words[i] = (uint64_t)start;
        for (uint64_t at = 0, step = repeat ? 8 : in[4]; at < size; at += step) {
            uint64_t random = noise(repeat, i, at / 8);
            memcpy(start + at, repeat ? &random : in + HEAD, size - at < step ? size - at : step);
        }
    }
    for (uint64_t i = 0; i < count; i++)
        if (given[i][0] == INSIDE) words[i] = words[given[i][1]] + given[i][2];
    call_ms = 0;
    uint64_t result = function(words), *out = shared->answers + shared->used + 1;
    for (uint64_t i = 0; gives_address && i < count; i++)  // it counts as a place in its buffer
        if (given[i][0] == BUFFER && result - words[i] <= given[i][2]) result = result - words[i] + ((i + 1) << 56);
    digest = result;
    for (uint64_t i = 0; i < count; i++) {
        if (given[i][0] != BUFFER) continue;
        for (uint64_t at = 0, size = given[i][2]; at < size; at += 8) {
            uint64_t word = 0;
            if (size - at >= 8) __builtin_memcpy(&word, (char *)words[i] + at, 8);
            else memcpy(&word, (char *)words[i] + at, size - at);
            digest = mixed(digest + 1) ^ word;
            if (shows) *out++ = word;
        }
        free(held[i]);
    }
    shared->answers[shared->used] = shows ? result : digest;
    shared->used = out - shared->answers;
    return in;
}

static void run_batch(const char *library, const char *name, const uint64_t *in) {
    uint64_t flags = in[0], most_ms = in[2], cases = in[4];
    most_call_ms = in[1], call_ms = 0, in += 5;
    dup2(2, 1);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = tick, .sa_flags = SA_RESTART}, NULL);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000 * TICK_MS}, {0, 1000 * TICK_MS}}, NULL);
    void *loaded = dlopen(library, RTLD_LAZY), *function = loaded ? dlsym(loaded, name) : NULL;
    if (!function) fprintf(stderr, "%s\n", dlerror()), _exit(NOT_LOADED);
    origin = (uint64_t)function;
    char *mark;
    gives_address = asprintf(&mark, "address_from_%s", name) > 0 && dlsym(loaded, mark);
    for (current_case = 0; current_case < cases; current_case++) {
        const uint64_t repeats = *in, *arguments = in + 1;
        is_watching = current_case && flags & WATCHES;  // the first call may fill tables
        for (uint64_t repeat = 0; repeat < repeats; repeat++) {
            if (most_ms && all_ms >= most_ms) _exit(0);
            in = call(function, arguments, repeat, flags & SHOWS);
        }
    }
    _exit(0);
}

int main(int count, char **words) {
    for (uint64_t size; count == 2 && fread(&size, 8, 1, stdin) == 1;) {
        uint64_t *batch = malloc(8 * size), head[3] = {0};
        if (!batch || fread(batch, 8, size, stdin) != size) return 1;
        const uint64_t *rest = batch + 1 + words_for(batch[0]), room = sizeof *shared + 8 * rest[3];
        shared = mmap(NULL, room, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        int status, child = shared == MAP_FAILED ? -1 : fork();
        if (!child) run_batch(words[1], (const char *)(batch + 1), rest);
        if (child < 0 || waitpid(child, &status, 0) < 0) return perror("calib's driver"), 1;
        head[0] = status, head[1] = shared->used <= rest[3] ? shared->used : 0;
        for (int at = 0; at < SITES && rest[0] & WATCHES; at++)
            if (shared->sites[at].place) shared->sites[head[2]++] = shared->sites[at];
        fwrite(head, 8, 3, stdout);
        fwrite(shared->answers, 8, head[1], stdout);
        fwrite(shared->sites, sizeof(struct site), head[2], stdout);
        fflush(stdout);
        fputc('\f', stderr);
        munmap(shared, room), free(batch);
    }
    return 0;
}
