/* What vector.c needs of an x86-64 processor with AVX2. */
#pragma once

#include <immintrin.h>

#include "common/base/simd/simd.h"

#define VECTOR_NAME "AVX2"
#define VECTOR_IS_USABLE (__builtin_cpu_init(), __builtin_cpu_supports("avx2"))
#define VECTOR __attribute__((target("avx2")))
#define DECODE_QUADS 8

/* A table for _mm256_shuffle_epi8(), which looks up within each half of a vector. */
#define TABLE(...) _mm256_setr_epi8(__VA_ARGS__, __VA_ARGS__)

VECTOR static inline __m256i load(const char *at)
{
    return _mm256_loadu_si256((const void *)at);
}

VECTOR static inline __m256i high_nibbles(__m256i bytes)
{
    return _mm256_and_si256(_mm256_srli_epi16(bytes, 4), _mm256_set1_epi8(0x0f));
}

VECTOR static inline uint32_t mask_others(const char *at, const uint8_t bitmap[16])
{
    const __m256i bits = TABLE(1, 2, 4, 8, 16, 32, 64, -128, 0, 0, 0, 0, 0, 0, 0, 0);
    __m256i members = _mm256_broadcastsi128_si256(_mm_loadu_si128((const void *)bitmap));
    __m256i bytes = load(at);
    __m256i found = _mm256_and_si256(_mm256_shuffle_epi8(members, bytes),
                                     _mm256_shuffle_epi8(bits, high_nibbles(bytes)));
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(found, _mm256_setzero_si256()));
}

VECTOR static inline uint32_t mask_equal(const char *at, char byte)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(load(at), _mm256_set1_epi8(byte)));
}

/* Which of `bytes` equal the entry of `table` that the low nibble of their key picks. */
VECTOR static inline __m256i are_as_in(__m256i table, __m256i keys, __m256i bytes)
{
    return _mm256_cmpeq_epi8(_mm256_shuffle_epi8(table, keys), bytes);
}

/* The XOR of a mark's first two bytes says which it could be: 6 for "type", 7 for Buffer and 9 for
 * \u0000. That takes half the work of comparing with each. */
VECTOR static inline uint32_t mask_marks(const char *at)
{
    const __m256i firsts = TABLE(0, 0, 0, 0, 0, 0, '"', 'B', 0, '\\', 0, 0, 0, 0, 0, 0);
    const __m256i seconds = TABLE(0, 0, 0, 0, 0, 0, 't', 'u', 0, 'u', 0, 0, 0, 0, 0, 0);
    const __m256i lasts = TABLE(0, 0, 0, 0, 0, 0, '"', 'r', 0, '0', 0, 0, 0, 0, 0, 0);
    const __m256i singles = TABLE(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, '?');
    __m256i first = load(at), second = load(at + 1), keys = first ^ second;
    __m256i words = are_as_in(firsts, keys, first) & are_as_in(seconds, keys, second) &
                    are_as_in(lasts, keys, load(at + SIMD_MARK_BYTES - 1));
    return (uint32_t)_mm256_movemask_epi8(words | are_as_in(singles, first, first));
}

/* Letters and digits are an offset from their value that the high nibble decides. The four signs
 * are told apart by the low one. */
VECTOR static inline __m256i values_of(__m256i chars)
{
    const __m256i offsets =
        TABLE(0, 0, 0, 52 - '0', -'A', -'A', 26 - 'a', 26 - 'a', 0, 0, 0, 0, 0, 0, 0, 0);
    const __m256i signs = TABLE(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 62, 0, 62, 0, 63);
    __m256i is_sign = _mm256_or_si256(_mm256_cmpgt_epi8(_mm256_set1_epi8('0'), chars),
                                      _mm256_cmpeq_epi8(_mm256_set1_epi8('_'), chars));
    __m256i plain = _mm256_add_epi8(chars, _mm256_shuffle_epi8(offsets, high_nibbles(chars)));
    return _mm256_blendv_epi8(plain, _mm256_shuffle_epi8(signs, chars), is_sign);
}

VECTOR static inline void decode_block(const char *in, uint8_t *out)
{
    const __m256i big_endian = TABLE(2, 1, 0, 6, 5, 4, 10, 9, 8, 14, 13, 12, -1, -1, -1, -1);
    const __m256i close_gap = _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 3, 7);
    /* Multiplying and adding neighbours joins 6 bits into 12, and 12 into 24. */
    __m256i pairs = _mm256_maddubs_epi16(values_of(load(in)), _mm256_set1_epi16(0x0140));
    __m256i words = _mm256_madd_epi16(pairs, _mm256_set1_epi32(0x00011000));
    __m256i bytes = _mm256_permutevar8x32_epi32(_mm256_shuffle_epi8(words, big_endian), close_gap);
    _mm_storeu_si128((void *)out, _mm256_castsi256_si128(bytes));
    _mm_storel_epi64((void *)(out + 16), _mm256_extracti128_si256(bytes, 1));
}
