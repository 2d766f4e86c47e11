/* Each scope has a folder under the private prefix:
 *
 *     blobs/SHA256     the bytes
 *     keys/ID.json     {format, scope, asset_id, sha256, mime, source, file_name, hint, parents,
 *                       pinned, link, published}
 *     keys/NAME.json   {format, scope, alias_of}
 *
 * Bytes are written before their record, and a record before its alias. */
#include "cli/s3/shared.h"

#include <errno.h>

#include "cli/s3/probe.h"
#include "cli/shared/output.h"
#include "cli/shared/search.h"
#include "common/base/jdoc.h"
#include "common/s3/publication.h"
#include "common/store/facts.h"

#define RECORD_FORMAT 1
#define RECORD_SIZE_MAX (256 * KB)

struct folder {
    struct s3 s3;
    struct store *store;
    const struct scope *scope;
    struct object_key prefix;
};

static int folder_init(struct folder *folder, struct store *store, const struct scope *scope,
                       struct error *err)
{
    folder->store = store;
    folder->scope = scope;
    TRY(s3_init(&folder->s3, store_config(store), err));
    if (!*folder->s3.bucket.private_prefix)
        return error_set(err, -ENOTSUP,
                         "nothing is shared until AGENT_MEDIA_S3_PRIVATE_PREFIX names a private "
                         "folder of the bucket, the same on each machine");
    folder->prefix = scope_folder(folder->s3.bucket.private_prefix, scope->name);
    return 0;
}

static void folder_release(struct folder *folder)
{
    s3_release(&folder->s3);
}

static struct object_key blob_key(const struct folder *folder, const char *sha256)
{
    return object_key_format("%sblobs/%s", folder->prefix.text, sha256);
}

static struct object_key record_key(const struct folder *folder, const char *name)
{
    return object_key_format("%skeys/%s.json", folder->prefix.text, name);
}

/* NULL when the record has no such text. */
static const char *record_text(const json_t *record, const char *field)
{
    return json_string_value(json_object_get(record, field));
}

/* `name` is an id or an alias. -ENOENT if it has no record, -EBADMSG if that is damaged, and
 * -EACCES if it is another scope's. */
static int record_get(struct folder *folder, const char *name, json_t **record, struct error *err)
{
    if (!reference_is_id(span_of(name)))
        return error_set(err, -EBADMSG, "its record holds no valid id");
    CLEANUP(buf_release) struct buf text = {0};
    struct object_key key = record_key(folder, name);
    TRY(s3_get(&folder->s3, key.text, RECORD_SIZE_MAX, &text, err));
    json_auto_t *found = json_loadb(buf_text(&text), text.len, 0, NULL);
    json_auto_t *scope = jdoc_string(folder->scope->name);
    json_int_t format = json_integer_value(json_object_get(found, "format"));
    if (format > RECORD_FORMAT)
        return error_set(err, -EPROTO, "%s is of a newer format; upgrade agent-media", key.text);
    if (format != RECORD_FORMAT)
        return error_set(err, -EBADMSG, "%s is damaged; run sync where the asset is", key.text);
    if (!json_equal(json_object_get(found, "scope"), scope))
        return error_set(err, -EACCES, "%s is the record of another scope", key.text);
    *record = json_incref(found);
    return 0;
}

static int record_put(struct folder *folder, const char *name, json_t *record, struct error *err)
{
    CLEANUP(buf_release) struct buf text = {0};
    if (json_object_update_new(record, json_pack("{s:i, s:o}", "format", RECORD_FORMAT, "scope",
                                                 jdoc_string(folder->scope->name))) < 0)
        return error_memory(err);
    jdoc_dump(&text, record, JSON_COMPACT | JSON_SORT_KEYS);
    TRY(buf_check(&text, err));
    return s3_put(&folder->s3, record_key(folder, name).text, "application/json", buf_span(&text),
                  err);
}

/* It holds the id that a name had when this machine last sent or fetched it. While the name still
 * has that one, this machine has no news of it, and the bucket may. */
struct name_fact {
    char subject[sizeof FACT_LASTING + ID_SIZE];
    char key[sizeof FACT_SHARED_IN + OBJECT_KEY_SIZE];
};

