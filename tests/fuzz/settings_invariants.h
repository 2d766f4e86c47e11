/* What must hold for any settings file that parses, in either syntax. */
#pragma once

#undef NDEBUG
#include <assert.h>
#include <errno.h>
#include <stdint.h>

#include "cli/install/hooks.h"
#include "cli/install/servers.h"
#include "common/base/ascii.h"

#define FUZZ_CLI "/a b/\xE5\x9B\xBE \"#//*/agent-media"
#define FUZZ_HOOK FUZZ_CLI "-hook"

static void list_comments(const struct tree *tree, struct buf *out)
{
    for (size_t i = 0; i < tree->text.len; i++)
        if (tree->text.ptr[i] != tree->bare.ptr[i] && !ascii_is_space(tree->text.ptr[i]))
            buf_add_char(out, tree->text.ptr[i]);
}

/* Every value with its place, but not the empty tables and arrays, which uninstalling prunes. */
// NOLINTNEXTLINE(misc-no-recursion): bounded by TREE_DEPTH_MAX
static void list_values(const struct node *node, struct buf *out)
{
    FOR_EACH_CHILD (child, node)
        list_values(child, out);
    if (node->kind == NODE_TABLE || node->kind == NODE_ARRAY)
        return;
    buf_add(out, node->value);
    for (; node; node = node->parent)
        buf_printf(out, "\n%s", node->name ? node->name : "[]");
}

static void assert_same(const struct tree *a, const struct tree *b, bool values)
{
    CLEANUP(buf_release) struct buf of_a = {0};
    CLEANUP(buf_release) struct buf of_b = {0};
    list_comments(a, &of_a);
    list_comments(b, &of_b);
    if (values) {
        list_values(a->root, &of_a);
        list_values(b->root, &of_b);
    }
    assert(span_equals(buf_span(&of_a), buf_span(&of_b)));
}

/* An edit may refuse a file's shape, but must never write text that does not parse. */
static bool accepted(int result)
{
    assert(result != -EPROTO);
    return result >= 0;
}

/* Has there been an edit since this was last asked? */
static bool was_edited(struct tree *tree)
{
    bool is_edited = tree->is_edited;
    tree->is_edited = false;
    return is_edited;
}

static void check_wrapping(const struct tree *original, struct server server, struct error *err)
{
    CLEANUP(tree_release) struct tree tree = {0};
    assert(tree_parse(&tree, original->syntax, buf_span(&original->text), err) == 0);
    bool was_wrapped = server_is_wrapped(server_find(&tree, server));
    if (was_wrapped && accepted(server_unwrap(&tree, server, err)))
        assert_same(original, &tree, false);
    if (was_wrapped || !accepted(server_wrap(&tree, server, FUZZ_CLI, WRAP_BLOCKS_UNSAID, err)))
        return;
    assert(was_edited(&tree) && server_is_wrapped(server_find(&tree, server)));
    assert(server_wrap(&tree, server, FUZZ_CLI, WRAP_BLOCKS_UNSAID, err) == 0 &&
           !was_edited(&tree));
    assert(server_unwrap(&tree, server, err) == 0 && was_edited(&tree));
    assert_same(original, &tree, true);
}

static void check_server(const struct tree *original, const struct host *host)
{
    struct error err;
    struct server ours = {host, .name = SERVER_NAME};
    CLEANUP(tree_release) struct tree tree = {0};
    assert(tree_parse(&tree, original->syntax, buf_span(&original->text), &err) == 0);
    if (!accepted(server_register(&tree, host, host->own_servers, FUZZ_CLI, &err)))
        return;
    assert(node_is(server_word(server_find(&tree, ours), 0), FUZZ_CLI));
    tree.is_edited = false;
    assert(server_register(&tree, host, host->own_servers, FUZZ_CLI, &err) == 0 &&
           !was_edited(&tree));
    assert(server_unregister(&tree, host, host->own_servers, &err) == 0 && was_edited(&tree));
    assert(!server_is_ours(server_find(&tree, ours)));
    if (!server_find(original, ours))
        assert_same(original, &tree, true);
}

static void check_hook(const struct tree *original, const struct host *host)
{
    const struct hook_event *event = host->hooks.events;
    struct error err;
    CLEANUP(tree_release) struct tree tree = {0};
    assert(tree_parse(&tree, original->syntax, buf_span(&original->text), &err) == 0);
    if (!accepted(hook_register(&tree, host, event, FUZZ_HOOK, &err)))
        return;
    tree.is_edited = false;
    assert(hook_register(&tree, host, event, FUZZ_HOOK, &err) == 0 && !was_edited(&tree));
    assert(hook_unregister(&tree, event->name, &err) == 0 && was_edited(&tree));
    if (!hook_next_ours(original, event->name, NULL))
        assert_same(original, &tree, true);
}

static void check_settings(enum syntax syntax, const uint8_t *data, size_t size)
{
    struct error err;
    const struct host *host = host_named(syntax == SYNTAX_TOML ? "codex" : "claude-code");
    CLEANUP(tree_release) struct tree tree = {0};
    if (tree_parse(&tree, syntax, (struct span){(const char *)data, size}, &err) < 0)
        return;
    check_server(&tree, host);
    for (struct server it = {.host = host}; server_next(&tree, &it);)
        check_wrapping(&tree, it, &err);
    if (syntax != SYNTAX_TOML)
        check_hook(&tree, host);
}
