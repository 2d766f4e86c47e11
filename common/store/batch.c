#include "common/store/batch.h"

#include <errno.h>

#include "common/base/clock.h"
#include "common/store/blob.h"
#include "common/store/evict.h"
#include "common/store/hint.h"
#include "common/store/rows.h"

struct item {
    struct asset asset; /* has an id before the commit only if the caller chose one */
    char *stem;
    char *url;
};

struct store_batch {
    struct store *store;
    struct scope scope;
    struct lock_guard lock;
    struct staging staging;
    struct buf items;
    json_t *hashes; /* as keys */
    uint64_t added;
    uint64_t deduplicated;
    bool is_attachment; /* its one item has the id of a link, and the bytes for it */
};

struct store_batch *store_batch_new(struct store *store, const struct scope *scope)
{
    struct store_batch *batch = malloc(sizeof *batch);
    if (!batch)
        return NULL;
    *batch = (struct store_batch){
        .store = store, .scope = *scope, .staging = {store, 0}, .hashes = json_object()};
    return batch;
}

static size_t count_of(const struct store_batch *batch)
{
    return BUF_COUNT(&batch->items, struct item);
}

static struct item *item_at(const struct store_batch *batch, size_t index)
{
    return &BUF_ITEMS(&batch->items, struct item)[index];
}

void store_batch_free(struct store_batch *batch)
{
    if (!batch)
        return;
    for (size_t i = 0; i < count_of(batch); i++) {
        free(item_at(batch, i)->stem);
        free(item_at(batch, i)->url);
    }
    lock_release(&batch->lock);
    buf_release(&batch->items);
    json_decref(batch->hashes);
    free(batch);
}

const struct asset *store_batch_asset(const struct store_batch *batch, int index)
{
    return &item_at(batch, (size_t)index)->asset;
}

uint64_t store_batch_deduplicated(const struct store_batch *batch)
{
    return batch->deduplicated;
}

/* Whole ids only: half of one would name nothing. */
static void copy_parents(struct asset *asset, const char *parents)
{
    if (!parents || COPY_TEXT(asset->parents, parents) || parents[strlen(asset->parents)] == ' ')
        return;
    char *space = strrchr(asset->parents, ' ');
    *(space ? space : asset->parents) = '\0';
}

static enum tier tier_of(const struct scope *scope, const struct origin *origin)
{
    if (scope->is_named)
        return TIER_NAMED;
    return origin->is_only_copy && !scope->is_person ? TIER_NEEDED : TIER_ORDINARY;
}

static int start_item(struct store_batch *batch, const struct origin *origin, struct asset *asset,
                      struct error *err)
{
    *asset = (struct asset){.pinned = origin->pinned, .created_at = clock_now()};
    if (origin->id && !reference_is_id(span_of(origin->id)))
        return error_set(err, -EINVAL, "\"%.64s\" is not an id", origin->id);
    COPY_TEXT(asset->id, origin->id);
    COPY_TEXT(asset->scope, batch->scope.name);
    COPY_TEXT(asset->source, origin->source);
    COPY_TEXT(asset->project, batch->scope.project);
    file_name_from(origin->file_name, asset->file_name);
    hint_from_text(origin->hint, asset->hint);
    copy_parents(asset, origin->parents);
    asset->tier = tier_of(&batch->scope, origin);
    asset_set_used(asset, batch->store, asset->created_at);
    if (batch->lock.store || batch->store->mode == STORE_READ_ONLY)
        return 0;
    int code = index_open_to_write(batch->store, &batch->lock, err);
    if (code < 0)
        lock_release(&batch->lock);
    return code;
}

static int push_item(struct store_batch *batch, const struct asset *asset,
                     const struct origin *origin, struct span url, struct error *err)
{
    const char *stem = origin->stem        ? origin->stem
                       : *asset->file_name ? asset->file_name
                                           : asset->source;
    struct item item = {*asset, strdup(stem), url.ptr ? strndup(url.ptr, url.len) : NULL};
    if (item.stem && (item.url || !url.ptr) && buf_reserve(&batch->items, sizeof item)) {
        BUF_PUSH(&batch->items, item);
        return (int)count_of(batch) - 1;
    }
    free(item.stem);
    free(item.url);
    return error_memory(err);
}

int store_batch_add(struct store_batch *batch, struct content content, const struct origin *origin,
                    struct asset *asset, struct error *err)
{
    TRY(blob_check_size(batch->store->config, content_size(content), err));
    TRY(start_item(batch, origin, asset, err));
    int written = blob_stage(&batch->staging, content, origin->declared_type, asset, err);
    TRY(written);
    batch->deduplicated += written ? 0 : asset->size;
    if (json_object_set_new(batch->hashes, asset->sha256, json_true()) < 0)
        return error_memory(err);
    return push_item(batch, asset, origin, NO_SPAN, err);
}

