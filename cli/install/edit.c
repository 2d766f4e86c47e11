/* Every change is a splice of the text, followed by a new parse. The file has four parts: finding
 * blanks and lines, formatting new text, adding, and removing. */
#include "cli/install/edit.h"

#include <errno.h>

#include "common/base/ascii.h"
#include "common/base/jdoc.h"
#include "common/base/jspan.h"
#include "common/base/splice.h"

/* ---- The blanks and lines around entries ---- */

/* The text between the brackets. */
static struct span inside_brackets(const struct node *list)
{
    return (struct span){list->value.ptr + 1, list->value.len - 2};
}

static const char *skip_back(const struct tree *tree, const char *at, const char *blanks)
{
    while (at > buf_text(&tree->text) && ascii_is_one_of(at[-1], blanks))
        at--;
    return at;
}

/* Where the line end just before `at` starts, or `at` if there is none. */
static const char *before_line_end(const struct tree *tree, const char *at)
{
    struct span before = span_between(buf_text(&tree->text), at);
    return at - (span_ends(before, "\r\n") ? 2 : span_ends(before, "\n") ? 1 : 0);
}

/* The line end and indentation before `at`, or absent if `at` is not the first on its line. */
static struct span line_start_of(const struct tree *tree, const char *at)
{
    const char *line = skip_back(tree, at, " \t");
    const char *start = before_line_end(tree, line);
    return start < line ? span_between(start, at) : NO_SPAN;
}

/* Do only blanks follow on this line? */
static bool ends_line(const char *at)
{
    at += strspn(at, " \t\r");
    return !*at || *at == '\n';
}

/* Apply `splice`, and parse the result. -EPROTO, which would be our own fault, if that fails. */
static int apply_and_parse(struct tree *tree, struct splice *splice, struct error *err)
{
    CLEANUP(buf_release) struct buf text = {0};
    splice_apply(splice, buf_span(&tree->text), &text);
    TRY(buf_check(&text, err));
    int code = tree_parse(tree, tree->syntax, buf_span(&text), err);
    tree->is_edited = true;
    return code < 0 ? error_wrap(err, -EPROTO, "the change would not be valid") : 0;
}

/* ---- New text, in the file's own syntax, indentation and line ends ---- */

static const char *line_end_of(const struct tree *tree)
{
    return span_has(buf_span(&tree->text), "\r\n") ? "\r\n" : "\n";
}

/* One level of indentation. */
static struct span indent_of(const struct tree *tree)
{
    const struct node *first = tree->root->first;
    if (tree->syntax == SYNTAX_TOML || !first)
        return SPAN("  ");
    const char *start = skip_back(tree, first->entry.ptr, " \t");
    return start[-1] == '\n' ? span_between(start, first->entry.ptr) : SPAN("  ");
}

static void write_name(const struct tree *tree, struct buf *out, const char *name)
{
    if (tree->syntax == SYNTAX_TOML && *name && !name[strspn(name, TOML_BARE_KEY)])
        buf_add_text(out, name);
    else
        jspan_quote(out, span_of(name));
}

/* A key, with the ": " or " = " that follows it. An array's item has a NULL name, and no key. */
static void write_key(const struct tree *tree, struct buf *out, const char *name)
{
    if (!name)
        return;
    write_name(tree, out, name);
    buf_add_text(out, tree->syntax != SYNTAX_TOML ? ": " : " = ");
}

/* JSON's strings, numbers and arrays of them are TOML's too; only tables differ.
 * `line_start` is the line end and indentation that start the value's line. Where it is absent,
 * and always in TOML, the value is written on one line. */
