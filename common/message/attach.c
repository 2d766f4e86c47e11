/* Collecting a message's attachments, within the settings' limits. */
#include "common/message/message.h"

#include <errno.h>
#include <inttypes.h>

#include "common/s3/publication.h"

static void attachment_release(struct attachment *attachment)
{
    free(attachment->name);
    buf_release(&attachment->original.bytes);
    buf_release(&attachment->fitted.bytes);
    buf_release(&attachment->url);
    buf_release(&attachment->description);
}

size_t message_count(const struct message *message)
{
    return BUF_COUNT(&message->attachments, struct attachment);
}

struct attachment *message_attachment(const struct message *message, size_t index)
{
    return &BUF_ITEMS(&message->attachments, struct attachment)[index];
}

void message_remove_last(struct message *message)
{
    attachment_release(message_attachment(message, message_count(message) - 1));
    buf_truncate(&message->attachments, message->attachments.len - sizeof(struct attachment));
}

void message_release(struct message *message)
{
    while (message_count(message))
        message_remove_last(message);
    buf_release(&message->attachments);
}

static int check_image(const struct message *message, const char *name, uint64_t size,
                       struct error *err)
{
    const struct config *config = store_config(message->store);
    int64_t images = 1;
    for (size_t i = 0; i < message_count(message); i++)
        images += attachment_is_image(message_attachment(message, i));
    if (images > config->max_images)
        return error_set(err, -E2BIG,
                         "%s is one image too many: the limit is %" PRId64
                         " images in a message; send "
                         "fewer, or raise AGENT_MEDIA_MAX_IMAGES",
                         name, config->max_images);
    if (size > (uint64_t)config->image_max)
        return error_set(err, -EFBIG,
                         "%s is %s, over the limit of %s for an image; scale it down, or raise "
                         "AGENT_MEDIA_MAX_IMAGE_MB",
                         name, format_size(size).text,
                         format_size((uint64_t)config->image_max).text);
    return 0;
}

static int check_attachable(const struct message *message, const struct attachment *attachment,
                            const char *name, uint64_t size, struct error *err)
{
    const char *mime = attachment->original.media.mime;
    if (attachment_is_image(attachment))
        return check_image(message, name, size, err);
    if (!api_shape(message->api, mime))
        return error_set(err, -ENOTSUP,
                         "%s is %s, which %s messages cannot hold; convert it, or leave it out",
                         name, mime, message->api->name);
    return 0;
}

/* On success the message owns what `attachment` held. */
static int adopt(struct message *message, struct attachment *attachment, const char *name,
                 struct error *err)
{
    attachment->name = strdup(name);
    if (!attachment->name)
        return error_memory(err);
    BUF_PUSH(&message->attachments, *attachment);
    TRY(buf_check(&message->attachments, err));
    *attachment = (struct attachment){0};
    return 0;
}

static bool takes_url(const struct message *message, const struct asset *asset, struct span url)
{
    const struct shape *shape = api_shape(message->api, asset->media.mime);
    bool scheme_taken = span_starts_nocase(url, "https://") ||
                        (message->api->takes_plain_http && span_starts_nocase(url, "http://"));
    /* Nobody can sign another's URL again, so a history needs a link's bytes. */
    bool lasts = !asset->is_link || (!message->refs && !link_expired_at(url));
    return shape && shape->with_url && scheme_taken && lasts && !message->no_urls;
}

int message_add_asset(struct message *message, const struct asset *asset, struct error *err)
{
    CLEANUP(attachment_release)
    struct attachment attachment = {.asset = *asset, .original.media = asset->media};
    TRY(check_attachable(message, &attachment, asset->id, asset->size, err));
    if (asset_url(message->store, asset, &attachment.url, NULL) < 0 ||
        !takes_url(message, asset, buf_span(&attachment.url)))
        buf_release(&attachment.url);
    if (asset_has_bytes(asset) || !attachment.url.len)
        TRY(store_read(message->store, asset, &attachment.original.bytes, err));
    return adopt(message, &attachment, asset->id, err);
}

int message_add_file(struct message *message, const char *path, struct buf *bytes,
                     struct error *err)
{
    CLEANUP(attachment_release) struct attachment attachment = {.original.bytes = *bytes};
    *bytes = (struct buf){0};
    struct span content = buf_span(&attachment.original.bytes);
    if (!content.len)
        return error_set(err, -EINVAL, "%s is empty", path);
    media_identify(store_identifier(message->store), content, NO_SPAN, &attachment.original.media);
    TRY(check_attachable(message, &attachment, path, content.len, err));
    return adopt(message, &attachment, path, err);
}
