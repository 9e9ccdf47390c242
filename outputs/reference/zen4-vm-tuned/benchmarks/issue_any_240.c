// Times independent instructions in several mixes. No one kind of unit can fill a wide core, and some cores
// fuse no-ops, so the width is the best rate of these mixes. The point chooses the mix.
//
// Claim: each trip of mix_0 holds 160 adds and 80 loads that can run side by side, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none issue_any_240.c harness/harness.c -o issue_any_240 -pthread -lm
#include "harness/harness.h"

struct words { _Alignas(LINE) uint64_t one; uint64_t sum, loaded, padding[5], words[32]; };

KERNEL mix_0(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rcx, [%[state] + 8]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 20\n"
        "  add rcx, rax\n"
        "  add r8, rax\n"
        "  mov rbx, [%[state] + 64]\n"
        "  add r9, rax\n"
        "  add r10, rax\n"
        "  mov rbx, [%[state] + 72]\n"
        "  add r11, rax\n"
        "  add r12, rax\n"
        "  mov rbx, [%[state] + 80]\n"
        "  add r13, rax\n"
        "  add r14, rax\n"
        "  mov rbx, [%[state] + 88]\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 8], rcx\n"
        "mov [%[state] + 16], rbx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL mix_1(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rcx, [%[state] + 8]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 20\n"
        "  add rcx, rax\n"
        "  add r8, rax\n"
        "  pxor xmm0, xmm15\n"
        "  add r9, rax\n"
        "  add r10, rax\n"
        "  pxor xmm1, xmm15\n"
        "  add r11, rax\n"
        "  add r12, rax\n"
        "  pxor xmm2, xmm15\n"
        "  add r13, rax\n"
        "  add r14, rax\n"
        "  pxor xmm3, xmm15\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 8], rcx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL mix_2(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rcx, [%[state] + 8]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 15\n"
        "  add rcx, rax\n"
        "  add r8, rax\n"
        "  pxor xmm0, xmm15\n"
        "  mov rbx, [%[state] + 64]\n"
        "  add r9, rax\n"
        "  add r10, rax\n"
        "  pxor xmm1, xmm15\n"
        "  mov rbx, [%[state] + 72]\n"
        "  add r11, rax\n"
        "  add r12, rax\n"
        "  pxor xmm2, xmm15\n"
        "  mov rbx, [%[state] + 80]\n"
        "  add r13, rax\n"
        "  add r14, rax\n"
        "  pxor xmm3, xmm15\n"
        "  mov rbx, [%[state] + 88]\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 8], rcx\n"
        "mov [%[state] + 16], rbx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL mix_3(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rcx, [%[state] + 8]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 20\n"
        "  add rcx, rax\n"
        "  add r8, rax\n"
        "  pxor xmm0, xmm15\n"
        "  add r9, rax\n"
        "  add r10, rax\n"
        "  mov rbx, [%[state] + 64]\n"
        "  add r11, rax\n"
        "  add r12, rax\n"
        "  pxor xmm1, xmm15\n"
        "  add r13, rax\n"
        "  add r14, rax\n"
        "  mov rbx, [%[state] + 72]\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 8], rcx\n"
        "mov [%[state] + 16], rbx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL mix_4(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rcx, [%[state] + 8]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 15\n"
        "  add rcx, rax\n"
        "  pxor xmm0, xmm15\n"
        "  add r8, rax\n"
        "  pxor xmm1, xmm15\n"
        "  add r9, rax\n"
        "  pxor xmm2, xmm15\n"
        "  add r10, rax\n"
        "  pxor xmm3, xmm15\n"
        "  add r11, rax\n"
        "  pxor xmm4, xmm15\n"
        "  add r12, rax\n"
        "  pxor xmm5, xmm15\n"
        "  add r13, rax\n"
        "  pxor xmm6, xmm15\n"
        "  add r14, rax\n"
        "  pxor xmm7, xmm15\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 8], rcx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL mix_5(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rcx, [%[state] + 8]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 17\n"
        "  add rcx, rax\n"
        "  add r8, rax\n"
        "  add r9, rax\n"
        "  mov rbx, [%[state] + 64]\n"
        "  add r10, rax\n"
        "  add r11, rax\n"
        "  add r12, rax\n"
        "  mov rbx, [%[state] + 72]\n"
        "  add r13, rax\n"
        "  add r14, rax\n"
        "  add r15, rax\n"
        "  mov rbx, [%[state] + 80]\n"
        "  pxor xmm0, xmm15\n"
        "  pxor xmm1, xmm15\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 8], rcx\n"
        "mov [%[state] + 16], rbx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static const struct { kernel_fn *kernel; uint64_t adds_to_sum, loads, stores; } mixes[] = {
    {mix_0, 20, 4, 0},
    {mix_1, 20, 0, 0},
    {mix_2, 15, 4, 0},
    {mix_3, 20, 2, 0},
    {mix_4, 15, 0, 0},
    {mix_5, 17, 3, 0},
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
