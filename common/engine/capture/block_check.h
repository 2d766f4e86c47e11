/* Whether a model's API would take a media block. It answers 400 to a request with one bad block,
 * and the block stays in the history, so every later request fails too. */
#pragma once

#include "common/hosts/media_block.h"
#include "common/media/request_limits.h"
#include "common/store/store.h"

enum verdict {
    VERDICT_GOOD,
    VERDICT_REPAIRABLE, /* a good file, whose type or base64 is written wrongly */
    VERDICT_UNSUITABLE, /* a good file, of a type or size that the API refuses */
    VERDICT_BROKEN,
};

/* Start from `{0}`. */
struct block_check {
    enum verdict verdict;
    struct error fault; /* "it is ...", unless it is good */
    struct buf bytes;   /* empty when it is not base64, or far too large to be worth decoding */
    const char *type;   /* of a repairable one: the right type, or NULL if it has that */
    bool is_misspelled; /* of a repairable one: its base64 is not in the standard form */
};

void block_check_release(struct block_check *check);

/* A block that is neither an image nor a PDF is judged only by its declared type and its size.
 * With AGENT_MEDIA_NO_VISION, every image that is not broken is unsuitable. */
void block_check_run(struct block_check *check, const struct media_block *block,
                     const struct request_limits *limits, struct store *store);