// NOLINTNEXTLINE(misc-no-recursion): the values are our own
static void write_value(const struct tree *tree, struct buf *out, const json_t *value,
                        struct span line_start)
{
    bool is_table = json_is_object(value);
    if (!json_object_size(value) && !json_is_object(json_array_get(value, 0))) {
        jdoc_dump(out, value, 0);
        return;
    }
    CLEANUP(buf_release) struct buf inner = {0};
    if (line_start.len && tree->syntax != SYNTAX_TOML) {
        buf_add(&inner, line_start);
        buf_add(&inner, indent_of(tree));
    }
    buf_add_char(out, is_table ? '{' : '[');
    void *member = json_object_iter((json_t *)value);
    for (size_t i = 0; member || i < json_array_size(value); i++) {
        buf_printf(out, "%s%s", !i ? "" : inner.len ? "," : ", ", buf_text(&inner));
        write_key(tree, out, json_object_iter_key(member));
        write_value(tree, out, member ? json_object_iter_value(member) : json_array_get(value, i),
                    buf_span(&inner));
        member = json_object_iter_next((json_t *)value, member);
    }
    buf_add(out, inner.len ? line_start : NO_SPAN);
    buf_add_char(out, is_table ? '}' : ']');
    out->failed |= inner.failed;
}

/* A TOML header for `keys`, and a line for each member of `table`. */
static void write_section(const struct tree *tree, struct buf *out, const char *const *keys,
                          const json_t *table)
{
    for (const char *const *key = keys; *key; key++) {
        buf_add_char(out, key == keys ? '[' : '.');
        write_name(tree, out, *key);
    }
    buf_add_char(out, ']');
    for (void *member = json_object_iter((json_t *)table); member;
         member = json_object_iter_next((json_t *)table, member)) {
        buf_add_text(out, line_end_of(tree));
        write_key(tree, out, json_object_iter_key(member));
        write_value(tree, out, json_object_iter_value(member), NO_SPAN);
    }
}

/* ---- Adding ---- */

static struct span nothing_at(const char *at)
{
    return (struct span){at, 0};
}

static int wrong_kind(const struct node *node, const char *expected, struct error *err)
{
    return error_set(err, -EINVAL, "\"%s\" is not %s", node->name ? node->name : "", expected);
}

static void add_first(const struct tree *tree, struct splice *splice, const struct node *list,
                      const char *name, const json_t *value)
{
    struct span outer =
        list->parent ? line_start_of(tree, list->entry.ptr) : span_of(line_end_of(tree));
    struct span comments = span_trim(inside_brackets(list));
    CLEANUP(buf_release) struct buf inner = {0};
    if (outer.len && tree->syntax != SYNTAX_TOML) {
        buf_add(&inner, outer);
        buf_add(&inner, indent_of(tree));
    }
    struct buf *out = splice_replace(splice, comments.len ? nothing_at(inside_brackets(list).ptr)
                                                          : inside_brackets(list));
    buf_add(out, buf_span(&inner));
    write_key(tree, out, name);
    write_value(tree, out, value, buf_span(&inner));
    if (inner.len && !comments.len)
        buf_add(out, outer);
}

static void add_to_list(const struct tree *tree, struct splice *splice, const struct node *list,
                        const char *name, const json_t *value)
{
    const char *close = span_end(inside_brackets(list));
    struct span bare = {tree->bare.ptr + (inside_brackets(list).ptr - tree->text.ptr),
                        inside_brackets(list).len};
    if (!(bare = span_trim(bare)).len) {
        add_first(tree, splice, list, name, value);
        return;
    }
    const char *end = tree->text.ptr + (span_end(bare) - tree->bare.ptr);
    bool has_comma = end[-1] == ',';
    buf_add_text(splice_replace(splice, nothing_at(end)), has_comma ? "" : ",");

    struct span line_start =
        list->last->entry.ptr ? line_start_of(tree, list->last->entry.ptr) : NO_SPAN;
    /* A comment stays on the line of the item that it is about. */
    const char *after_comments = skip_back(tree, close, " \t\r\n");
    bool own_line = line_start.len && ends_line(after_comments);
    struct buf *out = splice_replace(splice, nothing_at(own_line ? after_comments : end));
    buf_add(out, own_line ? line_start : SPAN(" "));
    write_key(tree, out, name);
    write_value(tree, out, value, own_line ? line_start : NO_SPAN);
    buf_add_text(out, has_comma ? "," : "");
}

