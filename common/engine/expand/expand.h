/* Turns the references in a tool's input back into data. The hook, the proxy, the `expand` command
 * and the library share this. */
#pragma once

#include "common/base/splice.h"
#include "common/engine/expansions.h"
#include "common/store/store.h"

/* One change to a file. Each text is a JSON string inside the tool's input. */
struct text_edit {
    struct span old_text; /* absent when the whole file or cell is replaced */
    struct span new_text;
    bool replaces_all;
};

struct expand_options {
    struct store *store;
    const struct scope *scope;
    const char *path; /* the file that is being written, or NULL */
    /* The file's present text, or absent. A reference to a payload in it is spelled as that payload
     * is, if the text around it allows. A reference that the file holds as text stays text. */
    struct span original;
    bool writes_plain; /* give every reference its plain form, whatever the file has */
    /* A larger expansion fails with -E2BIG. 0 means no limit. */
    size_t limit;
    const char *const *id_members; /* members that are not expanded; NULL ends the list */
    struct expansions *expansions; /* gets a record of each expansion; may be NULL */
    struct buf *report;            /* gets one line on what was expanded; may be NULL */
};

/* Each of these functions adds its replacements to `edits`, which stays empty when there is nothing
 * to expand. They fail if a reference does not resolve, or if the input would lose or damage data.
 * The call must then not go ahead, and the message tells the model what to do. */
int expand_text(const struct expand_options *options, struct span text, struct splice *edits,
                struct error *err);

/* Expand every string, at any depth, of a valid JSON document. */
int expand_json(const struct expand_options *options, struct span value, struct splice *edits,
                struct error *err);

/* Expand the input of a host's own tool, which makes these changes to `options->path`. */
int expand_file_input(const struct expand_options *options, struct span input,
                      const struct text_edit *changes, size_t count, struct splice *edits,
                      struct error *err);

/* Expand the arguments of a tool that we know nothing about. If an argument names a file, the tool
 * is assumed to write that file. */
int expand_arguments(const struct expand_options *options, struct span arguments,
                     struct splice *edits, struct error *err);

/* Might `text` hold a reference or a placeholder, or be the input of an edit that replaces every
 * match? A quick test that touches no file. */
bool expand_is_needed(struct span text);
