/* Reads a file whose base64 is cut into pieces that are all separated by the same text, the gap. A
 * gap may be `";\ns += "`, `<br>`, a table's border or a terminal's colour codes. Since it could be
 * anything, the pieces count only if together they make one whole file. */
#pragma once

#include "common/scan/run.h"

/* Might joining do better than run_read() did? It might if `run` stops before its file does, or if
 * the plus signs that end its lines are not base64. */
bool join_could_improve(const struct run *run);

/* Read the pieces that start `text`. `options` must have a format. `*reached` is set to how far
 * reading went, also on failure. */
bool join_read(struct span text, const struct run_options *options, struct buf *scratch,
               struct run *run, const char **reached);
