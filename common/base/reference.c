#include "common/base/reference.h"

#include <errno.h>
#include <stdio.h>

#include "common/base/ascii.h"
#include "common/base/format.h"
#include "common/base/random.h"

enum {
    RANDOM_DIGITS = 8,
    STEM_MAX = ID_SIZE - 1 - RANDOM_DIGITS - 1,
    BLOCK_ID_REACH = 96, /* from the bracket of a block's text to the end of its id */
};

static const char *const form_names[FORM_COUNT] = {
    "", "data-uri", "base64", "base64url", "hex", "double-base64", "byte-array", "path", "url"};

const char *reference_form_name(enum reference_form form)
{
    return form_names[form];
}

static struct span leading_id(struct span text)
{
    size_t len = 0;
    while (len < text.len &&
           (ascii_is_lower(text.ptr[len]) || ascii_is_digit(text.ptr[len]) || text.ptr[len] == '_'))
        len++;
    return span_head(text, len);
}

bool reference_is_id(struct span text)
{
    return text.len && text.len < ID_SIZE && leading_id(text).len == text.len;
}

/* What follows the slash that starts `text`, which JSON may have escaped; or absent. */
static struct span after_slash(struct span text)
{
    text = span_skip_any(text, "\\");
    return span_accept(&text, "/") ? text : NO_SPAN;
}

static bool goes_on(struct span rest, enum reference_form form)
{
    if (form == FORM_MENTION)
        rest = after_slash(rest);
    else if (span_starts(rest, "-") || span_starts(rest, "_"))
        rest = span_skip(rest, 1);
    return rest.len && ascii_is_alnum(*rest.ptr) && !span_starts(rest, REFERENCE_PREFIX);
}

/* Is `text` the letters "url", after any number of tildes? */
static bool leads_to_url(struct span text)
{
    return span_starts(span_skip_any(text, "~"), "url");
}

void reference_end_before(struct buf *out, enum reference_form form, struct span next)
{
    if (form == FORM_BASE64 && leads_to_url(next))
        buf_add_char(out, '~');
}

/* Returns the length of the "/FORM" that starts `text`, or 0. */
static size_t read_form(struct span text, enum reference_form *form)
{
    struct span name = after_slash(text);
    /* Backwards, so that base64url is tried before base64. */
    for (enum reference_form candidate = FORM_COUNT - 1; candidate > FORM_MENTION; candidate--) {
        size_t len = text.len - name.len + strlen(form_names[candidate]);
        /* Capture can leave a word against a reference, where it followed the padding. */
        bool may_touch = reference_form_is_inline(candidate) && candidate != FORM_HEX;
        if (span_starts(name, form_names[candidate]) &&
            (may_touch || len == text.len || !ascii_is_alnum(text.ptr[len]))) {
            *form = candidate;
            return len + (candidate == FORM_BASE64 && leads_to_url(span_skip(text, len)));
        }
    }
    return 0;
}

bool reference_next(struct span *rest, struct reference *reference)
{
    for (const char *start; (start = span_find(*rest, SPAN(REFERENCE_PREFIX)));) {
        *rest = span_from(*rest, start + strlen(REFERENCE_PREFIX));
        struct span id = leading_id(*rest);
        if (!reference_is_id(id))
            continue;
        span_copy(id, reference->id, sizeof reference->id);
        reference->form = FORM_MENTION;
        *rest = span_skip(*rest, id.len + read_form(span_skip(*rest, id.len), &reference->form));
        reference->text = span_between(start, rest->ptr);
        reference->has_unknown_form = goes_on(*rest, reference->form);
        return true;
    }
    return false;
}

#define GUARD "\xE2\x81\xA0"
#define ESCAPED_GUARD "\\u2060"

void reference_guard_text(struct buf *out, struct span text)
{
    for (const char *start; (start = span_find(text, SPAN(REFERENCE_PREFIX)));) {
        struct span ahead = span_head(span_from(text, start), 4 * ID_SIZE);
        struct reference reference;
        bool expands = reference_next(&ahead, &reference) && reference.text.ptr == start &&
                       reference.form != FORM_MENTION;
        buf_add(out, span_between(text.ptr, start + strlen(REFERENCE_PREFIX)));
        text = span_from(text, start + strlen(REFERENCE_PREFIX));
        /* A guard that was already there gets a second, since expansion removes one. */
        buf_add_text(out, expands || span_starts(text, GUARD) ? GUARD : "");
    }
    buf_add(out, text);
}

bool reference_next_guard(struct span *rest, struct span *guard)
{
    for (const char *start; (start = span_find(*rest, SPAN(REFERENCE_PREFIX)));) {
        *rest = span_from(*rest, start + strlen(REFERENCE_PREFIX));
        *guard = span_head(*rest, strlen(span_starts(*rest, GUARD) ? GUARD : ESCAPED_GUARD));
        if (span_is(*guard, GUARD) || span_is(*guard, ESCAPED_GUARD))
            return true;
    }
    return false;
}