int store_batch_add_link(struct store_batch *batch, struct span url, const struct origin *origin,
                         struct asset *asset, struct error *err)
{
    if (!url.len || span_count(url, '\0'))
        return error_set(err, -EINVAL, "a link needs a URL");
    TRY(start_item(batch, origin, asset, err));
    struct span type = origin->declared_type;
    const char *extension = type.len ? media_extension_of_type(type) : NULL;
    span_copy(type.len ? type : SPAN("application/octet-stream"), asset->media.mime, MIME_SIZE);
    COPY_TEXT(asset->media.extension, extension ? extension : "bin");
    asset->is_link = true;
    return push_item(batch, asset, origin, url, err);
}

/* What only the project shares does not count: the sharing may end, and the scope needs an id that
 * it keeps. So too, what a person adds goes to their own scope. */
#define DUPLICATE(condition) SELECT_ASSETS " WHERE " condition " AND " IS_IN_SCOPE("a")

/* The asset that the scope already has for this item. Returns 1 or 0. */
static int find_duplicate(struct store_batch *batch, const struct item *item,
                          struct asset *duplicate, struct error *err)
{
    const struct asset *asset = &item->asset;
    const char *sql = DUPLICATE("sha256 = ?4 AND a.scope IN (" OWN_SCOPES ")");
    if (batch->is_attachment) /* an id never changes its bytes */
        sql = SELECT_ASSETS " WHERE a.id = ?5 AND ifnull(sha256, ?4) = ?4";
    else if (*asset->id)
        sql = DUPLICATE("?4 IN (sha256, link) AND a.id = ?5");
    else if (item->url)
        sql = DUPLICATE("link = ?4");
    return row_select(batch->store, duplicate, sql,
                      ARGS(TEXT(batch->scope.name), TEXT(batch->scope.shared_name), NUMBER(0),
                           TEXT(item->url ? item->url : asset->sha256), TEXT(asset->id)),
                      err);
}

/* The known asset learns what it lacked, and is kept at least as long as a new one would be. */
static int merge(struct store *store, struct asset *known, const struct asset *asset,
                 struct error *err)
{
    struct asset old = *known;
    if (!asset_has_bytes(known) && asset_has_bytes(asset)) {
        COPY_TEXT(known->sha256, asset->sha256);
        COPY_TEXT(known->blob_extension, asset->blob_extension);
        known->size = asset->size;
        known->media = asset->media;
    }
    known->pinned |= asset->pinned;
    if (asset->tier == TIER_NEEDED)
        known->tier = TIER_NEEDED;
    if (!*known->project)
        COPY_TEXT(known->project, asset->project);
    if (!*known->file_name)
        COPY_TEXT(known->file_name, asset->file_name);
    if (!*known->hint)
        COPY_TEXT(known->hint, asset->hint);
    asset_set_used(known, store, asset->used_at > known->used_at ? asset->used_at : known->used_at);
    return row_update(store, &old, known, err);
}

static int index_item(struct store_batch *batch, struct item *item, struct error *err)
{
    struct asset *asset = &item->asset;
    struct asset duplicate;
    int known = item->url ? 1 : blob_claim(batch->store, asset, err);
    TRY(known);
    batch->added += known ? 0 : asset->size;
    int found = known || batch->is_attachment ? find_duplicate(batch, item, &duplicate, err) : 0;
    TRY(found);
    if (!found && batch->is_attachment)
        return error_set(err, -EEXIST, "%s already has other bytes, or has been removed",
                         asset->id);
    if (!found)
        return row_insert(batch->store, asset, item->stem, item->url, err);
    TRY(merge(batch->store, &duplicate, asset, err));
    *asset = duplicate;
    /* A link that was fetched brings its blob into the batch. */
    if (json_object_set_new(batch->hashes, asset->sha256, json_true()) < 0)
        return error_memory(err);
    return 0;
}

/* Returns how many blobs of the trash to unlink. */
static int index_items(struct store_batch *batch, struct error *err)
{
    CLEANUP(transaction_release) struct transaction transaction = {0};
    TRY(blob_sync(&batch->staging, err));
    TRY(transaction_begin(&transaction, batch->store, DURABLE, err));
    lock_release(&batch->lock); /* the transaction has its own */
    for (size_t i = 0; i < count_of(batch); i++) {
        struct item *item = item_at(batch, i);
        bool is_needed = item->asset.tier == TIER_NEEDED;
        TRY(index_item(batch, item, err));
        if (is_needed)
            TRY(row_add_need(batch->store, item->asset.id, &batch->scope, err));
    }

    int trash =
        evict_for_write(batch->store, batch->hashes, batch->added, batch->scope.is_named, err);
    TRY(trash);
    TRY(transaction_commit(&transaction, err));
    return trash;
}

