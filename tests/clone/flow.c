// Loops whose branches, dependencies and misses are known. The arguments are one's name and its number.
#include <stdlib.h>
#include <string.h>

// The compiler must have the value in a register here, and knows nothing of it afterwards.
#define HIDE(value) __asm__ volatile("" : "+r"(value))
#define FOUR(code) code code code code
#define SIXTEEN(code) FOUR(FOUR(code))
#define LOOP(trips) _Pragma("GCC unroll 1") for (long trip = 0; trip < (trips); trip++)
#define BRANCH(condition) if (condition) __asm__ volatile("nop")

enum { MOST_LINES = 1 << 15, TRIPS = 1 << 17 };
static struct line {
    struct line *next;
    long value, rest[6];
} __attribute__((aligned(64))) lines[MOST_LINES];
static unsigned long seed = 1;

static inline unsigned long draw(void) { return (seed = seed * 6364136223846793005UL + 1) >> 33; }

// It visits each of a power of two of lines once, with no stride.
static inline long after(long index, long count) { return (index * 1229 + 1) & (count - 1); }

static void link_lines(long count) { LOOP(count) lines[trip].next = &lines[after(trip, count)]; }

static void chase(long count) {
    link_lines(count);
    struct line *at = lines;
    LOOP(TRIPS / 4) { FOUR(at = at->next; HIDE(at);) }
}

static void chase_by_second_load(long count) {
    link_lines(count);
    volatile struct line *at = lines;
    LOOP(TRIPS) {
        long value = at->value;
        at = at->next;
        __asm__ volatile("" : : "r"(value));
    }
}

static void chases(long count) {
    link_lines(count);
    struct line *at[8];
    long index = 0;
    LOOP(count) at[trip / (count / 8)] = &lines[index], index = after(index, count);
    struct line *a = at[0], *b = at[1], *c = at[2], *d = at[3], *e = at[4], *f = at[5], *g = at[6], *h = at[7];
#define STEP(name) name = name->next; HIDE(name);
    LOOP(TRIPS / 8) { STEP(a) STEP(b) STEP(c) STEP(d) STEP(e) STEP(f) STEP(g) STEP(h) }
}

static void update(long count) {
    long index = 0;
    LOOP(TRIPS) {
        volatile long *value = &lines[index = after(index, count)].value;
        long old = *value;
        BRANCH(trip & 3 ? 0 : (*value = old + 1, 1));
    }
}

static void stream(long count) {
    LOOP(TRIPS) ((volatile struct line *)lines)[3 * trip & (count - 1)].value = trip;
}

static void four_products(long factor) {
    long a = 3, b = 5, c = 7, d = 9;
#define TIMES(name) name *= factor; HIDE(name);
    LOOP(TRIPS / 16) { SIXTEEN(TIMES(a) TIMES(b) TIMES(c) TIMES(d)) }
}

#ifdef __x86_64__
#define MOVE(to, from) __asm__ volatile("mov %1, %0" : "=&r"(to) : "r"(from))
#define CLEAR(value) __asm__ volatile("xor %k0, %k0" : "+r"(value))
#else
#define MOVE(to, from) __asm__ volatile("mov %0, %1" : "=&r"(to) : "r"(from))
#define CLEAR(value) __asm__ volatile("mov %0, 0" : "+r"(value))
#endif

static void long_products(long factor) {
    long product = 3;
    LOOP(10 * TRIPS / 4) { SIXTEEN(TIMES(product)) }
}

static void moved_products(long factor) {
    long product = 3, copy;
    LOOP(TRIPS / 4) { SIXTEEN(TIMES(product) MOVE(copy, product); MOVE(product, copy);) }
}

static void cleared_products(long factor) {
    long product = 3;
    LOOP(TRIPS / 4) { SIXTEEN(TIMES(product) CLEAR(product);) }
}

static void quotients(long divisor) {
    static volatile double kept;
    double quotient = 3, by = divisor;
    LOOP(TRIPS / 4) { SIXTEEN(quotient = by / quotient + by;) }
    kept = quotient + kept;
}

static void through_memory(long step) {
    static volatile long sum;
    LOOP(TRIPS / 4) { SIXTEEN(sum += step;) }
}

static __attribute__((noinline)) void callee(void) { __asm__ volatile(""); }
static void calls(long unused) { LOOP(TRIPS / 2) { FOUR(callee();) } }

// The loop's own branch comes between, so a period takes twice its length of history.
static void pattern(long period) {
    LOOP(TRIPS) {
        long place = trip % period;
        BRANCH(place == 0);
    }
}

static void coin(long percent) { LOOP(TRIPS) BRANCH(draw() % 100 < percent); }

// An interpreter whose four operations come in turn, or by chance.
static void dispatch(long by_chance) {
    static void *const operations[] = {&&first, &&second, &&third, &&fourth};
    LOOP(TRIPS) {
        goto *operations[(by_chance * draw() + trip) & 3];
#define OPERATION(name) name: __asm__ volatile("nop /* " #name " */"); continue;
        OPERATION(first) OPERATION(second) OPERATION(third) OPERATION(fourth)
    }
}

int main(int count, char **words) {
#define OFFER(name) if (!strcmp(words[1], #name)) return name(atol(words[2])), 0;
    OFFER(chase) OFFER(chase_by_second_load) OFFER(chases) OFFER(update) OFFER(stream)
    OFFER(long_products) OFFER(four_products) OFFER(quotients) OFFER(through_memory) OFFER(calls)
    OFFER(moved_products) OFFER(cleared_products) OFFER(pattern) OFFER(coin) OFFER(dispatch)
    return 1;
}
