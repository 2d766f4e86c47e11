/* The original is the text of a file that is about to be overwritten or copied. This lists each
 * place in it where the model saw a reference. */
#pragma once

#include "common/engine/expand/place.h"
#include "common/store/store.h"

enum occurrence_kind {
    OCCURS_DATA,    /* a payload, media block or signed URL, whose key is its SHA-256 */
    OCCURS_LITERAL, /* a reference or mention that the file holds as text, whose key is its id */
};

struct occurrence {
    enum occurrence_kind kind;
    enum reference_form form;   /* never FORM_DATA_URI, since a header is just text */
    char key[SHA256_TEXT_SIZE]; /* "" for a payload that is broken or too large */
    struct spelling spelling;
    size_t start, end; /* in the view */

    /* Occurrences with the same key follow each other, in the file's order. The members after
     * `first` are set only in the first of them. */
    struct occurrence *first;
    size_t count;
    size_t next;     /* the one after the last that was matched */
    ssize_t balance; /* how many the call writes, less how many it replaces */
};

/* How the line ends of a file are made comparable with those of the new text. */
enum line_ends {
    LINE_ENDS_KEPT,
    /* For a whole text. In a file with mixed line ends, a payload keeps its own. */
    LINE_ENDS_LF_IF_ALL_CRLF,
    LINE_ENDS_LF, /* for an edit: hosts look for its old text with every CRLF as LF */
};

/* Start from `{0}`. */
struct original {
    struct span text;  /* as UTF-8; absent if there is no file */
    struct buf view;   /* that text with a token for each occurrence: see place.h */
    bool has_payloads; /* of any kind, even broken */
    bool had_crlf;     /* every line ended with CRLF, which `text` has as LF */

    struct buf converted;
    struct buf in_order; /* the occurrences, as the file has them */
    struct buf by_key;   /* the same, sorted, and with their places and counts */
};

void original_release(struct original *original);

/* Scan `text`, which must outlive `original`. */
int original_read(struct original *original, struct span text, enum line_ends line_ends,
                  const struct config *config, struct error *err);

/* Like original_read(), for the media blocks that `capture` replaces as a whole. Their form is
 * FORM_MENTION. */
int original_read_blocks(struct original *original, struct span text, struct store *store,
                         const struct scope *scope, struct error *err);

/* The first occurrence with this key, or NULL. */
struct occurrence *original_find(struct original *original, enum occurrence_kind kind,
                                 const char *key, enum reference_form form);

/* The part of the file's text that a part of its view stands for. */
struct span original_text_of(const struct original *original, struct span viewed);

/* Count what `part` of the text holds as replaced, and match the next references from there on.
 * Returns the part of the view that stands for it. */
struct span original_replace(struct original *original, struct span part);

/* Does the call put back fewer of some payload than it replaces? */
bool original_loses_payload(const struct original *original);

struct match {
    struct occurrence *best; /* NULL if there is no occurrence */
    size_t score;            /* how much of the text around it is the same */
};

/* Among the occurrences with the key of `first`, find the one that a reference at `place` most
 * likely stands for. If several fit equally well, the next in order is chosen. */
struct match original_match(struct occurrence *first, const struct place *place);

static inline void match_take(struct match match)
{
    struct occurrence *first = match.best->first;
    first->next = (size_t)(match.best - first) + 1;
    first->balance++;
}
