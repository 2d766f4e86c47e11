/* Signed URLs that download an image, audio or video file. */
#pragma once

#include <stdint.h>

#include "common/base/buf.h"

enum {
    /* At this length a URL costs about 50 tokens, as much as its reference and its line in the
     * legend. Replacing a shorter one would save nothing. */
    SIGNED_URL_CHARS_MIN = 100,
    SIGNED_URL_CHARS_MAX = 16384
};

/* The spans point into the URL. */
struct signed_url {
    const char *provider;
    const char *mime;
    struct span host;
    struct span path;
    struct span file_name;
    int64_t expires_at; /* 0 when the URL does not say */
};

/* Is `url` such a signed URL? It must not be escaped for JSON or HTML. */
bool signed_url_parse(struct span url, struct signed_url *parsed);

/* A quick test: might the question mark at `mark` in `text` be part of a signed URL? */
bool signed_url_may_hold(struct span text, const char *mark);

/* Take the next signed URL from `*rest`, where it may be escaped for JSON or HTML. `*text` is set
 * to its span in the text, and `url` to the URL without those escapes. */
bool signed_url_next(struct span *rest, struct span *text, struct buf *url,
                     struct signed_url *parsed);
