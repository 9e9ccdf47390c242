/* Cuts the run into slices. The first are studied in full. Each later one has one window that is.
   In a long run a slice is cut again, into strata. Each has one stretch that is counted, and one holds the window. */
#include "parts.h"

#define SHORTEST_SLICE (1 << 17)
#define WARMING 4096
#define CLEARING (1 << 22) /* instructions between clearings of the filters, far from a window */
#define LEAD 4             /* windows' lengths, in which branches.c learns */
/* A stratum is this part of the run so far, within these multiples of a stretch. */
enum { STRATUM_BITS = 9, NARROWEST = 4, WIDEST = 24 };

Mode mode = FULL;
Pace pace;
Bool is_sparse;
static ULong slice_start, strata, stratum, window_stratum, settling_start, stretch_start, stretch_end;
static ULong now, slice_end, window_start, window_end, next_step; /* in the process's instructions */
static ULong slice, marked_at;
static Bool is_dear; /* it misses so often that to warm a window costs more than to study it */
static const Long *next_cut;

/* A power of two, so that slices join into intervals of equal length. A doubling has 2^bits of them. */
static ULong part_of(ULong done, Int bits) {
    return GREATER(1ULL << (63 - __builtin_clzll(done | 1)) >> bits, SHORTEST_SLICE);
}

static ULong any_below(ULong limit, UInt purpose) {
    return (__uint128_t)limit * scrambled(scrambled(slice) + purpose) >> 32;
}

static ULong stretch_length(void) { return GREATER(settings.stretch, settings.window + 2 * WARMING); }

static ULong settling_length(void) { return GREATER(settings.stretch / 2, LEAD * settings.window); }

static ULong start_of_stretch(ULong which) {
    ULong width = (slice_end - slice_start) / strata;
    return slice_start + which * width + settling_length() +
           any_below(width - settling_length() - stretch_length(), 2 + which);
}

static void plan_stretch(void) {
    stretch_start = stratum < strata ? start_of_stretch(stratum) : -1ULL / 2;
    settling_start = stretch_start - (stratum == window_stratum ? settling_length() : settings.stretch / 2);
    stretch_end = stretch_start + stretch_length();
    stratum++;
}

/* Moves the window into a stretch, if the slice has room to skip. */
static void plan_strata(ULong all) {
    ULong least = NARROWEST * GREATER(stretch_length(), settling_length());
    if (all < settings.exact || slice_end - now < least) return;
    is_sparse = True;
    slice_start = now;
    strata = GREATER((slice_end - now) / GREATER(least, LESSER(all >> STRATUM_BITS, WIDEST * settings.stretch)), 1);
    window_stratum = any_below(strata, 0);
    window_start = start_of_stretch(window_stratum) + WARMING;
    window_start += any_below(stretch_length() - settings.window - WARMING, 1);
    window_end = window_start + settings.window;
    stratum = 0;
    plan_stretch();
}

/* Windows thin out as all processes together go on, but even a short one that starts late has a few. */
static void plan_slice(void) {
    ULong all = GREATER(now, instructions_of_all());
    Bool is_full = all < settings.full || now < LESSER(settings.full, SHORTEST_SLICE);
    ULong thinning = LESSER(part_of(all, is_dear ? 5 : all >= settings.exact ? 6 : 7), part_of(now, 2));
    ULong length = is_full ? part_of(now, 4) : settings.period ? settings.period : thinning;
    slice++;
    is_sparse = False;
    slice_end = now + length - now % length;
    while (*next_cut && *next_cut <= now) next_cut++;
    if (*next_cut) slice_end = LESSER(slice_end, *next_cut);
    window_start = now;
    window_end = is_shut_out() ? now : slice_end;
    if (is_shut_out() || is_full || slice_end - now <= settings.window + WARMING) return;
    ULong room = slice_end - now - settings.window - WARMING;
    window_start = now + WARMING + (ULong)((__uint128_t)room * scrambled(slice) >> 32);
    window_end = window_start + settings.window;
    plan_strata(all);
}

static Pace next_pace(void) {
    while (is_sparse && now >= stretch_end) plan_stretch();
    return !is_sparse || now >= stretch_start ? COUNTED : now >= settling_start ? SETTLING : SKIPPED;
}

static void step(void) {
    Mode next = now >= window_end || now + WARMING < window_start ? LIGHT : now < window_start ? WARM : FULL;
    pass_on_misses();
    if (mode == LIGHT && next != LIGHT) is_dear = replay_streams() > GREATER((now - marked_at) / 16, 1 << 15);
    if (mode != LIGHT && next == LIGHT) mark_streams(), marked_at = now;
    mode = next;
    if ((next_pace() == SKIPPED) != (pace == SKIPPED)) catch_up(pace == SKIPPED);
    pace = next_pace();
    if (mode != LIGHT) {
        next_step = mode == WARM ? window_start : window_end;
        return;
    }
    /* The nearer the window, the more exactly the order of uses must be known. */
    ULong goal = now < window_start ? window_start - WARMING : slice_end, left = goal - now;
    clear_filters(left >= CLEARING / 8);
    next_step = left < 4 * WARMING ? goal : now + LESSER(left - left / 3, CLEARING);
    if (!is_sparse) return;
    next_step = LESSER(next_step, pace == SKIPPED ? settling_start : pace == SETTLING ? stretch_start : stretch_end);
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

ULong instructions_so_far(void) { return now; }

ULong until_next_step(void) { return next_step - now; }

Bool is_window_within(UInt windows) { return window_start - now <= windows * settings.window; }

void advance(UInt instructions) {
    now += instructions;
    if (now < next_step) return;
    if (mode != LIGHT || now >= slice_end || (next_pace() == COUNTED) != (pace == COUNTED)) write_counts(GOES_ON);
    if (now >= slice_end) plan_slice();
    step();
}
