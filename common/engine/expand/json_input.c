/* Expansion in JSON: a program's document, or the input of a tool that may write or edit a file.
 * This finds the strings and the edits in it, and expand.c expands each one. */
#include "common/base/limits.h"
#include "common/engine/expand/expander.h"
#include "common/engine/expand/misuse.h"

enum {
    /* How deep in a tool's input we look for an object with an old and a new text. */
    EDIT_DEPTH_MAX = 2
};

/* The members in which MCP tools usually take an edit's old text and new text. The last list has
 * those that ask to replace every match, and plugins/shared/protocol.js repeats it. */
static const struct {
    const char *old, *new;
} edit_members[] = {
    {"old_string", "new_string"},
    {"oldString", "newString"},
    {"oldText", "newText"},
    {"old_str", "new_str"},
};
static const char *const replace_all_members[] = {"replace_all", "replaceAll", "allow_multiple"};

static void quote_with_crlf(struct buf *out, struct span text)
{
    buf_add_char(out, '"');
    for (const char *end; (end = span_find(text, SPAN("\n")));) {
        jspan_escape(out, span_between(text.ptr, end));
        buf_add_text(out, "\\r\\n");
        text = span_from(text, end + 1);
    }
    jspan_escape(out, text);
    buf_add_char(out, '"');
}

/* Expand a JSON string that may become a file's text. It is unescaped first, so that it can be
 * compared with the file. */
static int expand_file_string(struct expander *expander, struct span string, struct passage passage,
                              struct splice *edits)
{
    CLEANUP(buf_release) struct buf text = {0};
    CLEANUP(buf_release) struct buf expanded = {0};
    CLEANUP(splice_release) struct splice text_edits = {0};
    jspan_unescape(&text, string);
    TRY(buf_check(&text, expander->err));
    passage.text = buf_span(&text);
    passage.edits = &text_edits;
    TRY(expander_expand(expander, &passage));
    if (splice_is_empty(&text_edits))
        return 0;
    splice_apply(&text_edits, passage.text, &expanded);
    splice_release(&text_edits);
    /* Hosts show CRLF as LF. They put it back after an edit, but write a whole file as given. */
    bool restores_crlf = expander->original.had_crlf && !passage.is_edit;
    (restores_crlf ? quote_with_crlf : jspan_quote)(splice_replace(edits, string),
                                                    buf_span(&expanded));
    return buf_check(&expanded, expander->err);
}

static int expand_strings(struct expander *expander, struct span value, struct splice *edits)
{
    for (struct span string; jspan_next_string(&value, &string);) {
        if (!text_has_stand_in(string))
            continue;
        bool is_list = span_starts(string, "\"" REFERENCE_PREFIX) &&
                       span_ends(string, "/byte-array\"") && string.len < 2 * ID_SIZE;
        struct passage passage = {
            .text = is_list ? string : jspan_inner(string), .is_escaped = true, .edits = edits};
        TRY(expander->is_from_model && expander->options->path && !is_list
                ? expand_file_string(expander, string, (struct passage){0}, edits)
                : expander_expand(expander, &passage));
    }
    return 0;
}

static int expand_edit(struct expander *expander, struct text_edit edit, struct splice *edits)
{
    struct original *original = &expander->original;
    CLEANUP(buf_release) struct buf old = {0};
    jspan_unescape(&old, edit.old_text);
    TRY(buf_check(&old, expander->err));
    struct span found = NO_SPAN;
    TRY(expander_find_old_text(expander, buf_span(&old), &found));
    struct passage passage = {.is_edit = edit.old_text.ptr};
    if (found.ptr) {
        struct span view = buf_span(&original->view);
        struct span replaced = original_replace(original, found);
        passage.before = span_between(view.ptr, replaced.ptr);
        passage.after = span_from(view, span_end(replaced));
        if (!span_equals(found, buf_span(&old)))
            jspan_quote(splice_replace(edits, edit.old_text), found);
    }
    if (edit.replaces_all)
        TRY(misuse_check_replace_all(expander->options->store, original->text, found,
                                     expander->err));
    return expand_file_string(expander, edit.new_text, passage, edits);
}

/* The edit that this JSON value holds, if it has the members of one. */
static bool read_edit(struct span value, struct text_edit *edit)
{
    *edit = (struct text_edit){0};
    for (size_t i = 0; i < COUNT_OF(edit_members) && !edit->new_text.ptr; i++)
        if (jspan_is_string(edit->old_text = jspan_get(value, edit_members[i].old)))
            edit->new_text = jspan_get(value, edit_members[i].new);
    for (size_t i = 0; i < COUNT_OF(replace_all_members) && edit->new_text.ptr; i++)
        edit->replaces_all |= span_is(jspan_get(value, replace_all_members[i]), "true");
    return jspan_is_string(edit->new_text);
}

