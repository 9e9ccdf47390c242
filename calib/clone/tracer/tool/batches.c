/* Unpacks the buffer into flat lists, counts what ran, and hands the lists to each part. */
#include "parts.h"
#include "pub_tool_guest.h"
#include "pub_tool_machine.h"
#include "pub_tool_threadstate.h"
#include "stacks.h"

#define THREADS 1024 /* later ones share the counters of earlier ones */

enum { INSTRUCTIONS, LOADS, STORES, CONDITIONAL, INDIRECT };

ULong buffer[BUFFER_ROOM], *cursor = buffer;
UInt running_thread;
static ULong *executed, *mispredicted, *by_thread;
static Bool is_unpacked; /* the skipped batch, into `data` */
static Run runs[COUNT(buffer)];
static Access data[COUNT(buffer)];
static Fetch code[MOST_IN_BATCH];
static Branch branches[MOST_IN_BATCH];
static UInt indirect[COUNT(buffer)]; /* places in `runs` */
static UChar outcomes[COUNT(buffer) + sizeof(Four)];

void start_batches(void) {
    executed = counters("executed", 5, EXACT);
    mispredicted = counters("mispredicted", 2, EXACT);
    by_thread = counters("threads", THREADS, EXACT);
}

/* The predictor that Cachegrind's manual describes: two-bit counters chosen by seven bits each of history
   and address, and the last target of each of 512 indirect branches. */
static inline __attribute__((always_inline)) UInt guess(const Branch *branch, UInt count, UInt *history) {
    static UChar leaning[1 << 14];
    UInt wrong = 0;
    Branch each[4];
    /* They are read first, so that no load waits to learn where a store goes. */
#pragma GCC unroll 4
    for (UInt i = 0; i < count; i++) each[i] = ((const volatile Branch *)branch)[i];
#pragma GCC unroll 4
    for (UInt i = 0; i < count; i++) {
        UInt taken = each[i] & 1;
        UChar *counter = &leaning[(*history & 127) << 7 | (each[i] >> (1 + ALIGNMENT_BITS) & 127)];
        wrong += *counter >> 1 ^ taken;
        *counter = 0x32312010 >> (8 * *counter + 4 * taken) & 3;
        *history = 2 * *history + taken;
    }
    return wrong;
}

/* The counters run even between stretches: with a branch that repeats a pattern they never forget a gap. */
static void predict(UInt conditionals, UInt indirects) {
    static Addr target[512];
    static UInt kept_history;
    UInt history = kept_history, wrong = 0, done = 0;
    for (; done + 4 <= conditionals; done += 4) wrong += guess(branches + done, 4, &history);
    for (; done < conditionals; done++) wrong += guess(branches + done, 1, &history);
    kept_history = history;
    mispredicted[0] += wrong;
    for (UInt i = 0; i < indirects; i++) {
        const Run *run = &runs[indirect[i]];
        Addr *last = &target[run->path->site];
        mispredicted[1] += *last != run->target;
        *last = run->target;
    }
}

/* Returns what to take from the totals. */
static __attribute__((noinline)) ULong drop_unmade(Access *access, Int count) {
    ULong dropped = 0;
    for (Access *end = access + count; access < end; access++) {
        if (ADDRESS_OF(*access)) continue;
        dropped += ONE_OF(*access);
        /* The end of `data` keeps the previous batch's last access. */
        *access = ACCESS(access > data ? ADDRESS_OF(access[-1]) : ADDRESS_OF(data[COUNT(data) - 1]), 1);
    }
    return dropped;
}

static inline void unpack_four(Access *access, const ULong *address, const UShort *kind) {
#ifdef __AVX2__
    Four kinds = (Four)_mm256_cvtepu16_epi64(_mm_loadl_epi64((const __m128i *)kind));
#else
    Four kinds = {kind[0], kind[1], kind[2], kind[3]};
#endif
    *(Four *)access = *(const Four *)address | kinds << 48;
}

static void count(ULong totals, UInt conditionals, UInt indirects) {
    for (Int i = INSTRUCTIONS; i <= STORES; i++) executed[i] += TOTAL(totals, i);
    executed[CONDITIONAL] += conditionals;
    executed[INDIRECT] += indirects;
    by_thread[running_thread % THREADS] += TOTAL(totals, INSTRUCTIONS);
}

