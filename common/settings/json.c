/* JSON with comments: blank them out, then read what is left as plain JSON. */
#include <errno.h>

#include "common/base/ascii.h"
#include "common/base/jspan.h"
#include "common/settings/tree.h"

static enum node_kind kind_of(struct span value)
{
    return jspan_is_object(value)   ? NODE_TABLE
           : jspan_is_array(value)  ? NODE_ARRAY
           : jspan_is_string(value) ? NODE_STRING
                                    : NODE_OTHER;
}

/* `value` is the same as `node->value`, but is plain JSON. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by TREE_DEPTH_MAX
static int read_value(struct tree *tree, struct node *node, struct span value, struct error *err)
{
    CLEANUP(buf_release) struct buf plain = {0};
    if (node->depth > TREE_DEPTH_MAX)
        return tree_fault(tree, node->value.ptr, "nested too deep", err);
    if (node->kind == NODE_STRING) {
        jspan_unescape(&plain, value);
        return plain.failed || !(node->string = strdup(buf_text(&plain))) ? error_memory(err) : 0;
    }
    for (struct jspan_iter it = jspan_iterate(value); jspan_next(&it);) {
        buf_truncate(&plain, 0);
        jspan_unescape(&plain, it.key);
        const char *name = it.in_object ? buf_text(&plain) : NULL;
        struct node *child = node_add(node, name, kind_of(it.value));
        if (!child || plain.failed)
            return error_memory(err);
        child->holder = node;
        struct span through_child =
            span_head(node->value, (size_t)(span_end(it.value) - value.ptr));
        child->value = span_tail(through_child, it.value.len);
        child->entry =
            name ? span_skip(through_child, (size_t)(it.key.ptr - value.ptr)) : child->value;
        TRY(read_value(tree, child, it.value, err));
    }
    return 0;
}

/* jansson is too strict to judge these files, but says best where one went wrong. */
static int explain(struct span text, struct error *err)
{
    json_error_t fault;
    json_decref(json_loadb(text.ptr, text.len, JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY, &fault));
    struct span read = span_head(text, (size_t)fault.position);
    bool stray_comma = (span_ends(read, "}") || span_ends(read, "]")) &&
                       span_ends(span_trim(span_head(read, read.len - 1)), ",");
    return error_set(err, -EINVAL, "line %d, column %d: %s", fault.line, fault.column,
                     stray_comma ? "JSON allows no comma before a closing bracket"
                                 : "not valid JSON");
}

/* Move `*at` from a string's opening quote to its closing one. */
static int skip_string(const struct tree *tree, const char **at, struct error *err)
{
    while (*++*at != '"') {
        if (!**at || **at == '\n' || **at == '\r')
            return tree_fault(tree, *at, "a string is not closed", err);
        if (**at == '\\' && !ascii_is_one_of(*++*at, "\"\\/bfnrtu"))
            return tree_fault(tree, *at, "a bad escape; write a backslash as \\\\", err);
    }
    return 0;
}

/* Blank out the comments in the bare text. `json` is another copy of the text, which also loses any
 * trailing commas that the syntax allows; edits must still see those. */
static int blank_out(struct tree *tree, char *json, struct error *err)
{
    const char *text = tree->text.ptr;
    const char *last = ",", *before_last = ","; /* of what is neither blank nor a comment */
    for (const char *at = text; *at; at++) {
        if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            const char *end = at[1] == '/' ? at + strcspn(at, "\n") : strstr(at + 2, "*/");
            if (!end)
                return tree_fault(tree, at, "a comment is not closed", err);
            for (end += at[1] == '*' ? 2 : 0; at < end; at++)
                json[at - text] = tree->bare.ptr[at - text] = *at == '\n' ? '\n' : ' ';
            at--;
        } else if (!ascii_is_space(*at)) {
            if (*at == '"')
                TRY(skip_string(tree, &at, err));
            if (tree->syntax == SYNTAX_JSON_TRAILING_COMMAS && ascii_is_one_of(*at, "]}") &&
                *last == ',' && !ascii_is_one_of(*before_last, ",[{"))
                json[last - text] = ' ';
            before_last = last;
            last = at;
        }
    }
    return 0;
}

int json_read_tree(struct tree *tree, struct error *err)
{
    CLEANUP(buf_release) struct buf json = {0};
    buf_add(&json, buf_span(&tree->text));
    TRY(buf_check(&json, err));
    TRY(blank_out(tree, json.ptr, err));
    struct span text = span_skip_bom(buf_span(&json));
    if (!span_trim(text).len)
        return 0;
    struct span root = jspan_whole(buf_span(&json));
    if (!root.ptr)
        return explain(text, err);
    tree->root->value = (struct span){tree->text.ptr + (root.ptr - json.ptr), root.len};
    if (!jspan_is_object(root))
        return tree_fault(tree, tree->root->value.ptr, "expected a JSON object", err);
    return read_value(tree, tree->root, root, err);
}
