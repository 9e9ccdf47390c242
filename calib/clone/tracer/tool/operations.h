// What an instruction reads, writes and computes, in terms that suit any instruction set.
#ifndef OPERATIONS_H
#define OPERATIONS_H

#include "tracer.h"

// In rising order: an instruction is of the heaviest kind that leads to one of its results.
typedef enum { NOTHING, COPY, RESIZE, INTEGER, VECTOR, MULTIPLY, FLOAT, DIVIDE, FLOAT_DIVIDE, KINDS } Labour;
enum { FIRST_VECTOR = 32, FLAGS = 64, X87, REGISTERS, MOST_LISTED = 5 };

typedef struct {
    UChar count, at[MOST_LISTED];
} Registers;

typedef struct {
    Registers address, data, results;
    Registers stepped; // moved on beside an access, for which they do not wait
    UChar kind;        // NOTHING for a plain load, store or branch
    Bool loads, is_call;
    Bool is_move; // of a register, which a core does by renaming
} Operation;

// decode.c. It uses VEX's memory, so it must not be called while a block is being translated.
const Operation *operation_at(Addr address, UInt length);

// The line of 64 bytes that an access ends in, which is the new one if a stream straddles two.
#define END_OF(access) (ADDRESS_OF(access) + SIZE_OF(access) - 1)
#define LINE_OF(access) (END_OF(access) >> 6)
#define GOLDEN 0x9e3779b97f4a7c15ULL
#define HASHED(value, bits) ((ULong)(value) * GOLDEN >> (64 - (bits)))

#endif
