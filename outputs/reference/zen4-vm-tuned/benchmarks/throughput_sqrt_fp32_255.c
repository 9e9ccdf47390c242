// Times sqrt_fp32. Point 0 is the throughput. Point 1 is the latency, which shows that the chains are not
// what limits it.
//
// Claim: each trip of many_chains holds 255 `sqrtss` in 15 separate chains, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none throughput_sqrt_fp32_255.c harness/harness.c -o throughput_sqrt_fp32_255 -pthread -lm
#include <math.h>
#include <string.h>

#include "harness/harness.h"

typedef float lane;
enum { LANES = 1, CHAINS = 15 };

// Every call starts from `start`, so values cannot drift into a unit's slow or fast cases.
struct operands { lane start[LANES], k[LANES], results[CHAINS][LANES]; };

KERNEL many_chains(long trips, void *state) {
    __asm__ volatile(
        "movss xmm2, [%[state] + 4]\n"
        "movss xmm0, [%[state] + 0]\n"
        "movss xmm1, [%[state] + 0]\n"
        "movss xmm3, [%[state] + 0]\n"
        "movss xmm4, [%[state] + 0]\n"
        "movss xmm5, [%[state] + 0]\n"
        "movss xmm6, [%[state] + 0]\n"
        "movss xmm7, [%[state] + 0]\n"
        "movss xmm8, [%[state] + 0]\n"
        "movss xmm9, [%[state] + 0]\n"
        "movss xmm10, [%[state] + 0]\n"
        "movss xmm11, [%[state] + 0]\n"
        "movss xmm12, [%[state] + 0]\n"
        "movss xmm13, [%[state] + 0]\n"
        "movss xmm14, [%[state] + 0]\n"
        "movss xmm15, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 17\n"
        "  sqrtss xmm0, xmm0\n"
        "  sqrtss xmm1, xmm1\n"
        "  sqrtss xmm3, xmm3\n"
        "  sqrtss xmm4, xmm4\n"
        "  sqrtss xmm5, xmm5\n"
        "  sqrtss xmm6, xmm6\n"
        "  sqrtss xmm7, xmm7\n"
        "  sqrtss xmm8, xmm8\n"
        "  sqrtss xmm9, xmm9\n"
        "  sqrtss xmm10, xmm10\n"
        "  sqrtss xmm11, xmm11\n"
        "  sqrtss xmm12, xmm12\n"
        "  sqrtss xmm13, xmm13\n"
        "  sqrtss xmm14, xmm14\n"
        "  sqrtss xmm15, xmm15\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "movss [%[state] + 8], xmm0\n"
        "movss [%[state] + 12], xmm1\n"
        "movss [%[state] + 16], xmm3\n"
        "movss [%[state] + 20], xmm4\n"
        "movss [%[state] + 24], xmm5\n"
        "movss [%[state] + 28], xmm6\n"
        "movss [%[state] + 32], xmm7\n"
        "movss [%[state] + 36], xmm8\n"
        "movss [%[state] + 40], xmm9\n"
        "movss [%[state] + 44], xmm10\n"
        "movss [%[state] + 48], xmm11\n"
        "movss [%[state] + 52], xmm12\n"
        "movss [%[state] + 56], xmm13\n"
        "movss [%[state] + 60], xmm14\n"
        "movss [%[state] + 64], xmm15\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL one_chain(long trips, void *state) {
    __asm__ volatile(
        "movss xmm2, [%[state] + 4]\n"
        "movss xmm0, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 61\n"
        "  sqrtss xmm0, xmm0\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "movss [%[state] + 8], xmm0\n"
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
