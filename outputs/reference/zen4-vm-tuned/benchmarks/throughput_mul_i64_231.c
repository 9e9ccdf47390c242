// Times mul_i64. Point 0 is the throughput. Point 1 is the latency, which shows that the chains are not what
// limits it.
//
// Claim: each trip of many_chains holds 231 `imul` in 11 separate chains, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none throughput_mul_i64_231.c harness/harness.c -o throughput_mul_i64_231 -pthread -lm
#include <math.h>
#include <string.h>

#include "harness/harness.h"

typedef uint64_t lane;
enum { LANES = 1, CHAINS = 11 };

// Every call starts from `start`, so values cannot drift into a unit's slow or fast cases.
struct operands { lane start[LANES], k[LANES], results[CHAINS][LANES]; };

KERNEL many_chains(long trips, void *state) {
    __asm__ volatile(
        "mov rcx, [%[state] + 8]\n"
        "mov rax, [%[state] + 0]\n"
        "mov rbx, [%[state] + 0]\n"
        "mov r8, [%[state] + 0]\n"
        "mov r9, [%[state] + 0]\n"
        "mov r10, [%[state] + 0]\n"
        "mov r11, [%[state] + 0]\n"
        "mov r12, [%[state] + 0]\n"
        "mov r13, [%[state] + 0]\n"
        "mov r14, [%[state] + 0]\n"
        "mov r15, [%[state] + 0]\n"
        "mov rdx, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 21\n"
        "  imul rax, rcx\n"
        "  imul rbx, rcx\n"
        "  imul r8, rcx\n"
        "  imul r9, rcx\n"
        "  imul r10, rcx\n"
        "  imul r11, rcx\n"
        "  imul r12, rcx\n"
        "  imul r13, rcx\n"
        "  imul r14, rcx\n"
        "  imul r15, rcx\n"
        "  imul rdx, rcx\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 16], rax\n"
        "mov [%[state] + 24], rbx\n"
        "mov [%[state] + 32], r8\n"
        "mov [%[state] + 40], r9\n"
        "mov [%[state] + 48], r10\n"
        "mov [%[state] + 56], r11\n"
        "mov [%[state] + 64], r12\n"
        "mov [%[state] + 72], r13\n"
        "mov [%[state] + 80], r14\n"
        "mov [%[state] + 88], r15\n"
        "mov [%[state] + 96], rdx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL one_chain(long trips, void *state) {
    __asm__ volatile(
        "mov rcx, [%[state] + 8]\n"
        "mov rax, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 61\n"
        "  imul rax, rcx\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 16], rax\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static const struct { kernel_fn *kernel; int chains, steps_per_trip; } loops[] = {
    {many_chains, 11, 21},
    {one_chain, 1, 61},
};

static void fill(struct operands *operands, lane k) {
    memset(operands, 0, sizeof *operands);
    for (int i = 0; i < LANES; i++)
        operands->start[i] = 19088743 + i, operands->k[i] = k;
}

static void set_up(struct point *point) {
    static __thread struct operands operands;
    fill(&operands, 124076833);
    point->kernel = loops[point->arguments[0]].kernel;
    point->state = &operands;
    point->warm_trips = 300;
}

static lane step(lane x, lane k, lane next) {
    (void)x, (void)k, (void)next;
    return x * k;
}

// One trip must give what the same steps give in C.
static int computed_right(struct point *point) {
    struct operands got;
    lane expected[LANES], before[LANES];
    fill(&got, 124076833);
    point->kernel(1, &got);
    memcpy(expected, got.start, sizeof expected);
    for (int steps = fmax(1, loops[point->arguments[0]].steps_per_trip); steps--;) {
        memcpy(before, expected, sizeof before);
        for (int i = 0; i < LANES; i++) expected[i] = step(before[i], got.k[i], before[(i + 1) % LANES]);
    }
    for (int chain = 0; chain < loops[point->arguments[0]].chains; chain++)
        if (memcmp(got.results[chain], expected, sizeof expected)) return 0;
    return 1;
}

const struct benchmark benchmark = {"0", set_up, computed_right, 0};
