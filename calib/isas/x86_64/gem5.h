// How x86-64 code reads gem5's clock, calls on gem5, and flushes a line.
enum { CLOCK_STEP = 1 };
#define TELL_GEM5(what) __asm__ volatile(".byte 0x0f, 0x04\n.short %c0" :: "n"(what), "D"(0L), "S"(0L) : "rax", "memory")
#define FLUSH_LINE(at) __asm__ volatile("mfence\nclflush [%0]\nmfence" :: "r"(at) : "memory")

// In gem5 this counts the core's own cycles.
static long now_cycles(void) {
    uint32_t low, high;
    __asm__ volatile("lfence\nrdtsc\nlfence" : "=a"(low), "=d"(high) :: "memory");
    return (long)high << 32 | low;
}
