// Streams through arrays of doubles with 64-byte vectors: a[i] = b[i] + s * c[i]. The point is the bytes in
// each array.
//
// Claim: each trip of triad holds a[i] = b[i] + s * c[i] for the next 16 vectors of 64 bytes, with its
// pointer steps, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none stream_triad_16.c harness/harness.c -o stream_triad_16 -pthread -lm
#include "harness/harness.h"

enum { ARRAYS = 3, TRIP_BYTES = 1024, LANES = 8 };

// Array 0 is `a`, and the others follow in order.
struct arrays { double vector[LANES], *at[ARRAYS], *start[ARRAYS], *end; };

KERNEL triad(long trips, void *state) {
    __asm__ volatile(
        "vmovupd zmm15, [%[state] + 0]\n"
        "mov rax, [%[state] + 64]\n"
        "mov rbx, [%[state] + 72]\n"
        "mov rcx, [%[state] + 80]\n"
        "mov r8, [%[state] + 88]\n"
        "mov r9, [%[state] + 96]\n"
        "mov r10, [%[state] + 104]\n"
        "mov r11, [%[state] + 112]\n"
        ".p2align 6\n"
        "7:\n"
        "vmovupd zmm0, [rbx + 0]\n"
        "vmovupd zmm1, [rcx + 0]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 0], zmm0\n"
        "vmovupd zmm0, [rbx + 64]\n"
        "vmovupd zmm1, [rcx + 64]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 64], zmm0\n"
        "vmovupd zmm0, [rbx + 128]\n"
        "vmovupd zmm1, [rcx + 128]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 128], zmm0\n"
        "vmovupd zmm0, [rbx + 192]\n"
        "vmovupd zmm1, [rcx + 192]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 192], zmm0\n"
        "vmovupd zmm0, [rbx + 256]\n"
        "vmovupd zmm1, [rcx + 256]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 256], zmm0\n"
        "vmovupd zmm0, [rbx + 320]\n"
        "vmovupd zmm1, [rcx + 320]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 320], zmm0\n"
        "vmovupd zmm0, [rbx + 384]\n"
        "vmovupd zmm1, [rcx + 384]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 384], zmm0\n"
        "vmovupd zmm0, [rbx + 448]\n"
        "vmovupd zmm1, [rcx + 448]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 448], zmm0\n"
        "vmovupd zmm0, [rbx + 512]\n"
        "vmovupd zmm1, [rcx + 512]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 512], zmm0\n"
        "vmovupd zmm0, [rbx + 576]\n"
        "vmovupd zmm1, [rcx + 576]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 576], zmm0\n"
        "vmovupd zmm0, [rbx + 640]\n"
        "vmovupd zmm1, [rcx + 640]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 640], zmm0\n"
        "vmovupd zmm0, [rbx + 704]\n"
        "vmovupd zmm1, [rcx + 704]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 704], zmm0\n"
        "vmovupd zmm0, [rbx + 768]\n"
        "vmovupd zmm1, [rcx + 768]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 768], zmm0\n"
        "vmovupd zmm0, [rbx + 832]\n"
        "vmovupd zmm1, [rcx + 832]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 832], zmm0\n"
        "vmovupd zmm0, [rbx + 896]\n"
        "vmovupd zmm1, [rcx + 896]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 896], zmm0\n"
        "vmovupd zmm0, [rbx + 960]\n"
        "vmovupd zmm1, [rcx + 960]\n"
        "vmulpd zmm1, zmm1, zmm15\n"
        "vaddpd zmm0, zmm0, zmm1\n"
        "vmovupd [rax + 960], zmm0\n"
        "add rax, 1024\n"
        "add rbx, 1024\n"
        "add rcx, 1024\n"
        "cmp rax, r11\n"
        "cmovae rax, r8\n"
        "cmovae rbx, r9\n"
        "cmovae rcx, r10\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 64], rax\n"
        "mov [%[state] + 72], rbx\n"
        "mov [%[state] + 80], rcx\n"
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
    point->kernel = triad;
    point->state = &arrays;
    // An outer cache takes some milliseconds to reach its steady rate.
    point->warm_trips = (bytes < 256 << 10 ? 3 * bytes : bytes < 16 << 20 ? 100 * bytes : bytes) / TRIP_BYTES;
}

static int computed_right(struct point *point) {
    struct arrays *arrays = point->state;
    size_t count = arrays->end - arrays->start[0];
    for (size_t i = 0; i < count; i += 1 + count / 4099)
        if (arrays->start[0][i] != element(1, i) + s * element(2, i)) return 0;
    return 1;
}

const struct benchmark benchmark = {"8192", set_up, computed_right, 0};
