/* Where the store's files are. docs/store.md says what each holds. */
#pragma once

#include "common/base/config.h"

#define INDEX_FILE "index.db"
#define NEW_INDEX_FILE INDEX_FILE ".new"
#define LOCK_FILE "lock"
#define LOST_ROWS_FILE "lost-rows"
#define RESERVE_FILE "reserve"
#define BLOBS_DIR "blobs"
#define CALLS_DIR "calls"
#define COPIES_DIR "copies"
#define KEPT_DIR "kept"
#define GALLERIES_DIR "gallery"
#define GALLERY_FILES_DIR "gallery-files" /* in each gallery; its files are named HASH-... */

/* The store's folder may be one that the user also keeps files in, so ours must be told apart. */
#define CALL_NAME_PREFIX "agent-media-"
#define CALL_FILE_PREFIX CALLS_DIR "/" CALL_NAME_PREFIX

/* The path of a file or folder in the store. */
int store_path(const struct config *config, const char *name, struct path *path, struct error *err);
bool store_has_file(const struct config *config, const char *name);
DIR *store_open_dir(const struct config *config, const char *name); /* NULL on failure */

/* Does blobs/ hold any finished file? */
bool store_has_blobs(const struct config *config);

enum {
    SPARE_DIRS = 3
};

/* Make agent-media-UID in $TMPDIR, /tmp or /var/tmp, for when the store cannot be written.
 * Fails unless it is a folder that only this user can open. */
int store_spare_dir(int choice, struct path *dir, struct error *err);

/* kept/ holds files that are not in the index, and may be the only copy of something. */
int make_kept_dir(const struct config *config, struct path *dir, struct error *err);

/* Move a file of the store to kept/NAME. Its retention period starts now. */
int kept_move_in(const struct config *config, const char *path, const char *name,
                 struct error *err);

/* Deleting an asset starts with a write to the index, which a full disk refuses. So the store sets
 * some space aside in a file, and deletes that first. */
void reserve_make(const struct config *config);

/* False if there was no such file. */
bool reserve_spend(const struct config *config);
