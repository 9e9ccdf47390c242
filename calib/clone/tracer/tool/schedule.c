/* Cuts the run into slices. The first are studied in full. Each later one has one window that is. */
#include "parts.h"

#define SHORTEST_SLICE (1 << 17)
#define WARMING 4096
#define CLEARING (1 << 22) /* instructions between clearings of the filters, far from a window */

Mode mode = FULL;
static ULong now, slice_end, window_start, window_end, next_step; /* in the process's instructions */
static ULong slice, marked_at;
static Bool is_dear; /* it misses so often that to warm a window costs more than to study it */
static const Long *next_cut;

/* A power of two, so that slices join into intervals of equal length. A doubling has 2^bits of them. */
static ULong part_of(ULong done, Int bits) {
    return GREATER(1ULL << (63 - __builtin_clzll(done | 1)) >> bits, SHORTEST_SLICE);
}

/* Windows thin out as all processes together go on, but even a short one that starts late has a few. */
static void plan_slice(void) {
    ULong all = GREATER(now, instructions_of_all());
    Bool is_full = all < settings.full || now < LESSER(settings.full, SHORTEST_SLICE);
    ULong thinning = LESSER(part_of(all, is_dear ? 5 : 7), part_of(now, 2));
    ULong length = is_full ? part_of(now, 4) : settings.period ? settings.period : thinning;
    slice++;
    slice_end = now + length - now % length;
    while (*next_cut && *next_cut <= now) next_cut++;
    if (*next_cut) slice_end = LESSER(slice_end, *next_cut);
    window_start = now;
    window_end = is_shut_out() ? now : slice_end;
    if (is_shut_out() || is_full || slice_end - now <= settings.window + WARMING) return;
    ULong room = slice_end - now - settings.window - WARMING;
    window_start = now + WARMING + (ULong)((__uint128_t)room * scrambled(slice) >> 32);
    window_end = window_start + settings.window;
}

static void step(void) {
    Mode next = now >= window_end || now + WARMING < window_start ? LIGHT : now < window_start ? WARM : FULL;
    pass_on_misses();
    if (mode == LIGHT && next != LIGHT) is_dear = replay_streams() > GREATER((now - marked_at) / 16, 1 << 15);
    if (mode != LIGHT && next == LIGHT) mark_streams(), marked_at = now;
    mode = next;
    if (mode != LIGHT) {
        next_step = mode == WARM ? window_start : window_end;
        return;
    }
    /* The nearer the window, the more exactly the order of uses must be known. */
    ULong goal = now < window_start ? window_start - WARMING : slice_end, left = goal - now;
    clear_filters(left >= CLEARING / 8);
    next_step = left < 4 * WARMING ? goal : now + LESSER(left - left / 3, CLEARING);
}

void write_counts(Ending ending) {
    pass_on_misses();
    if (is_shut_out()) return;
    EACH_STUDY(slice_ends);
    if (mode != FULL) clear_counters(SAMPLED);
    write_record(mode, slice, ending);
}

void start_schedule(void) {
    static const Long no_cuts[] = {0};
    now = slice = marked_at = 0;
    next_cut = settings.cut ? settings.cut : no_cuts;
    plan_slice();
    step();
}

ULong until_next_step(void) { return next_step - now; }

Bool is_window_within(UInt windows) { return window_start - now <= windows * settings.window; }

void advance(UInt instructions) {
    now += instructions;
    if (now < next_step) return;
    if (mode != LIGHT || now >= slice_end) write_counts(GOES_ON);
    if (now >= slice_end) plan_slice();
    step();
}
