/* A media block is a JSON object whose base64 a host sends to its model as an image, a document or
 * audio. A reference cannot stand in for its data, so the whole object is replaced by one that
 * holds text. The shapes of the hosts are listed in media_block.c. */
#pragma once

#include "common/base/buf.h"

enum block_kind {
    BLOCK_IMAGE,
    BLOCK_PDF,
    BLOCK_OTHER, /* audio, or a resource of another type */
};

/* Strings are given without their quotes, and still escaped. */
struct media_block {
    enum block_kind kind;
    struct span whole;
    struct span data;
    struct span type; /* the declared media type; may be absent */
    bool lacks_type;  /* it is absent, and this shape needs it */
    struct span uri;  /* of an MCP resource; may be absent */
    struct span next; /* the block after it, if the caller sets that */
};

/* Read a checked JSON value as a block of any shape. False if it is none. */
bool media_block_read(struct span value, struct media_block *block);

/* The same, for MCP and Anthropic content blocks only. */
bool media_block_read_content(struct span value, struct media_block *block);

/* Append the object to put in place of the block `whole`, so that the model reads `text` there. */
void media_block_write_text(struct buf *out, struct span whole, struct span text);
