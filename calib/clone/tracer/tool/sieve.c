/* In a long run every batch passes two small direct-mapped caches. Their misses tell how unlike the whole run
   the counted stretches were. Between the stretches they stand in for the first level. */
#include "parts.h"
#include "stacks.h"

#define SLOTS 1024 /* granules */
#define EPOCHS 127
#define BYTES_AN_INSTRUCTION 32 /* code is passed on again before data can push it out of the last level */

static UInt held[SIDES][SLOTS], place[BUFFER_ROOM + 8], granule[COUNT(place)];
static ULong *sifted;

void start_sieve(void) { sifted = counters("sifted", SIDES, EXACT); }

/* Returns what to take from the totals. A guarded path has no epoch, so that it always comes here. */
static __attribute__((noinline)) ULong meet(Path *path, const ULong *address, UInt epoch) {
    ULong dropped = 0;
    if (!path->is_guarded) path->epoch = epoch;
    if (pace != SKIPPED) return 0;
    for (UInt i = 0; i < path->fetches; i++) granule[i] = path->fetch[i] >> (1 + GRANULE_BITS - unit_bits(CODE));
    pass_by(CODE, granule, path->fetches);
    for (UInt i = 0; i < path->accesses * path->is_guarded; i++)
        if (!address[i]) dropped += ONE_OF((Access)path->kind[i] << 48);
    return dropped;
}

/* A bit for each address that is not held now. In a loop that also changed the cache or packed the places,
   each load would wait to learn where the store before it goes. */
static inline UInt strangers_of_8(const UInt *slots, const ULong *word) {
#ifdef __AVX2__
#define HALVES(one, other, which) \
    (Eight) _mm256_permute4x64_epi64((__m256i)_mm256_shuffle_ps((__m256)(one), (__m256)(other), which), 0xd8)
    Four one = *(const Four *)word >> GRANULE_BITS, other = *(const Four *)(word + 4) >> GRANULE_BITS;
    Eight granules = HALVES(one, other, 0x88), tops = HALVES(one, other, 0xdd);
    Eight there = (Eight)_mm256_i32gather_epi32((const int *)slots, (__m256i)(granules % SLOTS), 4);
    return _mm256_movemask_ps((__m256)((there != granules) & (tops == 0)));
#else
    UInt bits = 0;
    for (Int i = 0; i < 8; i++) {
        ULong granule = word[i] >> GRANULE_BITS;
        bits |= ((slots[granule % SLOTS] != granule) & !(granule >> 32)) << i;
    }
    return bits;
#endif
}

/* Returns how many miss, and leaves them in `place` and `granule`. */
static UInt sift_words(Int side, const ULong *word, UInt count) {
    static ULong strangers[BUFFER_ROOM / 64 + 1];
    UInt *slots = held[side], found = 0;
    for (UInt i = 0; i < count; i += 8) ((UChar *)strangers)[i / 8] = strangers_of_8(slots, word + i);
    strangers[count / 64] &= (1ULL << count % 64) - 1;
    for (UInt i = 0; i <= count / 64; i++)
        for (ULong left = strangers[i]; left; left &= left - 1) {
            UInt at = place[found] = 64 * i + __builtin_ctzll(left), each = granule[found] = word[at] >> GRANULE_BITS;
            found += (slots[each % SLOTS] != each) & (each != 0);
            slots[each % SLOTS] = each;
        }
    sifted[side] += found;
    return found;
}

Sifted sift(const ULong *from, const ULong *end, UInt most, Branch *passed) {
    static ULong starts[BUFFER_ROOM + 8];
    const ULong *at = from;
    UInt epoch = 1 + instructions_so_far() * BYTES_AN_INSTRUCTION / settings.cache[LLC].size % EPOCHS;
    UInt branches = 0, indirects = 0, runs = 0;
    ULong totals = 0;
    for (; at < end && TOTAL(totals, 0) < most; at += ((const UShort *)at)[3]) {
        Path *path = (Path *)ADDRESS_OF(*at);
        starts[runs++] = (ULong)path->first_fetches[0] << (GRANULE_BITS - 1);
        totals += path->totals;
        UInt count = path->branches;
        indirects += path->is_indirect;
        Bool is_new = path->epoch != epoch;
        __builtin_memcpy(passed + branches, path->first_branches, sizeof path->first_branches);
        if (RARELY(count > COUNT(path->first_branches)))
            for (UInt i = 2; i < count; i += 4) *(Four *)&passed[branches + i] = *(const Four *)&path->branch[i];
        branches += count;
        if (RARELY(is_new)) totals -= meet(path, at + 1, epoch);
    }
    sift_words(CODE, starts, runs / 4); /* enough for a gauge */
    UInt misses = sift_words(DATA, from, at - from);
    if (pace == SKIPPED) pass_by(DATA, granule, misses);
    return (Sifted){at, totals, branches, indirects, misses, place};
}
