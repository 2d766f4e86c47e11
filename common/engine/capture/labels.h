/* The file name and the prompt that stand beside a payload, from which its asset gets an id and a
 * hint. They are only labels, so the text is not parsed: a wrong or missing one loses no data. */
#pragma once

#include "common/store/asset.h"

/* Start from `{0}`. Each is empty if it was not found. */
struct labels {
    struct buf file_name;
    struct buf prompt;
};

void labels_read(struct span document, struct span payload, struct labels *labels);
void labels_release(struct labels *labels);

/* The hint that a call's JSON arguments give to all its assets. `otherwise` may be NULL. */
void labels_of_call(struct span arguments, const char *otherwise, char hint[HINT_SIZE]);
