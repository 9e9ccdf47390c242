// Times sqrt_fp64x2. Point 0 is the throughput. Point 1 is the latency, which shows that the chains are not
// what limits it.
//
// Claim: each trip of many_chains holds 255 `sqrtpd` in 15 separate chains, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none throughput_sqrt_fp64x2_255.c harness/harness.c -o throughput_sqrt_fp64x2_255 -pthread -lm
#include <math.h>
#include <string.h>

#include "harness/harness.h"

typedef double lane;
enum { LANES = 2, CHAINS = 15 };

// Every call starts from `start`, so values cannot drift into a unit's slow or fast cases.
struct operands { lane start[LANES], k[LANES], results[CHAINS][LANES]; };

KERNEL many_chains(long trips, void *state) {
    __asm__ volatile(
        "movupd xmm2, [%[state] + 16]\n"
        "movupd xmm0, [%[state] + 0]\n"
        "movupd xmm1, [%[state] + 0]\n"
        "movupd xmm3, [%[state] + 0]\n"
        "movupd xmm4, [%[state] + 0]\n"
        "movupd xmm5, [%[state] + 0]\n"
        "movupd xmm6, [%[state] + 0]\n"
        "movupd xmm7, [%[state] + 0]\n"
        "movupd xmm8, [%[state] + 0]\n"
        "movupd xmm9, [%[state] + 0]\n"
        "movupd xmm10, [%[state] + 0]\n"
        "movupd xmm11, [%[state] + 0]\n"
        "movupd xmm12, [%[state] + 0]\n"
        "movupd xmm13, [%[state] + 0]\n"
        "movupd xmm14, [%[state] + 0]\n"
        "movupd xmm15, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 17\n"
        "  sqrtpd xmm0, xmm0\n"
        "  sqrtpd xmm1, xmm1\n"
        "  sqrtpd xmm3, xmm3\n"
        "  sqrtpd xmm4, xmm4\n"
        "  sqrtpd xmm5, xmm5\n"
        "  sqrtpd xmm6, xmm6\n"
        "  sqrtpd xmm7, xmm7\n"
        "  sqrtpd xmm8, xmm8\n"
        "  sqrtpd xmm9, xmm9\n"
        "  sqrtpd xmm10, xmm10\n"
        "  sqrtpd xmm11, xmm11\n"
        "  sqrtpd xmm12, xmm12\n"
        "  sqrtpd xmm13, xmm13\n"
        "  sqrtpd xmm14, xmm14\n"
        "  sqrtpd xmm15, xmm15\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "movupd [%[state] + 32], xmm0\n"
        "movupd [%[state] + 48], xmm1\n"
        "movupd [%[state] + 64], xmm3\n"
        "movupd [%[state] + 80], xmm4\n"
        "movupd [%[state] + 96], xmm5\n"
        "movupd [%[state] + 112], xmm6\n"
        "movupd [%[state] + 128], xmm7\n"
        "movupd [%[state] + 144], xmm8\n"
        "movupd [%[state] + 160], xmm9\n"
        "movupd [%[state] + 176], xmm10\n"
        "movupd [%[state] + 192], xmm11\n"
        "movupd [%[state] + 208], xmm12\n"
        "movupd [%[state] + 224], xmm13\n"
        "movupd [%[state] + 240], xmm14\n"
        "movupd [%[state] + 256], xmm15\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL one_chain(long trips, void *state) {
    __asm__ volatile(
        "movupd xmm2, [%[state] + 16]\n"
        "movupd xmm0, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 61\n"
        "  sqrtpd xmm0, xmm0\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "movupd [%[state] + 32], xmm0\n"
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
    fill(&operands, 0);
    point->kernel = loops[point->arguments[0]].kernel;
    point->state = &operands;
    point->warm_trips = 300;
}

static lane step(lane x, lane k, lane next) {
    (void)x, (void)k, (void)next;
    return sqrt(x);
}

// One trip must give what the same steps give in C.
static int computed_right(struct point *point) {
    struct operands got;
    lane expected[LANES], before[LANES];
    fill(&got, 0);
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
