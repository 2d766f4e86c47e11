/* What a reference does not show about how its payload was written. Capture notes it in the store,
 * so that expansion can pass the payload on as it came. */
#pragma once

#include "common/engine/capture/capture.h"

/* Call this once the findings are committed. */
void spelling_remember(const struct capture_options *options, const struct capture_result *result);

/* Append the path of the file that last showed the asset in a spelling other than the plain one. */
bool spelling_find_file(struct store *store, const struct asset *asset, struct buf *path);

/* Did it come as URL-safe base64 without padding? */
bool spelling_was_unpadded(struct store *store, const struct asset *asset);

/* Did it come with percent escapes, after the same parameter (img=) that ends `before`? */
bool spelling_was_escaped(struct store *store, const struct asset *asset, struct span before);
