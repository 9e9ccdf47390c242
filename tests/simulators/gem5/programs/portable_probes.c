/* Probes for a simulated core at 1 GHz, where a nanosecond is a cycle. Each prints "figure NAME VALUE".

   portable_probes units          a chain and a stream of each instruction, on AArch64 or RISC-V
   portable_probes chase CORE BYTES...   core 0 fills a buffer, and CORE chases pointers through it */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#define LINE 64
#define EACH(n, registers, op) ".rept " #n "\n.irp r," registers "\n" op "\n.endr\n.endr\n"
#define CHAIN "10,10,10,10,10,10,10,10,10,10,10,10"
#define STREAM "10,11,12,13,14,15,16,17,18,19,20,21"
#define USED(p) p "10", p "11", p "12", p "13", p "14", p "15", p "16", p "17", p "18", p "19", p "20", p "21"

#if defined(__aarch64__)
#define CALL "svc 0"
#define CALL_USES
#define NUMBER "x8"
#define FIRST "x0"
#define SECOND "x1"
#define SET_UP ""
#define FLOATS "v"
#define THREE(op, r) op " " r "\\r, " r "\\r, " r "9"
#define VECTOR(op, lanes) op " v\\r\\()." lanes ", v\\r\\()." lanes ", v9." lanes
#define OPS(X)                                                                                       \
    X(add_i64, THREE("add", "x")) X(mul_i64, THREE("mul", "x")) X(div_i64, THREE("sdiv", "x"))       \
    X(add_fp64, THREE("fadd", "d")) X(mul_fp64, THREE("fmul", "d")) X(div_fp64, THREE("fdiv", "d"))  \
    X(fma_fp64, THREE("fmadd", "d") ", d9") X(sqrt_fp64, "fsqrt d\\r, d\\r")                         \
    X(add_fp64x2, VECTOR("fadd", "2d")) X(mul_fp64x2, VECTOR("fmul", "2d"))                          \
    X(fma_fp64x2, VECTOR("fmla", "2d")) X(div_fp64x2, VECTOR("fdiv", "2d"))                          \
    X(sqrt_fp64x2, "fsqrt v\\r\\().2d, v\\r\\().2d") X(add_i32x4, VECTOR("add", "4s"))               \
    X(mul_i32x4, VECTOR("mul", "4s")) X(xor_i32x4, VECTOR("eor", "16b"))                             \
    X(shuffle_i32x4, VECTOR("ext", "16b") ", #4") X(load_i64, "ldr x\\r, [%0]") X(store_i64, "str x\\r, [%0]")
#elif defined(__riscv)
#define CALL "ecall"
#define CALL_USES
#define NUMBER "a7"
#define FIRST "a0"
#define SECOND "a1"
#define SET_UP ".option arch, +v\nvsetivli zero, 2, e64, m1, ta, ma\n"
#define FLOATS "f"
#define THREE(op, r) op " " r "\\r, " r "\\r, " r "9"
#define OPS(X)                                                                                       \
    X(add_i64, THREE("add", "x")) X(mul_i64, THREE("mul", "x")) X(div_i64, THREE("div", "x"))        \
    X(add_fp64, THREE("fadd.d", "f")) X(mul_fp64, THREE("fmul.d", "f"))                              \
    X(div_fp64, THREE("fdiv.d", "f")) X(fma_fp64, THREE("fmadd.d", "f") ", f9")                      \
    X(sqrt_fp64, "fsqrt.d f\\r, f\\r") X(add_fp64x2, THREE("vfadd.vv", "v"))                         \
    X(mul_fp64x2, THREE("vfmul.vv", "v")) X(fma_fp64x2, THREE("vfmacc.vv", "v"))                     \
    X(div_fp64x2, THREE("vfdiv.vv", "v")) X(sqrt_fp64x2, "vfsqrt.v v\\r, v\\r")                      \
    X(add_i32x4, THREE("vadd.vv", "v")) X(mul_i32x4, THREE("vmul.vv", "v"))                          \
    X(xor_i32x4, THREE("vxor.vv", "v")) X(load_i64, "ld x\\r, (%0)") X(store_i64, "sd x\\r, (%0)")
