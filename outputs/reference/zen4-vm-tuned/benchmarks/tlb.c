// Chases one line in each of many small pages. The point is PAGES,SPREAD. With SPREAD 0 the same number of
// lines lie side by side, so the caches do the same work and the TLB does almost none.
//
// Claim: each trip of chase holds 16 loads, each through the pointer that the last one gave, and nothing
// else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none tlb.c harness/harness.c -o tlb -pthread -lm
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
    static char *nodes[12288];
    size_t pages = point->arguments[0], page_bytes = system_page_bytes();
    char *base = buffer(pages * page_bytes);
    // Moving on by one line a page fills the L1 sets evenly; the second term does the same for L2.
    for (size_t i = 0; i < pages; i++)
        nodes[i] = base + (point->arguments[1] ? i * page_bytes + (i + i / 64) * LINE % page_bytes : i * LINE);
    at = link_nodes(nodes, pages);
    point->kernel = chase;
    point->state = &at;
    point->warm_trips = 3 * pages / CHASE_LOADS + 1;
}

const struct benchmark benchmark = {"256,1", set_up, chase_is_right, .small_pages = 1};
