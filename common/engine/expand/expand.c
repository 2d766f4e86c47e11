/* Expansion, in four steps:
 *
 * 1. original.c scans the file that is being overwritten, if there is one.
 * 2. Every reference is looked up, and the sizes are added, before any bytes are read.
 * 3. Each reference is matched with the place where the model saw it: in that file, or else in the
 *    file that it was read from, since the new text may be a copy.
 * 4. If the text that touches it is unchanged, place.c gives it the spelling that it had there.
 *    Otherwise it gets the plain form from the store, or is refused if that has another value.
 *    misuse.c refuses what the writer cannot have meant.
 *
 * This file expands one text. json_input.c finds the texts in a JSON value or a tool's input.
 *
 * For example, a.py has LOGO = """ and 60 lines of base64, and the model read it as
 * LOGO = """agent-media:a_1/base64""". Written back with any change elsewhere, the reference
 * becomes those 60 lines again. Written as LOGO = "agent-media:a_1/base64", it becomes one line. */
#include "common/engine/expand/expander.h"

#include <errno.h>

#include "common/base/limits.h"
#include "common/engine/capture/spelling_facts.h"
#include "common/engine/expand/misuse.h"
#include "common/engine/expand/placeholder.h"
#include "common/s3/publication.h"

enum {
    PLACEHOLDERS_COMPARED_MAX = 256, /* a limit, since each one costs a search of the original */
    REPORTED_MAX = 4,
};

#define WAY_TO_PLAIN "pipe the text to `agent-media expand --plain -o FILE`"

/* A reference, a mention, or the text block that capture left for a media block. */
struct item {
    /* For a block, this is a mention whose text is the whole block. */
    struct reference reference;
    bool is_block;
    /* Where the original has the data that it stands for, or NULL. */
    struct occurrence *data;
    size_t start, end; /* in the view */
};

void expander_release(struct expander *expander)
{
    original_release(&expander->original);
    original_release(&expander->blocks);
    for (size_t i = 0; i < expander->source_count; i++) {
        buf_release(&expander->sources[i].path);
        buf_release(&expander->sources[i].text);
        original_release(&expander->sources[i].original);
    }
}

bool text_has_stand_in(struct span text)
{
    return span_has(text, REFERENCE_PREFIX) || span_has(text, OMISSION_PREFIX) ||
           span_has(text, BLOCK_TEXT_PREFIX);
}

/* ---- Looking up ---- */

static struct occurrence *find_literal(struct expander *expander, const struct reference *reference)
{
    return original_find(&expander->original, OCCURS_LITERAL, reference->id, reference->form);
}

static struct occurrence *find_data(struct expander *expander, const struct asset *asset,
                                    enum reference_form form)
{
    struct original *original = &expander->original;
    if (form != FORM_URL)
        return original_find(original, OCCURS_DATA, asset->sha256, form);
    CLEANUP(buf_release) struct buf url = {0};
    if (!asset->is_link || store_link_url(expander->options->store, asset, &url, NULL) < 0)
        return NULL;
    return original_find(original, OCCURS_DATA, format_sha256(buf_span(&url)).text, form);
}

/* Look up a reference. Returns 1 and sets `*asset`, or returns 0 if the reference is only text that
 * the file already holds. */
static int resolve(struct expander *expander, const struct reference *reference,
                   struct asset *asset)
{
    const struct expand_options *options = expander->options;
    bool is_literal = find_literal(expander, reference);
    if (is_literal && !expander->original.has_payloads && reference->form != FORM_URL)
        return 0;
    /* A reference that the file holds as text needs no error message, and suggesting a similar id
     * would read the whole scope. */
    struct error why = {"the store is busy"};
    int code =
        store_find(options->store, options->scope, reference->id, asset, is_literal ? NULL : &why);
    if (is_literal && code != -EBUSY)
        return code == 0 && find_data(expander, asset, reference->form);
    if (code == 0)
        return 1;
    return error_set(expander->err, code,
                     "%.*s does not resolve: %s. If it came from a file, read that file again. To "
                     "show the syntax as text, write the id in capitals: agent-media:ID/%s",
                     SPAN_ARGS(reference->text), why.text, reference_form_name(reference->form));
}