void reference_format(struct buf *out, const char *id, enum reference_form form)
{
    buf_printf(out, REFERENCE_PREFIX "%s%s%s", id, form == FORM_MENTION ? "" : "/",
               form_names[form]);
}

void reference_spell(struct buf *out, struct span bytes, enum reference_form form)
{
    CLEANUP(buf_release) struct buf once = {0};
    if (form == FORM_BYTE_ARRAY) {
        buf_add_char(out, '[');
        for (size_t i = 0; i < bytes.len; i++)
            buf_printf(out, "%s%d", i ? "," : "", (unsigned char)bytes.ptr[i]);
        buf_add_char(out, ']');
    } else if (form == FORM_DOUBLE_BASE64) {
        format_base64(&once, bytes);
        format_base64(out, buf_span(&once));
        out->failed |= once.failed;
    } else {
        size_t start = out->len;
        (form == FORM_HEX ? format_hex : format_base64)(out, bytes);
        for (size_t i = start; form == FORM_BASE64URL && i < out->len; i++)
            if (out->ptr[i] == '+' || out->ptr[i] == '/')
                out->ptr[i] = out->ptr[i] == '+' ? '-' : '_';
    }
}

struct span reference_read_block(struct span text, char id[ID_SIZE])
{
    text = span_head(text, BLOCK_ID_REACH);
    const char *key =
        span_starts(text, BLOCK_TEXT_PREFIX) ? span_find(text, SPAN("asset_id")) : NULL;
    if (!key || !span_has(span_between(text.ptr, key), "{"))
        return NO_SPAN;
    struct span rest = span_from(text, key + strlen("asset_id"));
    while (span_starts(rest, "&quot;") || (rest.len && ascii_is_one_of(*rest.ptr, "\\\": ")))
        rest = span_skip(rest, *rest.ptr == '&' ? strlen("&quot;") : 1);
    struct span name = leading_id(rest);
    return name.len && span_copy(name, id, ID_SIZE) ? span_between(text.ptr, span_end(name))
                                                    : NO_SPAN;
}

int reference_read_id(const char *typed, char id[ID_SIZE], struct error *err)
{
    struct span text = span_trim(span_of(typed));
    const char *block = span_find(text, SPAN(BLOCK_TEXT_PREFIX));
    if (block && reference_read_block(span_from(text, block), id).len)
        return 0;
    span_accept(&text, REFERENCE_PREFIX);

    struct span name = leading_id(text);
    enum reference_form form;
    if (!reference_is_id(name) || name.len + read_form(span_skip(text, name.len), &form) < text.len)
        return error_set(err, -EINVAL,
                         "'%.80s' is not an id, which has up to 32 characters of a-z, 0-9 and _",
                         typed);
    span_copy(name, id, ID_SIZE);
    return 0;
}

bool reference_id_is_generated(const char *id)
{
    size_t len = strlen(id);
    return len > RANDOM_DIGITS + 1 && id[len - RANDOM_DIGITS - 1] == '_' &&
           strspn(id + len - RANDOM_DIGITS, "0123456789abcdef") == RANDOM_DIGITS;
}

bool reference_next_id(struct span *rest, char id[ID_SIZE])
{
    while (rest->len) {
        struct span word = leading_id(*rest);
        *rest = span_skip(*rest, word.len ? word.len : 1);
        if (word.len && span_copy(word, id, ID_SIZE) && reference_id_is_generated(id))
            return true;
    }
    return false;
}

/* The most telling part of a tool or file name. For both "mcp__shots__take" and "a/take.png" it is
 * "take". */
static struct span telling_part(struct span hint)
{
    hint = span_after_last(hint, '/');
    struct span extension = span_after_last(hint, '.');
    if (extension.len + 1 < hint.len && extension.len <= strlen("woff2"))
        hint.len -= extension.len + 1;
    return span_starts(hint, "mcp__") ? span_after_last_word(hint, "__") : hint;
}

void reference_new_id(const char *hint, char id[ID_SIZE])
{
    char words[256];
    size_t len = 0;
    struct span name = span_head(telling_part(span_of(hint)), sizeof words);
    for (size_t i = 0; name.ptr && i < name.len; i++)
        if (ascii_is_alnum(name.ptr[i]))
            words[len++] = ascii_lower(name.ptr[i]);
        else if (len && words[len - 1] != '_')
            words[len++] = '_';

    /* A long name loses its first words, which are the most general, as in
     * browser_take_screenshot. */
    struct span stem = {words, len};
    for (struct span rest = stem, word; stem.len > STEM_MAX && span_next(&rest, '_', &word);)
        if (rest.len > 2)
            stem = rest;
    stem = span_head(stem, STEM_MAX);
    if (span_ends(stem, "_"))
        stem.len--;
    if (!stem.len)
        stem = SPAN("media");
    snprintf(id, ID_SIZE, "%.*s_%.*s", SPAN_ARGS(stem), RANDOM_DIGITS, random_uuid().text);
}
