/* What the frame's own files ask of each other. */
#ifndef PARTS_H
#define PARTS_H

#include "tracer.h"

/* For each run, the buffer has a header, the address of each access, and the target if it is indirect. */
#define BUFFER_WORDS 2048
#define MOST_WORDS 1024 /* of one run */
#define BUFFER_ROOM (BUFFER_WORDS + MOST_WORDS + 16) /* so no batch has more runs or accesses */
#define HEADER(path, words) ((ULong)(words) << 48 | (Addr)(path))
#define TARGET_MARK (1ULL << 48) /* so that only an address has no high bits */
#define TOTAL_BITS 21
#define TOTAL(totals, which) ((totals) >> (which) * TOTAL_BITS & ((1 << TOTAL_BITS) - 1))
#define ONE_OF(access) (1ULL << ((access) & READS ? TOTAL_BITS : 2 * TOTAL_BITS)) /* a load or a store */
#define MOST_FETCHES 8192
#define MOST_IN_BATCH (MOST_FETCHES + MOST_WORDS + 16)
#define WAITING 512 /* granules that gather before the parts behind the first level see them */
#define MOST_GRANULES (WAITING + 2 * MOST_IN_BATCH + 8)
extern ULong buffer[], *cursor;

/* Lines have numbers of 32 bits. Valgrind keeps a program within 128 GiB, which is as many granules. */
#define GRANULE_BITS 5
#define LINE_SIZES 7
extern const Int line_bits[LINE_SIZES];
enum { CODE, DATA, SIDES };

typedef struct {
    Long size, ways, line;
} Shape;
enum { LLC = SIDES, CACHES };

typedef struct {
    const HChar *folder, *gate;
    Bool only_counts; /* of instructions */
    Shape cache[CACHES];
    Long full, window, period; /* instructions; with no period, the windows thin out */
    Long exact, stretch;       /* instructions: of all processes before any is skipped, and of a stretch */
    Long *cut;                 /* ends with 0 */
} Settings;
extern Settings settings;

/* Granules are halved for a cache whose lines are shorter. */
static inline UInt unit_bits(Int side) { return GRANULE_BITS - (settings.cache[side].line < 1 << GRANULE_BITS); }

/* Instructions are 4 bytes apart on AArch64 and 2 on RISC-V. */
#if defined(VGA_arm64)
#define ALIGNMENT_BITS 2
#elif defined(VGA_riscv64)
#define ALIGNMENT_BITS 1
#else
#define ALIGNMENT_BITS 0
#endif

typedef UShort Sixteen __attribute__((vector_size(32), aligned(2), may_alias));
typedef UInt Eight __attribute__((vector_size(32), aligned(4), may_alias));
typedef ULong Four __attribute__((vector_size(32), aligned(8), may_alias));

/* Whole vectors. Valgrind's memset is several times slower. */
static inline void clear(void *memory, SizeT bytes) {
    for (SizeT i = 0; i < bytes / sizeof(Four); i++) ((volatile Four *)memory)[i] = (Four){0};
}

extern const Study *const studies[];
#define EACH_STUDY(hook, ...) \
    for (const Study *const *each = studies; *each; each++) \
        if ((*each)->hook) (*each)->hook(__VA_ARGS__)

/* instrument.c */
IRSB *instrument(VgCallbackClosure *, IRSB *, const VexGuestLayout *, const VexGuestExtents *,
                 const VexArchInfo *, IRType, IRType);

/* batches.c */
void start_batches(void);
extern UInt running_thread;

/* counters.c */
typedef enum { GOES_ON, ENDS } Ending;
void open_file(void);
void write_record(Mode mode, ULong slice, Ending ending);
void clear_counters(Kind kind);

/* schedule.c */
/* In a long run the first level and the indirect branches are COUNTED in stretches, after SETTLING uncounted. */
typedef enum { COUNTED, SETTLING, SKIPPED } Pace;
extern Mode mode;
extern Pace pace;
extern Bool is_sparse; /* the slice has such stretches */
ULong instructions_so_far(void);
void start_schedule(void);
ULong until_next_step(void);
void advance(UInt instructions);
void write_counts(Ending ending);

/* service.c */
Bool passes_gate(void);
Bool is_shut_out(void); /* as of the last `passes_gate` */
void *mapped_by_all(const HChar *path, SizeT bytes, Bool writes);

/* caches.c */
void start_caches(void);
void run_caches(Batch *batch);
void pass_on_misses(void);
void announce_all(void);
void catch_up(Bool was_skipping);
void pass_by(Int side, const UInt *granule, UInt count);

/* sieve.c */
typedef struct {
    const ULong *end;
    ULong totals;
    UInt branches, indirects, misses;
    const UInt *miss; /* places among the words */
} Sifted;
void start_sieve(void);
Sifted sift(const ULong *from, const ULong *end, UInt most_instructions, Branch *passed);

/* stream.c */
void start_streams(void);
UInt follow_stream(Int side, UInt *granule, UInt count);
void follow_misses(Int side, const UInt *granule, UInt count);
void clear_filters(Bool both);
UInt latest_granules(Int side, ULong *since, UInt *granule, UInt most);
void mark_streams(void);
ULong replay_streams(void);

/* reuse.c */
void start_reuse(void);
void study_reuse(Batch *batch);
void warm_reuse(Int side, Int size, const UInt *latest_first, UInt count);

/* distances.c: how many other lines were used since a line last was. */
#define NEVER 0xffffffffu
#define BUCKETS 97
typedef struct Distances Distances;
/* It remembers at least `most` lines, up to 65,536. One that `thins` samples lines, and forgets none. */
Distances *new_distances(UInt most, Bool thins);
void find_distances(Distances *, const UInt *line, UInt count, UInt *distance);
void sample_distances(Distances *const *each_size, const UInt *granule, UInt count, ULong *histograms);

/* How many of causes.DISTANCES it reaches. */
static inline UInt bucket_of(UInt distance) {
    UInt least = GREATER(distance, 7), power = 31 - __builtin_clz(least);
    return LESSER(4 * power - 11 + (least >> (power - 2) & 3), BUCKETS - 1);
}

/* Of a number or a vector. Its top bits are the best. */
#define SCRAMBLED(number) (((number) * 0x9e3779b1u ^ (number) * 0x9e3779b1u >> 15) * 0x85ebca6bu)
static inline UInt scrambled(UInt number) { return SCRAMBLED(number); }

#endif