static int check_size(const struct expander *expander, const struct reference *reference,
                      uint64_t size)
{
    size_t limit = expander->options->limit ? expander->options->limit : 4 * EVENT_SIZE_MAX;
    if (size <= limit)
        return 0;
    return error_set(expander->err, -E2BIG,
                     "with %.*s expanded this call would be %s, and the limit is %s; if the tool "
                     "takes a file, pass agent-media:%s/path",
                     SPAN_ARGS(reference->text), format_size(size).text, format_size(limit).text,
                     reference->id);
}

static uint64_t plain_size(const struct asset *asset, enum reference_form form)
{
    uint64_t base64 = (asset->size + 2) / 3 * 4;
    if (form == FORM_HEX || form == FORM_BYTE_ARRAY)
        return 2 * asset->size; /* a list of numbers takes at least this much */
    return form == FORM_DOUBLE_BASE64       ? (base64 + 2) / 3 * 4
           : reference_form_is_inline(form) ? base64
                                            : 0;
}

/* Scan the file that this asset was last read from, since the new text may be a copy of it. If that
 * file has changed or gone, it simply offers no spelling. */
static int read_source(struct expander *expander, const struct asset *asset)
{
    struct store *store = expander->options->store;
    CLEANUP(buf_release) struct buf path = {0};
    if (expander->source_count == SOURCES_MAX || !spelling_find_file(store, asset, &path))
        return 0;
    for (size_t i = 0; i < expander->source_count; i++)
        if (span_equals(buf_span(&expander->sources[i].path), buf_span(&path)))
            return 0;
    struct source *source = &expander->sources[expander->source_count++];
    source->path = buf_take(&path);
    if (file_read_regular(buf_text(&source->path), 0, EVENT_SIZE_MAX, &source->text, NULL) < 0)
        return 0;
    return original_read(&source->original, buf_span(&source->text), expander->line_ends,
                         store_config(store), expander->err);
}

int expander_check_references(struct expander *expander, struct span input)
{
    for (struct reference reference; reference_next(&input, &reference);) {
        struct asset asset = {0};
        if (reference.form == FORM_MENTION || find_literal(expander, &reference))
            continue;
        TRY(resolve(expander, &reference, &asset));
        expander->planned_size += plain_size(&asset, reference.form);
        TRY(check_size(expander, &reference, expander->planned_size));
        if (expander->options->path && reference_form_is_inline(reference.form) &&
            !find_data(expander, &asset, reference.form))
            TRY(read_source(expander, &asset));
    }
    return 0;
}

/* ---- One reference ---- */

static int add_plain_form(struct expander *expander, struct buf *out, struct asset *asset,
                          enum reference_form form)
{
    struct store *store = expander->options->store;
    if (form == FORM_URL) {
        TRY(asset_url(store, asset, out, expander->err));
        store_touch(store, asset);
    } else if (form == FORM_PATH) {
        struct path copy;
        TRY(store_copy_path(store, asset, &copy, expander->err));
        buf_add_text(out, copy.text);
    } else {
        CLEANUP(buf_release) struct buf bytes = {0};
        TRY(store_read(store, asset, &bytes, expander->err));
        reference_spell(out, buf_span(&bytes), form);
        if (form == FORM_BASE64URL && spelling_was_unpadded(store, asset))
            buf_truncate(out, out->len - (3 - bytes.len % 3) % 3);
    }
    return 0;
}

static int refuse_form(const struct reference *reference, struct error *err)
{
    return error_set(err, -EINVAL,
                     REFERENCE_PREFIX
                     "%s is followed by a form that does not exist. Write "
                     "/data-uri, /base64, /base64url, /hex, /path or /url after the id, and do not "
                     "let a word touch it",
                     reference->id);
}

/* The spelling that this reference had in another file, if it stands in the same text here. */
static const struct spelling *find_copied(struct expander *expander, const struct asset *asset,
                                          enum reference_form form, const struct place *place)
{
    for (size_t i = 0; i < expander->source_count; i++) {
        struct original *source = &expander->sources[i].original;
        struct match match =
            original_match(original_find(source, OCCURS_DATA, asset->sha256, form), place);
        if (match.best && spelling_suits(&match.best->spelling, place)) {
            match_take(match);
            return &match.best->spelling;
        }
    }
    return NULL;
}

