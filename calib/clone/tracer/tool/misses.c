// What the near and the far misses are like: foreseeable or not, by a load or a store, and written or not.
#include "operations.h"
#include "parts.h"

enum { ALL, STRIDED, STORED, WRITTEN, TRAITS, STRIDE_BITS = 13, LINE_BITS = 16 };
typedef UShort Slots __attribute__((vector_size(32), aligned(2), may_alias));
#define AT_ONCE (sizeof(Slots) / sizeof(UShort))

// By instruction, as a prefetcher keeps them. The low half of an address is enough.
static struct {
    UInt address, stride;
} strides[1 << STRIDE_BITS];
// A line's number, and then a bit for NEAR and one for FAR if it has not been written since such a miss.
static ULong lines[1 << LINE_BITS], *traits;

// Each access's place in `strides`. An instruction that makes several has a stride for each.
static UShort *slots_of(const Path *path) {
    UShort *slots = VG_(calloc)("slots", path->accesses + AT_ONCE, sizeof *slots);
    for (ULong place = 0, repeats = 0; place < path->accesses; place++) {
        repeats = place && path->maker[place] == path->maker[place - 1] ? repeats + 1 : 0;
        slots[place] = HASHED(path->instruction[path->maker[place]].address | repeats << 48, STRIDE_BITS);
    }
    return slots;
}

static inline void note(UInt slot, Access access, UInt outcome) {
    Addr line = LINE_OF(access);
    Int stride = (UInt)access - strides[slot].address;
    if (RARELY(outcome != HIT)) {
        ULong *count = traits + (outcome == FAR) * TRAITS, *clean = &lines[HASHED(line, LINE_BITS)];
        Long moved = line - ((END_OF(access) - stride) >> 6);
        count[ALL]++;
        count[STRIDED] += (stride && stride == strides[slot].stride) || moved == 1 || moved == -1;
        count[STORED] += !(access & READS);
        // After a near miss, the line has still not left the larger cache.
        *clean = line << 2 | outcome | (*clean >> 2 == line ? *clean & FAR : 0);
    }
    strides[slot].address = access, strides[slot].stride = stride;
    // A load looks for line 0, which saves a branch that the host would often get wrong.
    Addr written = line & -(ULong)!!(access & WRITES);
    ULong *clean = &lines[HASHED(written, LINE_BITS)];
    if (RARELY((*clean ^ written << 2) - 1 < (NEAR | FAR))) {
        traits[WRITTEN] += !!(*clean & NEAR);
        traits[TRAITS + WRITTEN] += !!(*clean & FAR);
        *clean = 0;
    }
}

static void sort_misses(const Batch *batch) {
    static UShort slots[BUFFER_ROOM + AT_ONCE];
    if (batch->mode == LIGHT) return;
    UShort *slot = slots;
    for (const Run *run = batch->run; run < batch->run + batch->runs; slot += run++->path->accesses) {
        Path *path = run->path;
        if (RARELY(!path->flow)) path->flow = slots_of(path);
        for (UInt part = 0; part * AT_ONCE <= path->accesses; part++)
            ((Slots *)slot)[part] = ((Slots *)path->flow)[part];
    }
    for (UInt place = 0, count = batch->accesses; place < count; place++)
        if (batch->data[place] & (READS | WRITES))
            note(slots[place], batch->data[place], batch->outcome[place]);
}

static void start(void) { traits = counters("miss_traits", 2 * TRAITS, SAMPLED); }

const Study misses_study = {.start = start, .batch = sort_misses};
