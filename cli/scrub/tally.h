/* What scrubbing a transcript finds and saves. */
#pragma once

#include <jansson.h>
#include <stdint.h>

#include "common/store/store.h"

enum tally_kind {
    TALLY_TEXT,
    TALLY_BROKEN,
    TALLY_NATIVE,
    TALLY_COPY,
    TALLY_KEPT,
    TALLY_KINDS,
};

struct tally {
    struct {
        uint64_t count;
        uint64_t characters;
    } kinds[TALLY_KINDS];
    json_t *needs; /* from each distinct payload's hash to its size, or to 0 if it is stored */
    json_t *types; /* of those payloads: {"image/png": {"count": 2, "size": 1234}} */
    uint64_t size_before;
    uint64_t size_after;
    uint64_t damaged_lines;
    int64_t context_saved;     /* characters of base64 text in what a resumed conversation sends */
    uint64_t thinking_lost;    /* its thinking blocks that come after a change */
    json_t *refusals;          /* the blocks that the API would refuse */
    const char *why_same_size; /* NULL when the file may shrink */
    bool changes;
};

struct tally tally_empty(void);
void tally_release(struct tally *tally);
void tally_count(struct tally *tally, enum tally_kind kind, size_t characters);
void tally_add_media(struct tally *tally, const struct store *store, const struct asset *asset);
void tally_add_refusal(struct tally *tally, uint64_t line, const char *reason, bool is_repaired);

/* `backup` is NULL when nothing was written. */
void tally_print(const struct tally *tally, const char *path, const char *backup);
json_t *tally_to_json(const struct tally *tally, const char *path, const char *backup);
