/* What `install` found and wrote, so that `uninstall` can put things back, and an upgrade can tell
 * our files from the user's. It is one JSON object in ~/.local/state/agent-media, keyed by path:
 *
 *   a folder that we made      true
 *   a file that we own         the SHA-256 of what we wrote
 *   a settings file            the parts of it that were empty; see settings_file.c
 *
 * It also lists the allow rules that we added. It holds none of the user's settings. Without it,
 * uninstalling still works, and only guesses about what is left empty. A NULL receipt remembers
 * nothing. */
#pragma once

#include <jansson.h>

#include "common/base/file.h"

/* A missing or damaged one reads as empty. */
json_t *receipt_load(void);
int receipt_save(const json_t *receipt, struct error *err);

/* Make the folders above `path`, and remember which were missing. */
int receipt_make_folders(json_t *receipt, const char *path, mode_t mode, struct error *err);

/* Drop the entry of `path`, and remove the folders above it that are ours and now empty. */
void receipt_forget(json_t *receipt, const char *path);
