/* What vector.c needs of a 64-bit Arm processor. All of them have NEON. */
#pragma once

#include <arm_neon.h>

#include "common/base/simd/simd.h"

#define VECTOR_NAME "NEON"
#define VECTOR_IS_USABLE true
#define VECTOR
#define DECODE_QUADS 16

static inline uint8x16_t load(const char *at)
{
    return vld1q_u8((const uint8_t *)at);
}

/* NEON cannot gather a bit from each byte. So each byte of two comparisons keeps the bit for its
 * place, and neighbours are added until eight have become one. */
static inline uint32_t mask_of(uint8x16_t first, uint8x16_t second)
{
    const uint8x16_t places = vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
    uint8x16_t sums = vpaddq_u8(vandq_u8(first, places), vandq_u8(second, places));
    sums = vpaddq_u8(sums, sums);
    sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u32(vreinterpretq_u32_u8(sums), 0);
}

static inline uint8x16_t members_at(const char *at, uint8x16_t bitmap)
{
    const uint8x16_t bits = {1, 2, 4, 8, 16, 32, 64, 128};
    return vtstq_u8(vqtbl1q_u8(bitmap, load(at) & 0x0f), vqtbl1q_u8(bits, load(at) >> 4));
}

static inline uint32_t mask_others(const char *at, const uint8_t bitmap[16])
{
    return ~mask_of(members_at(at, vld1q_u8(bitmap)), members_at(at + 16, vld1q_u8(bitmap)));
}

static inline uint8x16_t are(const char *at, char byte)
{
    return vceqq_u8(load(at), vdupq_n_u8((uint8_t)byte));
}

static inline uint32_t mask_equal(const char *at, char byte)
{
    return mask_of(are(at, byte), are(at + 16, byte));
}

static inline uint8x16_t marks_at(const char *at)
{
    uint8x16_t ends = (are(at, '\\') & are(at + 5, '0')) | (are(at, 'B') & are(at + 5, 'r'));
    uint8x16_t type = are(at, '"') & are(at + 1, 't') & are(at + 5, '"');
    return (ends & are(at + 1, 'u')) | type | are(at, 0) | are(at, '?');
}

static inline uint32_t mask_marks(const char *at)
{
    return mask_of(marks_at(at), marks_at(at + 16));
}

/* One look-up covers 64 entries, so ASCII takes two. */
static inline uint8x16_t values_of(uint8x16_t chars)
{
    uint8x16_t signs_and_digits = vqtbl4q_u8(vld1q_u8_x4(simd_values), chars);
    return vqtbx4q_u8(signs_and_digits, vld1q_u8_x4(simd_values + 64), chars - 64);
}

static inline void decode_block(const char *in, uint8_t *out)
{
    /* This load puts each quad's first character in one vector, its second in the next... */
    uint8x16x4_t chars = vld4q_u8((const uint8_t *)in);
    uint8x16_t a = values_of(chars.val[0]), b = values_of(chars.val[1]);
    uint8x16_t c = values_of(chars.val[2]), d = values_of(chars.val[3]);
    uint8x16x3_t bytes = {{a << 2 | b >> 4, b << 4 | c >> 2, c << 6 | d}};
    vst3q_u8(out, bytes);
}