static struct name_fact name_fact(const struct folder *folder, const char *name)
{
    struct name_fact fact;
    snprintf(fact.subject, sizeof fact.subject, FACT_LASTING "%s", name);
    snprintf(fact.key, sizeof fact.key, FACT_SHARED_IN "%s", folder->prefix.text);
    return fact;
}

static int name_remember(const struct folder *folder, const char *name, const char *id,
                         struct error *err)
{
    struct name_fact fact = name_fact(folder, name);
    return store_fact_set(folder->store, fact.subject, fact.key, id, err);
}

static bool name_has_moved(const struct folder *folder, const char *name, const char *id)
{
    CLEANUP(buf_release) struct buf last = {0};
    struct name_fact fact = name_fact(folder, name);
    return store_fact_get(folder->store, fact.subject, fact.key, &last, NULL) < 0 ||
           !span_is(buf_span(&last), id);
}

/* ---- Fetching. Nothing in the bucket is taken on trust. ---- */

static int download(struct folder *folder, const char *sha256, struct buf *bytes, struct error *err)
{
    if (strspn(sha256, "0123456789abcdef") != SHA256_TEXT_SIZE - 1 || sha256[SHA256_TEXT_SIZE - 1])
        return error_set(err, -EBADMSG, "its record holds no valid hash");
    struct object_key key = blob_key(folder, sha256);
    size_t limit = (size_t)store_config(folder->store)->asset_max;
    int code = s3_get(&folder->s3, key.text, limit, bytes, err);
    if (code == -ENOENT)
        return error_set(err, -ENODATA, "its bytes are gone; run sync where the asset is");
    TRY(code);
    if (strcmp(format_sha256(buf_span(bytes)).text, sha256) != 0)
        return error_set(err, -EILSEQ,
                         "%s does not match its hash; delete it, and run sync where the asset is",
                         key.text);
    return 0;
}

/* So that /url works here too. The record may be older than an `unpublish`. */
static int adopt_publication(struct folder *folder, const struct asset *asset, const char *key,
                             struct error *err)
{
    const struct bucket *bucket = &folder->s3.bucket;
    struct publication publication = {.adopted = true};
    if (!key || !object_key_is_within(key, bucket->public_prefix) ||
        publication_find(folder->store, bucket, asset->id, &publication, NULL) == 0 ||
        s3_presence(&folder->s3, key) != OBJECT_PRESENT)
        return 0;
    COPY_TEXT(publication.id, asset->id);
    COPY_TEXT(publication.scope, asset->scope);
    COPY_TEXT(publication.key.text, key);
    return publication_confirm(folder->store, bucket, &publication, err);
}

static int keep_copy(struct folder *folder, const char *id, const json_t *record, struct error *err)
{
    const char *sha256 = record_text(record, "sha256");
    const char *link = record_text(record, "link");
    if (!span_is(span_of(record_text(record, "asset_id")), id) || (!sha256 && !link))
        return error_set(err, -EBADMSG, "its record does not describe it");
    CLEANUP(buf_release) struct buf bytes = {0};
    if (sha256)
        TRY(download(folder, sha256, &bytes, err));

    struct asset asset;
    struct origin origin = {
        .id = id,
        .source = record_text(record, "source"),
        .file_name = record_text(record, "file_name"),
        .hint = record_text(record, "hint"),
        .parents = record_text(record, "parents"),
        .declared_type = span_of(record_text(record, "mime")),
        .pinned = json_is_true(json_object_get(record, "pinned")),
    };
    TRY(link ? store_put_link(folder->store, folder->scope, span_of(link), &origin, &asset, err)
             : store_put(folder->store, folder->scope, buf_span(&bytes), &origin, &asset, err));
    if (link && sha256)
        TRY(store_attach(folder->store, &asset, buf_span(&bytes), err));
    return adopt_publication(folder, &asset, record_text(record, "published"), err);
}

static int pull_alias(struct folder *folder, const char *name, const char *id, struct error *err)
{
    json_auto_t *record = NULL;
    struct asset asset;
    bool is_here = store_find(folder->store, folder->scope, id, &asset, NULL) == 0;
    if (is_here && !name_has_moved(folder, name, id) && strcmp(asset.name, name) == 0)
        return 0;
    if (!is_here) {
        TRY(record_get(folder, id, &record, err));
        TRY(keep_copy(folder, id, record, err));
        TRY(store_find(folder->store, folder->scope, id, &asset, err));
    }
    TRY(store_name(folder->store, folder->scope, &asset, name, true, err));
    return name_remember(folder, name, id, err);
}

