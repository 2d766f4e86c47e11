/* Reads and decodes one unbroken stretch of base64. A "symbol" is one of base64's 64 characters,
 * which may take several bytes of text if it is escaped. */
#pragma once

#include "common/base/buf.h"
#include "common/base/simd/simd.h"

struct line {
    struct span text; /* without padding */
    size_t symbols;
};

/* Read at most `most` symbols. `*alphabet` starts as CLASS_ALNUM, and the first +, /, - or _
 * decides it. That keeps the "-->" after a payload from being read as more base64. */
struct line line_read(struct span text, enum byte_class *alphabet, size_t most);

/* Like line_read(), but accepts both alphabets at once. */
struct line line_read_any(struct span text, size_t most);

/* A decoder overwrites `out`. After `size_max` bytes, it counts bytes and does not store them. To
 * undo some lines, copy the struct before adding them, and go back to that copy. */
struct decoder {
    struct buf *out;
    size_t size_max;
    size_t symbols;
    char carry[4];
};

void decoder_add(struct decoder *decoder, struct line line);

static inline size_t decoder_size(const struct decoder *decoder)
{
    return decoder->symbols / 4 * 3 + decoder->symbols % 4 * 3 / 4;
}

/* The bytes so far, valid until a line is added. Absent when too large, or out of memory. */
struct span decoder_bytes(const struct decoder *decoder);
