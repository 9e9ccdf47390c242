// Times independent instructions in several mixes. No one kind of unit can fill a wide core, and some cores
// fuse no-ops, so the width is the best rate of these mixes. The point chooses the mix.
//
// Claim: each trip of mix_0 holds 240 loads that can run side by side, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none issue_load_240.c harness/harness.c -o issue_load_240 -pthread -lm
#include "harness/harness.h"

struct words { _Alignas(LINE) uint64_t one; uint64_t sum, loaded, padding[5], words[32]; };

KERNEL mix_0(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 15\n"
        "  mov rbx, [%[state] + 64]\n"
        "  mov rbx, [%[state] + 72]\n"
        "  mov rbx, [%[state] + 80]\n"
        "  mov rbx, [%[state] + 88]\n"
        "  mov rbx, [%[state] + 96]\n"
        "  mov rbx, [%[state] + 104]\n"
        "  mov rbx, [%[state] + 112]\n"
        "  mov rbx, [%[state] + 120]\n"
        "  mov rbx, [%[state] + 128]\n"
        "  mov rbx, [%[state] + 136]\n"
        "  mov rbx, [%[state] + 144]\n"
        "  mov rbx, [%[state] + 152]\n"
        "  mov rbx, [%[state] + 160]\n"
        "  mov rbx, [%[state] + 168]\n"
        "  mov rbx, [%[state] + 176]\n"
        "  mov rbx, [%[state] + 184]\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 16], rbx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static const struct { kernel_fn *kernel; uint64_t adds_to_sum, loads, stores; } mixes[] = {
    {mix_0, 0, 16, 0},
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