static int pull(struct store *store, const struct scope *scope, const char *name, struct error *err)
{
    CLEANUP(folder_release) struct folder folder = {0};
    json_auto_t *record = NULL;
    TRY(folder_init(&folder, store, scope, err));
    TRY(record_get(&folder, name, &record, err));
    const char *target = record_text(record, "alias_of");
    return target ? pull_alias(&folder, name, target, err) : keep_copy(&folder, name, record, err);
}

static int fetch(struct store *store, const struct scope *scope, const char *id, struct error *err)
{
    struct error cause = {""};
    struct scope shared = {0};
    memcpy(shared.name, scope->shared_name, sizeof shared.name);
    int code = pull(store, scope, id, &cause);
    if (code == -ENOENT && *shared.name && strcmp(shared.name, scope->name) != 0)
        code = pull(store, &shared, id, &cause);
    if (code == 0 || code == -ENOENT)
        return code;
    return error_set(err, code, "cannot fetch %s from the bucket: %s", id, cause.text);
}

static int refresh_publication(struct store *store, const struct asset *asset, struct error *err)
{
    CLEANUP(folder_release) struct folder folder = {0};
    struct scope home = {0};
    struct publication publication;
    COPY_TEXT(home.name, asset->scope);
    TRY(folder_init(&folder, store, &home, err));
    if (publication_find(store, &folder.s3.bucket, asset->id, &publication, NULL) == 0 &&
        publication.uploaded) {
        enum presence presence = s3_presence(&folder.s3, publication.key.text);
        if (presence == OBJECT_PRESENT)
            return 0;
        if (presence != OBJECT_ABSENT)
            return error_set(err, -EAGAIN,
                             "the bucket does not say whether %s is still published; try again, "
                             "or run 'agent-media doctor'",
                             asset->id);
        TRY(publication_forget(store, &folder.s3.bucket, &publication, err));
    }
    json_auto_t *record = NULL;
    return record_get(&folder, asset->id, &record, NULL) < 0
               ? 0
               : adopt_publication(&folder, asset, record_text(record, "published"), err);
}

void shared_connect(struct store *store)
{
    static const struct store_remote bucket = {fetch, refresh_publication};
    if (config_shares(store_config(store)))
        store_set_remote(store, &bucket);
}

/* ---- Uploading. The bucket itself says what is missing. ---- */

/* Of one asset. */
struct push {
    struct folder *folder;
    bool dry_run;
    bool changed;
    bool asset_at_fault; /* and not the storage */
};

static int blame_asset(struct push *push, int code)
{
    push->asset_at_fault = code < 0;
    return code;
}

static int push_bytes(struct push *push, const struct asset *asset, struct error *err)
{
    struct folder *folder = push->folder;
    struct object_key key = blob_key(folder, asset->sha256);
    if (s3_presence(&folder->s3, key.text) == OBJECT_PRESENT)
        return 0;
    push->changed = true;
    if (push->dry_run)
        return 0;
    CLEANUP(buf_release) struct buf bytes = {0};
    TRY(blame_asset(push, store_peek(folder->store, asset, &bytes, err)));
    return s3_put(&folder->s3, key.text, asset->media.mime, buf_span(&bytes), err);
}

static bool disagree(const json_t *theirs, const json_t *ours, const char *field)
{
    const json_t *a = json_object_get(theirs, field);
    const json_t *b = json_object_get(ours, field);
    return a && b && !json_equal(a, b);
}

/* Another machine may know more of the asset, such as a link's bytes, so fields are only added. */
static int push_record(struct push *push, const char *name, json_t *ours, struct error *err)
{
    json_auto_t *theirs = NULL;
    int code = record_get(push->folder, name, &theirs, err);
    if (code != -ENOENT && code != -EBADMSG)
        TRY(code);
    if (theirs && (disagree(theirs, ours, "sha256") ||
                   !record_text(theirs, "alias_of") != !record_text(ours, "alias_of")))
        return blame_asset(
            push,
            error_set(err, -EEXIST,
                      "the bucket already has another asset under %s, and that was not replaced",
                      name));
    if (theirs && json_object_update_missing(ours, theirs) < 0)
        return error_memory(err);
    if (json_equal(ours, theirs))
        return 0;
    push->changed = true;
    return push->dry_run ? 0 : record_put(push->folder, name, ours, err);
}