static void make_up_ids(struct store_batch *batch)
{
    for (size_t i = 0; i < count_of(batch); i++) {
        struct item *item = item_at(batch, i);
        const char *content = item->url ? item->url : item->asset.sha256;
        const char *earlier = json_string_value(json_object_get(batch->hashes, content));
        if (earlier)
            COPY_TEXT(item->asset.id, earlier);
        else
            reference_new_id(item->stem, item->asset.id);
        json_object_set_new(batch->hashes, content, json_string(item->asset.id));
    }
}

int store_batch_commit(struct store_batch *batch, struct error *err)
{
    if (batch->store->mode == STORE_READ_ONLY) {
        make_up_ids(batch);
        return 0;
    }
    int trash = count_of(batch) ? index_items(batch, err) : 0;
    lock_release(&batch->lock);
    if (trash > 0)
        trash_empty(batch->store, trash, 0, NULL);
    return trash < 0 ? trash : 0;
}

/* ---- Adding one thing ---- */

enum put_kind {
    PUT_BYTES,
    PUT_LINK,
    PUT_ATTACHMENT
};

static int put(struct store *store, const struct scope *scope, struct span content,
               enum put_kind kind, const struct origin *origin, struct asset *asset,
               struct error *err)
{
    CLEANUP(store_batch_freep) struct store_batch *batch = store_batch_new(store, scope);
    struct asset staged;
    if (!batch)
        return error_memory(err);
    batch->is_attachment = kind == PUT_ATTACHMENT;
    static const struct origin unknown;
    origin = origin ? origin : &unknown;
    TRY(kind == PUT_LINK
            ? store_batch_add_link(batch, content, origin, &staged, err)
            : store_batch_add(batch, (struct content){content, false}, origin, &staged, err));
    int code = store_batch_commit(batch, err);
    if (code == 0)
        *asset = *store_batch_asset(batch, 0);
    /* The caller still has the bytes of a put that was refused, so a blob that it wrote need not
     * stay. One that was there before may be the only copy, or the very file that was added. */
    if ((code == -ENOSPC || code == -EEXIST) && kind != PUT_LINK && !batch->deduplicated &&
        db_write(store, UNSYNCED, ADD_TO_TRASH,
                 ARGS(TEXT(staged.sha256), TEXT(staged.blob_extension)), NULL) == 0)
        trash_empty(store, 1, 0, NULL);
    return code;
}

int store_put(struct store *store, const struct scope *scope, struct span bytes,
              const struct origin *origin, struct asset *asset, struct error *err)
{
    return put(store, scope, bytes, PUT_BYTES, origin, asset, err);
}

int store_put_link(struct store *store, const struct scope *scope, struct span url,
                   const struct origin *origin, struct asset *asset, struct error *err)
{
    return put(store, scope, url, PUT_LINK, origin, asset, err);
}

int store_attach(struct store *store, struct asset *asset, struct span bytes, struct error *err)
{
    if (store->mode == STORE_READ_ONLY)
        return db_error(store, SQLITE_READONLY, err);
    struct asset link = *asset;
    struct scope scope = {.is_named = link.tier == TIER_NAMED};
    struct origin origin = {.id = link.id, .declared_type = span_of(link.media.mime)};
    TRY(put(store, &scope, bytes, PUT_ATTACHMENT, &origin, asset, err));
    COPY_TEXT(asset->name, link.name); /* the one that the caller's scope sees */
    return 0;
}

bool store_take_capacity_notice(struct store *store)
{
    int64_t times = 0;
    return store->is_over_capacity &&
           store_fact_add(store, CAPACITY_SUBJECT, "exceeded", 1, &times, NULL) == 0 && times == 1;
}

/* ---- When the store fails ---- */

static int write_in(const struct path *dir, struct span bytes, const char *extension,
                    struct path *where, struct error *err)
{
    TRY(path_format(where, err, "%s/%s.%s", dir->text, format_sha256(bytes).text,
                    extension && *extension ? extension : "bin"));
    return file_write(where->text, bytes, FILE_REPLACE, err);
}

int store_rescue(const struct config *config, struct span bytes, const char *extension,
                 struct path *where, struct error *err)
{
    struct path dir;
    if (!index_is_newer(config) && make_kept_dir(config, &dir, NULL) == 0 &&
        write_in(&dir, bytes, extension, where, NULL) == 0)
        return 0;
    int code = -1;
    for (int i = 0; code < 0 && i < SPARE_DIRS; i++)
        if ((code = store_spare_dir(i, &dir, err)) == 0)
            code = write_in(&dir, bytes, extension, where, err);
    return code;
}