static bool takes_references(const struct expander *expander, struct span key)
{
    for (const char *const *id = expander->options->id_members; id && *id; id++)
        if (jspan_is(key, *id))
            return false;
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by EDIT_DEPTH_MAX
static int expand_members(struct expander *expander, struct span value, int depth,
                          struct splice *edits)
{
    if (!expand_is_needed(value))
        return 0;
    if (depth > (expander->options->path ? EDIT_DEPTH_MAX : 0) || jspan_is_string(value))
        return expand_strings(expander, value, edits);
    struct text_edit edit;
    bool is_edit = expander->options->path && read_edit(value, &edit);
    if (is_edit)
        TRY(expand_edit(expander, edit, edits));
    for (struct jspan_iter it = jspan_iterate(value); jspan_next(&it);)
        if (!(is_edit &&
              (it.value.ptr == edit.old_text.ptr || it.value.ptr == edit.new_text.ptr)) &&
            (depth || takes_references(expander, it.key)))
            TRY(expand_members(expander, it.value, depth + 1, edits));
    return 0;
}

static bool has_edit(struct span input)
{
    for (struct span string; jspan_next_string(&input, &string);)
        for (size_t i = 0; i < COUNT_OF(edit_members); i++)
            if (jspan_is(string, edit_members[i].old))
                return true;
    return false;
}

static int begin_tool_input(struct expander *expander, struct span input, bool is_edit)
{
    expander->is_from_model = true;
    if (!span_has(input, "\\r\\n") && (is_edit || span_has(input, "\\n")))
        expander->line_ends = is_edit ? LINE_ENDS_LF : LINE_ENDS_LF_IF_ALL_CRLF;
    return expander_begin(expander, input, is_edit);
}

int expand_json(const struct expand_options *options, struct span value, struct splice *edits,
                struct error *err)
{
    CLEANUP(expander_release) struct expander expander = {.options = options, .err = err};
    TRY(expander_begin(&expander, value, false));
    TRY(expander_check_references(&expander, value));
    for (struct span rest = value, guard; reference_next_guard(&rest, &guard);)
        splice_replace(edits, guard);
    return expand_strings(&expander, value, edits);
}

int expand_file_input(const struct expand_options *options, struct span input,
                      const struct text_edit *changes, size_t count, struct splice *edits,
                      struct error *err)
{
    CLEANUP(expander_release)
    struct expander expander = {.options = options, .err = err, .writes_text = true};
    TRY(begin_tool_input(&expander, input, count && changes->old_text.ptr));
    for (size_t i = 0; i < count; i++)
        TRY(expander_check_references(&expander, changes[i].new_text));
    for (size_t i = 0; i < count; i++)
        TRY(expand_edit(&expander, changes[i], edits));
    return expander_check_loss(&expander);
}

/* Find the file that the arguments name, and append its text if it exists. */
static bool read_named_file(struct span arguments, struct path *path, struct buf *text)
{
    static const char *const keys[] = {"path", "file_path", "filePath", "relative_path",
                                       "file", "filename",  "fileName"};
    path->text[0] = '\0';
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        struct path named;
        if (!jspan_copy(jspan_get(arguments, keys[i]), named.text, sizeof named.text) ||
            text_has_stand_in(span_of(named.text)))
            continue;
        *path = named;
        if (file_read_regular(path->text, 0, EVENT_SIZE_MAX, text, NULL) == 0)
            return true;
    }
    return false;
}

int expand_arguments(const struct expand_options *options, struct span arguments,
                     struct splice *edits, struct error *err)
{
    if (!expand_is_needed(arguments))
        return 0;
    struct path path;
    CLEANUP(buf_release) struct buf text = {0};
    struct expand_options with_file = *options;
    bool exists = read_named_file(arguments, &path, &text);
    with_file.path = *path.text ? path.text : NULL;
    with_file.original = exists ? buf_span(&text) : NO_SPAN;
    CLEANUP(expander_release) struct expander expander = {.options = &with_file, .err = err};
    TRY(begin_tool_input(&expander, arguments, exists && has_edit(arguments)));
    for (struct jspan_iter it = jspan_iterate(arguments); jspan_next(&it);)
        if (takes_references(&expander, it.key))
            TRY(expander_check_references(&expander, it.value));
    TRY(expand_members(&expander, arguments, 0, edits));
    return expander_check_loss(&expander);
}

static bool sets_member(struct span json, const char *name)
{
    for (const char *at; (at = span_find(json, span_of(name)));) {
        json = span_from(json, at + strlen(name));
        struct span colon = span_accept(&json, "\"") ? span_trim(json) : NO_SPAN;
        if (span_starts(colon, ":") && span_starts(span_trim(span_skip(colon, 1)), "true"))
            return true;
    }
    return false;
}

bool expand_is_needed(struct span text)
{
    for (size_t i = 0; i < COUNT_OF(replace_all_members); i++)
        if (sets_member(text, replace_all_members[i]))
            return true;
    return text_has_stand_in(text);
}
