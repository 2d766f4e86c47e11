/* An asset's bytes in a form that a browser shows, and in which they can run no script, whether
 * they are shown as an image, in a frame or in a tab of their own. */
#pragma once

#include "cli/imaging/imaging.h"
#include "common/store/asset.h"

/* Does a browser take this type as it is, safely? */
bool web_type_is_ready(const struct media *media);

/* An SVG is wrapped, an image that browsers lack is converted where possible, and anything else
 * that is not ready is labelled as plain text or as bytes. Fails only when out of memory. */
int web_file_make(struct span bytes, const struct media *media, struct picture *file,
                  struct error *err);

/* Does the extension of `path` say that it is media or a document? */
bool web_name_is_media(const char *path);

/* What a person calls the asset: the name of the file it came from, else its own name or its id. */
const char *web_asset_name(const struct asset *asset);

struct web_name {
    char text[FILE_NAME_SIZE];
};

/* `wanted` as a file name that any system takes. Browsers choose how to open a file by its
 * extension, so the one for `media` is added unless the name already has one that fits. */
struct web_name web_file_name(const char *wanted, const struct media *media);
