/* Outside LIGHT: how deep each access lies in its set, and in one set of all, at each size of line. */
#include "parts.h"
#include "stacks.h"

#define WAYS 16
#define SHORTEST 8 /* of causes.DISTANCES */
#define FAR_LINE 1 /* 64 bytes */
#define FAR_DISTANCE (1 << 14)

/* As in core/causes.py: LINES, and the powers of two of `set_counts`. */
const Int line_bits[LINE_SIZES] = {5, 6, 7, 8, 10, 12, 14};
static const Int least_set_bits[LINE_SIZES] = {4, 3, 2, 1, 0, 1, 0};
static const Int set_counts[LINE_SIZES] = {10, 10, 10, 10, 0, 8, 0};
/* As in curves.py. Past these, stream.c's samples take over. */
static const UInt most_lines[LINE_SIZES] = {1 << 16, 1 << 16, 1 << 15, 1 << 14, 1 << 13, 1 << 12, 1 << 12};

typedef struct {
    Distances *distances;
    /* The cache of n sets has those from n on. A line is known there by 16 bits of hash. */
    UShort *stacks, *tops;
    ULong *by_distance, *by_depth;
} Reuse;

/* Two in a row are of one access if it spans their lines. It counts once, as the deeper. */
typedef struct {
    UInt line;
    UShort tag, access;
} Use;

static Reuse reuses[SIDES][LINE_SIZES];

static inline UShort tag_of(UInt line) { return GREATER(scrambled(line) >> 16, 1); }

void start_reuse(void) {
    ULong *by_distance = counters("distances", SIDES * LINE_SIZES * BUCKETS, SAMPLED);
    Int rows = 0;
    for (Int size = 0; size < LINE_SIZES; size++) rows += SIDES * set_counts[size];
    ULong *by_depth = counters("depths", rows * (WAYS + 1), SAMPLED);
    for (Int i = 0; i < SIDES * LINE_SIZES; i++) {
        Int size = i % LINE_SIZES;
        SizeT sets = 1 << (least_set_bits[size] + set_counts[size]);
        reuses[i / LINE_SIZES][size] = (Reuse){new_distances(most_lines[size], False),
                                               zeroed(sets * WAYS * sizeof(UShort)), zeroed(sets * sizeof(UShort)),
                                               by_distance + i * BUCKETS, by_depth};
        by_depth += set_counts[size] * (WAYS + 1);
    }
}

/* A line that is on top of its set is also on top when there are more sets, so only the others are kept.
   In one loop, each load would wait to learn where the store before it goes. */
static UInt keep_deeper(UShort *tops, UInt mask, const Use *use, UInt count, Use *deeper) {
    static UChar is_deeper[2 * MOST_IN_BATCH];
    UInt found = 0;
    for (UInt i = 0; i < count; i++) {
        UShort *top = &tops[use[i].line & mask], tag = use[i].tag;
        is_deeper[i] = *top != tag;
        *top = tag;
    }
    for (UInt i = 0; i < count; i++) {
        deeper[found] = use[i];
        found += is_deeper[i];
    }
    return found;
}

static void count_depths(UShort *sets, UInt mask, const Use *use, UInt count, ULong *by_depth) {
    Sixteen hits = {0};
    for (UInt i = 0, previous = NEVER, before = 0; i < count; i++) {
        UInt depth = raise_of_16(sets + WAYS * (use[i].line & mask), use[i].tag, &hits);
        if (RARELY(use[i].access == previous)) by_depth[LESSER(depth, before)]--;
        previous = use[i].access;
        before = depth;
    }
    for (Int depth = 0; depth < WAYS; depth++) {
        by_depth[depth] += hits[depth];
        count -= hits[depth];
    }
    by_depth[WAYS] += count;
}

