#include "common/settings/tree.h"

#include <errno.h>

#include "common/base/ascii.h"

// NOLINTNEXTLINE(misc-no-recursion): bounded by TREE_DEPTH_MAX
static void free_nodes(struct node *node)
{
    for (struct node *next; node; node = next) {
        next = node->next;
        free_nodes(node->first);
        json_decref(node->index);
        free(node->name);
        free(node->string);
        free(node);
    }
}

void tree_release(struct tree *tree)
{
    free_nodes(tree->root);
    buf_release(&tree->text);
    buf_release(&tree->bare);
    tree->root = NULL;
}

static int check_bytes(const struct tree *tree, struct error *err)
{
    struct span text = buf_span(&tree->text);
    if (span_starts(text, "\xFF\xFE") || span_starts(text, "\xFE\xFF"))
        return error_set(err, -EINVAL, "the text is UTF-16; save it as UTF-8");
    for (const char *at = text.ptr; at < span_end(text); at++) {
        if ((unsigned char)*at < ' ' && !ascii_is_space(*at))
            return tree_fault(tree, at, "a control character", err);
        if (*at == '\r' && at[1] != '\n' && tree->syntax == SYNTAX_TOML)
            return tree_fault(tree, at, "a line ends with CR alone; save it with LF or CRLF", err);
    }
    return 0;
}

int tree_parse(struct tree *tree, enum syntax syntax, struct span text, struct error *err)
{
    CLEANUP(tree_release) struct tree other = {.syntax = syntax};
    buf_reserve(&other.text, 1); /* edits point into the text, even when it is empty */
    buf_add(&other.text, text);
    buf_add(&other.bare, text);
    TRY(buf_check(&other.text, err));
    TRY(buf_check(&other.bare, err));
    TRY(check_bytes(&other, err));
    if (!(other.root = node_add(NULL, NULL, NODE_TABLE)))
        return error_memory(err);
    TRY(syntax != SYNTAX_TOML ? json_read_tree(&other, err) : toml_read_tree(&other, err));
    struct tree old = *tree;
    *tree = other;
    other = old;
    return 0;
}

struct node *node_add(struct node *parent, const char *name, enum node_kind kind)
{
    struct node *node = malloc(sizeof *node);
    if (!node)
        return NULL;
    *node = (struct node){.kind = kind, .parent = parent};
    if (!parent)
        return node;
    node->depth = parent->depth + 1;
    *(parent->last ? &parent->last->next : &parent->first) = node;
    parent->last = node;
    if (!name)
        return node;
    if (!parent->index)
        parent->index = json_object();
    if (!(node->name = strdup(name)) ||
        json_object_set_new_nocheck(parent->index, name, json_integer((intptr_t)node)) < 0)
        return NULL;
    return node;
}

size_t tree_line(const struct tree *tree, const char *at)
{
    return 1 + span_count(span_between(buf_text(&tree->text), at), '\n');
}

int tree_fault(const struct tree *tree, const char *at, const char *problem, struct error *err)
{
    return error_set(err, -EINVAL, "line %zu: %s", tree_line(tree, at), problem);
}

struct node *node_get(const struct node *table, const char *name)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr): jansson is the hash table
    return table ? (struct node *)(intptr_t)json_integer_value(json_object_get(table->index, name))
                 : NULL;
}

struct node *tree_find(const struct tree *tree, const char *const *keys)
{
    struct node *node = tree->root;
    while (*keys)
        node = node_get(node, *keys++);
    return node;
}

struct node *node_at(const struct node *array, size_t index)
{
    struct node *item = array && array->kind == NODE_ARRAY ? array->first : NULL;
    while (item && index--)
        item = item->next;
    return item;
}

const char *node_string(const struct node *node)
{
    return node ? node->string : NULL;
}

bool node_is(const struct node *node, const char *string)
{
    return node_string(node) && strcmp(node->string, string) == 0;
}

bool node_is_empty(const struct node *node)
{
    return node && node->value.ptr && (node->kind == NODE_TABLE || node->kind == NODE_ARRAY) &&
           !span_trim(span_head(span_skip(node->value, 1), node->value.len - 2)).len;
}
