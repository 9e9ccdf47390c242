// Times add_fp64. Point 0 is the throughput. Point 1 is the latency, which shows that the chains are not what
// limits it.
//
// Claim: each trip of many_chains holds 255 `addsd` in 15 separate chains, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none throughput_add_fp64_255.c harness/harness.c -o throughput_add_fp64_255 -pthread -lm
#include <math.h>
#include <string.h>

#include "harness/harness.h"

typedef double lane;
enum { LANES = 1, CHAINS = 15 };

// Every call starts from `start`, so values cannot drift into a unit's slow or fast cases.
struct operands { lane start[LANES], k[LANES], results[CHAINS][LANES]; };

KERNEL many_chains(long trips, void *state) {
    __asm__ volatile(
        "movsd xmm2, [%[state] + 8]\n"
        "movsd xmm0, [%[state] + 0]\n"
        "movsd xmm1, [%[state] + 0]\n"
        "movsd xmm3, [%[state] + 0]\n"
        "movsd xmm4, [%[state] + 0]\n"
        "movsd xmm5, [%[state] + 0]\n"
        "movsd xmm6, [%[state] + 0]\n"
        "movsd xmm7, [%[state] + 0]\n"
        "movsd xmm8, [%[state] + 0]\n"
        "movsd xmm9, [%[state] + 0]\n"
        "movsd xmm10, [%[state] + 0]\n"
        "movsd xmm11, [%[state] + 0]\n"
        "movsd xmm12, [%[state] + 0]\n"
        "movsd xmm13, [%[state] + 0]\n"
        "movsd xmm14, [%[state] + 0]\n"
        "movsd xmm15, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 17\n"
        "  addsd xmm0, xmm2\n"
        "  addsd xmm1, xmm2\n"
        "  addsd xmm3, xmm2\n"
        "  addsd xmm4, xmm2\n"
        "  addsd xmm5, xmm2\n"
        "  addsd xmm6, xmm2\n"
        "  addsd xmm7, xmm2\n"
        "  addsd xmm8, xmm2\n"
        "  addsd xmm9, xmm2\n"
        "  addsd xmm10, xmm2\n"
        "  addsd xmm11, xmm2\n"
        "  addsd xmm12, xmm2\n"
        "  addsd xmm13, xmm2\n"
        "  addsd xmm14, xmm2\n"
        "  addsd xmm15, xmm2\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "movsd [%[state] + 16], xmm0\n"
        "movsd [%[state] + 24], xmm1\n"
        "movsd [%[state] + 32], xmm3\n"
        "movsd [%[state] + 40], xmm4\n"
        "movsd [%[state] + 48], xmm5\n"
        "movsd [%[state] + 56], xmm6\n"
        "movsd [%[state] + 64], xmm7\n"
        "movsd [%[state] + 72], xmm8\n"
        "movsd [%[state] + 80], xmm9\n"
        "movsd [%[state] + 88], xmm10\n"
        "movsd [%[state] + 96], xmm11\n"
        "movsd [%[state] + 104], xmm12\n"
        "movsd [%[state] + 112], xmm13\n"
        "movsd [%[state] + 120], xmm14\n"
        "movsd [%[state] + 128], xmm15\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL one_chain(long trips, void *state) {
    __asm__ volatile(
        "movsd xmm2, [%[state] + 8]\n"
        "movsd xmm0, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 61\n"
        "  addsd xmm0, xmm2\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "movsd [%[state] + 16], xmm0\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static const struct { kernel_fn *kernel; int chains, steps_per_trip; } loops[] = {
    {many_chains, 15, 17},
    {one_chain, 1, 61},
};

static void fill(struct operands *operands, lane k) {
    memset(operands, 0, sizeof *operands);
    for (int i = 0; i < LANES; i++)
        operands->start[i] = 0.3 + i / 128.0, operands->k[i] = k;
}

static void set_up(struct point *point) {
    static __thread struct operands operands;
    fill(&operands, 0.0012345);
    point->kernel = loops[point->arguments[0]].kernel;
    point->state = &operands;
    point->warm_trips = 300;
}

static lane step(lane x, lane k, lane next) {
    (void)x, (void)k, (void)next;
    return x + k;
}

// One trip must give what the same steps give in C.
static int computed_right(struct point *point) {
    struct operands got;
    lane expected[LANES], before[LANES];
    fill(&got, 0.0012345);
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
