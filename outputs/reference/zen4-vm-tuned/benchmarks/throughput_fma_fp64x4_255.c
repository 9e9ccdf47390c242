// Times fma_fp64x4. Point 0 is the throughput. Point 1 is the latency, which shows that the chains are not
// what limits it.
//
// Claim: each trip of many_chains holds 255 `vfmadd231pd` in 15 separate chains, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none throughput_fma_fp64x4_255.c harness/harness.c -o throughput_fma_fp64x4_255 -pthread -lm
#include <math.h>
#include <string.h>

#include "harness/harness.h"

typedef double lane;
enum { LANES = 4, CHAINS = 15 };

// Every call starts from `start`, so values cannot drift into a unit's slow or fast cases.
struct operands { lane start[LANES], k[LANES], results[CHAINS][LANES]; };

KERNEL many_chains(long trips, void *state) {
    __asm__ volatile(
        "vmovupd ymm2, [%[state] + 32]\n"
        "vmovupd ymm0, [%[state] + 0]\n"
        "vmovupd ymm1, [%[state] + 0]\n"
        "vmovupd ymm3, [%[state] + 0]\n"
        "vmovupd ymm4, [%[state] + 0]\n"
        "vmovupd ymm5, [%[state] + 0]\n"
        "vmovupd ymm6, [%[state] + 0]\n"
        "vmovupd ymm7, [%[state] + 0]\n"
        "vmovupd ymm8, [%[state] + 0]\n"
        "vmovupd ymm9, [%[state] + 0]\n"
        "vmovupd ymm10, [%[state] + 0]\n"
        "vmovupd ymm11, [%[state] + 0]\n"
        "vmovupd ymm12, [%[state] + 0]\n"
        "vmovupd ymm13, [%[state] + 0]\n"
        "vmovupd ymm14, [%[state] + 0]\n"
        "vmovupd ymm15, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 17\n"
        "  vfmadd231pd ymm0, ymm0, ymm2\n"
        "  vfmadd231pd ymm1, ymm1, ymm2\n"
        "  vfmadd231pd ymm3, ymm3, ymm2\n"
        "  vfmadd231pd ymm4, ymm4, ymm2\n"
        "  vfmadd231pd ymm5, ymm5, ymm2\n"
        "  vfmadd231pd ymm6, ymm6, ymm2\n"
        "  vfmadd231pd ymm7, ymm7, ymm2\n"
        "  vfmadd231pd ymm8, ymm8, ymm2\n"
        "  vfmadd231pd ymm9, ymm9, ymm2\n"
        "  vfmadd231pd ymm10, ymm10, ymm2\n"
        "  vfmadd231pd ymm11, ymm11, ymm2\n"
        "  vfmadd231pd ymm12, ymm12, ymm2\n"
        "  vfmadd231pd ymm13, ymm13, ymm2\n"
        "  vfmadd231pd ymm14, ymm14, ymm2\n"
        "  vfmadd231pd ymm15, ymm15, ymm2\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "vmovupd [%[state] + 64], ymm0\n"
        "vmovupd [%[state] + 96], ymm1\n"
        "vmovupd [%[state] + 128], ymm3\n"
        "vmovupd [%[state] + 160], ymm4\n"
        "vmovupd [%[state] + 192], ymm5\n"
        "vmovupd [%[state] + 224], ymm6\n"
        "vmovupd [%[state] + 256], ymm7\n"
        "vmovupd [%[state] + 288], ymm8\n"
        "vmovupd [%[state] + 320], ymm9\n"
        "vmovupd [%[state] + 352], ymm10\n"
        "vmovupd [%[state] + 384], ymm11\n"
        "vmovupd [%[state] + 416], ymm12\n"
        "vmovupd [%[state] + 448], ymm13\n"
        "vmovupd [%[state] + 480], ymm14\n"
        "vmovupd [%[state] + 512], ymm15\n"
        "vzeroupper\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL one_chain(long trips, void *state) {
    __asm__ volatile(
        "vmovupd ymm2, [%[state] + 32]\n"
        "vmovupd ymm0, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 61\n"
        "  vfmadd231pd ymm0, ymm0, ymm2\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "vmovupd [%[state] + 64], ymm0\n"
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
    fill(&operands, 1.234e-07);
    point->kernel = loops[point->arguments[0]].kernel;
    point->state = &operands;
    point->warm_trips = 300;
}

static lane step(lane x, lane k, lane next) {
    (void)x, (void)k, (void)next;
    return fma(x, k, x);
}

// One trip must give what the same steps give in C.
static int computed_right(struct point *point) {
    struct operands got;
    lane expected[LANES], before[LANES];
    fill(&got, 1.234e-07);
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
