// Chases pointers through a buffer in random order, so each load waits for the one before. The point is BYTES
// for every line of a footprint, or BYTES,STRIDE for one line in each STRIDE.
//
// Claim: each trip of chase holds 16 loads, each through the pointer that the last one gave, and nothing
// else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none chase.c harness/harness.c -o chase -pthread -lm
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
    size_t bytes = point->arguments[0], stride = point->arguments[1], lines = bytes / (stride ? stride : LINE);
    char *base = buffer(bytes), *nodes[256];
    if (stride) {
        lines = lines < 256 ? lines : 256;
        for (size_t i = 0; i < lines; i++) nodes[i] = base + i * stride + i * LINE % stride;
    }
    at = stride ? link_nodes(nodes, lines) : link_lines(base, lines);
    point->kernel = chase;
    point->state = &at;
    // Linking was one lap already, and for a large footprint another would cost more than it tells.
    point->warm_trips = (lines <= 1 << 16 ? 3 * lines : 1 << 12) / CHASE_LOADS + 1;
}

const struct benchmark benchmark = {"16384", set_up, chase_is_right, 0};
