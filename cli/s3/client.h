/* Signed requests to the bucket, retried while they fail in a way that may pass. */
#pragma once

#include "cli/net/http.h"
#include "common/s3/bucket.h"

/* Start from `{0}`. For one thread at a time. */
struct s3 {
    struct bucket bucket;
    int64_t timeout;
    struct http http; /* with the last answer */
};

/* Uses no network. Fails as bucket_init() does. */
int s3_init(struct s3 *s3, const struct config *config, struct error *err);
void s3_release(struct s3 *s3);

/* The storage checks the bytes against their hash, and keeps the whole object or none of it. */
int s3_put(struct s3 *s3, const char *key, const char *type, struct span bytes, struct error *err);

/* `*bytes`, which must be empty, takes the object. -ENOENT if there is none, and -EFBIG, before
 * it is downloaded, if it is larger than `limit`. */
int s3_get(struct s3 *s3, const char *key, size_t limit, struct buf *bytes, struct error *err);

/* An object that is already gone is a success. */
int s3_delete(struct s3 *s3, const char *key, struct error *err);

enum presence {
    OBJECT_PRESENT,
    OBJECT_ABSENT,
    OBJECT_REFUSED, /* which is also how S3 says "absent" to an access key that may not list */
    OBJECT_UNKNOWN, /* the storage did not say */
};

/* One try. */
enum presence s3_presence(struct s3 *s3, const char *key);

enum service {
    SERVICE_S3,
    SERVICE_STS,
    SERVICE_ALIYUN_STS,
};

/* Any request. A status other than 2xx is a failure, with its cause. */
int s3_call(struct s3 *s3, enum service service, const struct signed_request *request,
            struct error *err);

/* The text of the first <name> element in an answer, still escaped, or absent. */
struct span s3_answer_element(const struct http *answer, const char *name);
