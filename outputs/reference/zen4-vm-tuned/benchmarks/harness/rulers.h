// The two loops that every sample is read against. Both are proved like any kernel.
enum { CHAIN_ADDS = 100, PROBE_NOPS = 239 };
static const double PROBE_SLACK = 0.04;

// One cycle for each add. It adds a register, because new cores fold chains of constants.
KERNEL add_chain(long trips, void *state) {
    __asm__ volatile(
        ".p2align 6\n"
        "7:\n"
        ".rept 100\n"
        "  add rax, rbx\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}
// Runs at the core's full width, unless another thread shares the core.
KERNEL neighbour_probe(long trips, void *state) {
    __asm__ volatile(
        ".p2align 6\n"
        "7:\n"
        ".rept 239\n"
        "  .byte 0x0f, 0x1f, 0x40, 0x00\n"  // a no-op of 4 bytes
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}