/* Append the data that `reference` stands for. `was` is how a file spells that data, or NULL. */
static int add_data(struct expander *expander, struct buf *out, const struct reference *reference,
                    const struct place *place, struct asset *asset, const struct spelling *was)
{
    const struct expand_options *options = expander->options;
    if (reference->form == FORM_DATA_URI)
        buf_printf(out, "data:%s;base64,", asset->media.mime);
    if (options->writes_plain)
        return add_plain_form(expander, out, asset, reference->form);
    if (was && spelling_suits(was, place) && spelling_move(out, was, place))
        return 0;
    if (expander->is_guarded && reference->has_unknown_form)
        return refuse_form(reference, expander->err);
    /* If the header has changed, this is a new data URI, and not the old value in a new place. */
    bool is_new = place->header.len && was && !span_equals(place->header, was->place.header);
    bool changes_value =
        was ? reference->form != FORM_URL && !is_new && !spelling_is_only_layout(was)
            : expander->is_guarded &&
                  spelling_was_escaped(
                      options->store, asset,
                      (struct span){place->before.ptr, place->before.len + place->header.len});
    if (changes_value)
        return error_set(
            expander->err, -EINVAL,
            "%.*s was written with escapes, or in separate pieces, so plain base64 "
            "in its place could mean something else. Leave the text that touches it as "
            "it is, or change that text with an edit that leaves the reference out. "
            "If plain base64 is right here, " WAY_TO_PLAIN,
            SPAN_ARGS(reference->text));
    return add_plain_form(expander, out, asset, reference->form);
}

static void report(struct expander *expander, const struct asset *asset, const char *as)
{
    struct buf *line = expander->options->report;
    if (!line || span_has(buf_span(line), asset->id) || expander->reported++ > REPORTED_MAX)
        return;
    if (expander->reported > REPORTED_MAX) {
        buf_add_text(line, ", and more");
        return;
    }
    const char *opening =
        expander->writes_text || (!expander->is_from_model && expander->options->path)
            ? "agent-media put in the file: "
            : "agent-media gave the tool ";
    buf_printf(line, "%s%s (", line->len ? ", " : opening, asset->id);
    asset_summarise(line, asset);
    buf_printf(line, ") as %s", as);
}

static int replace(struct expander *expander, struct passage *passage,
                   const struct reference *reference, const struct place *place,
                   struct asset *asset, const struct spelling *was)
{
    struct buf *out = splice_replace(passage->edits, reference->text);
    size_t start = out->len;
    /* Base64 needs no escaping, so it is written straight into the edit. */
    bool is_address = reference->form == FORM_PATH || reference->form == FORM_URL;
    CLEANUP(buf_release) struct buf address = {0};
    TRY(add_data(expander, is_address ? &address : out, reference, place, asset, was));
    (passage->is_escaped ? jspan_escape : buf_add)(out, buf_span(&address));
    if (expander->options->expansions)
        expansions_add(expander->options->expansions, asset->id, reference->form,
                       reference->form == FORM_PATH ? buf_text(&address) : NULL);
    /* Telling the model that a URL was expanded would cost much of what its reference saved. */
    if (reference->form != FORM_URL || expander->options->path)
        report(expander, asset,
               reference->form == FORM_PATH ? "the path of a private copy, which expires"
                                            : reference_form_name(reference->form));
    expander->size += out->len - start;
    TRY(check_size(expander, reference, expander->size));
    TRY(buf_check(&address, expander->err));
    return buf_check(out, expander->err);
}

/* A file can hold both a payload and, as text, a reference to it, and the two looked the same to
 * the model. The text around them decides which one is meant. If that is the same, their order
 * decides. */
static bool is_the_literal(struct match literal, struct match data)
{
    if (!literal.best || literal.score != data.score)
        return literal.score > data.score;
    if (literal.best->first->next == literal.best->first->count)
        return false;
    return data.best->first->next == data.best->first->count ||
           literal.best->spelling.text.ptr < data.best->spelling.text.ptr;
}

/* A file that already has two headers is written back as it is. */
static bool doubles_header(const struct passage *passage, const struct reference *reference,
                           const struct spelling *was)
{
    struct span before = span_between(passage->text.ptr, reference->text.ptr);
    return reference->form == FORM_DATA_URI &&
           span_ends(before.len ? before : passage->before, ";base64,") &&
           !(was && span_ends(was->place.before, ";base64,"));
}

