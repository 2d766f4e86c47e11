/* The model APIs: what each takes in a user message, and how it spells it.
 *
 * A part is given as a pattern: its JSON with ' in place of ", and with $value and $mime where the
 * text, data or URL and its type go. */
#pragma once

#include "common/base/reference.h"

/* One kind of media part. */
struct shape {
    const char *types;        /* with spaces between */
    enum reference_form form; /* how its data is written: FORM_DATA_URI or FORM_BASE64 */
    const char *with_data;
    const char *with_url; /* NULL where it takes none */
};

struct api {
    const char *name;
    const char *provider; /* whose limits apply, unless the settings name another */
    const char *parts_key;
    const char *text_part;
    const struct shape *shapes; /* ends with NULL types */
    bool takes_plain_string;
    bool takes_plain_http;
};

#define API_NAMES "openai|anthropic|gemini"

/* A NULL name gives the default. An unknown one gives NULL, and a message. */
const struct api *api_find(const char *name, struct error *err);

/* NULL for a type that the API does not take. */
const struct shape *api_shape(const struct api *api, const char *mime);

/* These append a comma and a part. */
void api_add_part(struct buf *parts, const char *pattern, const char *mime, struct span value);
void api_add_data(struct buf *parts, const struct shape *shape, const char *mime,
                  struct span bytes);

/* Append a user message of `text` and then `parts`, of which one may be empty. */
void api_add_message(struct buf *out, const struct api *api, struct span text,
                     const struct buf *parts);