/* Up to the schedule's next step. Lists are copied by whole vectors, so that few loops end unforeseeably. */
static const ULong *study_from(const ULong *at) {
    const ULong *end = cursor, most = LESSER(until_next_step(), MOST_FETCHES / 2);
    ULong totals = 0;
    Run *run = runs;
    Access *access = data;
    Fetch *fetch = code;
    Branch *branch = branches;
    UInt indirects = 0;
    if (is_sparse) sift(at, end, most, branches);
    while (at < end && TOTAL(totals, INSTRUCTIONS) < most) {
        Path *path = (Path *)ADDRESS_OF(*at);
        const ULong *next = at + (*at >> 48);
        UInt accesses = path->accesses, fetches = path->fetches, conditionals = path->branches;
        unpack_four(access, at + 1, path->first_kinds);
        unpack_four(access + 4, at + 5, path->first_kinds + 4);
        __builtin_memcpy(fetch, path->first_fetches, sizeof path->first_fetches);
        __builtin_memcpy(branch, path->first_branches, sizeof path->first_branches);
        if (RARELY(path->is_long)) {
            for (UInt i = 8; i < accesses; i += 4) unpack_four(access + i, at + 1 + i, path->kind + i);
            for (UInt i = 4; i < fetches; i += 8) *(Eight *)&fetch[i] = *(const Eight *)&path->fetch[i];
            for (UInt i = 2; i < conditionals; i += 4) *(Four *)&branch[i] = *(const Four *)&path->branch[i];
            if (path->is_guarded) totals -= drop_unmade(access, accesses);
        }
        indirect[indirects] = run - runs;
        indirects += path->is_indirect;
        totals += path->totals;
        *run++ = (Run){path, next[-1]};
        access += accesses;
        fetch += fetches;
        branch += conditionals;
        at = next;
    }
    if (access > data) data[COUNT(data) - 1] = access[-1];
    Batch batch = {.mode = mode, .thread = running_thread, .instructions = TOTAL(totals, INSTRUCTIONS),
                   .runs = run - runs, .accesses = access - data, .fetches = fetch - code,
                   .branches = branch - branches, .run = runs, .data = data, .code = code, .branch = branches,
                   .outcome = outcomes};
    count(totals, batch.branches, indirects);
    predict(batch.branches, indirects);
    run_caches(&batch);
    if (mode != LIGHT) study_reuse(&batch);
    EACH_STUDY(batch, &batch);
    advance(batch.instructions);
    return at;
}

const Access *with_kinds(const Batch *batch) {
    if (!batch->is_skipped || is_unpacked) return data;
    for (const ULong *at = batch->data; at < batch->data + batch->accesses; at += *at >> 48) {
        const Path *path = (Path *)ADDRESS_OF(*at);
        Access *access = data + (at + 1 - batch->data);
        unpack_four(access, at + 1, path->first_kinds);
        unpack_four(access + 4, at + 5, path->first_kinds + 4);
        for (UInt i = 8; i < path->accesses; i += 4) unpack_four(access + i, at + 1 + i, path->kind + i);
    }
    is_unpacked = True;
    return data;
}

static const ULong *skip_from(const ULong *from) {
    Sifted sifted = sift(from, cursor, LESSER(until_next_step(), MOST_FETCHES), branches);
    Batch batch = {.mode = LIGHT, .is_skipped = True, .thread = running_thread, .data = from,
                   .instructions = TOTAL(sifted.totals, INSTRUCTIONS), .accesses = sifted.end - from,
                   .misses = sifted.misses, .miss = sifted.miss};
    count(sifted.totals, sifted.branches, sifted.indirects);
    predict(sifted.branches, 0);
    is_unpacked = False;
    EACH_STUDY(batch, &batch);
    advance(batch.instructions);
    return sifted.end;
}

/* It also cuts threads' turns short, so that one which spins until its turn ends gives another count. */
static void only_count(void) {
    static UInt calls, no_blocks_left;
    for (const ULong *at = buffer; at < cursor; at += *at >> 48)
        executed[INSTRUCTIONS] += ((const Path *)ADDRESS_OF(*at))->instructions;
    if (cursor - buffer < BUFFER_WORDS / 2 || ++calls % 32 || !VG_(get_running_tid)()) return;
    VG_(set_shadow_regs_area)(VG_(get_running_tid)(), 0, offsetof(VexGuestArchState, host_EvC_COUNTER),
                              sizeof no_blocks_left, (const UChar *)&no_blocks_left);
}

void drain(void) {
    if (!passes_gate()) cursor = buffer;
    if (settings.only_counts) only_count();
    else for (const ULong *at = buffer; at < cursor;) at = pace == SKIPPED ? skip_from(at) : study_from(at);
    cursor = buffer;
}
