/* Finds a binary file that was printed as text, as by `cat logo.png`. Decoding it as UTF-8 turned
 * many of its bytes into U+FFFD, so it cannot be recovered, but its signature and control
 * characters survive.
 *
 * Text inside the file, such as a picture's XMP metadata, looks the same as text that follows the
 * file. So the file is read as separate pieces, and readable text between them is left in place. */
#pragma once

#include "common/base/buf.h"

enum {
    BINARY_DEPTH_MAX = 4
};

/* Start from `{0}`, and keep it for one text. */
struct binary_reader {
    const char *searched; /* the text before this has been searched */
    const char *resumes;  /* where the search for more pieces of the last file goes on; or NULL */
    const char *mime;
    int depth; /* how many times that file is escaped as a JSON string */
    /* For each depth, how far we have searched for the end of a PDF. */
    const char *pdf_reached[BINARY_DEPTH_MAX + 1];
};

struct binary_piece {
    struct span text;
    const char *mime; /* NULL for a later piece of the same file */
};

/* Read the first piece in `text` that starts at or before `nul`, which is a NUL or a "\u0000". */
bool binary_read(struct binary_reader *reader, struct span text, const char *nul,
                 struct binary_piece *piece);

/* Append `text` with `depth` levels of JSON escaping removed. */
void binary_unescape(struct buf *out, struct span text, int depth);
