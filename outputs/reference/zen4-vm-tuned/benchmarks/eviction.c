// Finds the fewest pages that push one more out of the L2 cache. Those that share its colour are as many as
// the cache's ways. The point is L1_BYTES,L2_BYTES,KIND. Kind 0 chases those pages, which fit; kind 1 adds
// the one more; kind 2 chases twice the L1 cache's size in any pages, for the time of an L2 hit.
//
// Claim: each trip of chase holds 16 loads, each through the pointer that the last one gave, and nothing
// else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none eviction.c harness/harness.c -o eviction -pthread -lm
#include <string.h>

#include "harness/harness.h"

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

// The cache is indexed by physical addresses, which a program cannot see and a hypervisor scatters.
// But whatever the index function, the lines of a page fall into one group of sets, its colour.
enum { POOL = 4096, PAGE_LINES = PAGE / LINE, LAPS = 3, TRIES = 3, SEARCH_NS = 150000000 };
static char *pool[POOL];
static long hit_ns;

static void touch(char *page) {
    for (int i = 0; i < PAGE_LINES; i++) (void)*(volatile long *)(page + i * 37 % PAGE_LINES * LINE);
}

// A core that mispredicts a loop's end runs on, and would touch pages that are not in the set.
static long below(long index, long count) {
    __asm__("" : "+r"(index));
    return index & (index - count) >> 63;
}

// How long `page` takes to walk, once `others` have had their chances to push it out.
static long walk_ns_after(char *page, char *const *others, long count) {
    touch(page);
    for (int lap = 0; lap < LAPS; lap++)
        for (long i = 0; i < count; i++) touch(others[below(i, count)]);
    now_ns();
    long start = now_ns();
    walk(page, PAGE_LINES);
    return now_ns() - start;
}

// Links each page's lines, and times a page that has left L1 and is still in L2.
static void make_pool(long l1_bytes) {
    char *base = buffer((size_t)POOL * PAGE);
    struct order order = random_order(POOL);
    for (long i = 0; i < POOL; i++) {
        pool[i] = base + nth(&order, i) * PAGE;
        char *lines[PAGE_LINES];
        for (int j = 0; j < PAGE_LINES; j++) lines[j] = pool[i] + j * LINE;
        link_nodes(lines, PAGE_LINES);
    }
    long times[31], count = 0;
    for (long end = now_ns() + 200000000; count < 31;) {
        long ns = walk_ns_after(pool[POOL - 1 - count], pool, 2 * l1_bytes / PAGE), at;
        if (!core_is_quiet() && now_ns() < end) continue;
        for (at = count++; at && times[at - 1] > ns; at--) times[at] = times[at - 1];
        times[at] = ns;
    }
    hit_ns = times[15];
}

// One cycle through all lines of the pages, eight pages at a time so that the TLB is not what is timed.
static void *link_pages(char *const *pages, long count) {
    char *first = NULL, **last = &first;
    for (long at = 0; at < count; at += 8) {
        struct order order = random_order((count - at < 16 ? count - at : 8) * PAGE_LINES);
        for (size_t i = 0; i < order.count; i++) {
            size_t line = nth(&order, i);
            // The second word of the line: the first holds the page's own cycle.
            *last = pages[at + line / PAGE_LINES] + line % PAGE_LINES * LINE + sizeof(void *);
            last = (char **)*last;
        }
        if (count - at < 16) break;
    }
    *last = first;
    return first;
}

enum { STRANGERS = 8 };
static char *set[POOL], *trial[POOL];
static long set_size;

static int pushes_out(char *page, char *const *others, long count) {
    for (int tries = 0; tries < 2 * TRIES; tries++)
        if (walk_ns_after(page, others, count) < 1.4 * hit_ns) return 0;
    return 1;
}

// Drops pages from `set`, many at a time and then singly, for as long as the rest still push `page` out.
static long shrink(char *page, long count) {
    for (long round = 0, chunk = count / 16; round < 3; chunk = (chunk + 1) / 2, round += chunk == 1)
        for (long at = 0; at + chunk <= count;) {
            memcpy(trial, set, at * sizeof *set);
            memcpy(trial + at, set + at + chunk, (count - at - chunk) * sizeof *set);
            if (pushes_out(page, trial, count - chunk)) memcpy(set, trial, (count -= chunk) * sizeof *set);
            else at += chunk;
        }
    return count;
}

// An L1 cache of more ways needs further pages to push `page` out of it too. Any page can stand in for those.
static long of_its_colour(char *page, long count, char *const *strangers) {
    long ways = count;
    for (long at = 0; at < count; at++) {
        int stand_ins = 0;
        memcpy(trial, set, count * sizeof *set);
        do trial[at] = strangers[stand_ins];
        while (pushes_out(page, trial, count) && ++stand_ins < STRANGERS);
        ways -= stand_ins == STRANGERS;
    }
    return ways;
}

// Noise can end a search at a wrong set, so only a small one that still works is taken. 0 means none.
static long search(long l2_pages) {
    long most = 5 * l2_pages / 2 < POOL / 2 ? 5 * l2_pages / 2 : POOL / 2;
    for (long end = now_ns() + SEARCH_NS; now_ns() < end;) {
        long from = random_below(POOL - most - 1 - STRANGERS);
        char *page = pool[from + most];
        memcpy(set, pool + from, most * sizeof *set);
        long count = shrink(page, most);
        set[count] = page;
        if (count > 1 && count <= 32 && pushes_out(page, set, count) && !pushes_out(page, set, count - 1))
            return of_its_colour(page, set_size = count, pool + from + most + 1);
    }
    return 0;
}

static void set_up(struct point *point) {
    static void *at;
    static long ways = -1;
    long l1_bytes = point->arguments[0], kind = point->arguments[2];
    if (ways < 0) make_pool(l1_bytes), ways = search(point->arguments[1] / PAGE);
    at = kind == 2 || !ways ? link_pages(pool, 2 * l1_bytes / PAGE) : link_pages(set, set_size + kind);
    point->found = ways;
    point->kernel = chase;
    point->state = &at;
    point->warm_trips = 500;
}

const struct benchmark benchmark = {"32768,524288,1", set_up, chase_is_right, 0};
