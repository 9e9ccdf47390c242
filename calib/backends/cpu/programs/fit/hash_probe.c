/* Counts repeated keys in a 1 MiB open-addressed hash table. Stresses scattered loads and stores. */
#include <stdint.h>
#include <stdio.h>

enum { SLOT_BITS = 17, SLOTS = 1 << SLOT_BITS, EVENTS = 32000, KEYS = 1 << 16 };
static struct slot { uint32_t key, count; } table[SLOTS];

static uint32_t next_random(void) {
    static uint64_t state = 2881741969u;
    state = state * 6364136223846793005u + 1;
    return (uint32_t)(state >> 32);
}

static uint32_t home_slot(uint32_t key) {
    key *= 2654435761u;
    key ^= key >> 15;
    return (key * 2654435761u) >> (32 - SLOT_BITS);
}

/* Returns how often the key has now been seen. */
static uint32_t record(uint32_t key) {
    uint32_t index = home_slot(key);
    while (table[index].count != 0 && table[index].key != key) index = (index + 1) % SLOTS;
    table[index].key = key;
    return ++table[index].count;
}

int main(void) {
    unsigned checksum = 0;
    for (int i = 0; i < EVENTS; i++) checksum = checksum * 31 + record(next_random() % KEYS);
    printf("%u\n", checksum);
    return 0;
}
