/* Searches breadth first through residues joined by arithmetic moves.
   Stresses scattered loads and stores in a 1 MiB table of distances. */
#include <stdint.h>
#include <stdio.h>

enum { STATES = 262139, EXPANDED = 11000, MOVES = 3 };
static uint32_t distance[STATES]; /* 0 until reached */
static uint32_t queue[MOVES * EXPANDED + 1];
static int tail;

static void visit(uint32_t state, uint32_t steps) {
    if (distance[state] != 0) return;
    distance[state] = steps;
    queue[tail++] = state;
}

int main(void) {
    unsigned checksum = 0;
    visit(2, 1);
    for (int head = 0; head < tail && head < EXPANDED; head++) {
        uint32_t state = queue[head], steps = distance[state] + 1;
        visit((state * 3 + 1) % STATES, steps);
        visit((state * 1021 + 7) % STATES, steps);
        visit((uint64_t)state * state % STATES, steps);
        checksum = checksum * 31 + state + steps;
    }
    printf("%u\n", checksum + tail);
    return 0;
}
