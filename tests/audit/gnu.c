/* Synthetic: GNU extensions, and system headers that are full of them. */
#define _GNU_SOURCE
#include <assert.h>
#include <complex.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define LARGER(a, b) ({ __typeof__(a) x_ = (a), y_ = (b); x_ > y_ ? x_ : y_; })
typedef double pair __attribute__((vector_size(16)));
struct __attribute__((packed)) cell { uint8_t tag; unsigned __int128 wide; atomic_int users; };
static __thread int table[8] = {[0 ... 3] = 1, [4] = 2};
extern int renamed(FILE *, sighandler_t, pthread_mutex_t *) __asm__("other");
_Static_assert(offsetof(struct cell, wide) == 1, "packed");

static __inline__ int first(int count, ...) {
    va_list rest;
    va_start(rest, count);
    return va_arg(rest, unsigned int) ?: count;
}

__attribute__((noinline)) bool run(size_t *__restrict n, double complex z) {
    __label__ done;
    static void *next[] = {&&again, (void *)&&done};
    __auto_type bits = 0b101;
#pragma GCC unroll 4
    for (size_t i = 0; i < *n; i++) asm volatile("" : "+r"(bits) : : "memory");
again:
    switch (bits) { case 1 ... 5: bits = LARGER(bits, first(1, 2)); __attribute__((fallthrough)); default: break; }
    assert(!isnan(__real__ z) && _Generic(z, float: 0, default: 1));
    goto *next[1];
done:
    return table[0];
}
