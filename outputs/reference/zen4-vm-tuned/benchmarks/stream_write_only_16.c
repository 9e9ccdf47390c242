// Streams through arrays of doubles with 64-byte vectors: a[i] = s. The point is the bytes in each array.
//
// Claim: each trip of write_only holds a[i] = s for the next 16 vectors of 64 bytes, with its pointer steps,
// and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none stream_write_only_16.c harness/harness.c -o stream_write_only_16 -pthread -lm
#include "harness/harness.h"

enum { ARRAYS = 1, TRIP_BYTES = 1024, LANES = 8 };

// Array 0 is `a`, and the others follow in order.
struct arrays { double vector[LANES], *at[ARRAYS], *start[ARRAYS], *end; };

KERNEL write_only(long trips, void *state) {
    __asm__ volatile(
        "vmovupd zmm15, [%[state] + 0]\n"
        "mov rax, [%[state] + 64]\n"
        "mov r8, [%[state] + 72]\n"
        "mov r11, [%[state] + 80]\n"
        ".p2align 6\n"
        "7:\n"
        "vmovupd [rax + 0], zmm15\n"
        "vmovupd [rax + 64], zmm15\n"
        "vmovupd [rax + 128], zmm15\n"
        "vmovupd [rax + 192], zmm15\n"
        "vmovupd [rax + 256], zmm15\n"
        "vmovupd [rax + 320], zmm15\n"
        "vmovupd [rax + 384], zmm15\n"
        "vmovupd [rax + 448], zmm15\n"
        "vmovupd [rax + 512], zmm15\n"
        "vmovupd [rax + 576], zmm15\n"
        "vmovupd [rax + 640], zmm15\n"
        "vmovupd [rax + 704], zmm15\n"
        "vmovupd [rax + 768], zmm15\n"
        "vmovupd [rax + 832], zmm15\n"
        "vmovupd [rax + 896], zmm15\n"
        "vmovupd [rax + 960], zmm15\n"
        "add rax, 1024\n"
        "cmp rax, r11\n"
        "cmovae rax, r8\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 64], rax\n"
        "vzeroupper\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

static const double s = 3;

static double element(int array, size_t i) { return array * 1024 + i % 1021; }

static void set_up(struct point *point) {
    static __thread struct arrays arrays;
    size_t bytes = point->arguments[0], count = bytes / sizeof(double);
    // Staggered, because loads and stores at the same place in their pages are taken for conflicts.
    size_t pitch = (bytes + PAGE - 1) / PAGE * PAGE + 1024;
    char *base = buffer(ARRAYS * pitch);
    for (int array = 0; array < ARRAYS; array++) {
        arrays.at[array] = arrays.start[array] = (double *)(base + array * pitch);
        for (size_t i = 0; i < count; i++) arrays.start[array][i] = element(array, i);
    }
    arrays.end = arrays.start[0] + count;
    for (int i = 0; i < LANES; i++) arrays.vector[i] = s;
    point->kernel = write_only;
    point->state = &arrays;
    // An outer cache takes some milliseconds to reach its steady rate.
    point->warm_trips = (bytes < 256 << 10 ? 3 * bytes : bytes < 16 << 20 ? 100 * bytes : bytes) / TRIP_BYTES;
}

static int computed_right(struct point *point) {
    struct arrays *arrays = point->state;
    size_t count = arrays->end - arrays->start[0];
    for (size_t i = 0; i < count; i += 1 + count / 4099)
        if (arrays->start[0][i] != s) return 0;
    return 1;
}

const struct benchmark benchmark = {"8192", set_up, computed_right, 0};
