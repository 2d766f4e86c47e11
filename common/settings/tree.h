/* A settings file, JSON with comments or TOML, as a tree that points into its text.
 * Nothing here touches a file. cli/install/edit.h changes the text. */
#pragma once

#include <jansson.h>

#include "common/base/buf.h"

enum {
    TREE_DEPTH_MAX = 64
};

enum syntax {
    SYNTAX_JSON,
    SYNTAX_JSON_TRAILING_COMMAS,
    SYNTAX_TOML
};

enum node_kind {
    NODE_TABLE,
    NODE_ARRAY,
    NODE_STRING,
    NODE_OTHER
};

struct node {
    enum node_kind kind;
    char *name;   /* NULL in an array */
    char *string; /* what a NODE_STRING says */
    struct node *parent, *first, *last, *next;
    int depth;

    /* Absent for a TOML table that is only implied by other keys. */
    struct span entry; /* the key and the value, or a TOML header */
    /* Absent for a TOML table or array that is spread over lines. */
    struct span value;
    /* In TOML, the "a.b." of "a.b.c = 1". */
    struct span key_prefix;
    /* The brackets that the entry stands between; NULL on a line of its own in TOML. */
    const struct node *holder;
    bool is_dotted; /* a TOML table that a dotted key made */

    json_t *index; /* a table's children, by name */
};

/* Start from `{0}`. */
struct tree {
    enum syntax syntax;
    struct buf text;
    struct buf bare; /* the text with spaces in place of its comments */
    struct node *root;
    bool is_edited; /* set by each change in edit.h, for the owner to clear */
};

/* Blank text is an empty table. -EINVAL names the line at fault, and leaves `tree` as it was. */
int tree_parse(struct tree *tree, enum syntax syntax, struct span text, struct error *err);
void tree_release(struct tree *tree);

/* A path from the root, for the functions below and in edit.h. */
#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* These take NULL and return NULL for what is not there, so that lookups can be chained.
 * Of a repeated JSON key, the last counts, as it does for the hosts. */
struct node *tree_find(const struct tree *tree, const char *const *keys);
struct node *node_get(const struct node *table, const char *name);
struct node *node_at(const struct node *array, size_t index);
const char *node_string(const struct node *node);

bool node_is(const struct node *node, const char *string);

/* Is its value written as `text`, such as "true"? */
static inline bool node_says(const struct node *node, const char *text)
{
    return node && span_is(node->value, text);
}

/* Is it brackets with nothing between them, not even a comment? */
bool node_is_empty(const struct node *node);

/* The number of the line that holds `at`, a place in the text. */
size_t tree_line(const struct tree *tree, const char *at);

// NOLINTBEGIN(bugprone-macro-parentheses): `child` is a name being declared
#define FOR_EACH_CHILD(child, parent)                                                              \
    for (const struct node *child = node_first(parent); child; child = child->next)
// NOLINTEND(bugprone-macro-parentheses)

static inline struct node *node_first(const struct node *node)
{
    return node ? node->first : NULL;
}

/* ---- For json.c, toml.c and edit.c ---- */

#define TOML_BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

int json_read_tree(struct tree *tree, struct error *err);
int toml_read_tree(struct tree *tree, struct error *err);

/* A new last child of `parent`, or the root. NULL when out of memory. */
struct node *node_add(struct node *parent, const char *name, enum node_kind kind);

/* Fail with "line N: PROBLEM", for the place `at` in the text. */
int tree_fault(const struct tree *tree, const char *at, const char *problem, struct error *err);
