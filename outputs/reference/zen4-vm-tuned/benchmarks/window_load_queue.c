// Runs two pointer chases that miss every cache, with fillers between their loads. While the load queue holds
// all the fillers, the two misses overlap; past that, a trip takes twice as long. The point is
// KIND,REPEATS,BYTES: the kind of filler, how often its lines repeat, and the footprint.
//
// Claim: each trip of loads_4 holds two independent pointer chases, each load followed by 8 fillers that need
// neither, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none window_load_queue.c harness/harness.c -o window_load_queue -pthread -lm
#include "harness/harness.h"

struct chases { _Alignas(LINE) void *at[2]; uint64_t padding[6], scratch[8]; };

static inline __attribute__((always_inline)) void loads(long trips, void *state, const int count) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rbx, [%[state] + 8]\n"
        ".p2align 6\n"
        "7:\n"
        "mov rax, [rax + 0]\n"
        ".rept %c[count]\n"
        "  mov ecx, [%[state] + 64]\n"
        "  movsd xmm0, [%[state] + 72]\n"
        ".endr\n"
        "mov rbx, [rbx + 0]\n"
        ".rept %c[count]\n"
        "  mov ecx, [%[state] + 64]\n"
        "  movsd xmm0, [%[state] + 72]\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 0], rax\n"
        "mov [%[state] + 8], rbx\n"
        : [trips] "+r"(trips) : [state] "r"(state), [count] "n"(count) : ALL_REGISTERS);
}
#define EACH_LOADS(X) \
    X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) X(19) X(20) X(21) \
    X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31) X(32) X(34) X(36) X(38) X(40) X(42) \
    X(44) X(46) X(48) X(50) X(52) X(54) X(56) X(58) X(60) X(62) X(64) X(68) X(72) X(76) X(80) X(84) \
    X(88) X(92) X(96) X(100) X(104) X(108) X(112) X(116) X(120) X(124) X(128) X(136) X(144) \
    X(152) X(160) X(168) X(176) X(184) X(192)
#define DEFINE_LOADS(n) KERNEL loads_##n(long trips, void *state) { loads(trips, state, n); }
EACH_LOADS(DEFINE_LOADS)

#define CASE_LOADS(n) case n: return loads_##n;
static kernel_fn *loads_of(long count) {
    switch (count) { EACH_LOADS(CASE_LOADS) }
    return NULL;
}

static void set_up(struct point *point) {
    static kernel_fn *(*const kinds[])(long) = {loads_of};
    static struct chases chases;
    size_t half = point->arguments[2] / 2 / LINE;
    for (int i = 0; i < 2 && !chases.at[1]; i++)
        chases.at[i] = link_lines(buffer(point->arguments[2]) + i * half * LINE, half);
    point->kernel = kinds[point->arguments[0]](point->arguments[1]);
    point->state = &chases;
    point->warm_trips = 20;
}

static int computed_right(struct point *point) {
    struct chases *chases = point->state;
    void *first = walk(chases->at[0], 3), *second = walk(chases->at[1], 3);
    point->kernel(3, chases);
    return chases->at[0] == first && chases->at[1] == second;
}

const struct benchmark benchmark = {"0,4,134217728", set_up, computed_right, 0};
