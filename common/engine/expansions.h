/* What expansion handed to one tool call. Capture uses it to give an echo its reference back,
 * and to record which ids a new asset came from. Start from `{0}`. */
#pragma once

#include "common/base/reference.h"
#include "common/store/asset.h"

enum {
    EXPANSIONS_MAX = 64
};

struct expansion {
    char id[ID_SIZE];
    enum reference_form form;
    char *path; /* for FORM_PATH */
};

struct expansions {
    struct expansion *items;
    size_t count;
};

void expansions_release(struct expansions *expansions);

/* `path` may be NULL. A repeat is ignored, and so is anything past EXPANSIONS_MAX. */
void expansions_add(struct expansions *expansions, const char *id, enum reference_form form,
                    const char *path);

bool expansions_have(const struct expansions *expansions, const char *id);

/* The ids, once each, with spaces between, as many as fit. */
void expansions_list_ids(const struct expansions *expansions, char ids[PARENTS_SIZE]);