#else
#define CALL "syscall"
#define CALL_USES , "rcx", "r11"
#define NUMBER "rax"
#define FIRST "rdi"
#define SECOND "rsi"
#define OPS(X)
#endif

static void **start;
static long lines;
static pthread_mutex_t parked = PTHREAD_MUTEX_INITIALIZER;

/* A system call waits for every instruction before it. The C library's has a branch, which may mispredict. */
__attribute__((always_inline)) static inline long now(void)
{
    static struct timespec time;
    register long number __asm__(NUMBER) = SYS_clock_gettime;
    register long clock __asm__(FIRST) = CLOCK_MONOTONIC;
    register struct timespec *place __asm__(SECOND) = &time;
    __asm__ volatile(CALL : "+r"(number), "+r"(clock) : "r"(place) : "memory" CALL_USES);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* The last pass counts, as it finds the code in the cache. */
#define CYCLES(text)                                                                                 \
    ({                                                                                               \
        long cycles, word;                                                                           \
        _Pragma("GCC unroll 1") for (int pass = 0; pass < 3; pass++) {                               \
            cycles = now();                                                                          \
            __asm__ volatile(SET_UP text ::"r"(&word) : USED("x"), USED(FLOATS), "memory");          \
            cycles = now() - cycles;                                                                 \
        }                                                                                            \
        cycles;                                                                                      \
    })
#define REPORT(name, registers, op)                                                                  \
    printf("figure " name " %lde-3\n",                                                               \
           (CYCLES(EACH(20, registers, op)) - CYCLES(EACH(4, registers, op))) * 1000 / (16 * 12));
#define BOTH(name, op) REPORT(#name "_chain", CHAIN, op) REPORT(#name "_stream", STREAM, op)

#define FOUR(step) step step step step
#define SIXTEEN_LOADS FOUR(FOUR(at = *(void *volatile *)at;))

/* Thousandths of a cycle for each load. The difference of two lengths takes out the fixed costs. */
__attribute__((noinline)) static long latency(void ***cursor)
{
    void **at = *cursor;
    long before = now();
    SIXTEEN_LOADS
    long between = now();
    SIXTEEN_LOADS FOUR(SIXTEEN_LOADS)
    long after = now();
    *cursor = at;
    return ((after - between) - (between - before)) * 1000 / 64;
}

/* `first` is for lines that only core 0 has touched, and `again` for those that this core has. */
static void *chase(void *unused)
{
    void *itself = &itself, **idle = &itself, **at = start;
    latency(&idle), latency(&idle); /* brings the code into the cache */
    long first = latency(&at);
    for (long line = 0; line < lines; line++)
        at = *(void *volatile *)at;
    latency(&at);
    long again = latency(&at);
    printf("figure first_%ld %lde-3\nfigure again_%ld %lde-3\n", lines * LINE, first, lines * LINE, again);
    return unused;
}

static void *park(void *unused)
{
    pthread_mutex_lock(&parked);
    return unused;
}

int main(int argc, char **argv)
{
    if (!strcmp(argv[1], "units")) {
        OPS(BOTH)
        return 0;
    }
    /* gem5 gives a new thread the first free core. */
    pthread_t thread;
    int core = atoi(argv[2]);
    pthread_mutex_lock(&parked);
    for (int taken = 1; taken < core; taken++)
        if (pthread_create(&thread, 0, park, 0))
            return 1;
    for (int i = 3; i < argc; i++) {
        lines = atol(argv[i]) / LINE;
        char *buffer = aligned_alloc(LINE, lines * LINE);
        for (long line = 0; line < lines; line++)
            *(void **)(buffer + line * LINE) = buffer + (line + 1) % lines * LINE;
        start = (void **)buffer;
        /* Pushes the buffer out of an L1 of 4 KiB, which would otherwise supply some of its lines. */
        static volatile char other[128][LINE];
        for (int line = 0; line < 128; line++)
            other[line][0]++;
        if (!core)
            chase(0);
        else if (pthread_create(&thread, 0, chase, 0) || pthread_join(thread, 0))
            return 1;
    }
    return 0;
}
