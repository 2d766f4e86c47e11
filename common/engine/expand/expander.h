/* The state of one expansion, for use inside this folder. Call expander_begin(), then
 * expander_check_references() on all the input, expander_expand() on each text, and
 * expander_check_loss(). */
#pragma once

#include "common/engine/expand/expand.h"
#include "common/engine/expand/original.h"

enum {
    SOURCES_MAX = 8
};

/* Another file, which some of the references were read from. */
struct source {
    struct buf path, text;
    struct original original;
};

struct expander {
    const struct expand_options *options;
    struct error *err;
    bool is_from_model; /* it is a tool's input, and not a program's document */
    /* The input is from a model or may reach a file, so it is checked for lost data. */
    bool is_guarded;
    bool writes_text; /* the input is known to become the file's text */
    enum line_ends line_ends;

    struct original original;
    /* The original's media blocks, read only if the input has the text of one. */
    struct original blocks;
    struct source sources[SOURCES_MAX];
    size_t source_count;
    size_t planned_size, size;
    int reported;
    int placeholders_compared;
    /* The id of a mention that may have been meant as a reference to its data. */
    char left_as_text[ID_SIZE];
};

/* One text that is being expanded. */
struct passage {
    struct span text;
    bool is_escaped; /* the text is the inside of a JSON string */
    bool is_edit;
    struct span before, after; /* the original's view around what an edit replaces, if known */
    struct splice *edits;
};

/* Does `text` hold the start of a reference, a note or a [private ...] text? */
bool text_has_stand_in(struct span text);

/* Scan the original. Unless the input is an edit, it replaces all of that text. */
int expander_begin(struct expander *expander, struct span input, bool is_edit);
void expander_release(struct expander *expander);

/* Fail if a reference in `input` does not resolve, or if together they pass the size limit. */
int expander_check_references(struct expander *expander, struct span input);

/* Find the first part of the original that the model saw as `old`. It stays absent if there is
 * none. */
int expander_find_old_text(struct expander *expander, struct span old, struct span *found);

/* Add the edits that expand one text to `passage->edits`. */
int expander_expand(struct expander *expander, struct passage *passage);

/* Refuse a call that removes a payload and writes a new mention. This is checked at the end of the
 * call, since a later edit may put back what an earlier one removed. */
int expander_check_loss(const struct expander *expander);
