/* Learning what a bucket allows, by trying it with a few harmless bytes. */
#pragma once

#include "cli/s3/client.h"

/* Try the bucket as publishing would: write a few bytes, read them through their URL, and delete
 * them. On success, append one line that describes it. -ENOTSUP when no bucket is set. */
int probe_bucket(const struct config *config, struct buf *summary, struct error *err);

/* Fails if a stranger can read the folder `prefix`, at the bucket's address or the public base URL,
 * and also if that cannot be learned. The message calls it `title`, and ends with `remedy`. The
 * test object stays there, since the access key need not allow deletes. */
int probe_privacy(struct s3 *s3, const char *prefix, const char *title, const char *remedy,
                  struct error *err);
