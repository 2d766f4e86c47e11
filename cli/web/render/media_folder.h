/* The folder beside a report that holds its media. Each file lies at HASH/NAME, where HASH is the
 * start of its SHA-256. So files keep their own names without clashing, and a file proves by its
 * place that render wrote it and that nobody has changed it since. */
#pragma once

#include "common/base/file.h"

/* report.md has report_files, as when a browser saves a page. */
int media_folder_of(const char *page_path, struct path *dir, struct error *err);

/* Write `bytes` unless they are already there, and append their address relative to the page. */
int media_folder_add(const char *dir, const char *name, struct span bytes, bool force,
                     struct buf *url, struct error *err);

/* Delete the files that render wrote, unless `page`, its source or a file beside the folder
 * mentions them. Warns of each other file that `page` does not use, since it would be shared too.
 */
void media_folder_prune(const char *dir, struct span page, const char *source_path);
