/* What is always known of reuse, from the granules that are new to the first level: first touches,
   the longest distances, and the order of recent uses, which brings reuse.c up to date before a window. */
#include "parts.h"

#define PIECE_BITS 15
#define FILTER_BITS 14
#define GAUGES 6

/* A bit for each line, in pieces that are made as they are needed. */
typedef ULong *Bits[1 << (32 - PIECE_BITS)];

/* The first ring has all those granules, and the second those that also miss a direct-mapped filter. */
typedef struct {
    UInt *granule;
    ULong written, marked;
} Ring;
static const UInt ring_size[] = {1 << 17, 1 << 20};

/* Direct-mapped caches behind the first level: of 128 KiB to 2 MiB, and of 32 to 2,048 pages.
   Their misses tell how unlike the whole run the windows were. */
static const struct {
    UInt line_bits, bits;
} gauge_shape[GAUGES] = {{6, 11}, {6, 13}, {6, 15}, {12, 5}, {12, 8}, {12, 11}};

static struct {
    Ring ring[2];
    UInt filter[1 << FILTER_BITS];
    UInt *gauge[GAUGES];
    Distances *distances[LINE_SIZES];
    Bits touched;
} streams[SIDES];
static ULong *first_touches, *by_distance, *gauged;

void start_streams(void) {
    first_touches = counters("first", SIDES * LINE_SIZES, EXACT);
    by_distance = counters("long_distances", SIDES * LINE_SIZES * BUCKETS, EXACT);
    gauged = counters("gauged", SIDES * GAUGES, EXACT);
    for (Int side = 0; side < SIDES; side++) {
        for (Int i = 0; i < 2; i++) streams[side].ring[i].granule = zeroed(sizeof(UInt) * ring_size[i]);
        for (Int i = 0; i < GAUGES; i++) streams[side].gauge[i] = zeroed(sizeof(UInt) << gauge_shape[i].bits);
        for (Int size = 0; size < LINE_SIZES; size++) streams[side].distances[size] = new_distances(1 << 15, True);
    }
}

static inline ULong *word_of(Bits bits, UInt line) {
    ULong **piece = &bits[line >> PIECE_BITS];
    if (RARELY(!*piece)) *piece = VG_(calloc)("bits", 1, 1 << (PIECE_BITS - 3));
    return *piece + (line & ((1 << PIECE_BITS) - 1)) / 64;
}

/* Leaves the lines that miss, and returns how many. Each aligned run of lines is turned by its own amount. */
static inline UInt keep_misses(UInt *held, UInt bits, UInt *line, UInt count) {
    UInt found = 0;
    for (UInt i = 0; i < count; i++) {
        UInt each = line[i], *slot = &held[(each + ((each >> bits) * 0x9e3779b1u >> (32 - bits))) & ((1 << bits) - 1)];
        line[found] = each;
        found += *slot != each;
        *slot = each;
    }
    return found;
}

static inline void note(Int side, Int level, const UInt *granule, UInt count) {
    Ring *ring = &streams[side].ring[level];
    for (UInt i = 0; i < count; i++) ring->granule[(ring->written + i) & (ring_size[level] - 1)] = granule[i];
    ring->written += count;
}

static void touch_first(Int side, UInt granule, ULong *word) {
    for (Int size = 0; size < LINE_SIZES; size++) {
        UInt granules = 1 << (line_bits[size] - GRANULE_BITS);
        ULong others = granules < 64 ? *word >> (granule & 63 & -granules) & ((1ULL << granules) - 1) : 0;
        for (UInt i = 0; i < granules / 64; i++) others |= word_of(streams[side].touched, granule & -granules)[i];
        if (others) break;
        first_touches[side * LINE_SIZES + size]++;
    }
    *word |= 1ULL << (granule & 63);
}

/* Leaves those that also miss the filter, and returns how many. */
UInt follow_stream(Int side, UInt *granule, UInt count) {
    note(side, 0, granule, count);
    sample_distances(streams[side].distances, granule, count, by_distance + side * LINE_SIZES * BUCKETS);
    count = keep_misses(streams[side].filter, FILTER_BITS, granule, count);
    note(side, 1, granule, count);
    for (UInt i = 0; i < count; i++) {
        ULong *word = word_of(streams[side].touched, granule[i]);
        if (!(*word >> (granule[i] & 63) & 1)) touch_first(side, granule[i], word);
    }
    return count;
}

void follow_misses(Int side, const UInt *granule, UInt count) {
    static UInt lines[MOST_GRANULES];
    for (UInt gauge = 0, left = 0; gauge < GAUGES; gauge++) {
        if (gauge % (GAUGES / 2) == 0)
            for (left = 0; left < count; left++)
                lines[left] = granule[left] >> (gauge_shape[gauge].line_bits - GRANULE_BITS);
        left = keep_misses(streams[side].gauge[gauge], gauge_shape[gauge].bits, lines, left);
        gauged[side * GAUGES + gauge] += left;
    }
}

/* So that lines which are used all the time reach the rings again. */
void clear_filters(Bool both) {
    announce_all();
    for (Int side = 0; side < SIDES; side++)
        if (both) clear(streams[side].filter, sizeof streams[side].filter);
}

/* Those that came after `since`, in order. It is moved up to now. */
UInt latest_granules(Int side, ULong *since, UInt *granule, UInt most) {
    const Ring *ring = &streams[side].ring[0];
    UInt count = LESSER(ring->written - *since, most);
    for (UInt i = 0; i < count; i++) granule[i] = ring->granule[(ring->written - count + i) & (ring_size[0] - 1)];
    *since = ring->written;
    return count;
}

/* reuse.c has seen everything up to here. */
void mark_streams(void) {
    clear_filters(True);
    for (Int side = 0; side < SIDES; side++)
        for (Ring *ring = streams[side].ring; ring < streams[side].ring + 2; ring++) ring->marked = ring->written;
}

static UInt keep_distinct(UInt *line, UInt count, Int shift) {
    static Bits seen;
    UInt found = 0;
    for (UInt i = 0; i < count; i++) {
        UInt each = line[found] = line[i] >> shift;
        ULong *word = word_of(seen, each);
        found += ~*word >> (each & 63) & 1;
        *word |= 1ULL << (each & 63);
    }
    for (UInt i = 0; i < found; i++) *word_of(seen, line[i]) = 0;
    return found;
}

/* The second ring reaches further back than the first, and is less sure of the order.
   Returns how many granules of data were new since the mark. */
ULong replay_streams(void) {
    static UInt lines[(1 << 17) + (1 << 20)];
    for (Int side = 0; side < SIDES; side++) {
        UInt count = 0;
        for (Int level = 0; level < 2; level++) {
            const Ring *ring = &streams[side].ring[level];
            ULong fresh = ring->written - ring->marked;
            for (UInt back = 1; back <= LESSER(fresh, ring_size[level]); back++)
                lines[count++] = ring->granule[(ring->written - back) & (ring_size[level] - 1)];
            if (fresh <= ring_size[level]) break;
        }
        for (Int size = 0; size < LINE_SIZES; size++) {
            count = keep_distinct(lines, count, size ? line_bits[size] - line_bits[size - 1] : 0);
            warm_reuse(side, size, lines, count);
        }
    }
    return streams[DATA].ring[0].written - streams[DATA].ring[0].marked;
}
