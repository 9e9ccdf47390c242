// Stores a value and loads it back, over and over, so each load must take its data from the store before it.
//
// Claim: each trip of store_then_load holds 32 stores and 32 loads in one chain through one word of memory,
// and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none forwarding_integer_32.c harness/harness.c -o forwarding_integer_32 -pthread -lm
#include "harness/harness.h"

struct words { _Alignas(LINE) uint64_t first; uint64_t slot, result; };

KERNEL store_then_load(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 16\n"
        "  mov [%[state] + 8], rax\n"
        "  mov rbx, [%[state] + 8]\n"
        "  mov [%[state] + 8], rbx\n"
        "  mov rax, [%[state] + 8]\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 16], rbx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static void set_up(struct point *point) {
    static struct words words = {.first = 0x3ff5555555555555};
    point->kernel = store_then_load;
    point->state = &words;
    point->warm_trips = 300;
}

static int computed_right(struct point *point) {
    struct words *words = point->state;
    return words->slot == words->first && words->result == words->first;
}

const struct benchmark benchmark = {"0", set_up, computed_right, 0};
