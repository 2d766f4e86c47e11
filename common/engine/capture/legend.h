/* The few lines that tell the model what the references in a result are. */
#pragma once

#include "common/engine/capture/capture.h"

/* Fill `result->legend`. `publish_failure` says why an asset was not published, or is NULL. */
void legend_write(const struct capture_options *options, struct capture_result *result,
                  const char *publish_failure);

struct advice {
    char text[192];
};

/* The sentence that tells a model how to see an asset of this type: with the read tool of `host`
 * if that opens it, or else with inspect_media. "" if neither shows it. `id` may be "ID". */
struct advice legend_look_advice(const struct host *host, const struct config *config,
                                 const char *mime, const char *id);

/* Append a tool's text without what could end a string, a note or a line. */
void legend_add_inert(struct buf *out, struct span text);
