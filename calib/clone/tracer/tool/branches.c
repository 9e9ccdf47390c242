// Mispredictions at each length of history. As in TAGE, each length has a tagged table, in which a branch gets
// an entry when the shorter ones get it wrong. No table depends on a longer one, so one pass scores them all.
#include "operations.h"

enum { LENGTHS = 8, REMEMBERED = 128, TABLE_BITS = 14, SITE_BITS = 16, SURE = 3, LONG_STREAK = 64 };
// The tables learn slowly, so they are trained for LEAD times a window's length before it.
enum { LEAD = 6, THREADS = 1024 };
static const UChar HISTORIES[LENGTHS] = {0, 2, 4, 8, 12, 16, 32, 64}; // as in core/causes.py

// A direction or the hash of a target. For a direction, the two make a saturating counter of three bits.
typedef struct {
    UInt outcome : 14, confidence : 2, tag : 15, is_useful : 1;
} Entry;

typedef struct {
    Entry plain;
    UChar streak;
    Char trust[LENGTHS][2];
} Site;

// Where an entry differs from the shorter tables, `trust` has learnt which to believe: for the branch, and for
// all that are as confident. Without it, a biased coin would get worse with each table.
typedef struct {
    Site sites[1 << SITE_BITS];
    Entry tables[LENGTHS][1 << TABLE_BITS];
    Char trust[LENGTHS][SURE + 1][SURE + 1];
} Predictor;

// Rolling hashes of all of a thread's branches so far. Any two give the hash of those between.
typedef struct {
    ULong count, hashes[REMEMBERED];
} History;

static Predictor *conditional, *indirect;
static History *histories;
static ULong powers[LENGTHS], *wrong;

static inline ULong mixed(ULong value) { return (value ^ value >> 32) * GOLDEN; }

static inline void lean(Char *counter, Bool is_up, Int most) {
    *counter += is_up ? *counter < most : -(*counter >= -most);
}

static inline void learn(Entry *entry, UInt outcome, UInt most) {
    if (entry->outcome == outcome) entry->confidence += entry->confidence < most;
    else if (entry->confidence) entry->confidence--;
    else entry->outcome = outcome;
}

static inline void predict(Predictor *predictor, const History *history, Addr address, UInt outcome,
                           UInt plain_confidence, ULong *missed) {
    Site *site = &predictor->sites[HASHED(address, SITE_BITS)];
    UInt guess = site->plain.outcome, confidence = site->plain.confidence;
    // Most branches have gone one way for longer than any history, and need no tables.
    if (guess == outcome && site->streak == LONG_STREAK) return;
    site->streak = guess == outcome ? site->streak + 1 : 0;
    learn(&site->plain, outcome, plain_confidence);
    missed[0] += guess != outcome;
    ULong latest = history->hashes[history->count % REMEMBERED] + mixed(address * GOLDEN);
#pragma GCC unroll 8
    for (Int length = 1; length < LENGTHS; length++) {
        ULong hash = mixed(latest - history->hashes[(history->count - HISTORIES[length]) % REMEMBERED] * powers[length]);
        Entry *slot = &predictor->tables[length][hash >> (64 - TABLE_BITS)], entry = *slot;
        UInt tag = hash >> 32 & 0x7fff;
        if (entry.tag == tag) {
            if (entry.outcome == guess) {
                confidence = GREATER(confidence, entry.confidence);
            } else {
                Char *own = &site->trust[length][entry.confidence > 0];
                Char *common = &predictor->trust[length][entry.confidence][confidence];
                Bool is_trusted = 16 * *own + *common >= 0;
                entry.is_useful = entry.outcome == outcome;
                if (entry.is_useful || guess == outcome)
                    lean(own, entry.is_useful, 15), lean(common, entry.is_useful, 63);
                if (is_trusted) guess = entry.outcome, confidence = entry.confidence;
            }
            learn(&entry, outcome, SURE);
            *slot = entry;
        } else if (guess != outcome) {
            if (entry.is_useful) slot->is_useful = False;
            else *slot = (Entry){.outcome = outcome, .tag = tag};
        }
        missed[length] += guess != outcome;
    }
}

static inline void remember(History *history, ULong event) {
    ULong hash = history->hashes[history->count++ % REMEMBERED] * GOLDEN + mixed(event * GOLDEN);
    history->hashes[history->count % REMEMBERED] = hash;
}

static void predict_batch(const Batch *batch) {
    if (batch->mode == LIGHT && !is_window_within(LEAD)) return;
    History *history = &histories[batch->thread % THREADS];
    ULong missed[2 * LENGTHS] = {0};
    const Branch *branch = batch->branch;
    for (const Run *run = batch->run; run < batch->run + batch->runs; run++) {
        for (const Branch *end = branch + run->path->branches; branch < end; branch++) {
            predict(conditional, history, *branch >> 1, *branch & 1, SURE, missed);
            remember(history, *branch);
        }
        if (run->path->is_indirect) {
            Addr address = run->path->instruction[run->path->instructions - 1].address;
            predict(indirect, history, address, mixed(run->target * GOLDEN) >> 50, 0, missed + LENGTHS);
            remember(history, run->target);
        }
    }
    for (Int index = 0; index < 2 * LENGTHS && batch->mode == FULL; index++) wrong[index] += missed[index];
}

static void start(void) {
    conditional = zeroed(sizeof(Predictor)), indirect = zeroed(sizeof(Predictor));
    histories = zeroed(THREADS * sizeof(History));
    for (Int length = 0; length < LENGTHS; length++) {
        powers[length] = 1;
        for (Int step = 0; step < HISTORIES[length]; step++) powers[length] *= GOLDEN;
    }
    wrong = counters("mispredicted_with_history", 2 * LENGTHS, SAMPLED);
}

const Study branches_study = {.start = start, .batch = predict_batch};
