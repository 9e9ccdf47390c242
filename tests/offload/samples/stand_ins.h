/* Plain C for the instructions that neither the test machine nor qemu may have, from Intel's descriptions of them. */
#include <immintrin.h>
#include <stdint.h>
#include <string.h>

#define target(features) target("avx2,pclmul")
#define __builtin_cpu_supports(feature) 1

#define EACH(type, count, statement) ({ type out_; int i; for (i = 0; i < count; i++) { statement; } out_; })
#define BYTES(type, vector) ((type *)&(__typeof__(vector)[]){vector})
typedef uint8_t u8 __attribute__((may_alias));
typedef int8_t s8 __attribute__((may_alias));
typedef uint32_t u32 __attribute__((may_alias));
typedef __m128i lane128 __attribute__((may_alias));

#undef _mm512_clmulepi64_epi128
#define _mm512_clmulepi64_epi128(a, b, halves) \
    EACH(__m512i, 4, ((lane128 *)&out_)[i] = _mm_clmulepi64_si128(BYTES(lane128, a)[i], BYTES(lane128, b)[i], halves))
#define _mm512_shuffle_epi8(a, order) EACH(__m512i, 64, ((u8 *)&out_)[i] = BYTES(u8, a)[i / 16 * 16 + BYTES(u8, order)[i]])
#define _mm512_popcnt_epi64(a) EACH(__m512i, 8, out_[i] = __builtin_popcountl((a)[i]))
#define _mm256_dpbusd_avx_epi32 _mm256_dpbusd_epi32
#undef _mm256_dpbusd_epi32
#define _mm256_dpbusd_epi32(sums, a, b) \
    EACH(__m256i, 32, if (!i) out_ = sums; ((u32 *)&out_)[i / 4] += BYTES(u8, a)[i] * BYTES(s8, b)[i])

static union { uint8_t bytes[16][64]; uint32_t words[16][16]; } tiles[3];
#undef _tile_loadd
#undef _tile_stored
#undef _tile_zero
#undef _tile_dpbssd
#undef _tile_dpbsud
#undef _tile_dpbusd
#undef _tile_dpbuud
#define _tile_loadconfig(shape)
#define _tile_release()
#define _tile_loadd(tile, from, stride) memcpy(&tiles[tile], from, 16 * stride)
#define _tile_stored(tile, to, stride) memcpy(to, &tiles[tile], 16 * stride)
#define _tile_zero(tile) memset(&tiles[tile], 0, 1024)
#define MULTIPLY(c, a, b, left, right) EACH(int, 16 * 16 * 64, out_ = 0; tiles[c].words[i >> 10][i >> 6 & 15] += \
    (left)tiles[a].bytes[i >> 10][i & 63] * (right)tiles[b].bytes[(i & 63) / 4][(i >> 6 & 15) * 4 + i % 4])
#define _tile_dpbssd(c, a, b) MULTIPLY(c, a, b, int8_t, int8_t)
#define _tile_dpbsud(c, a, b) MULTIPLY(c, a, b, int8_t, uint8_t)
#define _tile_dpbusd(c, a, b) MULTIPLY(c, a, b, uint8_t, int8_t)
#define _tile_dpbuud(c, a, b) MULTIPLY(c, a, b, uint8_t, uint8_t)
