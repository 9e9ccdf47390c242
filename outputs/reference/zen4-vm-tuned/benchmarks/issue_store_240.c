// Times independent instructions in several mixes. No one kind of unit can fill a wide core, and some cores
// fuse no-ops, so the width is the best rate of these mixes. The point chooses the mix.
//
// Claim: each trip of mix_0 holds 240 stores that can run side by side, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none issue_store_240.c harness/harness.c -o issue_store_240 -pthread -lm
#include "harness/harness.h"

struct words { _Alignas(LINE) uint64_t one; uint64_t sum, loaded, padding[5], words[32]; };

KERNEL mix_0(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 15\n"
        "  mov [%[state] + 64], rax\n"
        "  mov [%[state] + 72], rax\n"
        "  mov [%[state] + 80], rax\n"
        "  mov [%[state] + 88], rax\n"
        "  mov [%[state] + 96], rax\n"
        "  mov [%[state] + 104], rax\n"
        "  mov [%[state] + 112], rax\n"
        "  mov [%[state] + 120], rax\n"
        "  mov [%[state] + 128], rax\n"
        "  mov [%[state] + 136], rax\n"
        "  mov [%[state] + 144], rax\n"
        "  mov [%[state] + 152], rax\n"
        "  mov [%[state] + 160], rax\n"
        "  mov [%[state] + 168], rax\n"
        "  mov [%[state] + 176], rax\n"
        "  mov [%[state] + 184], rax\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static const struct { kernel_fn *kernel; uint64_t adds_to_sum, loads, stores; } mixes[] = {
    {mix_0, 0, 0, 16},
};

static void set_up(struct point *point) {
    static struct words words;
    words = (struct words){.one = 1};
    point->kernel = mixes[point->arguments[0]].kernel;
    point->state = &words;
    point->warm_trips = 300;
}

static int computed_right(struct point *point) {
    struct words got = {.one = 1};
    long mix = point->arguments[0];
    for (int i = 0; i < 32; i++) got.words[i] = 100 + i;
    point->kernel(3, &got);
    return got.sum == 3 * mixes[mix].adds_to_sum
        && (!mixes[mix].loads || got.loaded == 99 + mixes[mix].loads)
        && (!mixes[mix].stores || got.words[mixes[mix].stores - 1] == 1);
}

const struct benchmark benchmark = {"0", set_up, computed_right, 0};
