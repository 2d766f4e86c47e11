/* The S3 settings, checked and completed, and the URLs that follow from them. No network. */
#pragma once

#include "common/base/config.h"
#include "common/s3/provider.h"
#include "common/s3/signature.h"

enum {
    BUCKET_NAME_SIZE = 64,
    REGION_SIZE = 64,
    HOST_SIZE = 400,
    BASE_URL_SIZE = 1024,
    PREFIX_SIZE = 512,
    OBJECT_KEY_SIZE = 1025,
};

/* A base URL from the settings, checked and in the form that a signature covers. */
struct endpoint {
    char url[BASE_URL_SIZE]; /* with no slash at the end */
    char host[HOST_SIZE];    /* in lower case, with its port unless that is the scheme's own */
};

/* With no scheme it is HTTPS. A message names the setting, given without AGENT_MEDIA_S3_, and
 * never repeats `text`, which may hold a password. */
int endpoint_parse(struct endpoint *endpoint, const char *text, const char *setting,
                   bool allow_http, struct error *err);

/* Append the URL of the object `key` below it. */
void endpoint_object_url(const struct endpoint *root, const char *key, struct buf *url);

struct object_key {
    char text[OBJECT_KEY_SIZE];
};

/* For a prefix followed by names of our own, which always fit. */
struct object_key object_key_format(const char *format, ...) PRINTF(1, 2);

/* Is `key` below `folder`, which is "" or ends with a slash, with no way out such as ".."? */
bool object_key_is_within(const char *key, const char *folder);

/* A scope's own folder under `prefix`, with its last slash. No two scopes get the same folder or
 * nested ones, and no name becomes a wildcard in a policy. */
struct object_key scope_folder(const char *prefix, const char *scope);

/* The config must outlive it. */
struct bucket {
    const struct config *config;
    char name[BUCKET_NAME_SIZE];
    char region[REGION_SIZE];
    const struct provider *provider;
    struct endpoint service; /* with no bucket in it */
    struct endpoint root;    /* an object's URL is this, a slash and its key */

    /* Each is "" or ends with a slash. An empty private prefix means that nothing is shared. */
    char public_prefix[PREFIX_SIZE];
    char private_prefix[PREFIX_SIZE];
    char upload_prefix[PREFIX_SIZE];

    bool presigns;
    int64_t url_lifetime;
    struct endpoint cdn; /* the public base URL; its host is "" if none is set */
};

/* -ENOTSUP when no bucket is set. Any other failure names the setting at fault. */
int bucket_init(struct bucket *bucket, const struct config *config, struct error *err);

/* For the present moment. `service` is "s3" or "sts". */
struct signer bucket_signer(const struct bucket *bucket, const char *service);

/* Append the URL to hand out for an object. Returns when it expires, or 0 for never. */
int64_t bucket_share_url(const struct bucket *bucket, const char *key, struct buf *url);
