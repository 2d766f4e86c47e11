/* Temporary keys from STS AssumeRole, in the protocol of AWS or of Aliyun. */
#pragma once

#include <jansson.h>

#include "cli/s3/client.h"

enum {
    GRANT_SECONDS = 3600
};

/* Add to `grant` keys that can only put objects in `folder`, though of any size. `user`, which may
 * be NULL, is for the storage's logs. */
int sts_grant(struct s3 *s3, const char *folder, const char *user, json_t *grant,
              struct error *err);
