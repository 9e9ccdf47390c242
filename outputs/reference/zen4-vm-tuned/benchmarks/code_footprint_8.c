// Runs loops of growing size. Each byte takes longer to fetch once the loop outgrows the instruction cache.
// The point is the number of no-ops.
//
// Claim: each trip of no_ops_896 holds 7,168 bytes of no-ops and one add, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none code_footprint_8.c harness/harness.c -o code_footprint_8 -pthread -lm
#include "harness/harness.h"

static inline __attribute__((always_inline)) void no_ops(long trips, void *state, const int count) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rbx, [%[state] + 8]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept %c[count]\n"
        "  .byte 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00\n"  // a no-op of 8 bytes
        ".endr\n"
        "add rax, rbx\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 0], rax\n"
        : [trips] "+r"(trips) : [state] "r"(state), [count] "n"(count) : ALL_REGISTERS);
}
#define EACH_NO_OPS(X) \
    X(896) X(1344) X(1792) X(2688) X(3584) X(5376) X(7168) X(10752) X(14336) \
    X(21504)
#define DEFINE_NO_OPS(n) KERNEL no_ops_##n(long trips, void *state) { no_ops(trips, state, n); }
EACH_NO_OPS(DEFINE_NO_OPS)

#define CASE_NO_OPS(n) case n: return no_ops_##n;
static kernel_fn *no_ops_of(long count) {
    switch (count) { EACH_NO_OPS(CASE_NO_OPS) }
    return NULL;
}

static void set_up(struct point *point) {
    static long words[2];
    point->kernel = no_ops_of(point->arguments[0]);
    point->state = words;
    point->warm_trips = 8;
}

static int computed_right(struct point *point) {
    long sum_and_step[2] = {0, 5};
    point->kernel(3, sum_and_step);
    return sum_and_step[0] == 15;
}

const struct benchmark benchmark = {"896", set_up, computed_right, 0};
