/* A host's read tool may stop in the middle of a payload, or before it. This reads the same lines
 * from the file again, with each payload whole. */
#pragma once

#include "hook/shared/call.h"

struct excerpt {
    struct buf file; /* empty if `text` is the host's own */
    struct span text;
    size_t first_line;
    bool is_complete; /* it reaches the last line that was asked for */
};

/* Find the lines of the event's file that `request` asks for. The host's own text is used if it
 * splits no payload. Returns false if that text was cut and the file cannot supply the rest, or if
 * the host refused a file that is too large even without its payloads. */
bool excerpt_find(struct call *call, const struct read_request *request, struct excerpt *excerpt);

/* Tell the model where these lines end, and keep its line numbers right. Either say which lines
 * `captured` joined into one, or, if the host puts numbers in its text, add edits that number the
 * lines. */
void excerpt_explain(struct call *call, const struct excerpt *excerpt,
                     struct capture_result *captured);

/* Append the whole of the event's file as the host shows it: with no BOM, and LF for CRLF. */
bool excerpt_read_file(struct call *call, struct buf *out);
