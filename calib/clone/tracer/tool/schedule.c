/* Cuts the run into slices. The first are studied in full. Each later one has one window that is. */
#include "parts.h"

#define SHORTEST_SLICE (1 << 17)
#define WARMING 4096
#define CLEARING (1 << 22) /* instructions between clearings of the filters, far from a window */

Mode mode = FULL;
/* In instructions. Sampling counts from `origin`, and the cuts from the start of the process. */
static ULong now, origin, slice_end, window_start, window_end, next_step;
static ULong slice;
static const Long *next_cut;

static Int log2_of(ULong number) { return 63 - __builtin_clzll(number | 1); }

/* Powers of two, so that slices join into intervals of equal length. Each doubling of the run has 128 windows. */
static ULong slice_length(ULong done) {
    Int power = log2_of(done);
    if (done < settings.full) return GREATER(1ULL << power >> 4, SHORTEST_SLICE);
    return settings.period ? settings.period : GREATER(1ULL << power >> 7, SHORTEST_SLICE);
}

static void plan_slice(void) {
    ULong done = now - origin, length = slice_length(done);
    slice++;
    slice_end = now + length - done % length;
    if (done < settings.full) slice_end = LESSER(slice_end, origin + settings.full);
    while (*next_cut && *next_cut <= now) next_cut++;
    if (*next_cut) slice_end = LESSER(slice_end, *next_cut);
    window_start = now;
    window_end = slice_end;
    if (done < settings.full || slice_end - now <= settings.window + WARMING) return;
    ULong room = slice_end - now - settings.window - WARMING;
    window_start = now + WARMING + (ULong)((__uint128_t)room * scrambled(slice) >> 32);
    window_end = window_start + settings.window;
}

static void step(void) {
    Mode next = now >= window_end || now + WARMING < window_start ? LIGHT : now < window_start ? WARM : FULL;
    pass_on_misses();
    if (mode == LIGHT && next != LIGHT) replay_streams();
    if (mode != LIGHT && next == LIGHT) mark_streams();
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

void end_slice(void) {
    write_counts(GOES_ON);
    plan_slice();
    step();
}

void start_over(void) {
    origin = now;
    end_slice();
}

void start_schedule(void) {
    static const Long no_cuts[] = {0};
    now = origin = slice = 0;
    next_cut = settings.cut ? settings.cut : no_cuts;
    plan_slice();
    step();
}

ULong until_next_step(void) { return next_step - now; }

Bool is_window_within(UInt windows) { return window_start - now <= windows * settings.window; }

void advance(UInt instructions) {
    now += instructions;
    if (now < next_step) return;
    if (now >= slice_end) return end_slice();
    if (mode != LIGHT) write_counts(GOES_ON);
    step();
}
