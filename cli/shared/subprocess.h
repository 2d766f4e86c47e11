/* Running other programs. */
#pragma once

#include "common/base/buf.h"

/* `words[0]` is looked up on PATH. Its stdout and stderr are appended to `output`. A failure to
 * start (-ENOENT when there is no such program), a status other than 0, and a run of more than
 * half a minute are errors. */
int subprocess_run(const char *const *words, struct span input, struct buf *output,
                   struct error *err);

/* The same, for a server that stops at the end of its input, even with requests unanswered. Its
 * stdin stays open until its output has `awaited` in it. */
int subprocess_ask(const char *const *words, struct span input, const char *awaited,
                   struct buf *output, struct error *err);

/* Show a file in the system's viewer. The opener may run for as long as the viewer does, so only a
 * failure within its first second is reported. */
int subprocess_open(const char *path, struct error *err);
