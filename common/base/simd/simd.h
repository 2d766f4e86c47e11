/* The loops that touch every byte of an event. portable.c has them for any processor, and vector.c
 * for those with AVX2 or NEON. Call them through `simd`. */
#pragma once

#include <stdint.h>

#include "common/base/span.h"

enum byte_class {
    CLASS_ALNUM = 1,
    CLASS_STANDARD = 2, /* alphanumerics and + / */
    CLASS_URL_SAFE = 4, /* alphanumerics and - _ */
    CLASS_SPELLING = 8, /* both alphabets, and = \ % & # ; which pad and escape them */
};

enum {
    SIMD_RUN_MIN = 32,
    SIMD_MARK_BYTES = 6,
};

struct simd_path {
    const char *name;

    /* How many leading bytes of `text` are in `members`. */
    size_t (*count)(struct span text, enum byte_class members);

    /* The offset of the first run of SIMD_RUN_MIN or more CLASS_SPELLING bytes, or `text.len`. */
    size_t (*find_run)(struct span text);

    /* The offset of the first NUL or question mark, or of what may be \u0000, Buffer or "type",
     * going by their first two bytes and their last; or `text.len`. */
    size_t (*find_mark)(struct span text);

    /* The offset of the first double quote that no backslash escapes, or `text.len`. */
    size_t (*find_quote)(struct span text);

    /* Decode `quads` groups of four valid characters, of either alphabet, to three bytes each.
     * `out` must not overlap `in`. */
    void (*decode)(const char *in, size_t quads, uint8_t *out);
};

/* The fastest path that this processor can run. It is chosen before main() starts. */
extern const struct simd_path *simd;
extern const struct simd_path simd_portable;

/* By byte: its `enum byte_class` bits, and its six-bit value in either alphabet. */
extern const uint8_t simd_classes[256];
extern const uint8_t simd_values[256];
