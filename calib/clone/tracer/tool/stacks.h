/* Short lists of lines, the latest first. Each has a version with no branch, for AVX2. */
#ifndef STACKS_H
#define STACKS_H

#include "tracer.h"

typedef UShort Sixteen __attribute__((vector_size(32), aligned(2), may_alias));

#ifdef __AVX2__
#define _MM_MALLOC_H_INCLUDED /* there is no C library */
#define __MM_MALLOC_H
#include <immintrin.h>

/* Returns the place of `line` among eight, or 8. Those before it move down, and `first` goes on top. */
static inline UInt raise_of_8(UInt *stack, UInt line, UInt first) {
    __m256i old = _mm256_loadu_si256((__m256i *)stack), places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    __m256i same = _mm256_cmpeq_epi32(old, _mm256_set1_epi32(line));
    UInt depth = __builtin_ctz(_mm256_movemask_ps(_mm256_castsi256_ps(same)) | 1 << 8);
    __m256i from = _mm256_add_epi32(places, _mm256_cmpgt_epi32(_mm256_set1_epi32(depth + 1), places));
    __m256i moved = _mm256_permutevar8x32_epi32(old, from);
    _mm256_storeu_si256((__m256i *)stack, _mm256_blend_epi32(moved, _mm256_set1_epi32(first), 1));
    return depth;
}

/* Returns the place of `tag` among sixteen, or 16, and puts it on top. A hit is counted at its place. */
static inline UInt raise_of_16(UShort *stack, UShort tag, Sixteen *hits) {
    __m256i old = _mm256_loadu_si256((__m256i *)stack), tags = _mm256_set1_epi16(tag);
    __m256i same = _mm256_cmpeq_epi16(old, tags);
    UInt depth = __builtin_ctzll((UInt)_mm256_movemask_epi8(same) | 1ULL << 32) / 2;
    __m256i moved = _mm256_alignr_epi8(old, _mm256_inserti128_si256(tags, _mm256_castsi256_si128(old), 1), 14);
    __m256i stays = _mm256_cmpgt_epi16((__m256i)(Sixteen){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
                                       _mm256_set1_epi16(depth));
    _mm256_storeu_si256((__m256i *)stack, _mm256_blendv_epi8(moved, old, stays));
    *hits -= (Sixteen)same;
    return depth;
}

#else

#define RAISE(Type, most, stack, line, first) \
    Type carried = first; \
    for (UInt depth = 0; depth < most; depth++) { \
        Type found = stack[depth]; \
        stack[depth] = carried; \
        if (found == line) return depth; \
        carried = found; \
    } \
    return most

static inline UInt raise_of_8(UInt *stack, UInt line, UInt first) { RAISE(UInt, 8, stack, line, first); }
static inline UInt raise_tag(UShort *stack, UShort tag) { RAISE(UShort, 16, stack, tag, tag); }

static inline UInt raise_of_16(UShort *stack, UShort tag, Sixteen *hits) {
    UInt depth = raise_tag(stack, tag);
    if (depth < 16) (*hits)[depth]++;
    return depth;
}

#endif
#endif
