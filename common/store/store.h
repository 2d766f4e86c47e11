/* The store: files named by their SHA-256 (blobs), and a SQLite index of assets. An asset is an id
 * for a blob, in one scope. Each module uses only those below it:
 *
 *   upkeep.c, verify.c     gc, removing, and deleting working files; checking and repair
 *   needs.c, holders.c     which assets the hosts' conversations still name
 *   copies.c               copies for tools
 *   store.c, find.c        reading and changing an asset; finding and listing
 *   batch.c                adding
 *   facts.c, savings.c     small texts about assets and conversations; statistics
 *   evict.c                what goes when it is old, or when the store is full
 *   blob.c                 the files in blobs/
 *   rows.c                 assets as rows, and which of them a scope can see
 *   index.c                the lock file, the connection, statements and transactions
 *   schema.c               the tables, and making a new index or one from a damaged one
 *   folder.c               where the files are
 *
 * Follow a screenshot. store_batch_add() takes a shared lock and calls blob_stage(), which hashes
 * the bytes and writes blobs/3f9a...png, unless it is there. store_batch_commit() syncs blobs/ and
 * then, in one transaction, inserts the row shot_1b2c3d4e and drops a few expired ones. The file
 * comes before its row, so a crash may leave a file with no row, which gc adopts, but never a row
 * with no file. Later, store_find() turns "shot_1b2c3d4e" into a `struct asset` if the caller's
 * scope can see it, and store_read() checks the blob against its hash and counts a use. Once it has
 * expired, some other write drops the row and lists the blob for trash_empty() to unlink.
 *
 * Any number of processes and threads may use one folder, each through its own handle. No wait
 * for another lasts longer than STORE_WAIT_MS; then the call fails with -EBUSY. A damaged index
 * is -EBADMSG, and a store of a newer format is -EPROTO. Every write is durable on return. */
#pragma once

#include "common/base/config.h"
#include "common/store/asset.h"

/* A new format needs an upgrade in schema.c, and a store in tests/fixtures/. */
#define STORE_FORMAT 3

enum {
    STORE_WAIT_MS = 5000
};

struct store;

enum store_mode {
    STORE_READ_WRITE,
    STORE_READ_ONLY, /* changes no file, not even a time of last use */
};

/* Touches nothing: the folder is opened on first use, and created by the first write.
 * `config` must outlive the store. NULL when out of memory. */
struct store *store_new(const struct config *config, enum store_mode mode);
void store_free(struct store *store);

static inline void store_freep(struct store **store)
{
    store_free(*store);
}

/* This handle belongs to a server, which may outlive an upgrade. A store of a newer format then
 * calls for a restart, and the message says so. */
void store_set_serving(struct store *store);

/* Open now, creating the store if need be, to learn early whether it works. */
int store_open(struct store *store, struct error *err);
bool store_exists(const struct store *store);
bool store_is_read_only(const struct store *store);
const struct config *store_config(const struct store *store);
struct identifier *store_identifier(struct store *store);

/* ---- Adding ---- */

/* Every field may be left zero. */
struct origin {
    const char *source;
    const char *file_name; /* a path or URL, of which only the last part is kept */
    const char *hint;      /* any text; it is shortened, and stripped of credentials */
    const char *stem;      /* to make the id from; by default the file name, or else the source */
    const char *parents;
    struct span declared_type;
    bool pinned;
    bool is_only_copy; /* it was taken out of a conversation, which now holds only its id */
    const char *id; /* only to copy an asset from another store; -EEXIST if it means other bytes */
};

/* Store `bytes`, which stay the caller's. Bytes that the scope can already see keep their id.
 * -EFBIG past the size limit; -ENOSPC when eviction cannot make room. */
int store_put(struct store *store, const struct scope *scope, struct span bytes,
              const struct origin *origin, struct asset *asset, struct error *err);

/* Store a signed URL, with its type in `origin`. The same URL keeps its id. */
int store_put_link(struct store *store, const struct scope *scope, struct span url,
                   const struct origin *origin, struct asset *asset, struct error *err);

/* Give a link its bytes, and update `*asset`. */
int store_attach(struct store *store, struct asset *asset, struct span bytes, struct error *err);

/* Returns true, once, after a write has left the store above its default capacity. */
bool store_take_capacity_notice(struct store *store);

#define STORE_CAPACITY_NOTICE                                                                      \
    "agent-media's store has grown past 2 GB, because it keeps the media of conversations that "   \
    "can still be resumed. To free space by deleting the least recently used, run: "               \
    "AGENT_MEDIA_CAPACITY_MB=1024 agent-media gc"

