/* Short lists of lines, the latest first. Each has a version with no branch, for AVX2. */
#ifndef STACKS_H
#define STACKS_H

#include "parts.h"

#ifdef __AVX2__
#define _MM_MALLOC_H_INCLUDED /* there is no C library */
#define __MM_MALLOC_H
#include <immintrin.h>

/* The place of `number` among eight, or 8. */
static inline UInt place_of_8(Eight numbers, UInt number) {
    return __builtin_ctz(_mm256_movemask_ps((__m256)(numbers == number)) | 1 << 8);
}

static inline UInt greatest_of_8(Eight numbers) {
    __m128i most = _mm256_castsi256_si128((__m256i)numbers);
    most = _mm_max_epu32(most, _mm256_extracti128_si256((__m256i)numbers, 1));
    most = _mm_max_epu32(most, _mm_shuffle_epi32(most, 0x4e));
    return _mm_cvtsi128_si32(_mm_max_epu32(most, _mm_shuffle_epi32(most, 0xb1)));
}

/* Returns the place of `line` among eight, or 8. Those before it move down, and `first` goes on top. */
static inline UInt raise_of_8(UInt *stack, UInt line, UInt first) {
    __m256i old = _mm256_loadu_si256((__m256i *)stack), places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    UInt depth = place_of_8((Eight)old, line);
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

static inline UInt place_of_8(Eight numbers, UInt number) {
    UInt found = 8;
    for (Int place = 7; place >= 0; place--) found = numbers[place] == number ? place : found;
    return found;
}

static inline UInt greatest_of_8(Eight numbers) {
    UInt most = 0;
    for (Int place = 0; place < 8; place++) most = GREATER(most, numbers[place]);
    return most;
}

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
