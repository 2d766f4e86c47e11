/* One of a host's settings files: read, edited in memory, and then written whole or not at all. */
#pragma once

#include "cli/install/receipt.h"
#include "cli/install/site.h"
#include "common/hosts/registered.h"

/* Start from `{0}`. */
struct settings_file {
    const struct location *place;
    struct path path;
    struct tree original; /* as it was read; it has the text even if that does not parse */
    struct tree tree;
    const char *needed_key; /* the host refuses the file without it; may be NULL */
    bool in_project;
    bool is_missing;
    bool is_to_delete;
};

/* A missing file, or a place that this host lacks, reads as empty. */
int settings_file_load(struct settings_file *file, const struct site *site,
                       const struct location *place, struct error *err);
void settings_file_release(struct settings_file *file);

/* After uninstalling's edits: a table or list that they left empty goes, unless the receipt says
 * that it was there, empty, before we were installed. So does a file that we made. */
int settings_file_tidy(struct settings_file *file, json_t *receipt, struct error *err);

/* Refuses a path whose folder, or the nearest that exists above it, cannot be written. */
int settings_check_folder(const char *path, struct error *err);

/* Writes through a symlink, and keeps the mode and owner. Refuses a file that is read-only, or
 * that has changed since it was loaded. */
int settings_file_check(const struct settings_file *file, struct error *err);
int settings_file_save(const struct settings_file *file, json_t *receipt, struct error *err);

/* Before installing's edits are saved: put in the receipt what settings_file_tidy() will need. */
void settings_file_remember(struct settings_file *file, json_t *receipt);
