// Packs the L2 cache with pages: a page is taken if those already taken do not push it out. The pages taken
// in the end fill the cache. The point is L1_BYTES,PERCENT, and times a chase through that share of them,
// with further pages past 100.
//
// Claim: each trip of chase holds 16 loads, each through the pointer that the last one gave, and nothing
// else.
//
//   cc -O2 -fno-stack-protector -masm=intel -fcf-protection=none packing.c harness/harness.c -o packing -pthread -lm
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

// Moves the pages taken to the front of the pool. Returns their count, or 0 if the search did not end.
static long pack(void) {
    long taken = 0, refused = 0, end = now_ns() + 1000000000;
    for (long next = 0; taken < POOL / 2 && now_ns() < end; next = next + 1 < POOL ? next + 1 : taken) {
        char *page = pool[next];
        // A first try may lose to lines of refused pages, which are still in the cache. Later ones do not.
        int stays = 0;
        for (int tries = 0; stays < TRIES && tries - stays <= TRIES / 2 + 1; tries++)
            stays += walk_ns_after(page, pool, taken) < 1.3 * hit_ns;
        if (stays == TRIES) {
            pool[next] = pool[taken];
            pool[taken++] = page;
            refused = 0;
        } else if (core_is_quiet() && ++refused > taken + 64) {
            return taken;
        }
    }
    return 0;
}

static void set_up(struct point *point) {
    static void *at;
    static long taken = -1;
    if (taken < 0) make_pool(point->arguments[0]), taken = pack();
    long pages = 1 + taken * point->arguments[1] / 100;
    at = link_pages(pool, pages);
    point->found = taken;
    point->kernel = chase;
    point->state = &at;
    point->warm_trips = 3 * pages * PAGE_LINES / CHASE_LOADS;
}

const struct benchmark benchmark = {"32768,75", set_up, chase_is_right, 0};