/* ---- Reading ---- */

/* Find an id or name, in any form that reference_read_id() takes. Fails with -ENOENT (unknown),
 * -ESTALE (expired, evicted or removed) or -EACCES (in another scope), suggesting a near id. */
int store_find(struct store *store, const struct scope *scope, const char *typed,
               struct asset *asset, struct error *err);

/* How a process that has the network asks about what other machines share. A process without one
 * refuses what they may have changed, rather than give a stale answer. */
struct store_remote {
    /* store_find() calls this once for an id that is unknown or has gone by any way but removal,
     * and for a shared name. It may add the asset or move the name, and return 0. -ENOENT keeps
     * the local answer; any other failure replaces it. */
    int (*fetch)(struct store *store, const struct scope *scope, const char *id, struct error *err);

    /* Bring the record of the asset's publication up to date. */
    int (*refresh_publication)(struct store *store, const struct asset *asset, struct error *err);
};

void store_set_remote(struct store *store, const struct store_remote *remote);
const struct store_remote *store_remote(const struct store *store); /* NULL if none is set */

/* Append the bytes, checked against their hash, and count this as a use.
 * A link with no bytes is -ENODATA, and the message says how to fetch them. A file that is missing
 * is -ENOENT, and one that fails its hash is -EBADMSG. */
int store_read(struct store *store, const struct asset *asset, struct buf *out, struct error *err);

/* As store_read(), but not a use: for browsing, which should not keep everything alive. */
int store_peek(struct store *store, const struct asset *asset, struct buf *out, struct error *err);

/* Count a use, and update `*asset`. Never fails: a store that cannot be written is still read. */
void store_touch(struct store *store, struct asset *asset);

/* The blob itself, to be read and not changed. */
int store_blob_path(const struct store *store, const struct asset *asset, struct path *path,
                    struct error *err);

/* A copy of the asset that a tool may edit or delete: a regular file named ID.EXTENSION, or
 * ID-2.EXTENSION and so on once that holds other bytes. This counts as a use.
 *
 * The copy goes in `folder`, an absolute path that is created if need be. If that is NULL or cannot
 * be written, it goes in a folder of our own. It is deleted when the asset is removed or expires,
 * or has not been asked for during the retention period, but never once it has been changed. */
int store_copy_into(struct store *store, const struct asset *asset, const char *folder,
                    struct path *path, struct error *err);

static inline int store_copy_path(struct store *store, const struct asset *asset, struct path *path,
                                  struct error *err)
{
    return store_copy_into(store, asset, NULL, path, err);
}

/* Append a link's URL. */
int store_link_url(struct store *store, const struct asset *asset, struct buf *url,
                   struct error *err);

/* Did these bytes first come into the store, in any scope, from `source`, and not before `since`?
 * False if unknown. */
bool store_first_came_from(struct store *store, const char *sha256, const char *source,
                           int64_t since);

/* Visit what `scope` can see, newest first, at most `limit` (0: all). A non-zero result from
 * `visit` ends the walk and is returned. `visit` may read the store, but must not change it. */
typedef int asset_visit_fn(void *context, const struct asset *asset);
int store_list(struct store *store, const struct scope *scope, size_t limit, asset_visit_fn *visit,
               void *context, struct error *err);

/* ---- Changing ---- */

/* What a person pins or names can be used throughout the asset's project, until they unpin it.
 * An asset with no project takes theirs, and one whose project's folder has gone becomes usable in
 * theirs. `scope` is NULL for a pin that nobody asked for. */
int store_pin(struct store *store, const struct scope *scope, const struct asset *asset,
              bool pinned, struct error *err);

/* Add an alias, and pin the asset. A name that means another asset is -EEXIST, unless `move`. */
int store_name(struct store *store, const struct scope *scope, const struct asset *asset,
               const char *name, bool move, struct error *err);

/* -EACCES for an asset that the scope can see but does not own, and so must not cause to go. */
int store_check_owner(const struct scope *scope, const struct asset *asset, struct error *err);

/* Fails as store_check_owner() does. */
int store_remove(struct store *store, const struct scope *scope, const struct asset *asset,
                 struct error *err);

/* Make each asset of the scope's project whose id is in `text` usable in that scope and its later
 * forks. Call it only with what the person typed or picked. A text with no id does not open the
 * store. Returns how many assets the scope could not use before. */
int store_grant_mentioned(struct store *store, const struct scope *scope, struct span text,
                          struct error *err);

/* Let `child` see what `parent` could see at the time `until`: a forked conversation. */
int store_inherit(struct store *store, const char *child, const char *parent, int64_t until,
                  struct error *err);