static int expand_reference(struct expander *expander, struct passage *passage,
                            const struct reference *reference, const struct place *place)
{
    struct asset asset;
    int found = resolve(expander, reference, &asset);
    if (found <= 0)
        return found;
    struct match literal = original_match(find_literal(expander, reference), place);
    struct match data = original_match(find_data(expander, &asset, reference->form), place);
    if (is_the_literal(literal, data)) {
        match_take(literal);
        COPY_TEXT(expander->left_as_text, reference->id);
        return 0;
    }
    const struct spelling *was = NULL;
    if (data.best) {
        match_take(data);
        was = &data.best->spelling;
    } else if (!passage->is_escaped) {
        was = find_copied(expander, &asset, reference->form, place);
    }
    if (expander->is_guarded && doubles_header(passage, reference, was))
        return error_set(expander->err, -EINVAL,
                         "%.*s brings its own data: header, and one already stands before it. "
                         "Drop that header, or write /base64 in place of /data-uri",
                         SPAN_ARGS(reference->text));
    if (expander->is_from_model)
        TRY(misuse_check_place(expander->options->path, reference, place, was, expander->err));
    return replace(expander, passage, reference, place, &asset, was);
}

/* A server or a git branch may be called agent-media too, as in http://agent-media:8080/health. */
static bool may_name_asset(const struct expander *expander, const char *id)
{
    struct asset asset;
    return reference_id_is_generated(id) ||
           store_find(expander->options->store, expander->options->scope, id, &asset, NULL) !=
               -ENOENT;
}

static int check_mention(struct expander *expander, const struct reference *mention)
{
    struct occurrence *literal = find_literal(expander, mention);
    if (!literal && mention->has_unknown_form && expander->is_guarded &&
        may_name_asset(expander, mention->id))
        return refuse_form(mention, expander->err);
    if (!literal || ++literal->balance > 0)
        COPY_TEXT(expander->left_as_text, mention->id);
    return 0;
}

int expander_check_loss(const struct expander *expander)
{
    if (!*expander->left_as_text || !original_loses_payload(&expander->original))
        return 0;
    return error_set(expander->err, -EILSEQ,
                     "this would remove media from the file, and write " REFERENCE_PREFIX "%s "
                     "there as plain text. To keep the media, keep its reference as it was shown, "
                     "with /data-uri or /base64. To remove it, do that in a call of its own",
                     expander->left_as_text);
}

/* ---- Placeholders ---- */

/* Where the original has the media block of this asset, or NULL. */
static struct occurrence *find_block(struct expander *expander, const char *id, struct asset *asset)
{
    if (store_find(expander->options->store, expander->options->scope, id, asset, NULL) < 0)
        return NULL;
    return original_find(&expander->blocks, OCCURS_DATA, asset->sha256, FORM_MENTION);
}

static int restore_block(struct expander *expander, struct passage *passage,
                         const struct reference *block, const struct place *place)
{
    struct asset asset;
    struct match match = original_match(find_block(expander, block->id, &asset), place);
    if (!match.best)
        return error_set(expander->err, -ESTALE, "%s is no longer available; read the file again",
                         block->id);
    match_take(match);
    struct occurrence *payload = find_data(expander, &asset, FORM_BASE64);
    if (payload)
        payload->balance++;
    struct span media = match.best->spelling.text;
    placeholder_restore(splice_replace(passage->edits, block->text), media, block->text);
    report(expander, &asset, "its media block");
    expander->size += media.len;
    return check_size(expander, block, expander->size);
}

static int refuse_placeholder(const struct placeholder *placeholder, struct error *err)
{
    if (*placeholder->id)
        return error_set(err, -EILSEQ,
                         "this input holds the [private ...] text of %s, which would take the "
                         "place of real data. Read the file again, and keep the reference that it "
                         "shows. To mention the asset, write just " REFERENCE_PREFIX "%s",
                         placeholder->id, placeholder->id);
    return error_set(err, -EILSEQ,
                     "this input holds a [media omitted: ...] note, and not the data that the note "
                     "stands for. If the store failed, read the file again to get a reference. "
                     "Otherwise change only the text around the note, or copy those lines from the "
                     "file with a shell command. To show such a note as text, write "
                     "[media omitted: REASON]");
}

static size_t count_of(struct span text, struct span part)
{
    size_t count = 0;
    for (const char *at; (at = span_find(text, part)); count++)
        text = span_from(text, at + part.len);
    return count;
}

