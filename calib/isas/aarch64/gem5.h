// How AArch64 code reads gem5's clock and calls on gem5. It cannot flush a line: SCTLR_EL1.UCI is clear, so
// `dc civac` traps (gem5's src/arch/arm/regs/misc.cc).
enum { CLOCK_STEP = 3 };  // a nanosecond is the finest time there is
#define TELL_GEM5(what) \
    __asm__ volatile("mov x0, 0\nmov x1, 0\n.inst 0xff000110 | %c0 << 16" :: "n"(what) : "x0", "x1", "memory")

static long now_cycles(void) {
    static long start;
    if (!start) start = now_ns();
    long cycles = ruler.ns ? (now_ns() - start) * ruler.cycles / ruler.ns : 0;
    __asm__ volatile("dsb nsh" : "+r"(cycles) :: "memory");  // or what is timed would overlap the division
    return cycles;
}
