// The random orders in which benchmarks visit memory.
uint64_t random_below(uint64_t limit) {
    static __thread uint64_t calls;
    uint64_t x = (++calls + ((uint64_t)options.seed << 40)) * 0x9e3779b97f4a7c15;
    for (int round = 0; round < 2; round++) x = (x ^ x >> 29) * 0xd6e8feb86659fd93;
    return (x ^ x >> 32) % limit;
}

struct order random_order(size_t count) {
    int bits = 2;
    while ((1UL << bits) < count) bits++;
    return (struct order){count, (1UL << bits) - 1, random_below(UINT64_MAX), (bits + 1) / 2};
}

// Each step permutes the numbers under the mask; repeating it until one is under `count` permutes those.
size_t nth(const struct order *order, size_t position) {
    uint64_t x = position;
    do {
        for (int round = 0; round < 3; round++) {
            x = (x * 0x9e3779b97f4a7c15 + (order->key >> 16 * round)) & order->mask;
            x ^= x >> order->shift;
        }
    } while (x >= order->count);
    return x;
}

void *link_nodes(char *const *nodes, size_t count) {
    struct order order = random_order(count);
    for (size_t i = 0; i < count; i++) *(void **)nodes[nth(&order, i)] = nodes[nth(&order, (i + 1) % count)];
    return nodes[0];
}

void *walk(void *node, long steps) {
    while (steps--) node = *(void *volatile *)node;
    return node;
}
