/* The machine's own caches, counted exactly: an access that spans two lines is one miss if either misses. */
#include "parts.h"
#include "stacks.h"

#define SLOTS 64

typedef struct {
    UInt *lines; /* each set has `room` of them, which is its ways rounded up to whole vectors */
    UInt line_bits, set_mask, ways, room;
} Cache;

static Cache caches[CACHES];
/* The latest granule of each group of a first level's sets. To use it again changes nothing. */
static UInt latest[SIDES][SLOTS];
static ULong *missed, *moved;

void start_caches(void) {
    for (Int i = 0; i < CACHES; i++) {
        Shape shape = settings.cache[i];
        SizeT sets = shape.size / shape.ways / shape.line, room = (shape.ways + 7) & ~7;
        caches[i] = (Cache){zeroed(sets * room * sizeof(UInt)), __builtin_ctz(shape.line), sets - 1, shape.ways, room};
    }
    missed = counters("missed", CACHES, EXACT);
    moved = counters("moved", SIDES, EXACT);
}

void announce_all(void) { VG_(memset)(latest, 0, sizeof latest); }

static inline UInt *set_of(Cache cache, UInt line) { return cache.lines + (SizeT)(line & cache.set_mask) * cache.room; }

static inline Bool misses_line(Cache cache, UInt line) {
    UInt *set = set_of(cache, line), first = line;
    for (UInt above = 0;; above += 8) {
        UInt last = set[above + 7], depth = raise_of_8(set + above, line, first);
        if (above + 8 == cache.room || depth < 8) return above + depth >= cache.ways;
        first = last;
    }
}

static inline Bool misses(Cache cache, Access access) {
    UInt first = ADDRESS_OF(access) >> cache.line_bits;
    UInt last = (ADDRESS_OF(access) + SIZE_OF(access) - 1) >> cache.line_bits;
    Bool is_miss = misses_line(cache, first);
    return RARELY(last != first) ? misses_line(cache, last) | is_miss : is_miss;
}

/* The places of the accesses that may change the cache. */
static UInt find_moves(Int side, const Access *access, UInt count, UInt *place) {
    UInt line_bits = caches[side].line_bits, bits = LESSER(line_bits, GRANULE_BITS), found = 0;
    UInt mask = caches[side].set_mask & (SLOTS - 1), *slot = latest[side];
    for (UInt i = 0; i < count; i++) {
        Addr address = ADDRESS_OF(access[i]), end = address + SIZE_OF(access[i]) - 1;
        UInt granule = address >> bits, *own = &slot[address >> line_bits & mask], before = *own;
        *own = granule;
        place[found] = i;
        if (RARELY((UInt)(end >> bits) != granule)) before = slot[end >> line_bits & mask] = 0;
        found += before != granule;
    }
    return found;
}

static UInt run_side(Int side, const Access *access, UInt count, UInt *place) {
    static UInt granules[2 * MOST_IN_BATCH];
    const Cache first = caches[side], last = caches[LLC];
    UInt moves = find_moves(side, access, count, place), found = 0, announced = 0, far = 0;
    for (UInt i = 0; i < moves; i++) {
        Access each = access[place[found] = place[i]];
        granules[announced++] = ADDRESS_OF(each) >> GRANULE_BITS;
        granules[announced] = (ADDRESS_OF(each) + SIZE_OF(each) - 1) >> GRANULE_BITS;
        announced += granules[announced] != granules[announced - 1];
        found += misses(first, each);
    }
    for (UInt i = 0; i < found; i++) __builtin_prefetch(set_of(last, ADDRESS_OF(access[place[i]]) >> last.line_bits));
    follow_stream(side, granules, announced);
    follow_misses(side, access, place, found);
    for (UInt i = 0; i < found; i++) far += misses(last, access[place[i]]);
    moved[side] += moves;
    missed[side] += found;
    missed[LLC] += far;
    return found;
}

/* The last level sees a batch's code before its data, which is a few thousand instructions out of turn. */
void run_caches(Batch *batch) {
    static UInt places[MOST_IN_BATCH];
    run_side(CODE, batch->code, batch->fetches, places);
    batch->misses = run_side(DATA, batch->data, batch->accesses, places);
    batch->miss = places;
}
