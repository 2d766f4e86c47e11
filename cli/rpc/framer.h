/* MCP's stdio framing: one message a line. */
#pragma once

#include "cli/rpc/rpc.h"

enum frame_kind {
    FRAME_MESSAGE,
    FRAME_JUNK,    /* not JSON */
    FRAME_REFUSED, /* past a limit; `text` and `message` are only its outline */
};

struct frame {
    enum frame_kind kind;
    struct buf text; /* the line with its end; the receiver may take it */
    struct rpc message;
    struct error fault; /* unless FRAME_MESSAGE */
};

/* What can still be known of a message that is too large or too deep to hold: whom to tell.
 *
 * An outline is the message, or each message of a batch, with its nested values and long strings
 * emptied. It is made in one pass over any number of pieces, in bounded memory, because many
 * servers write the id last. */
struct outline {
    struct buf text;
    size_t depth;
    size_t kept_depth;   /* 1 for a message, 2 for a batch */
    size_t string_start; /* in `text` */
    size_t string_len;
    bool in_string;
    bool escaped;
};

/* Set the first three fields, and leave the rest zero. */
struct framer {
    size_t limit;
    void (*receive)(void *context, struct frame *frame);
    void *context;

    struct buf line;
    struct outline outline;
    int refusal; /* why the present line is not being kept, or 0 */
};

/* Hand each line that `bytes` completes to `receive`. */
void framer_feed(struct framer *framer, struct span bytes);

/* Feed it all that `fd` gives, even a last line that has no end. Once `stop_fd` (-1: none) is
 * readable, only what `fd` already holds is read. */
void framer_pump(struct framer *framer, int fd, int stop_fd);

/* Fail each call in a refused frame: a request is answered to its `sender`, and the `receiver` of a
 * response (NULL: nobody) gets an error in its place. */
void frame_refuse(const struct frame *frame, const struct sink *sender,
                  const struct sink *receiver);
