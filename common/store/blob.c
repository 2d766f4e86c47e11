#include "common/store/blob.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/sha2.h>
#include <sys/mman.h>

#include "common/base/system.h"
#include "common/store/rows.h"

#define LARGE_BLOB_SIZE (4 * MB)

/* Past this many blobs, one sync of the file system costs less than one for each. */
#define SINGLE_SYNCS_MAX (SYSTEM_LINUX ? 64 : SIZE_MAX)

int blob_path(const struct store *store, const char *sha256, const char *extension,
              struct path *path, struct error *err)
{
    struct path dir;
    TRY(store_path(store->config, BLOBS_DIR, &dir, err));
    size_t digits = strspn(sha256, "0123456789abcdef");
    if (digits != SHA256_TEXT_SIZE - 1 || sha256[digits] || !*extension || strchr(extension, '/'))
        return db_damaged(store, "an asset has an invalid hash or extension", err);
    return path_format(path, err, "%s/%s.%s", dir.text, sha256, extension);
}

int store_blob_path(const struct store *store, const struct asset *asset, struct path *path,
                    struct error *err)
{
    if (!asset_has_bytes(asset))
        return error_set(err, -ENODATA,
                         "%s is a signed URL that has not been downloaded; use " REFERENCE_PREFIX
                         "%s/url, or run 'agent-media fetch %s' first",
                         asset->id, asset->id, asset->id);
    return blob_path(store, asset->sha256, asset->blob_extension, path, err);
}

int blob_check_size(const struct config *config, uint64_t size, struct error *err)
{
    if (size > (uint64_t)config->asset_max)
        return error_set(err, -EFBIG, "%s is over the limit of %s; raise AGENT_MEDIA_MAX_MB",
                         format_size(size).text, format_size((uint64_t)config->asset_max).text);
    if (size > (uint64_t)config->capacity)
        return error_set(err, -ENOSPC,
                         "%s is over the store's capacity of %s; raise AGENT_MEDIA_CAPACITY_MB",
                         format_size(size).text, format_size((uint64_t)config->capacity).text);
    return 0;
}

/* Bytes that the index knows keep their file name and type. Returns 1 if they are known. */
static int describe(struct store *store, struct span bytes, struct span declared_type,
                    struct asset *asset, struct error *err)
{
    struct asset holder;
    int known = store->index.db ? row_holding(store, asset->sha256, &holder, err) : 0;
    TRY(known);
    if (known && holder.media.recognised)
        asset->media = holder.media;
    else
        media_identify(&store->identifier, bytes, declared_type, &asset->media);
    COPY_TEXT(asset->blob_extension, known ? holder.blob_extension : asset->media.extension);
    return known;
}

static int sync_path(const char *path, int (*sync_fd)(int), struct error *err)
{
    CLEANUP(closep) int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd < 0 || sync_fd(fd) < 0 ? error_errno(err, "cannot sync %s", path) : 0;
}

static int hash_and_write(struct partial_file *file, struct content content, struct asset *asset,
                          struct error *err)
{
    CLEANUP(freep) char *room = malloc(CONTENT_PIECE_SIZE);
    if (!room)
        return error_memory(err);
    struct sha256_ctx hash;
    sha256_init(&hash);
    for (struct span piece; (piece = content_next(&content, room)).len;) {
        sha256_update(&hash, piece.len, (const uint8_t *)piece.ptr);
        TRY(partial_file_add(file, file->path.text, piece, err));
    }
    COPY_TEXT(asset->sha256, format_digest(&hash).text);
    return 0;
}

/* The disk works while the rest is hashed. So the file is written before we know whether the store
 * has it, and simply replaces one that it has. */
static int stage_large(struct staging *staging, struct content content, struct span declared_type,
                       struct asset *asset, struct error *err)
{
    struct path path;
    CLEANUP(partial_file_release) struct partial_file file = {.fd = -1};
    TRY(store_path(staging->store->config, BLOBS_DIR, &path, err));
    TRY(file_make_dirs(path.text, 0700, err));
    TRY(partial_file_open(&file, path.text, FILE_REPLACE | FILE_NO_DIR_SYNC, err));
    TRY(hash_and_write(&file, content, asset, err));

    /* Only the few pages that tell its type and size are touched. */
    char *mapped = mmap(NULL, asset->size, PROT_READ, MAP_PRIVATE, file.fd, 0);
    if (mapped == MAP_FAILED)
        return error_errno(err, "cannot read %s", file.path.text);
    int known =
        describe(staging->store, (struct span){mapped, asset->size}, declared_type, asset, err);
    munmap(mapped, asset->size);
    TRY(known);
    TRY(store_blob_path(staging->store, asset, &path, err));
    bool is_new = !known && access(path.text, F_OK) < 0;
    TRY(partial_file_finish(&file, path.text, err));
    staging->count++;
    return is_new;
}

