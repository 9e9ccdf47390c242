// Chases a few lines that lie a fixed stride apart. At the stride of a cache way they share one set, and the
// chase slows as soon as they outnumber its ways. The point is STRIDE,LINES,SHIFT: every second line is moved
// by SHIFT bytes, which takes it to another set only if that is a whole cache line.
//
// Claim: each trip of chase holds 16 loads, each through the pointer that the last one gave, and nothing
// else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none conflict.c harness/harness.c -o conflict -pthread -lm
#include "harness/harness.h"

KERNEL chase(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 16\n"
        "  mov rax, [rax + 0]\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 0], rax\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

enum { CHASE_LOADS = 16 };

static int chase_is_right(struct point *point) {
    void *expected = walk(*(void **)point->state, 3 * CHASE_LOADS);
    chase(3, point->state);
    return *(void **)point->state == expected;
}

static void set_up(struct point *point) {
    static void *at;
    long stride = point->arguments[0], lines = point->arguments[1], shift = point->arguments[2];
    char *base = buffer(stride * lines), *nodes[lines];
    // Another set on each visit, in case the stack or the harness keeps a line in one.
    long offset = shift ? 0 : random_below(stride < PAGE ? stride / LINE : PAGE / LINE) * LINE;
    for (long i = 0; i < lines; i++) nodes[i] = base + offset + i * stride + i % 2 * shift;
    at = link_nodes(nodes, lines);
    point->kernel = chase;
    point->state = &at;
    point->warm_trips = 50;
}

const struct benchmark benchmark = {"4096,8", set_up, chase_is_right, 0};
