/* Stores 24-bit keys in a 16-way trie of about 1 MiB, then finds the longest stored prefix of others.
   Stresses dependent loads from scattered nodes. */
#include <stdint.h>
#include <stdio.h>

enum { KEYS = 5500, QUERIES = 6000, KEY_BITS = 24, NODES = 1 + 16 + 256 + 4096 + 3 * KEYS };
static uint32_t children[NODES][16]; /* node 0 is the root */
static uint32_t used = 1;

static uint32_t next_random(void) {
    static uint64_t state = 166656035u;
    state = state * 6364136223846793005u + 1;
    return (uint32_t)(state >> 32);
}

static void insert(uint32_t key) {
    uint32_t node = 0;
    for (int shift = KEY_BITS - 4; shift >= 0; shift -= 4) {
        uint32_t *child = &children[node][(key >> shift) & 15];
        if (*child == 0) *child = used++;
        node = *child;
    }
}

static uint32_t deepest_node(uint32_t key) {
    uint32_t node = 0;
    for (int shift = KEY_BITS - 4; shift >= 0; shift -= 4) {
        uint32_t child = children[node][(key >> shift) & 15];
        if (child == 0) break;
        node = child;
    }
    return node;
}

int main(void) {
    for (int i = 0; i < KEYS; i++) insert(next_random());
    unsigned checksum = used;
    for (int i = 0; i < QUERIES; i++) checksum = checksum * 31 + deepest_node(next_random());
    printf("%u\n", checksum);
    return 0;
}