int blob_stage(struct staging *staging, struct content content, struct span declared_type,
               struct asset *asset, struct error *err)
{
    asset->size = content_size(content);
    if (content.is_base64 ||
        (asset->size >= LARGE_BLOB_SIZE && staging->store->mode == STORE_READ_WRITE))
        return stage_large(staging, content, declared_type, asset, err);
    struct span bytes = content.text;
    COPY_TEXT(asset->sha256, format_sha256(bytes).text);
    int known = describe(staging->store, bytes, declared_type, asset, err);
    if (known < 0 || staging->store->mode == STORE_READ_ONLY)
        return known < 0 ? known : !known;
    struct path path;
    TRY(store_blob_path(staging->store, asset, &path, err));
    /* Comparing costs far less than writing, and heals a blob that was damaged. */
    bool is_there = file_holds(path.text, bytes);
    if (is_there && known)
        return 0;
    bool sync_later = ++staging->count > SINGLE_SYNCS_MAX && !known;
    /* It has no row, so whoever wrote it may have been killed before syncing. */
    if (is_there)
        return sync_later ? 0 : sync_path(path.text, system_sync, err);
    TRY(file_make_dirs(path_parent(path.text).text, 0700, err));
    TRY(file_write(path.text, bytes, FILE_REPLACE | (sync_later ? FILE_UNSYNCED : FILE_NO_DIR_SYNC),
                   err));
    return 1;
}

int blob_sync(const struct staging *staging, struct error *err)
{
    struct path dir;
    TRY(store_path(staging->store->config, BLOBS_DIR, &dir, err));
    if (staging->count > SINGLE_SYNCS_MAX)
        TRY(sync_path(dir.text, system_sync_file_system, err));
    return staging->count ? file_sync_dir(dir.text, err) : 0;
}

int blob_claim(struct store *store, struct asset *asset, struct error *err)
{
    struct asset holder;
    int known = row_holding(store, asset->sha256, &holder, err);
    TRY(known);
    if (!known)
        return db_run(store, "UPDATE totals SET bytes = bytes + ?", ARGS(NUMBER(asset->size)), err);
    /* Bytes with no signature, declared as two types at once, were staged under two names. */
    if (strcmp(holder.blob_extension, asset->blob_extension) != 0) {
        TRY(db_run(store, ADD_TO_TRASH, ARGS(TEXT(asset->sha256), TEXT(asset->blob_extension)),
                   err));
        COPY_TEXT(asset->blob_extension, holder.blob_extension);
    }
    return 1;
}

int store_peek(struct store *store, const struct asset *asset, struct buf *out, struct error *err)
{
    struct path path;
    TRY(store_blob_path(store, asset, &path, err));
    size_t start = out->len;
    int code = file_read_regular(path.text, 0, SIZE_MAX, out, err);
    if (code == 0 &&
        strcmp(format_sha256(span_skip(buf_span(out), start)).text, asset->sha256) == 0)
        return 0;
    buf_truncate(out, start);
    if (code < 0 && code != -ENOENT)
        return code;
    return error_set(err, code == -ENOENT ? code : -EBADMSG,
                     "the file of %s is %s; add the same bytes again, or " REPAIR_ADVICE, asset->id,
                     code == -ENOENT ? "missing" : "damaged");
}

#define IS_OLDEST_TRASH "rowid IN (SELECT rowid FROM trash ORDER BY rowid LIMIT ?)"

int trash_empty(struct store *store, int64_t limit, int64_t timeout, struct error *err)
{
    CLEANUP(lock_release) struct lock_guard lock = {0};
    CLEANUP(transaction_release) struct transaction transaction = {0};
    CLEANUP(db_donep) sqlite3_stmt *row = NULL;
    TRY(lock_exclusive(&lock, store, timeout, err));
    TRY(transaction_begin(&transaction, store, UNSYNCED, err));
    int more =
        db_query(store, &row,
                 "SELECT * FROM trash t WHERE " IS_OLDEST_TRASH " AND NOT EXISTS(SELECT 1"
                 " FROM assets WHERE sha256 = t.sha256 AND blob_extension = t.blob_extension)",
                 ARGS(NUMBER(limit)), err);
    for (struct path path; more > 0; more = db_next(store, row, err))
        if (blob_path(store, db_text(row, 0), db_text(row, 1), &path, NULL) == 0 &&
            unlink(path.text) < 0 && errno != ENOENT)
            return error_errno(err, "cannot delete %s", path.text);
    TRY(more);
    TRY(db_run(store, "DELETE FROM trash WHERE " IS_OLDEST_TRASH, ARGS(NUMBER(limit)), err));
    return transaction_commit(&transaction, err);
}
