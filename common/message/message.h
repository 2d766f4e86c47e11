/* One user message for a model API, from text and assets. The command and the library share this:
 *
 *     CLEANUP(message_release) struct message message = {.store = ..., .scope = ..., .api = ...};
 *     TRY(message_add_asset(&message, &asset, err));
 *     TRY(message_prepare(&message, err));
 *     TRY(message_write(&message, text, &out, err));
 *
 * A failure names the attachment. Nothing is stored or pinned before message_write(). */
#pragma once

#include "common/message/api.h"
#include "common/store/store.h"

struct image_limits;

/* Bytes, and what they are. */
struct media_file {
    struct buf bytes;
    struct media media;
};

struct attachment {
    char name[PATH_MAX];        /* for messages: a path or an id */
    struct asset asset;         /* with an empty id for a file that is not stored */
    struct media_file original; /* without bytes for a link that was not fetched */
    struct media_file fitted;   /* without bytes unless the original would not do */
    struct buf url;             /* of the original, if the API takes it */
    struct buf description;     /* stands in for the image, unless empty */
};

/* Pointers must outlive the message. Only the first three fields are required. */
struct message {
    struct store *store;
    const struct scope *scope;
    const struct api *api;
    bool refs;      /* write references in place of data and URLs, and pin what they mean */
    bool no_urls;   /* the API cannot reach them */
    bool no_vision; /* as does the setting, makes an image without a description an error */
    /* Its images will stay in a history among many, and `api` does not say for which provider. */
    bool is_lasting;
    /* Leaves `fitted` alone if the image will do. Without it, one that will not is an error. */
    int (*fit)(const struct media_file *image, const struct image_limits *limits,
               struct media_file *fitted, struct error *err);

    struct attachment *attachments;
    size_t count;
};

void message_release(struct message *message);

/* These apply the settings' limits on images, with -E2BIG for their number and -EFBIG for size. */
int message_add_asset(struct message *message, const struct asset *asset, struct error *err);
/* Takes over `bytes`, and leaves it empty. */
int message_add_file(struct message *message, const char *path, struct buf *bytes,
                     struct error *err);

/* Drop all but the first `count` attachments. */
void message_truncate(struct message *message, size_t count);

/* Bring everything within the API's limits, or say what cannot be. */
int message_prepare(struct message *message, struct error *err);

/* Append the message as one line of JSON, with `text`, which may be NULL, first. */
int message_write(struct message *message, const char *text, struct buf *out, struct error *err);

static inline bool attachment_is_image(const struct attachment *attachment)
{
    return span_starts(span_of(attachment->original.media.mime), "image/");
}

/* What the model gets. */
static inline const struct media_file *attachment_content(const struct attachment *attachment)
{
    return attachment->fitted.bytes.len ? &attachment->fitted : &attachment->original;
}
