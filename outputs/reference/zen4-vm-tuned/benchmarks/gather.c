// Sums words that a table of indices picks out of a buffer. No load waits for another's data, so their misses
// overlap. The point is PATTERN,BYTES,EXTRA. Pattern 0 takes the lines in random order; 1 strides by EXTRA
// bytes; 2 sends nine accesses in ten to the first EXTRA bytes; 3 is a pointer chase, for the time of one
// miss alone.
//
// Claim: each trip of gather holds 16 independent loads through the next indices, their sum, and the pointer
// step, and nothing else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none gather.c harness/harness.c -o gather -pthread -lm
#include "harness/harness.h"

enum { RANDOM, STRIDED, HOTSPOT, CHASE, FEWEST_INDICES = 1048576, PER_TRIP = 16, WORDS = LINE / 8 };

struct table { int32_t *at; uint64_t sum; int32_t *start, *end; uint64_t *data; };

KERNEL gather(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        "mov rbx, [%[state] + 8]\n"
        "mov rcx, [%[state] + 16]\n"
        "mov r8, [%[state] + 24]\n"
        "mov r9, [%[state] + 32]\n"
        ".p2align 6\n"
        "7:\n"
        "movsxd r10, dword ptr [rax + 0]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 4]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 8]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 12]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 16]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 20]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 24]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 28]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 32]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 36]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 40]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 44]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 48]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 52]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 56]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "movsxd r10, dword ptr [rax + 60]\n"
        "mov r10, [r9 + 8*r10]\n"
        "add rbx, r10\n"
        "add rax, 64\n"
        "cmp rax, r8\n"
        "cmovae rax, rcx\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 0], rax\n"
        "mov [%[state] + 8], rbx\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

KERNEL chase(long trips, void *state) {
    __asm__ volatile(
        "mov rax, [%[state] + 0]\n"
        ".p2align 6\n"
        "7:\n"
        ".rept 16\n"
        "  mov rax, [rax + 0]\n"
        ".endr\n"
        "sub %[trips], 1\n"
        "jne 7b\n"
        "mov [%[state] + 0], rax\n"
        : [trips] "+r"(trips) : [state] "r"(state) : ALL_REGISTERS);
}

enum { CHASE_LOADS = 16 };

static int chase_is_right(struct point *point) {
    void *expected = walk(*(void **)point->state, 3 * CHASE_LOADS);
    chase(3, point->state);
    return *(void **)point->state == expected;
}

static void set_up(struct point *point) {
    static struct table table;
    static void *at;
    size_t pattern = point->arguments[0], bytes = point->arguments[1], extra = point->arguments[2];
    size_t lines = bytes / LINE, places = pattern == STRIDED ? bytes / extra : lines;
    size_t count = places < FEWEST_INDICES ? FEWEST_INDICES : (places + PER_TRIP - 1) / PER_TRIP * PER_TRIP;
    int32_t *indices = (int32_t *)buffer(count * sizeof *indices + bytes);
    uint64_t *data = (uint64_t *)(indices + count);
    if (pattern == CHASE) {
        at = link_lines((char *)data, lines);
        point->kernel = chase, point->state = &at, point->warm_trips = 64;
        return;
    }
    // Written in the order of use, so that what set-up leaves in the caches is what is used last.
    struct order order = random_order(lines);
    for (size_t i = 0; i < count; i++) {
        size_t word = pattern == STRIDED ? i % places * extra / 8 : nth(&order, i % lines) * WORDS;
        if (i < places) data[word] = word;
        indices[i] = pattern == HOTSPOT && random_below(10) ? random_below(extra / LINE) * WORDS : word;
    }
    table = (struct table){indices, 0, indices, indices + count, data};
    point->kernel = gather;
    point->state = &table;
    point->warm_trips = (pattern == HOTSPOT ? 8 * extra / LINE : lines <= 1 << 16 ? 3 * lines : 4096) / PER_TRIP;
}

static int computed_right(struct point *point) {
    if (point->kernel == chase) return chase_is_right(point);
    struct table *table = point->state;
    uint64_t expected = table->sum = 0;
    for (int i = 0; i < PER_TRIP; i++) expected += table->at[i];  // each word holds its own index
    gather(1, table);
    return table->sum == expected;
}

const struct benchmark benchmark = {"0,67108864", set_up, computed_right, 0};
