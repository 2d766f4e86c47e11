/* Finds payloads in text, in one pass, as spans. A payload is a file written as text, that the text
 * around it declares (as a data URI does) or that its own bytes prove (by a signature and a
 * header).
 *
 * The text may be JSON as it is written, at any depth of escaping. A payload's span never splits an
 * escape or unbalances a quote, so anything free of quotes and backslashes can stand in its place.
 *
 *   scanner.c           chooses where to look, and decides whether a payload starts there
 *   cluster.c           skips ordinary text, by counting long runs of base64's characters
 *   declaration.c       reads what declares a payload: a data URI, a member's name, a type
 *   run.c               reads base64 to its end, over line breaks (separator.c) and escapes
 *                       (escape.c), decoding each line (line.c)
 *   join.c              reads base64 in pieces with any other text between them
 *   quoted_printable.c  reads base64 in HTML mail
 *   numbers.c           reads hex, and Node's Buffer
 *   binary.c            finds a binary file that was printed as text
 *   signed_url.c        finds signed URLs; capture calls it on the text between payloads
 *
 * Take the output of `base64 logo.png; echo done`, inside a JSON string:
 *
 *     "stdout":"iVBORw0KGgo...\nk3Jd8f...\nAAAASUVORK5CYII=\ndone"
 *
 * 1. cluster_find() stops at the first line, since it and the next ones are long enough together.
 * 2. Its first 16 characters decode to PNG's signature. read_head() decodes 4 KB, and the header
 *    parses, so the payload is proven. It has to be, since the name "stdout" declares nothing.
 * 3. run_read() takes each line that has the same width and follows the same "\n", then the short
 *    last line and its padding. Without padding, the PNG's own end would tell "done" from base64.
 * 4. scanner_next() returns the span from "iVBOR" to "=", and the bytes. The next call goes on
 *    from "\ndone".
 *
 * Time is linear in the text: each attempt that reads far and fails records how far it got. */
#pragma once

#include "common/base/limits.h"
#include "common/base/reference.h"
#include "common/media/formats.h"
#include "common/media/media.h"
#include "common/scan/binary.h"

enum payload_state {
    PAYLOAD_WHOLE,
    PAYLOAD_BROKEN, /* it stops before its file does */
    PAYLOAD_TOO_LARGE,
    PAYLOAD_BINARY,  /* a binary file printed as text, whose bytes are lost */
    PAYLOAD_RESUMED, /* more of the previous payload, after a cut or some text */
};

struct payload {
    enum payload_state state;
    enum reference_form form; /* never FORM_DATA_URI: the header is for the caller to judge */
    struct span text;         /* with the header of a data URI */
    struct span base64;       /* without that header, in the encoding that `form` names */
    struct span gap; /* what stands between its first two lines or pieces, if it has several */
    /* For FORM_BYTE_ARRAY: the quote to put around its replacement, to make that a string. */
    struct span quote;
    /* For PAYLOAD_BINARY: how many times it is escaped as a JSON string. */
    int depth;
    size_t size;
    struct span bytes; /* if whole or broken; valid until the next scanner_next() */
    bool is_undecoded; /* `base64` is large and plain, so `bytes` is absent */
    char declared_type[MIME_SIZE];
};

/* Is this only a short start of a file, as `head -c 600` prints? That is left in the text. */
static inline bool payload_is_stump(const struct payload *payload)
{
    return (payload->state == PAYLOAD_BROKEN || payload->state == PAYLOAD_BINARY) &&
           payload->base64.len < LONG_PAYLOAD_CHARS_MIN;
}

/* Set the first group of fields, and leave the rest zero. */
struct scanner {
    struct span text;
    size_t size_max;
    /* Read only this much of each payload, to learn whether there may be one. 0 reads all. */
    size_t symbols_max;
    const char *fields; /* more members that hold only media, with commas between; or NULL */
    /* The first SIGNATURE_BYTES of some known files. Data that starts with one counts as
     * declared. */
    struct span known_heads;
    bool is_declared; /* all of the text is base64, such as a media block's data */
    bool may_leave_undecoded;
    bool is_file; /* the model may edit the text, so code between pieces must stay visible */

    /* What the scanner noticed on its way. It saves the caller a second pass over a text with no
     * payload. */
    bool saw_long_query; /* a long query string, as a signed URL has */
    bool saw_block_type; /* a member "type" that is not "text" */

    size_t at;
    size_t run_end;  /* the end of the base64-like bytes that `at` is in */
    size_t mark_at;  /* where the search for marks goes on: see simd->find_mark() */
    size_t last_end; /* where the last payload ended */
    bool was_cut;    /* a tool or a host cut the last payload short */
    struct {
        const char *end;
        size_t width;
        size_t count;
    } lines; /* the latest lines of equal width that started no payload */
    /* How far failed attempts have read, so that no later line starts the same one again. */
    const char *measured_end;
    const char *joined_end;
    const char *hex_end;
    /* The end of a file that was left in the text. Nothing inside it is taken either. */
    const char *refused_end;
    struct refusals {
        size_t until;
        int count;
    } refusals[MEDIA_FORMATS_MAX + 1]; /* the last is for base64 of base64 */
    struct binary_reader binary;
    struct buf scratch;
};

void scanner_release(struct scanner *scanner);

/* Returns false at the end of the text, or when memory runs out, which sets
 * `scanner->scratch.failed`. */
bool scanner_next(struct scanner *scanner, struct payload *payload);
