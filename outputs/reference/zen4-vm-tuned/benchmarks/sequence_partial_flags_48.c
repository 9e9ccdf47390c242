// Times four increments, which keep the carry flag. They take 4 cycles if each must merge the flags.
//
// Claim: each trip of sequence holds 48 times `inc; inc; inc; inc`, of which the longest chain holds 48, and
// nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none sequence_partial_flags_48.c harness/harness.c -o sequence_partial_flags_48 -pthread -lm
#include <string.h>

#include "harness/harness.h"

enum { REPEATS = 48, WORDS = 64 };

struct values { _Alignas(LINE) uint64_t a; uint64_t b, c, d, k; double x, y, f, words[WORDS]; uint64_t others[WORDS]; };

KERNEL sequence(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rbx, [%[state] + 8]\n"
        "mov rcx, [%[state] + 16]\n"
        "mov r8, [%[state] + 24]\n"
        "mov r9, [%[state] + 32]\n"
        "movsd xmm0, [%[state] + 40]\n"
        "movsd xmm1, [%[state] + 48]\n"
        "movsd xmm2, [%[state] + 56]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 48\n"
        "  inc rax\n"
        "  inc rbx\n"
        "  inc rcx\n"
        "  inc r8\n"
        ".endr\n"
        "9:\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 0], rax\n"
        "mov [%[state] + 8], rbx\n"
        "mov [%[state] + 16], rcx\n"
        "mov [%[state] + 24], r8\n"
        "movsd [%[state] + 40], xmm0\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

// `a` and `b` start above `k` and only grow, so no branch is taken.
static void fill(struct values *values, double f) {
    *values = (struct values){.a = 100, .b = 200, .c = 300, .d = 400, .k = 5, .x = 0.3, .y = 0.7, .f = f};
    for (int i = 0; i < WORDS; i++) values->words[i] = 0.1 + i, values->others[i] = 1000 + i;
}

static void set_up(struct point *point) {
    static struct values values;
    fill(&values, 1.0000000001234);  // so near 1 that a long run keeps its numbers ordinary
    point->kernel = sequence;
    point->state = &values;
    point->warm_trips = 300;
}

// One trip must give what the same steps give in C.
static int computed_right(struct point *point) {
    struct values got, wanted;
    fill(&got, 1.25), fill(&wanted, 1.25);
    point->kernel(1, &got);
    uint64_t a = wanted.a, b = wanted.b, c = wanted.c, d = wanted.d, k = wanted.k, *other = wanted.others;
    double x = wanted.x, y = wanted.y, f = wanted.f;
    for (double *word = wanted.words; word < wanted.words + REPEATS; word++, other++) {
        a++, b++, c++, d++;
    }
    (void)k, (void)y, (void)f;
    wanted.a = a, wanted.b = b, wanted.c = c, wanted.d = d, wanted.x = x;
    return !memcmp(&got, &wanted, sizeof got);
}

const struct benchmark benchmark = {"0", set_up, computed_right, 0};
