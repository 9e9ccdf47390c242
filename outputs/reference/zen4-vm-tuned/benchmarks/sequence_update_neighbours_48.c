// Times each word of an array multiplied in place. They run one by one if neighbours are taken to conflict.
//
// Claim: each trip of sequence holds 48 times `movsd; mulsd; movsd`, of which the longest chain holds 3, and
// nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none sequence_update_neighbours_48.c harness/harness.c -o sequence_update_neighbours_48 -pthread -lm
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
        ".rept 1\n"
        "  movsd xmm0, [%[state] + 64]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 64], xmm0\n"
        "  movsd xmm0, [%[state] + 72]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 72], xmm0\n"
        "  movsd xmm0, [%[state] + 80]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 80], xmm0\n"
        "  movsd xmm0, [%[state] + 88]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 88], xmm0\n"
        "  movsd xmm0, [%[state] + 96]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 96], xmm0\n"
        "  movsd xmm0, [%[state] + 104]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 104], xmm0\n"
        "  movsd xmm0, [%[state] + 112]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 112], xmm0\n"
        "  movsd xmm0, [%[state] + 120]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 120], xmm0\n"
        "  movsd xmm0, [%[state] + 128]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 128], xmm0\n"
        "  movsd xmm0, [%[state] + 136]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 136], xmm0\n"
        "  movsd xmm0, [%[state] + 144]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 144], xmm0\n"
        "  movsd xmm0, [%[state] + 152]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 152], xmm0\n"
        "  movsd xmm0, [%[state] + 160]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 160], xmm0\n"
        "  movsd xmm0, [%[state] + 168]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 168], xmm0\n"
        "  movsd xmm0, [%[state] + 176]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 176], xmm0\n"
        "  movsd xmm0, [%[state] + 184]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 184], xmm0\n"
        "  movsd xmm0, [%[state] + 192]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 192], xmm0\n"
        "  movsd xmm0, [%[state] + 200]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 200], xmm0\n"
        "  movsd xmm0, [%[state] + 208]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 208], xmm0\n"
        "  movsd xmm0, [%[state] + 216]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 216], xmm0\n"
        "  movsd xmm0, [%[state] + 224]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 224], xmm0\n"
        "  movsd xmm0, [%[state] + 232]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 232], xmm0\n"
        "  movsd xmm0, [%[state] + 240]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 240], xmm0\n"
        "  movsd xmm0, [%[state] + 248]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 248], xmm0\n"
        "  movsd xmm0, [%[state] + 256]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 256], xmm0\n"
        "  movsd xmm0, [%[state] + 264]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 264], xmm0\n"
        "  movsd xmm0, [%[state] + 272]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 272], xmm0\n"
        "  movsd xmm0, [%[state] + 280]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 280], xmm0\n"
        "  movsd xmm0, [%[state] + 288]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 288], xmm0\n"
        "  movsd xmm0, [%[state] + 296]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 296], xmm0\n"
        "  movsd xmm0, [%[state] + 304]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 304], xmm0\n"
        "  movsd xmm0, [%[state] + 312]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 312], xmm0\n"
        "  movsd xmm0, [%[state] + 320]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 320], xmm0\n"
        "  movsd xmm0, [%[state] + 328]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 328], xmm0\n"
        "  movsd xmm0, [%[state] + 336]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 336], xmm0\n"
        "  movsd xmm0, [%[state] + 344]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 344], xmm0\n"
        "  movsd xmm0, [%[state] + 352]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 352], xmm0\n"
        "  movsd xmm0, [%[state] + 360]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 360], xmm0\n"
        "  movsd xmm0, [%[state] + 368]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 368], xmm0\n"
        "  movsd xmm0, [%[state] + 376]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 376], xmm0\n"
        "  movsd xmm0, [%[state] + 384]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 384], xmm0\n"
        "  movsd xmm0, [%[state] + 392]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 392], xmm0\n"
        "  movsd xmm0, [%[state] + 400]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 400], xmm0\n"
        "  movsd xmm0, [%[state] + 408]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 408], xmm0\n"
        "  movsd xmm0, [%[state] + 416]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 416], xmm0\n"
        "  movsd xmm0, [%[state] + 424]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 424], xmm0\n"
        "  movsd xmm0, [%[state] + 432]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 432], xmm0\n"
        "  movsd xmm0, [%[state] + 440]\n"
        "  mulsd xmm0, xmm2\n"
        "  movsd [%[state] + 440], xmm0\n"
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
        x = *word *= f;
    }
    (void)k, (void)y, (void)f;
    wanted.a = a, wanted.b = b, wanted.c = c, wanted.d = d, wanted.x = x;
    return !memcmp(&got, &wanted, sizeof got);
}

const struct benchmark benchmark = {"0", set_up, computed_right, 0};
