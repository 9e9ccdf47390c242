// How RISC-V code reads gem5's clock and calls on gem5. It cannot flush a line: senvcfg.CBCFE is clear, so
// `cbo.flush` traps. The sources are gem5's src/arch/riscv, and util/m5/src/abi/riscv/m5op.S.
enum { CLOCK_STEP = 1 };
#define GEM5_LACKS_READV
#define TELL_GEM5(what) \
    __asm__ volatile("li a0, 0\nli a1, 0\n.4byte 0x7b | %0 << 25" :: "n"(what) : "a0", "a1", "memory")

// Linux 6.6 and later forbid this to programs, and gem5 does not. There it waits for all earlier instructions,
// and all later ones wait for it.
static long now_cycles(void) {
    long cycles;
    __asm__ volatile("rdcycle %0" : "=r"(cycles) :: "memory");
    return cycles;
}