/* Start a new last line. A file that had no final line end gets none. */
static struct buf *add_last_line(const struct tree *tree, struct splice *splice)
{
    struct span text = buf_span(&tree->text);
    if (!span_skip_bom(text).len)
        return splice_replace(splice, nothing_at(span_end(text)));
    struct buf *out = splice_replace(splice, nothing_at(before_line_end(tree, span_end(text))));
    buf_printf(out, "%s%s", line_end_of(tree), line_end_of(tree));
    return out;
}

/* Add a TOML pair after one of the same table, and under the same dotted prefix. */
static int add_beside(const struct tree *tree, struct splice *splice, const struct node *table,
                      const char *name, const json_t *value, struct error *err)
{
    const struct node *pair = NULL;
    FOR_EACH_CHILD (child, table)
        if (child->value.ptr)
            pair = child;
    if (!pair)
        return error_set(err, -EINVAL,
                         "cannot tell where in the file to add \"%s\"; add it by hand", name);
    const char *at = span_end(pair->entry);
    struct buf *out =
        splice_replace(splice, nothing_at(pair->holder ? at : at + strcspn(at, "\r\n")));
    struct span line_start = line_start_of(tree, pair->entry.ptr);
    buf_add(out, pair->holder     ? SPAN(", ")
                 : line_start.len ? line_start
                                  : span_of(line_end_of(tree)));
    buf_add(out, pair->key_prefix);
    write_key(tree, out, name);
    write_value(tree, out, value, NO_SPAN);
    return 0;
}

static bool is_in_brackets(const struct node *node)
{
    while (node && !node->value.ptr)
        node = node->parent;
    return node;
}

int edit_add(struct tree *tree, const char *const *keys, json_t *taken, struct error *err)
{
    json_auto_t *value = taken;
    const struct node *table = tree->root; /* the deepest on the way that is there already */
    while (keys[table->depth + 1] && node_get(table, keys[table->depth]))
        table = node_get(table, keys[table->depth]);
    if (table->kind != NODE_TABLE)
        return wrong_kind(table, tree->syntax != SYNTAX_TOML ? "an object" : "a table", err);
    CLEANUP(splice_release) struct splice splice = {0};
    const char *const *last = keys + table->depth;
    json_auto_t *nested = json_incref(value);
    while (last[1])
        last++;
    for (; last > keys + table->depth; last--)
        nested = json_pack("{so}", *last, nested);

    if (table->value.ptr) {
        add_to_list(tree, &splice, table, *last, nested);
    } else if (tree->syntax == SYNTAX_TOML && (is_in_brackets(table) || !json_is_object(value))) {
        TRY(add_beside(tree, &splice, table, *last, nested, err));
    } else {
        struct buf *out = add_last_line(tree, &splice);
        json_auto_t *root = json_pack("{sO}", *last, nested);
        if (tree->syntax == SYNTAX_TOML)
            write_section(tree, out, keys, value);
        else
            write_value(tree, out, root, span_of(line_end_of(tree)));
        buf_add_text(out, span_skip_bom(buf_span(&tree->text)).len ? "" : "\n");
    }
    return apply_and_parse(tree, &splice, err);
}

int edit_append(struct tree *tree, const char *const *keys, json_t *taken, struct error *err)
{
    json_auto_t *value = taken;
    const struct node *array = tree_find(tree, keys);
    if (!array)
        return edit_add(tree, keys, json_pack("[O]", value), err);
    if (array->kind != NODE_ARRAY || !array->value.ptr)
        return wrong_kind(array, "a list", err);
    CLEANUP(splice_release) struct splice splice = {0};
    add_to_list(tree, &splice, array, NULL, value);
    return apply_and_parse(tree, &splice, err);
}

