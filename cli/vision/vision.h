/* Text in place of a picture, from the OpenAI-compatible endpoint in the VISION_* settings. */
#pragma once

#include "cli/imaging/imaging.h"
#include "common/store/store.h"

/* Answer `question` (NULL: describe it) about an image, or `region` of it (NULL: all), into the
 * empty `text`. A model wrote that about an untrusted image, so it is untrusted too. Answers are
 * kept in the store by content, region, model and question; one from there returns 1, not 0.
 * Beyond the failures of image_fit(): -ENOTCONN (the settings are missing), -EPERM (the model or
 * the endpoint refused), -EAGAIN (rate limit), -ETIMEDOUT. Messages do not name the image. */
int vision_describe(struct store *store, struct span bytes, const struct media *media,
                    const struct region *region, const char *question, struct buf *text,
                    struct error *err);
