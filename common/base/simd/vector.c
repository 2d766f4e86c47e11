/* The path for processors with vector instructions. avx2.h and neon.h each turn a block of 32 bytes
 * into a mask, with bit 0 for its first byte:
 *
 *   mask_others()  the bytes that are not in a class
 *   mask_equal()   the bytes that equal a given one
 *   mask_marks()   the bytes that start a mark; it reads SIMD_MARK_BYTES - 1 past the block
 *
 * Each also has decode_block(), which decodes DECODE_QUADS quads. */
#include "common/base/cleanup.h"
#include "common/base/simd/simd.h"

#if defined(__x86_64__)
#include "common/base/simd/avx2.h"
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#include "common/base/simd/neon.h"
#endif

const struct simd_path *simd = &simd_portable;

#ifdef VECTOR

enum {
    BLOCK = 32,
    QUOTE_BLOCK = 2 * BLOCK,
};

_Static_assert((int)BLOCK == (int)SIMD_RUN_MIN, "a run must reach an end of each block");

/* Each union of classes as a table by low nibble, with a bit for each high nibble. Members are all
 * ASCII. Most calls look at only a few bytes, so these are made once. */
static uint8_t class_bitmaps[2 * CLASS_SPELLING][16];

/* Large inputs are not in the cache, and the processor does not guess this far ahead. The address
 * may lie past the end, which a prefetch allows. */
static inline void fetch_ahead(const char *at)
{
    __builtin_prefetch((const void *)((uintptr_t)at + 2048)); // NOLINT(performance-no-int-to-ptr)
}

VECTOR static size_t count(struct span text, enum byte_class members)
{
    size_t at = 0;
    for (; text.len - at >= BLOCK; at += BLOCK) {
        fetch_ahead(text.ptr + at);
        uint32_t others = mask_others(text.ptr + at, class_bitmaps[members]);
        if (others)
            return at + (size_t)__builtin_ctz(others);
    }
    return at + simd_portable.count(span_skip(text, at), members);
}

/* Do the members that end one block and start the next make a run? They do when the next starts
 * with members at every place where the previous has another byte. This counts no bits, which some
 * processors do slowly. */
static inline bool masks_hold_run(uint32_t previous_others, uint32_t others)
{
    uint32_t leading_members = (others - 1) & ~others;
    return previous_others <= leading_members;
}

VECTOR static size_t find_run(struct span text)
{
    uint32_t previous = UINT32_MAX;
    size_t at = 0;
    for (; text.len - at >= BLOCK; at += BLOCK) {
        fetch_ahead(text.ptr + at);
        uint32_t others = mask_others(text.ptr + at, class_bitmaps[CLASS_SPELLING]);
        if (masks_hold_run(previous, others))
            return at - (size_t)__builtin_clz(previous);
        previous = others;
    }
    at -= (size_t)__builtin_clz(previous);
    return at + simd_portable.find_run(span_skip(text, at));
}

VECTOR static size_t find_mark(struct span text)
{
    size_t at = 0;
    for (; text.len - at >= BLOCK + SIMD_MARK_BYTES; at += BLOCK) {
        uint32_t marks = mask_marks(text.ptr + at);
        if (marks)
            return at + (size_t)__builtin_ctz(marks);
    }
    return at + simd_portable.find_mark(span_skip(text, at));
}

/* The quotes in a block that no backslash escapes. `*carry` is 1 when the block before escapes
 * this one's first byte, and is set for the next.
 *
 * A run of backslashes escapes the byte after it when its length is odd, that is, when it starts
 * at an even place and that byte is at an odd one, or the reverse. Adding a run's first bit to it
 * ripples through to that byte. */
static inline uint64_t mask_free_quotes(uint64_t quotes, uint64_t backslashes, uint64_t *carry)
{
    const uint64_t even = UINT64_C(0x5555555555555555);
    backslashes &= ~*carry;
    uint64_t starts = backslashes & ~(backslashes << 1);
    uint64_t after_even = backslashes + (starts & even);
    uint64_t after_odd = backslashes + (starts & ~even);
    uint64_t escaped = *carry | (after_even & ~even) | (after_odd & even);
    *carry = after_odd < backslashes;
    return quotes & ~escaped;
}

VECTOR static inline uint64_t wide_mask_equal(const char *at, char byte)
{
    return mask_equal(at, byte) | (uint64_t)mask_equal(at + BLOCK, byte) << BLOCK;
}

VECTOR static size_t find_quote(struct span text)
{
    size_t at = 0;
    uint64_t carry = 0;
    for (; text.len - at >= QUOTE_BLOCK; at += QUOTE_BLOCK) {
        const char *block = text.ptr + at;
        fetch_ahead(block);
        uint64_t quotes =
            mask_free_quotes(wide_mask_equal(block, '"'), wide_mask_equal(block, '\\'), &carry);
        if (quotes)
            return at + (size_t)__builtin_ctzll(quotes);
    }
    at += carry;
    return at < text.len ? at + simd_portable.find_quote(span_skip(text, at)) : text.len;
}

VECTOR static void decode(const char *in, size_t quads, uint8_t *out)
{
    if (quads < DECODE_QUADS) {
        simd_portable.decode(in, quads, out);
        return;
    }
    /* The last block overlaps the one before, which costs a wrapped line less than a tail would. */
    size_t last = quads - DECODE_QUADS;
    for (size_t at = 0; at < last; at += DECODE_QUADS) {
        fetch_ahead(in + 4 * at);
        decode_block(in + 4 * at, out + 3 * at);
    }
    decode_block(in + 4 * last, out + 3 * last);
}

static const struct simd_path vector_path = {
    .name = VECTOR_NAME,
    .count = count,
    .find_run = find_run,
    .find_mark = find_mark,
    .find_quote = find_quote,
    .decode = decode,
};

__attribute__((constructor)) static void choose_path(void)
{
    for (size_t members = 0; members < COUNT_OF(class_bitmaps); members++)
        for (size_t byte = 0; byte < 128; byte++)
            if (simd_classes[byte] & members)
                class_bitmaps[members][byte % 16] |= (uint8_t)(1 << byte / 16);
    if (VECTOR_IS_USABLE)
        simd = &vector_path;
}

#endif
