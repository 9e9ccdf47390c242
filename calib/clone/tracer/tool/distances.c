/* Reuse distances. Each use takes the next place in a log, and strikes out the line's earlier place.
   A distance is the places since then, less those that are struck out. A full log is packed. */
#include "parts.h"

#define LEAST_PLACES 1024
#define MOST_PLACES (1 << 17)
#define FIRST_THINNING 6 /* one line in 64 */

typedef struct {
    UInt line, place; /* places start at 1, so an empty entry has none */
} Entry;

struct Distances {
    UInt most, places, next, thinning;
    Entry *entry; /* a hash table, of twice the places */
    UInt *log;
    /* A tree of sixteen branches a node. Each counts those struck out under its later siblings. */
    UInt in_log[8];
    UShort in_16384[MOST_PLACES >> 10], in_1024[MOST_PLACES >> 6];
    ULong struck[MOST_PLACES >> 6];
};

Distances *new_distances(UInt most, Bool thins) {
    SizeT places = 2 * most;
    Distances *all = zeroed(sizeof *all + places * (2 * sizeof(Entry) + sizeof(UInt)) + 64);
    all->most = most;
    all->places = LEAST_PLACES;
    all->next = 1;
    all->thinning = thins ? FIRST_THINNING : 0;
    all->entry = (Entry *)VG_ROUNDUP((Addr)(all + 1), 64);
    all->log = (UInt *)(all->entry + 2 * places);
    return all;
}

/* Neighbouring lines have neighbouring entries. */
static inline UInt home_of(const Distances *all, UInt line) {
    return (((line >> 6) * 0x9e3779b97f4a7c15ULL >> 40) + line) & (2 * all->places - 1);
}

static inline Entry *entry_of(const Distances *all, UInt line) {
    UInt at = home_of(all, line);
    while (RARELY(all->entry[at].line != line) && all->entry[at].place) at = (at + 67) & (2 * all->places - 1);
    return &all->entry[at];
}

/* Exactly one line is sampled of each aligned run, so an array is sampled evenly, and a stride fairly. */
#define IS_FIRST_SAMPLE(line) \
    ((((line) ^ SCRAMBLED((line) >> FIRST_THINNING) >> (32 - FIRST_THINNING)) & ((1 << FIRST_THINNING) - 1)) == 0)

static Bool is_still_sample(UInt line, UInt thinning) {
    for (UInt bit = FIRST_THINNING; bit < thinning; bit++)
        if ((line >> bit ^ scrambled((line >> bit >> 1) + (bit << 26)) >> 31) & 1) return False;
    return True;
}

static __attribute__((noinline)) void pack(Distances *all) {
    UInt live = 0, *log = all->log;
    all->struck[0] |= 1;
    for (UInt word = 0; word < all->places / 64; word++)
        for (ULong left = ~all->struck[word]; left; left &= left - 1)
            log[++live] = log[64 * word + __builtin_ctzll(left)];
    while (all->thinning && live > all->most) {
        UInt before = live;
        all->thinning++;
        live = 0;
        for (UInt place = 1; place <= before; place++)
            if (is_still_sample(log[place], all->thinning)) log[++live] = log[place];
    }
    UInt forgotten = live - LESSER(live, all->most);
    live -= forgotten;
    clear(all->struck, all->places >> 3);
    clear(all->in_1024, all->places >> 5);
    clear(all->in_16384, sizeof all->in_16384);
    clear(all->in_log, sizeof all->in_log);
    clear(all->entry, 2 * all->places * sizeof *all->entry);
    while (all->places < 3 * live && all->places < 2 * all->most) all->places *= 2;
    for (UInt place = 1; place <= live; place++) {
        UInt line = log[place] = log[place + forgotten];
        *entry_of(all, line) = (Entry){line, place};
    }
    all->next = live + 1;
}

static inline __attribute__((always_inline)) UInt use(Distances *all, UInt line) {
    static const UShort short_ones[32] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    static const UInt ones[16] = {1, 1, 1, 1, 1, 1, 1, 1};
    Entry *entry = entry_of(all, line);
    UInt place = entry->place, now = all->next++, distance = NEVER;
    *entry = (Entry){line, now};
    all->log[now] = line;
    if (place) {
        UInt word = place >> 6, group = place >> 10, top = place >> 14;
        distance = now - place - 1 - __builtin_popcountll(all->struck[word] >> (place & 63)) - all->in_1024[word] -
                   all->in_16384[group] - all->in_log[top];
        all->struck[word] |= 1ULL << (place & 63);
        *(Sixteen *)&all->in_1024[word & ~15] += *(const Sixteen *)&short_ones[16 - (word & 15)];
        *(Sixteen *)&all->in_16384[group & ~15] += *(const Sixteen *)&short_ones[16 - (group & 15)];
        *(Eight *)all->in_log += *(const Eight *)&ones[8 - top];
    }
    if (RARELY(all->next == all->places)) pack(all);
    return distance;
}

void find_distances(Distances *all, const UInt *line, UInt count, UInt *distance) {
    for (UInt i = 0; i < count; i++) {
        if (all->places > 1 << 13) __builtin_prefetch(&all->entry[home_of(all, line[LESSER(i + 12, count - 1)])]);
        distance[i] = use(all, line[i]);
    }
}

static void sample_lines(Distances *all, const UInt *line, UInt count, ULong *histogram) {
    for (UInt i = 0; i < count; i++) __builtin_prefetch(&all->entry[home_of(all, line[i])]);
    for (UInt i = 0; i < count; i++) {
        UInt thinning = all->thinning;
        if (!is_still_sample(line[i], thinning)) continue;
        UInt distance = use(all, line[i]);
        if (distance != NEVER) histogram[bucket_of(LESSER((ULong)distance << thinning, NEVER))] += 1 << thinning;
    }
}

/* Spatial sampling, as in SHARDS (Waldspurger and others, FAST 2015). First uses are left out. */
void sample_distances(Distances *const *each_size, const UInt *granule, UInt count, ULong *histograms) {
    static UInt sizes[MOST_GRANULES], kept[COUNT(sizes)], lines[COUNT(sizes)];
    UInt left = 0, any = 0;
    for (UInt i = 0; i < count; i += 8) {
        Eight granules = *(const Eight *)&granule[i], found = {0};
        for (Int size = 0; size < LINE_SIZES; size++)
            found |= (Eight)IS_FIRST_SAMPLE(granules >> (line_bits[size] - GRANULE_BITS)) & 1u << size;
        *(Eight *)&sizes[i] = found;
    }
    for (UInt i = 0; i < count; i++) {
        kept[left] = i;
        left += sizes[i] != 0;
        any |= sizes[i];
    }
    for (; any; any &= any - 1) {
        UInt size = __builtin_ctz(any), found = 0;
        for (UInt i = 0; i < left; i++) {
            lines[found] = granule[kept[i]] >> (line_bits[size] - GRANULE_BITS);
            found += sizes[kept[i]] >> size & 1;
        }
        sample_lines(each_size[size], lines, found, histograms + size * BUCKETS);
    }
}
