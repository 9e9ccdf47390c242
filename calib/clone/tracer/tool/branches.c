// Mispredictions at each length of history. As in TAGE, each length has a tagged table, in which a branch gets
// an entry when the shorter ones get it wrong. No table depends on a longer one, so one pass scores them all.
#include "operations.h"
#include "parts.h"

enum { LENGTHS = 8, LONGEST = 64, TABLE_BITS = 13, SITE_BITS = 15, SURE = 3, THREADS = 1024 };
// The tables learn slowly, so they are trained for LEAD times a window's length before it.
enum { LEAD = 4, MOST_EVENTS = MOST_IN_BATCH + BUFFER_ROOM };
static const UChar HISTORIES[LENGTHS] = {0, 2, 4, 8, 12, 16, 32, LONGEST}; // as in core/causes.py
#define EACH_TABLE _Pragma("GCC unroll 8") for (Int length = 1; length < LENGTHS; length++)

// A state is an outcome, which is a direction or the hash of a target, above two bits of confidence.
// For a direction, the two make a saturating counter of three bits.
#define OUTCOME(state) ((state) >> 2)
#define CONFIDENCE(state) ((state) & SURE)
#define USEFUL 0x8000 // beside a tag

typedef struct {
    struct {
        UShort state, streak;
    } plain[1 << SITE_BITS];
    struct Entry {
        UShort state, tag;
    } tables[LENGTHS][1 << TABLE_BITS];
    // Which to believe when an entry differs from the shorter tables: for one branch, and for all that are as
    // confident. Without these, a biased coin would get worse with each table.
    Char own_trust[1 << SITE_BITS][LENGTHS][2], trust[LENGTHS][SURE + 1][SURE + 1];
} Predictor;

// A branch that needs the tables. `plain` is the state without history, and `place` is in `hashes`.
typedef struct {
    UShort site, plain, outcome, is_indirect;
    UInt place, contexts[LENGTHS];
} Doubt;
#define ENTRY(doubt, length) \
    (&predictors[(doubt)->is_indirect].tables[length][(doubt)->contexts[length] >> (32 - TABLE_BITS)])
#define TAG(doubt, length) ((doubt)->contexts[length] & (USEFUL - 1))

static Predictor *predictors; // of conditional branches, and of indirect ones
// Rolling hashes of all of the thread's branches so far. Any two give the hash of those between.
static ULong hashes[LONGEST + 1 + MOST_EVENTS], (*of_thread)[LONGEST + 1];
static ULong powers[LENGTHS], *wrong;

static inline ULong mixed(ULong value) { return (value ^ value >> 32) * GOLDEN; }

static inline void lean(Char *counter, Bool is_up, Int most) {
    *counter += (is_up & (*counter < most)) - (!is_up & (*counter >= -most));
}

// With masks, since the host cannot foresee these outcomes either.
static inline UInt learnt(UInt state, UInt outcome, UInt most) {
    UInt is_right = -(OUTCOME(state) == outcome), is_held = -(CONFIDENCE(state) > 0);
    UInt if_wrong = ((state - 1) & is_held) | (outcome << 2 & ~is_held);
    return ((state + (CONFIDENCE(state) < most)) & is_right) | (if_wrong & ~is_right);
}

static void settle(const Doubt *doubt, ULong *missed) {
    Predictor *predictor = &predictors[doubt->is_indirect];
    UInt guess = doubt->plain, outcome = doubt->outcome;
    missed[0] += OUTCOME(guess) != outcome;
    EACH_TABLE {
        struct Entry *entry = ENTRY(doubt, length);
        UInt state = entry->state, tag = TAG(doubt, length);
        if ((entry->tag & ~USEFUL) != tag) {
            struct Entry spared = {state, entry->tag & ~USEFUL}, made = {outcome << 2, tag};
            if (OUTCOME(guess) != outcome) *entry = entry->tag & USEFUL ? spared : made;
        } else if (OUTCOME(state) == OUTCOME(guess)) {
            guess = GREATER(guess, state);
            entry->state = learnt(state, outcome, SURE);
        } else {
            Char *own = &predictor->own_trust[doubt->site][length][CONFIDENCE(state) > 0];
            Char *common = &predictor->trust[length][CONFIDENCE(state)][CONFIDENCE(guess)];
            Bool is_trusted = 16 * *own + *common >= 0, is_right = OUTCOME(state) == outcome;
            if (is_right | (OUTCOME(guess) == outcome)) lean(own, is_right, 15), lean(common, is_right, 63);
            guess = is_trusted ? state : guess;
            *entry = (struct Entry){learnt(state, outcome, SURE), tag | is_right * USEFUL};
        }
        missed[length] += OUTCOME(guess) != outcome;
    }
}