/* Add to `items` the media blocks that can be restored, and refuse any other placeholder that the
 * file does not already hold. A block's text is harmless in a file with no media, since it only
 * names an asset, as a mention does. */
static int check_placeholders(struct expander *expander, struct span text, struct buf *items)
{
    const struct expand_options *options = expander->options;
    const struct original *original = &expander->original;
    struct placeholder placeholder;
    for (struct span rest = text; expander->is_guarded && placeholder_next(&rest, &placeholder);) {
        if (*placeholder.id && !original->has_payloads)
            continue;
        struct item block = {.is_block = true};
        if (*placeholder.id)
            block.reference.text = placeholder_block(text, &placeholder);
        if (block.reference.text.ptr && !expander->blocks.text.ptr)
            TRY(original_read_blocks(&expander->blocks, original->text, options->store,
                                     options->scope, expander->err));
        COPY_TEXT(block.reference.id, placeholder.id);
        struct asset asset;
        if (block.reference.text.ptr && find_block(expander, placeholder.id, &asset))
            BUF_PUSH(items, block);
        else if (expander->placeholders_compared++ >= PLACEHOLDERS_COMPARED_MAX ||
                 count_of(text, placeholder.text) > count_of(original->text, placeholder.text))
            return refuse_placeholder(&placeholder, expander->err);
    }
    return 0;
}

/* ---- One text ---- */

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left;
    const struct item *b = right;
    return a->reference.text.ptr < b->reference.text.ptr ? -1 : 1;
}

/* A list became a string when it was captured, so the quotes around its reference go with it. */
static struct span with_quotes(struct span reference, struct span text)
{
    struct span after = span_from(text, span_end(reference));
    struct span quote = span_head(after, after.len - span_skip_any(after, "\\").len + 1);
    struct span opening = span_tail(span_between(text.ptr, reference.ptr), quote.len);
    bool is_quoted =
        (span_ends(quote, "\"") || span_ends(quote, "'")) && span_equals(opening, quote);
    return is_quoted ? span_from(quote, opening.ptr) : reference;
}

/* Add the references and mentions in `text` to `items`, and put them all in order. */
static int list_references(struct expander *expander, struct span text, struct buf *items)
{
    bool has_blocks = items->len;
    struct span rest = text;
    for (struct item item = {0}; reference_next(&rest, &item.reference);) {
        if (item.reference.form == FORM_BYTE_ARRAY)
            item.reference.text = with_quotes(item.reference.text, text);
        BUF_PUSH(items, item);
    }
    if (has_blocks)
        qsort(items->ptr, BUF_COUNT(items, struct item), sizeof(struct item), compare_items);
    return buf_check(items, expander->err);
}

/* Append `text` as the original's view would have it, and note where each item stands there. */
static int add_view(struct expander *expander, struct buf *view, struct span text,
                    struct buf *items)
{
    const char *plain = text.ptr;
    for (size_t i = 0; i < BUF_COUNT(items, struct item); i++) {
        struct item *item = BUF_ITEMS(items, struct item) + i;
        const struct reference *reference = &item->reference;
        item->start = item->end = view->len;
        if (reference->text.ptr < plain) /* it is inside a block */
            continue;
        buf_add(view, span_between(plain, reference->text.ptr));
        plain = span_end(reference->text);
        struct asset asset;
        bool is_known = reference->form != FORM_MENTION && expander->original.text.len &&
                        resolve(expander, reference, &asset) > 0;
        struct occurrence *data = is_known ? find_data(expander, &asset, reference->form) : NULL;
        if (data && reference->form == FORM_DATA_URI)
            buf_printf(view, "data:%s;base64,", asset.media.mime);
        item->start = view->len;
        if (data)
            place_add_token(view, data->key, data->form);
        else if (reference->form == FORM_MENTION || find_literal(expander, reference))
            buf_add(view, reference->text);
        else
            place_add_token(view, "", reference->form);
        item->end = view->len;
        item->data = data;
    }
    buf_add(view, span_from(text, plain));
    return buf_check(view, expander->err);
}

