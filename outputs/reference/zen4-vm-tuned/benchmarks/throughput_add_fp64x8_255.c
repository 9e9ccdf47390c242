// Times add_fp64x8. Point 0 is the throughput. Point 1 is the latency, which shows that the chains are not
// what limits it.
//
// Claim: each trip of many_chains holds 255 `vaddpd` in 15 separate chains, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none throughput_add_fp64x8_255.c harness/harness.c -o throughput_add_fp64x8_255 -pthread -lm
#include <math.h>
#include <string.h>

#include "harness/harness.h"

typedef double lane;
enum { LANES = 8, CHAINS = 15 };

// Every call starts from `start`, so values cannot drift into a unit's slow or fast cases.
struct operands { lane start[LANES], k[LANES], results[CHAINS][LANES]; };

KERNEL many_chains(long trips, void *state) {
    __asm__ volatile(
        "vmovupd zmm2, [%[state] + 64]\n"
        "vmovupd zmm0, [%[state] + 0]\n"
        "vmovupd zmm1, [%[state] + 0]\n"
        "vmovupd zmm3, [%[state] + 0]\n"
        "vmovupd zmm4, [%[state] + 0]\n"
        "vmovupd zmm5, [%[state] + 0]\n"
        "vmovupd zmm6, [%[state] + 0]\n"
        "vmovupd zmm7, [%[state] + 0]\n"
        "vmovupd zmm8, [%[state] + 0]\n"
        "vmovupd zmm9, [%[state] + 0]\n"
        "vmovupd zmm10, [%[state] + 0]\n"
        "vmovupd zmm11, [%[state] + 0]\n"
        "vmovupd zmm12, [%[state] + 0]\n"
        "vmovupd zmm13, [%[state] + 0]\n"
        "vmovupd zmm14, [%[state] + 0]\n"
        "vmovupd zmm15, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 17\n"
        "  vaddpd zmm0, zmm0, zmm2\n"
        "  vaddpd zmm1, zmm1, zmm2\n"
        "  vaddpd zmm3, zmm3, zmm2\n"
        "  vaddpd zmm4, zmm4, zmm2\n"
        "  vaddpd zmm5, zmm5, zmm2\n"
        "  vaddpd zmm6, zmm6, zmm2\n"
        "  vaddpd zmm7, zmm7, zmm2\n"
        "  vaddpd zmm8, zmm8, zmm2\n"
        "  vaddpd zmm9, zmm9, zmm2\n"
        "  vaddpd zmm10, zmm10, zmm2\n"
        "  vaddpd zmm11, zmm11, zmm2\n"
        "  vaddpd zmm12, zmm12, zmm2\n"
        "  vaddpd zmm13, zmm13, zmm2\n"
        "  vaddpd zmm14, zmm14, zmm2\n"
        "  vaddpd zmm15, zmm15, zmm2\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "vmovupd [%[state] + 128], zmm0\n"
        "vmovupd [%[state] + 192], zmm1\n"
        "vmovupd [%[state] + 256], zmm3\n"
        "vmovupd [%[state] + 320], zmm4\n"
        "vmovupd [%[state] + 384], zmm5\n"
        "vmovupd [%[state] + 448], zmm6\n"
        "vmovupd [%[state] + 512], zmm7\n"
        "vmovupd [%[state] + 576], zmm8\n"
        "vmovupd [%[state] + 640], zmm9\n"
        "vmovupd [%[state] + 704], zmm10\n"
        "vmovupd [%[state] + 768], zmm11\n"
        "vmovupd [%[state] + 832], zmm12\n"
        "vmovupd [%[state] + 896], zmm13\n"
        "vmovupd [%[state] + 960], zmm14\n"
        "vmovupd [%[state] + 1024], zmm15\n"
        "vzeroupper\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL one_chain(long trips, void *state) {
    __asm__ volatile(
        "vmovupd zmm2, [%[state] + 64]\n"
        "vmovupd zmm0, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 61\n"
        "  vaddpd zmm0, zmm0, zmm2\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "vmovupd [%[state] + 128], zmm0\n"
        "vzeroupper\n"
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
