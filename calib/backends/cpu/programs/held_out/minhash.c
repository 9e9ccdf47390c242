/* Compares two sets by their MinHash signatures. Stresses integer multiplies, shifts and minimums. */
#include <stdint.h>
#include <stdio.h>

enum { ITEMS = 400, HASHES = 48 };
static uint32_t first[ITEMS], second[ITEMS];

static uint32_t next_random(void) {
    static uint32_t state = 63585163u;
    state ^= state << 13;
    state ^= state >> 17;
    state ^= state << 5;
    return state;
}

static uint64_t mix(uint64_t value) {
    value *= 0x9E3779B97F4A7C15u;
    value ^= value >> 29;
    value *= 0xD1A7C53B8E4F2A6Du;
    return value ^ (value >> 32);
}

static uint64_t smallest_hash(const uint32_t *items, uint64_t seed) {
    uint64_t smallest = UINT64_MAX;
    for (int i = 0; i < ITEMS; i++) {
        uint64_t hash = mix(items[i] ^ seed);
        if (hash < smallest) smallest = hash;
    }
    return smallest;
}

int main(void) {
    for (int i = 0; i < ITEMS; i++) {
        first[i] = next_random();
        second[i] = i % 3 ? first[i] : next_random();
    }
    unsigned checksum = 0;
    for (int i = 1; i <= HASHES; i++) {
        uint64_t seed = mix(i);
        checksum = checksum * 31 + (smallest_hash(first, seed) == smallest_hash(second, seed));
    }
    printf("%u\n", checksum);
    return 0;
}