/* Refuse to write one reference, or the text of one block, as the whole content of a media file. */
static int check_content(struct expander *expander, struct span text)
{
    const struct expand_options *options = expander->options;
    text = span_trim(text);
    const char *start = span_find(text, SPAN(REFERENCE_PREFIX));
    if (start && !place_read(text, (struct span){start, 0}, (struct place){0}).before.len)
        text = span_from(text, start);
    else if (!span_starts(text, BLOCK_TEXT_PREFIX))
        return 0;
    char typed[512];
    struct asset asset;
    if (!span_copy(text, typed, sizeof typed) ||
        store_find(options->store, options->scope, typed, &asset, NULL) < 0 ||
        find_data(expander, &asset, FORM_BASE64))
        return 0;
    return misuse_check_content(options->path, &asset, expander->err);
}

int expander_expand(struct expander *expander, struct passage *passage)
{
    CLEANUP(buf_release) struct buf items = {0};
    CLEANUP(buf_release) struct buf view = {0};
    if (expander->writes_text && !passage->is_edit)
        TRY(check_content(expander, passage->text));
    TRY(check_placeholders(expander, passage->text, &items));
    TRY(list_references(expander, passage->text, &items));
    if (!items.len)
        return 0;
    buf_add(&view, passage->before);
    TRY(add_view(expander, &view, passage->text, &items));
    buf_add(&view, passage->after);
    TRY(buf_check(&view, expander->err));
    struct place place = {0};
    for (size_t i = 0; i < BUF_COUNT(&items, struct item); i++) {
        const struct item *item = BUF_ITEMS(&items, struct item) + i;
        const struct reference *reference = &item->reference;
        place = place_read(buf_span(&view),
                           (struct span){view.ptr + item->start, item->end - item->start}, place);
        TRY(item->is_block ? restore_block(expander, passage, reference, &place)
            : reference->form == FORM_MENTION
                ? check_mention(expander, reference)
                : expand_reference(expander, passage, reference, &place));
    }
    return 0;
}

/* ---- The old text of an edit ---- */

int expander_find_old_text(struct expander *expander, struct span old, struct span *found)
{
    const struct original *original = &expander->original;
    const char *at = old.len ? span_find(original->text, old) : NULL;
    if (at)
        *found = (struct span){at, old.len};
    if (at || !text_has_stand_in(old))
        return 0;
    CLEANUP(buf_release) struct buf items = {0};
    CLEANUP(buf_release) struct buf wanted = {0};
    TRY(list_references(expander, old, &items));
    TRY(add_view(expander, &wanted, old, &items));
    for (struct span rest = buf_span(&original->view); (at = span_find(rest, buf_span(&wanted)));) {
        struct span match = original_text_of(original, (struct span){at, wanted.len});
        if (found->ptr && !span_equals(match, *found))
            return error_set(expander->err, -EINVAL,
                             "the old text of this edit is in the file more than once, with its "
                             "data spelled in different ways. Include more of the text around it");
        *found = found->ptr ? *found : match;
        rest = span_from(rest, at + wanted.len);
    }
    /* Some hosts match an old text loosely, so its payloads count as replaced even when we did not
     * find it. */
    for (size_t i = 0; !found->ptr && i < BUF_COUNT(&items, struct item); i++)
        if (BUF_ITEMS(&items, struct item)[i].data)
            BUF_ITEMS(&items, struct item)[i].data->balance--;
    return 0;
}

/* ---- A whole text ---- */

int expander_begin(struct expander *expander, struct span input, bool is_edit)
{
    const struct expand_options *options = expander->options;
    /* An agent can send what `agent-media expand` prints to any file. */
    bool is_agent = !options->scope->is_person && !options->scope->is_named;
    expander->is_guarded =
        expander->is_from_model || is_agent || options->path || options->original.len;
    expander->size = expander->planned_size = input.len;
    TRY(original_read(&expander->original, options->original, expander->line_ends,
                      store_config(options->store), expander->err));
    if (!is_edit)
        original_replace(&expander->original, expander->original.text);
    return 0;
}

int expand_text(const struct expand_options *options, struct span text, struct splice *edits,
                struct error *err)
{
    if (!text_has_stand_in(text))
        return 0;
    CLEANUP(expander_release)
    struct expander expander = {.options = options, .err = err, .writes_text = options->path};
    if (span_has(text, "\n") && !span_has(text, "\r\n"))
        expander.line_ends = LINE_ENDS_LF_IF_ALL_CRLF;
    TRY(expander_begin(&expander, text, false));
    TRY(expander_check_references(&expander, text));
    TRY(expander_expand(&expander, &(struct passage){.text = text, .edits = edits}));
    return expander_check_loss(&expander);
}