// Apart from `look_up`, so that the entries are on their way to the host's cache by then.
static inline void locate(Doubt *doubt) {
    const ULong *latest = &hashes[doubt->place], key = *latest + mixed(doubt->site * GOLDEN);
    EACH_TABLE {
        doubt->contexts[length] = mixed(key - latest[-HISTORIES[length]] * powers[length]) >> 32;
        __builtin_prefetch(ENTRY(doubt, length));
    }
}

static inline void look_up(const Doubt *doubt, ULong *missed) {
    UInt is_open = OUTCOME(doubt->plain) != doubt->outcome, settled = doubt->outcome << 2 | SURE;
    EACH_TABLE {
        const struct Entry *entry = ENTRY(doubt, length);
        is_open |= ((entry->tag & ~USEFUL) == TAG(doubt, length)) & (entry->state != settled);
    }
    if (is_open) settle(doubt, missed + LENGTHS * doubt->is_indirect);
}

// Returns the next free doubt. A branch that has gone one way for longer than any history leaves none.
static inline Doubt *predict_plainly(Doubt *doubt, UInt place, Bool is_indirect, Addr address, UInt outcome) {
    UInt site = HASHED(address, SITE_BITS);
    __auto_type plain = &predictors[is_indirect].plain[site];
    UInt state = plain->state, streak = (plain->streak + 1) & -(OUTCOME(state) == outcome);
    doubt->site = site, doubt->plain = state, doubt->outcome = outcome;
    doubt->is_indirect = is_indirect, doubt->place = place;
    plain->state = learnt(state, outcome, is_indirect ? 0 : SURE);
    plain->streak = LESSER(streak, LONGEST);
    hashes[place + 1] = hashes[place] * GOLDEN + mixed((site << 14 | outcome) * GOLDEN);
    return doubt + (streak <= LONGEST);
}

static void predict_batch(const Batch *batch) {
    static Doubt doubts[MOST_EVENTS + 1];
    static struct {
        UInt run, branches;
    } jumps[BUFFER_ROOM + 1];
    if (batch->mode == LIGHT && !is_window_within(LEAD)) return;
    UInt count = 0, place = LONGEST;
    for (UInt run = 0, branches = 0; run < batch->runs; run++) {
        jumps[count].run = run;
        jumps[count].branches = branches += batch->run[run].path->branches;
        count += batch->run[run].path->is_indirect;
    }
    jumps[count].branches = batch->branches;
    __builtin_memcpy(hashes, of_thread[batch->thread % THREADS], sizeof *of_thread);
    Doubt *end = doubts;
    for (UInt jump = 0, index = 0;; jump++) {
        for (; index < jumps[jump].branches; index++)
            end = predict_plainly(end, place++, False, batch->branch[index] >> 1, batch->branch[index] & 1);
        if (jump == count) break;
        const Run *run = &batch->run[jumps[jump].run];
        Addr address = run->path->instruction[run->path->instructions - 1].address;
        end = predict_plainly(end, place++, True, address, mixed(run->target * GOLDEN) >> 50);
    }
    __builtin_memcpy(of_thread[batch->thread % THREADS], hashes + place - LONGEST, sizeof *of_thread);
    ULong uncounted[2 * LENGTHS] = {0}, *missed = batch->mode == FULL ? wrong : uncounted;
    for (Doubt *doubt = doubts; doubt < end; doubt++) locate(doubt);
    for (Doubt *doubt = doubts; doubt < end; doubt++) look_up(doubt, missed);
}

static void start(void) {
    predictors = zeroed(2 * sizeof *predictors);
    of_thread = zeroed(THREADS * sizeof *of_thread);
    for (Int length = 0; length < LENGTHS; length++) {
        powers[length] = 1;
        for (Int step = 0; step < HISTORIES[length]; step++) powers[length] *= GOLDEN;
    }
    wrong = counters("mispredicted_with_history", 2 * LENGTHS, SAMPLED);
}

const Study branches_study = {.start = start, .batch = predict_batch};
