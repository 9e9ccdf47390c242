// Times a checksum before its patch, after it, and in ISA-L, with none of calib's own timing.
// Prints each size's nanoseconds for the three: the median of 101 turns, taken in rotation.
#include <isa-l/crc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

typedef uint32_t version(uint32_t, const void *, size_t);
version before, after;
enum { TURNS = 101, LARGEST = 1 << 20 };

static uint32_t isal(uint32_t crc, const void *data, size_t size) { return ~crc32_iscsi((void *)data, size, ~crc); }

static double now_ns(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * time.tv_sec + time.tv_nsec;
}

static int ascending(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }

int main(void) {
    static _Alignas(64) uint8_t data[LARGEST];
    version *volatile versions[] = {before, after, isal};
    for (size_t at = 0; at < LARGEST; at++) data[at] = rand();
    for (size_t size = 0; size <= LARGEST; size += size < 64 ? 1 : size) {
        if (before(1, data, size) != after(1, data, size) || after(1, data, size) != isal(1, data, size)) return 1;
        double ns[3][TURNS];
        for (int turn = 0; turn < TURNS; turn++)
            for (int which = 0; which < 3; which++) {
                long calls = 1 + (which ? 1 << 20 : 1 << 15) / (size + 64);
                double started = now_ns();
                for (long call = 0; call < calls; call++) versions[which](call, data, size);
                ns[which][turn] = (now_ns() - started) / calls;
            }
        printf("%zu", size);
        for (int which = 0; which < 3; which++)
            qsort(ns[which], TURNS, sizeof(double), ascending), printf(" %f", ns[which][TURNS / 2]);
        printf("\n");
    }
}
