// Steers one conditional branch from a table. At point 0 the table alternates, which any predictor learns. At
// point 1 it is random, so half the branches are mispredicted. Both run the same instructions.
//
// Claim: each trip of steered holds one conditional branch that a loaded byte steers round one add, and the
// pointer step, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none branch_conditional.c harness/harness.c -o branch_conditional -pthread -lm
#include "harness/harness.h"

enum { CHOICES = 524288 };

// A choice is 0 to run the add, and the add's length to skip it.
struct table { int8_t *at; long choice, adds; int8_t *start, *end; };

KERNEL steered(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rbx, [%[state] + 8]\n"
        "mov rcx, [%[state] + 16]\n"
        "mov r8, [%[state] + 24]\n"
        "mov r9, [%[state] + 32]\n"
        ".p2align 6\n"
        "7:\n"
        // The choice was loaded a trip ago, so a restart does not wait for a load as well.
        "add rax, 1\n"
        "cmp rax, r9\n"
        "cmovae rax, r8\n"
        "test rbx, rbx\n"
        "movsx rbx, byte ptr [rax + 0]\n"
        "jne 3f\n"
        "2:\n"
        "add rcx, 1\n"
        "3:\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 0], rax\n"
        "mov [%[state] + 8], rbx\n"
        "mov [%[state] + 16], rcx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static void set_up(struct point *point) {
    static struct table table;
    int8_t *choices = (int8_t *)buffer(CHOICES);
    for (long i = 0; i < CHOICES; i += 32) {
        uint64_t bits = point->arguments[0] ? random_below(1UL << 32) : 0xaaaaaaaa;
        for (int j = 0; j < 32; j++) choices[i + j] = (bits >> j & 1) * 4;
    }
    table = (struct table){choices, choices[0], 0, choices, choices + CHOICES};
    point->kernel = steered;
    point->state = &table;
    point->warm_trips = 4000;
}

static int computed_right(struct point *point) {
    struct table *table = point->state;
    long expected = table->adds = 0;
    for (long i = 0; i < 1000; i++) expected += !table->start[(table->at - table->start + i) % CHOICES];
    steered(1000, table);
    return table->adds == expected;
}

const struct benchmark benchmark = {"1", set_up, computed_right, 0};