static void count_distances(Reuse *reuse, const Use *use, UInt count, UChar *outcome) {
    static UInt lines[2 * MOST_IN_BATCH], distances[COUNT(lines)];
    for (UInt i = 0; i < count; i++) lines[i] = use[i].line;
    find_distances(reuse->distances, lines, count, distances);
    UInt found = 0;
    for (UInt i = 0; i < count; i++) {
        lines[found] = i;
        found += distances[i] >= SHORTEST;
    }
    for (UInt i = 0, previous = NEVER, before = 0; i < found; i++) {
        UInt distance = distances[lines[i]], access = use[lines[i]].access;
        reuse->by_distance[bucket_of(distance)]++;
        if (RARELY(access == previous)) reuse->by_distance[bucket_of(LESSER(distance, before))]--;
        if (outcome && distance >= FAR_DISTANCE && outcome[access]) outcome[access] = FAR;
        previous = access;
        before = distance;
    }
}

static void study_side(Int side, Use *uses, UInt left, UChar *outcome) {
    static Use deeper[2 * MOST_IN_BATCH];
    for (Int size = 0; size < LINE_SIZES; size++) {
        Reuse *reuse = &reuses[side][size];
        UInt shift = size ? line_bits[size] - line_bits[size - 1] : 0, previous = 0, found = 0;
        for (UInt i = 0; i < left; i++) {
            UInt line = uses[i].line >> shift;
            uses[found] = (Use){line, 0, uses[i].access};
            found += line != previous;
            previous = line;
        }
        left = found;
        count_distances(reuse, uses, left, size == FAR_LINE ? outcome : NULL);
        for (UInt i = 0; i < left && set_counts[size]; i++) uses[i].tag = tag_of(uses[i].line);
        for (Int level = 0; level < set_counts[size] && found; level++) {
            UInt sets = 1 << (least_set_bits[size] + level);
            found = keep_deeper(reuse->tops + sets, sets - 1, level ? deeper : uses, found, deeper);
            count_depths(reuse->stacks + WAYS * sets, sets - 1, deeper, found, reuse->by_depth + level * (WAYS + 1));
        }
    }
}

void study_reuse(Batch *batch) {
    static Use uses[2 * MOST_IN_BATCH];
    UInt count = 0, shift = 1 + GRANULE_BITS - unit_bits(CODE);
    for (UInt i = 0; i < batch->fetches; i++) uses[i] = (Use){batch->code[i] >> shift, 0, i - (batch->code[i] & 1)};
    study_side(CODE, uses, batch->fetches, NULL);
    for (UInt i = 0; i < batch->accesses; i++) {
        Access access = batch->data[i];
        UInt first = access >> GRANULE_BITS, last = (access + SIZE_OF(access) - 1) >> GRANULE_BITS;
        uses[count++] = (Use){first, 0, i};
        if (RARELY(last != first)) uses[count++] = (Use){last, 0, i};
    }
    clear(batch->outcome, batch->accesses + sizeof(Four) - 1);
    for (UInt i = 0; i < batch->misses; i++) batch->outcome[batch->miss[i]] = NEAR;
    study_side(DATA, uses, count, batch->outcome);
}

/* Uses again the distinct lines of a LIGHT stretch: as many as could still be held. */
void warm_reuse(Int side, Int size, const UInt *latest_first, UInt count) {
    static UInt lines[1024], distances[COUNT(lines)];
    Reuse *reuse = &reuses[side][size];
    for (UInt left = LESSER(count, most_lines[size]); left;) {
        UInt taken = LESSER(left, COUNT(lines));
        for (UInt i = 0; i < taken; i++) lines[i] = latest_first[--left];
        find_distances(reuse->distances, lines, taken, distances);
    }
    for (Int level = 0; level < set_counts[size]; level++) {
        Sixteen hits = {0};
        UInt sets = 1 << (least_set_bits[size] + level);
        for (UInt left = LESSER(count, 2 * WAYS * sets); left--;) {
            UInt set = sets + (latest_first[left] & (sets - 1));
            raise_of_16(reuse->stacks + WAYS * set, reuse->tops[set] = tag_of(latest_first[left]), &hits);
        }
    }
}
