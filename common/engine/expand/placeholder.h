/* Placeholders are the two texts that capture leaves where no reference can stand: a [media
 * omitted: ...] note, and the [private image {...}; ...] text of a whole media block. Neither may
 * be written in place of real data. */
#pragma once

#include "common/base/reference.h"

struct placeholder {
    /* Its start: from the opening bracket, as far as is needed to tell it from others. */
    struct span text;
    char id[ID_SIZE]; /* "" for a note */
};

/* Take the next placeholder from `*rest`, at any depth of escaping. Examples such as [media
 * omitted: REASON] are skipped. */
bool placeholder_next(struct span *rest, struct placeholder *placeholder);

/* The JSON text block in `text` that `placeholder` is the text of, or absent. */
struct span placeholder_block(struct span text, const struct placeholder *placeholder);

/* Append the media block `media`, with any change made to the members that capture copied from
 * it into `text_block`. */
void placeholder_restore(struct buf *out, struct span media, struct span text_block);