static void set_text(json_t *record, const char *field, const char *text)
{
    if (*text)
        json_object_set_new(record, field, jdoc_string(text));
}

static int describe(struct push *push, const struct asset *asset, json_t *record, struct error *err)
{
    struct store *store = push->folder->store;
    CLEANUP(buf_release) struct buf link = {0};
    struct publication publication;
    if (asset->is_link)
        TRY(blame_asset(push, store_link_url(store, asset, &link, err)));
    set_text(record, "asset_id", asset->id);
    set_text(record, "sha256", asset->sha256);
    set_text(record, "mime", asset->media.mime);
    set_text(record, "source", asset->source);
    set_text(record, "file_name", asset->file_name);
    set_text(record, "hint", asset->hint);
    set_text(record, "parents", asset->parents);
    set_text(record, "link", buf_text(&link));
    if (asset->pinned)
        json_object_set_new(record, "pinned", json_true());
    if (publication_find(store, &push->folder->s3.bucket, asset->id, &publication, NULL) == 0 &&
        publication.uploaded)
        set_text(record, "published", publication.key.text);
    return 0;
}

static int push_name(struct push *push, const struct asset *asset, struct error *err)
{
    bool moved = name_has_moved(push->folder, asset->name, asset->id);
    json_auto_t *alias = NULL;
    int code = moved ? -ENOENT : record_get(push->folder, asset->name, &alias, err);
    if (code != -ENOENT && code != -EBADMSG)
        return code;
    alias = json_pack("{s:s}", "alias_of", asset->id);
    TRY(push_record(push, asset->name, alias, err));
    return moved && !push->dry_run ? name_remember(push->folder, asset->name, asset->id, err) : 0;
}

static int push_asset(struct push *push, const struct asset *asset, struct error *err)
{
    json_auto_t *record = json_object();
    TRY(describe(push, asset, record, err));
    if (asset_has_bytes(asset))
        TRY(push_bytes(push, asset, err));
    TRY(push_record(push, asset->id, record, err));
    return *asset->name ? push_name(push, asset, err) : 0;
}

int shared_sync(struct store *store, const struct scope *scope, struct shared_sync *sync,
                struct error *err)
{
    CLEANUP(folder_release) struct folder folder = {0};
    CLEANUP(buf_release) struct buf list = {0};
    TRY(folder_init(&folder, store, scope, err));
    TRY(search_assets(store, scope, NULL, 0, &list, err));
    struct asset *assets = BUF_ITEMS(&list, struct asset);
    size_t count = 0;
    uint64_t total_bytes = 0;
    for (size_t i = 0; i < BUF_COUNT(&list, struct asset); i++)
        if (!scope->is_person || strcmp(assets[i].scope, scope->name) == 0) {
            total_bytes += assets[i].size;
            assets[count++] = assets[i];
        }
    if (count && !sync->dry_run) {
        int code = probe_privacy(&folder.s3, folder.prefix.text, "the private folder",
                                 "stop serving AGENT_MEDIA_S3_PRIVATE_PREFIX to strangers, or "
                                 "share through a private bucket",
                                 err);
        if (code < 0)
            return error_wrap(err, code, "nothing was synced");
    }

    CLEANUP(progress_release) struct progress progress = {.label = "syncing"};
    uint64_t done_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        const char *id = assets[i].id;
        struct push push = {&folder, .dry_run = sync->dry_run};
        int code = push_asset(&push, &assets[i], err);
        if (code < 0 && !push.asset_at_fault)
            return error_wrap(err, code, "sync stopped at %s; every asset is kept", id);
        if (code < 0) {
            progress_release(&progress);
            output_warning("%s is not synced: %s", id, err->text);
            json_array_append_new(sync->failed, json_string(id));
        } else if (push.changed) {
            json_array_append_new(sync->uploaded, json_string(id));
        } else {
            sync->unchanged++;
        }
        progress_update(&progress, done_bytes += assets[i].size, total_bytes);
    }
    return 0;
}