int edit_insert_text(struct tree *tree, const struct node *array, const struct node *item,
                     struct span text, struct error *err)
{
    if (array->kind != NODE_ARRAY || !array->value.ptr)
        return wrong_kind(array, "a list", err);
    CLEANUP(splice_release) struct splice splice = {0};
    const char *at = item ? item->entry.ptr : inside_brackets(array).ptr;
    struct buf *out = splice_replace(&splice, nothing_at(at));
    buf_add(out, text);
    if (item) {
        struct span line_start = line_start_of(tree, at);
        buf_add_char(out, ',');
        buf_add(out, line_start.len ? line_start : SPAN(" "));
    }
    return apply_and_parse(tree, &splice, err);
}

int edit_replace_text(struct tree *tree, const struct node *node, struct span text,
                      struct error *err)
{
    if (!node->value.ptr)
        return wrong_kind(node, "a plain value", err);
    CLEANUP(splice_release) struct splice splice = {0};
    buf_add(splice_replace(&splice, node->value), text);
    return apply_and_parse(tree, &splice, err);
}

/* ---- Removing ---- */

/* The comma that follows `at`, or that precedes it, with only blanks and comments between. */
static const char *comma_beside(const struct tree *tree, const char *at, bool after)
{
    const char *bare = tree->bare.ptr + (at - tree->text.ptr) - !after;
    while (ascii_is_space(*bare))
        bare += after ? 1 : -1;
    return *bare == ',' ? tree->text.ptr + (bare - tree->bare.ptr) : NULL;
}

/* `entry` with the blanks that set it apart. A line end stays where a comment needs it. */
static struct span with_blanks(const struct tree *tree, struct span entry, bool blanks_follow)
{
    const char *end = span_end(entry);
    struct span line_start = line_start_of(tree, entry.ptr);
    if (line_start.len && ends_line(end))
        return span_between(line_start.ptr, end);
    if (blanks_follow && !ends_line(end))
        return span_between(entry.ptr, end + strspn(end, " \t"));
    return span_between(skip_back(tree, entry.ptr, " \t"), end);
}

static void remove_from_list(const struct tree *tree, struct splice *splice,
                             const struct node *node)
{
    struct span entry = node->entry;
    if (span_trim(inside_brackets(node->holder)).len == entry.len) {
        splice_replace(splice, inside_brackets(node->holder));
        return;
    }
    const char *after = comma_beside(tree, span_end(entry), true);
    const char *comma = after ? after : comma_beside(tree, entry.ptr, false);
    if (after && after == span_end(entry))
        entry.len++;
    else if (comma)
        splice_replace(splice, (struct span){comma, 1});
    splice_replace(splice, with_blanks(tree, entry, after && node->next));
}

static void remove_line(const struct tree *tree, struct splice *splice, const struct node *node)
{
    struct span line = with_blanks(tree, node->entry, true);
    const char *end = span_end(line);
    if (line.ptr == span_skip_bom(buf_span(&tree->text)).ptr && ends_line(end) &&
        *line.ptr != '\r' && *line.ptr != '\n') {
        end += strcspn(end, "\n");
        end += *end == '\n';
    }
    /* A header takes the blank line above it along. */
    bool is_header = !node->value.ptr && ascii_is_one_of(*line.ptr, "\r\n");
    splice_replace(splice,
                   span_between(is_header ? before_line_end(tree, line.ptr) : line.ptr, end));
}

int edit_remove_node(struct tree *tree, const struct node *node, struct error *err)
{
    CLEANUP(splice_release) struct splice splice = {0};
    if (node->holder)
        remove_from_list(tree, &splice, node);
    else
        remove_line(tree, &splice, node);
    return apply_and_parse(tree, &splice, err);
}

int edit_remove(struct tree *tree, const char *const *keys, struct error *err)
{
    for (const struct node *node; (node = tree_find(tree, keys));) {
        while (!node->value.ptr && node->last)
            node = node->last;
        TRY(edit_remove_node(tree, node, err));
    }
    return 0;
}
