// Two cores take turns to raise a counter, so its cache line goes there and back on each trip. Run it with
// --team and a second CPU.
//
// Claim: each trip of take_turns holds one wait for the other core's store, and one store in reply, and
// nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none ping_pong.c harness/harness.c -o ping_pong -pthread -lm
#include "harness/harness.h"

static struct { _Alignas(256) volatile long counter; } shared;

struct player { long turn; volatile long *counter; };

KERNEL take_turns(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rbx, [%[state] + 8]\n"
        ".p2align 6\n"
        "7:\n"
        // Wait for our turn, then hand it over.
        "2:\n"
        "mov rcx, [rbx + 0]\n"
        "cmp rcx, rax\n"
        "jne 2b\n"
        "add rcx, 1\n"
        "mov [rbx + 0], rcx\n"
        "add rax, 2\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 0], rax\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static void set_up(struct point *point) {
    static __thread struct player player;
    if (point->threads != 2) fail("two threads are needed", "name a second CPU with --team");
    player = (struct player){shared.counter + point->thread, &shared.counter};
    point->kernel = take_turns;
    point->state = &player;
    point->warm_trips = 100;
}

static int computed_right(struct point *point) {
    const struct player *player = point->state;
    return shared.counter > 0 && player->turn == shared.counter + point->thread;
}

const struct benchmark benchmark = {"0", set_up, computed_right, 0};
