/* The machine's own caches, counted exactly: an access that spans two lines is one miss if either misses.
   Nearly all hit the first level, so there a hit only finds its way by a hint, and notes the time. */
#include "parts.h"
#include "stacks.h"

#define HINTS 4096
#define LARGE (16 << 20)
#define ROOM (WAITING + MOST_IN_BATCH)

typedef struct {
    UInt *lines; /* each set has `room` of them, which is its ways rounded up to whole vectors */
    UInt line_bits, set_mask, ways, room;
} Cache;

/* A unit is a granule, or a line that is shorter. */
typedef struct {
    struct Hint {
        UInt unit, way;
    } hint[HINTS];
    UInt *used, *is_way; /* for each of the cache's `lines`, when; and for one set, all ones or none */
    UInt now, announced, misses;
    UInt granule[MOST_GRANULES]; /* those that had no hint */
    UInt place[ROOM], first_unit[ROOM], last_unit[ROOM]; /* of the misses */
} Level;

static Cache caches[CACHES];
static Level levels[SIDES];
static ULong *missed;

void start_caches(void) {
    for (Int i = 0; i < CACHES; i++) {
        Shape shape = settings.cache[i];
        SizeT sets = shape.size / shape.ways / shape.line, room = (shape.ways + 7) & ~7;
        caches[i] = (Cache){zeroed(sets * room * sizeof(UInt)), __builtin_ctz(shape.line), sets - 1, shape.ways, room};
        if (i == LLC) break;
        levels[i].used = zeroed(sets * room * sizeof(UInt));
        levels[i].is_way = VG_(memset)(zeroed(room * sizeof(UInt)), -1, shape.ways * sizeof(UInt));
        levels[i].now = 1;
    }
    missed = counters("missed", CACHES, EXACT);
}

void announce_all(void) {
    for (Int side = 0; side < SIDES; side++) clear(levels[side].hint, sizeof levels[side].hint);
}

static inline UInt oldest_way(const Level *level, const Cache *cache, UInt set, UInt now) {
    UInt way = set, oldest = 0;
    for (UInt at = 0; at < cache->room; at += 8) {
        Eight ages = (now - *(Eight *)&level->used[set + at]) & *(Eight *)&level->is_way[at];
        UInt age = greatest_of_8(ages);
        way = age > oldest ? set + at + place_of_8(ages, age) : way;
        oldest = GREATER(oldest, age);
    }
    return way;
}

static __attribute__((noinline)) Bool misses_unit(Int side, UInt unit, UInt now) {
    Level *level = &levels[side];
    const Cache *cache = &caches[side];
    UInt shift = cache->line_bits - unit_bits(side), line = unit >> shift;
    UInt set = (line & cache->set_mask) * cache->room, way = NEVER;
    for (UInt at = set; at < set + cache->room; at += 8) {
        UInt place = place_of_8(*(Eight *)&cache->lines[at], line);
        way = place < 8 && way == NEVER ? at + place : way;
    }
    Bool is_miss = way == NEVER;
    if (is_miss) {
        way = oldest_way(level, cache, set, now);
        for (UInt i = 0, gone = cache->lines[way] << shift; i < LESSER(1u << shift, HINTS); i++) {
            struct Hint *hint = &level->hint[(gone + i) % HINTS];
            hint->unit &= -(hint->way != way);
        }
        cache->lines[way] = line;
    }
    level->used[way] = now;
    level->hint[unit % HINTS] = (struct Hint){unit, way};
    level->granule[level->announced++] = unit >> (GRANULE_BITS - unit_bits(side));
    return is_miss;
}

static inline void note_miss(Level *level, Bool is_miss, UInt place, UInt first, UInt last) {
    level->place[level->misses] = place;
    level->first_unit[level->misses] = first;
    level->last_unit[level->misses] = last;
    level->misses += is_miss;
}

static inline __attribute__((always_inline)) void run_data(const Access *access, UInt count, UInt bits) {
    Level *level = &levels[DATA];
    UInt *used = level->used, now = level->now;
#pragma GCC unroll 4
    for (const Access *each = access, *end = access + count; each != end; each++) {
        UInt first = *each >> bits, last = (*each + ((const UChar *)each)[6] - 1) >> bits; /* with its size */
        const struct Hint *hint = &level->hint[first % HINTS];
        now += 2;
        if (RARELY(hint->unit != last)) {
            Bool is_miss = misses_unit(DATA, first, now);
            if (RARELY(last != first)) is_miss |= misses_unit(DATA, last, now + 1);
            note_miss(level, is_miss, each - access, first, last);
        } else {
            used[hint->way] = now;
        }
    }
    level->now = now;
}

