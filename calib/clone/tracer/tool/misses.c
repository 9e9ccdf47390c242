// What the near and the far misses are like: foreseeable or not, by a load or a store, and written or not.
#include "operations.h"

enum { ALL, STRIDED, STORED, WRITTEN, TRAITS, STRIDE_BITS = 14, LINE_BITS = 16 };

static struct {
    Addr address;
    Long stride;
} *strides;
// A line's number, and then a bit for NEAR and one for FAR if it has not been written since such a miss.
static ULong *lines;
static ULong *traits;

static inline void note(Addr instruction, Access access, UInt outcome) {
    __auto_type last = &strides[HASHED(instruction, STRIDE_BITS)];
    Addr address = ADDRESS_OF(access), line = LINE_OF(access);
    Long stride = address - last->address;
    ULong *clean = &lines[HASHED(line, LINE_BITS)];
    if (RARELY(outcome != HIT)) {
        ULong *count = traits + (outcome == FAR) * TRAITS;
        Long lines_moved = line - ((last->address + SIZE_OF(access) - 1) >> 6);
        count[ALL]++;
        count[STRIDED] += (stride && stride == last->stride) || lines_moved == 1 || lines_moved == -1;
        count[STORED] += !(access & READS);
        // After a near miss, the line has still not left the larger cache.
        *clean = line << 2 | outcome | (*clean >> 2 == line ? *clean & FAR : 0);
    }
    if (access & WRITES && RARELY(*clean & (NEAR | FAR) && *clean >> 2 == line)) {
        traits[WRITTEN] += !!(*clean & NEAR);
        traits[TRAITS + WRITTEN] += !!(*clean & FAR);
        *clean = 0;
    }
    last->address = address, last->stride = stride;
}

static void sort_misses(const Batch *batch) {
    if (batch->mode == LIGHT) return;
    const Access *data = batch->data;
    const UChar *outcome = batch->outcome;
    ULong repeats = 0;
    for (const Run *run = batch->run; run < batch->run + batch->runs; run++) {
        const Path *path = run->path;
        for (UInt place = 0; place < path->accesses; place++, data++, outcome++) {
            // Each access of an instruction that makes several has a stride of its own.
            UInt maker = path->maker[place];
            repeats = place && maker == path->maker[place - 1] ? repeats + 1 : 0;
            if (*data & (READS | WRITES)) note(path->instruction[maker].address | repeats << 48, *data, *outcome);
        }
    }
}

static void start(void) {
    strides = zeroed(sizeof *strides << STRIDE_BITS);
    lines = zeroed(sizeof *lines << LINE_BITS);
    traits = counters("miss_traits", 2 * TRAITS, SAMPLED);
}

const Study misses_study = {.start = start, .batch = sort_misses};
