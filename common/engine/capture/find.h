/* The first half of a capture: finds the media in each input, and stages it in the store's batch.
 * capture.c then commits the batch, and writes the edits. */
#pragma once

#include "common/engine/capture/capture.h"
#include "common/scan/scanner.h"
#include "common/store/batch.h"

struct capture {
    struct capture_options options; /* with `text` decided, and `expansions` never NULL */
    const struct config *config;
    struct capture_result *result;
    struct store_batch *batch; /* NULL until there is something to store */
    struct buf overflow;       /* the spans of payloads past PAYLOAD_COUNT_MAX, but for the first */
    struct buf known_heads;
    char hint[HINT_SIZE];
    bool out_of_memory;
};

/* Add to the result's findings. */
void capture_find(struct capture *capture, const struct capture_input *inputs, size_t count);

/* Say why a finding was not stored. The arguments may include the reason that it had before. */
void capture_omit(struct capture *capture, struct finding *finding, int code, const char *format,
                  ...) PRINTF(4, 5);

struct scanner capture_scanner(const struct capture *capture, struct span text);

/* Append the bytes of base64 that is known to be a payload, if it is all one. */
void capture_decode(const struct capture *capture, struct span base64, struct buf *bytes);