static void run_code(const Fetch *fetch, UInt count) {
    Level *level = &levels[CODE];
    UInt *used = level->used, now = level->now, earlier = level->misses;
#pragma GCC unroll 4
    for (const Fetch *each = fetch, *end = fetch + count; each != end; each++) {
        UInt unit = *each >> 1;
        const struct Hint *hint = &level->hint[unit % HINTS];
        now++;
        if (RARELY(hint->unit != unit)) {
            UInt is_joined = *each & 1, place = each - fetch - is_joined;
            if (RARELY(is_joined) && level->misses > earlier && level->place[level->misses - 1] == place) {
                misses_unit(CODE, unit, now);
                level->last_unit[level->misses - 1] = unit;
            } else {
                note_miss(level, misses_unit(CODE, unit, now), place, unit - is_joined, unit);
            }
        } else {
            used[hint->way] = now;
        }
    }
    level->now = now;
}

static inline UInt *set_of(Cache cache, UInt line) { return cache.lines + (SizeT)(line & cache.set_mask) * cache.room; }

/* The last level keeps each set in order. */
static inline Bool misses_line(Cache cache, UInt line) {
    UInt *set = set_of(cache, line), first = line;
    for (UInt above = 0;; above += 8) {
        UInt last = set[above + 7], depth = raise_of_8(set + above, line, first);
        if (above + 8 == cache.room || depth < 8) return above + depth >= cache.ways;
        first = last;
    }
}

static void pass_on(Int side) {
    Level *level = &levels[side];
    const Cache cache = caches[LLC];
    UInt bits = unit_bits(side), far = 0;
#define LINE(unit) ((UInt)((ULong)(unit) << bits >> cache.line_bits))
    for (UInt i = 0; i < level->misses; i++) __builtin_prefetch(set_of(cache, LINE(level->first_unit[i])));
    follow_stream(side, level->granule, level->announced);
    follow_misses(side, level->first_unit, level->misses);
    for (UInt i = 0; i < level->misses; i++) {
        UInt first = LINE(level->first_unit[i]), last = LINE(level->last_unit[i]);
        Bool is_miss = misses_line(cache, first);
        far += RARELY(last != first) ? misses_line(cache, last) | is_miss : is_miss;
    }
    missed[side] += level->misses;
    missed[LLC] += far;
    level->announced = level->misses = 0;
}

/* What passed the first level by. A large last level need not see what stream.c's filter holds. */
static void pass_on_skipped(Int side) {
    Level *level = &levels[side];
    const Cache cache = caches[LLC];
    UInt count = level->announced, bits = GRANULE_BITS, far = 0;
    Bool is_large = settings.cache[LLC].size >= LARGE;
    if (side == DATA) follow_misses(side, level->granule, count);
    if (is_large) count = follow_stream(side, level->granule, count);
    for (UInt i = 0; i < count; i++) __builtin_prefetch(set_of(cache, LINE(level->granule[i])));
    for (UInt i = 0; i < count; i++) far += misses_line(cache, LINE(level->granule[i]));
    if (!is_large) follow_stream(side, level->granule, count);
    missed[LLC] += far;
    level->announced = 0;
}

void pass_by(Int side, const UInt *granule, UInt count) {
    Level *level = &levels[side];
    for (UInt i = 0; i < count; i += 8) *(Eight *)&level->granule[level->announced + i] = *(const Eight *)&granule[i];
    level->announced += count;
    if (level->announced >= WAITING) pass_on_misses();
}

/* When skipping begins or ends. At its end the first level gets the latest of what passed it by. */
void catch_up(Bool was_skipping) {
    static ULong since[SIDES];
    for (Int side = 0; side < SIDES; side++) {
        Level *level = &levels[side];
        UInt most = was_skipping * LESSER(4 * settings.cache[side].size >> GRANULE_BITS, ROOM);
        UInt count = latest_granules(side, &since[side], level->place, most);
        for (UInt i = 0; i < count; i++)
            misses_unit(side, level->place[i] << (GRANULE_BITS - unit_bits(side)), ++level->now);
        level->announced = 0;
    }
}

/* The last level sees code before data, which is a few hundred misses out of turn. */
void pass_on_misses(void) {
    for (Int side = 0; side < SIDES; side++) (pace == SKIPPED ? pass_on_skipped : pass_on)(side);
}

void run_caches(Batch *batch) {
    if (levels[CODE].announced + levels[DATA].announced >= WAITING) pass_on_misses();
    UInt earlier = levels[DATA].misses;
    run_code(batch->code, batch->fetches);
    if (unit_bits(DATA) == GRANULE_BITS) run_data(batch->data, batch->accesses, GRANULE_BITS);
    else run_data(batch->data, batch->accesses, GRANULE_BITS - 1);
    batch->misses = levels[DATA].misses - earlier;
    batch->miss = levels[DATA].place + earlier;
}
