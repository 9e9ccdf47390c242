/* What the parts of the tracer share. Instrumented code only appends to a buffer, which is studied in batches. */
#ifndef TRACER_H
#define TRACER_H

#include "pub_tool_basics.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_tooliface.h"

#define COUNT(array) ((Int)(sizeof(array) / sizeof *(array)))
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))
#define RARELY(condition) __builtin_expect(!!(condition), 0)

/* An access to memory in one word: its address, its size, and whether it reads, writes or does both. */
typedef ULong Access;
#define READS (1ULL << 62)
#define WRITES (1ULL << 63)
#define ACCESS(address, size) ((address) | (ULong)(size) << 48)
#define ADDRESS_OF(access) ((access) & ((1ULL << 48) - 1))
#define SIZE_OF(access) ((UInt)((access) >> 48) & 0xfff)

/* A conditional branch, as Cachegrind sees it. */
typedef ULong Branch;
#define BRANCH(address, taken) ((ULong)(address) << 1 | (taken))

typedef struct {
    Addr address;
    UInt length;
    void *flow; /* null, until a Study fills it in */
} Instruction;

/* A granule of code that is entered, and whether the same instruction began in the granule before. */
typedef UInt Fetch;
#define FETCH(granule, is_joined) ((UInt)(granule) << 1 | (is_joined))

/* One way through a superblock: from its start to one of its exits. Most runs read only its first 64 bytes. */
typedef struct __attribute__((aligned(64))) {
    ULong totals; /* instructions, loads and stores, packed to be added at once */
    UShort accesses, site : 9, epoch : 7; /* `epoch` is when sieve.c last met it */
    UChar fetches, branches;
    UChar is_indirect; /* it ends in an indirect jump or call, but not a return; `site` is where, in part */
    UChar is_long;     /* it is guarded, or the lists below do not fit in these */
    UShort first_kinds[8];
    Fetch first_fetches[4];
    Branch first_branches[2];

    UShort instructions;
    UChar is_guarded;   /* some of its accesses may not happen */
    const UShort *kind; /* the top 16 bits of each Access */
    const Fetch *fetch;
    const Branch *branch;
    Instruction *instruction;
    const UShort *maker; /* for each access, its place in `instruction` */
    void *flow;          /* null, until a Study fills it in */
} Path;

/* LIGHT is the rest of the run. WARM comes just before FULL, and what it adds to SAMPLED counters is dropped. */
typedef enum { LIGHT, WARM, FULL } Mode;
/* NEAR and FAR miss the first level. FAR is told from NEAR only outside LIGHT. */
enum { HIT, NEAR, FAR };

typedef struct {
    Path *path;
    Addr target; /* where it went, if the path is indirect */
} Run;

/* What one thread did next. Each run has its path's `accesses` of `data`, and its `branches`, in turn.
   An access whose guard was false repeats the address before it, and neither READS nor WRITES. */
typedef struct {
    Mode mode;
    Bool is_skipped; /* it then has only `data`, with words between that are no accesses, and sieve.c's misses */
    UInt thread; /* from 0, in the order that the process made them */
    UInt instructions, runs, accesses, fetches, branches, misses;
    const Run *run;
    const Access *data;
    const Fetch *code;
    const Branch *branch;
    const UInt *miss; /* the places in `data` of the first level's misses */
    UChar *outcome;   /* for each of `data`, outside LIGHT */
} Batch;

/* A part of the tracer, listed in main.c. Any member may be null. */
typedef struct {
    Bool (*option)(const HChar *word); /* true if the word is its own */
    void (*start)(void);
    void (*batch)(const Batch *batch);
    void (*slice_ends)(void); /* the last moment to add to counters */
    void (*forked)(void);     /* in the child */
    void (*before_syscall)(ThreadId thread, UInt number, UWord *arguments);
    void (*after_syscall)(ThreadId thread, UInt number, UWord *arguments, SysRes result);
} Study;

/* counters.c. The run is cut into slices, and each slice's counters are written out and cleared.
   Python has them as `Interval.counts[name]`. An EXACT one is added to in every mode. A SAMPLED one is added
   to outside LIGHT, and is scaled up to the whole run. Ask for them in `start`. Each stays under 2^48. */
typedef enum { EXACT, SAMPLED } Kind;
ULong *counters(const HChar *name, Int count, Kind kind);

/* batches.c: studies what is in the buffer. */
void drain(void);
/* Its `data`. A skipped batch's has only addresses until this is called. */
const Access *with_kinds(const Batch *batch);

/* sharing.c: what all processes have run so far. */
ULong instructions_of_all(void);

/* schedule.c */

/* Whether this slice's window is still to come, within so many times its length. */
Bool is_window_within(UInt windows);

/* Zeroed, never freed, and costing nothing until it is touched. */
void *zeroed(SizeT bytes);

#endif
