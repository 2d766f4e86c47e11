#include "common/engine/expand/original.h"

#include "common/engine/capture/capture.h"
#include "common/scan/scanner.h"
#include "common/scan/signed_url.h"

enum {
    /* These keep the matching of many repeats linear. */
    REPEATS_COMPARED_MAX = 64,
    CONTEXT_MAX = 256,
};

void original_release(struct original *original)
{
    buf_release(&original->view);
    buf_release(&original->converted);
    buf_release(&original->in_order);
    buf_release(&original->by_key);
}

static bool ends_lines_with_crlf(struct span text)
{
    bool has_lines = false;
    for (const char *end; (end = span_find(text, SPAN("\n"))); has_lines = true) {
        if (end == text.ptr || end[-1] != '\r')
            return false;
        text = span_from(text, end + 1);
    }
    return has_lines;
}

/* `text` starts with its byte order mark. The hook is linked statically, so it has no iconv(). */
static void add_utf16(struct buf *out, struct span text)
{
    const unsigned char *bytes = (const unsigned char *)text.ptr;
    size_t high = bytes[0] == 0xFF;
    int32_t lead = 0;
    for (size_t i = 0; i + 1 < text.len; i += 2) {
        int32_t unit = bytes[i + high] << 8 | bytes[i + 1 - high];
        bool is_lead = (unit & 0xFC00) == 0xD800;
        if (!is_lead)
            buf_add_utf8(out, lead ? 0x10000 + ((lead & 0x3FF) << 10) + (unit & 0x3FF) : unit);
        lead = is_lead ? unit : 0;
    }
}

/* Convert the text's encoding and line ends to those that a host shows its model. */
static void convert(struct original *original, enum line_ends line_ends)
{
    if (span_starts(original->text, "\xFF\xFE") || span_starts(original->text, "\xFE\xFF")) {
        add_utf16(&original->converted, original->text);
        original->text = buf_span(&original->converted);
    }
    original->had_crlf = line_ends != LINE_ENDS_KEPT && ends_lines_with_crlf(original->text);
    if (!original->had_crlf && !(line_ends == LINE_ENDS_LF && span_has(original->text, "\r\n")))
        return;
    struct buf lf = {0};
    struct span rest = original->text;
    for (const char *end; (end = span_find(rest, SPAN("\r\n")));) {
        buf_add(&lf, span_between(rest.ptr, end));
        rest = span_from(rest, end + 1);
    }
    buf_add(&lf, rest);
    lf.failed |= original->converted.failed;
    buf_release(&original->converted);
    original->converted = lf;
    original->text = buf_span(&original->converted);
}

/* Add the text up to `end` to the view, from where the last occurrence ended. */
static void view_up_to(struct original *original, const char *end)
{
    size_t count = BUF_COUNT(&original->in_order, struct occurrence);
    const struct occurrence *all = BUF_ITEMS(&original->in_order, struct occurrence);
    const char *start = count ? span_end(all[count - 1].spelling.text) : original->text.ptr;
    buf_add(&original->view, span_between(start, end));
}

/* Occurrences are added in the file's order. */
static void add(struct original *original, enum occurrence_kind kind, const char *key,
                enum reference_form form, struct spelling spelling)
{
    view_up_to(original, spelling.text.ptr);
    struct occurrence occurrence = {kind, form, .spelling = spelling, .start = original->view.len};
    COPY_TEXT(occurrence.key, key);
    if (kind == OCCURS_LITERAL)
        buf_add(&original->view, spelling.text);
    else
        place_add_token(&original->view, key, form);
    occurrence.end = original->view.len;
    BUF_PUSH(&original->in_order, occurrence);
}

static void add_literals(struct original *original, struct span text)
{
    for (struct reference literal; reference_next(&text, &literal);)
        add(original, OCCURS_LITERAL, literal.id, literal.form,
            (struct spelling){.text = literal.text});
}

static void scan_plain_text(struct original *original, struct span text)
{
    CLEANUP(buf_release) struct buf url = {0};
    struct signed_url parsed;
    const char *plain = text.ptr;
    for (struct span rest = text, spelling; signed_url_next(&rest, &spelling, &url, &parsed);) {
        add_literals(original, span_between(plain, spelling.ptr));
        add(original, OCCURS_DATA, format_sha256(buf_span(&url)).text, FORM_URL,
            (struct spelling){.text = spelling});
        plain = span_end(spelling);
    }
    add_literals(original, span_from(text, plain));
}

static int scan(struct original *original, const struct config *config, struct error *err)
{
    CLEANUP(scanner_release)
    struct scanner scanner = {
        .text = original->text, .size_max = (size_t)config->asset_max, .fields = config->fields};
    const char *plain = original->text.ptr;
    for (struct payload payload; scanner_next(&scanner, &payload);) {
        if (payload_is_stump(&payload))
            continue;
        scan_plain_text(original, span_between(plain, payload.text.ptr));
        plain = span_end(payload.text);
        original->has_payloads = true;
        add(original, OCCURS_DATA,
            payload.state == PAYLOAD_WHOLE ? format_sha256(payload.bytes).text : "", payload.form,
            (struct spelling){.text = payload.base64, .gap = payload.gap});
    }
    scan_plain_text(original, span_from(original->text, plain));
    return buf_check(&scanner.scratch, err);
}

static int compare_keys(const void *left, const void *right)
{
    const struct occurrence *a = left;
    const struct occurrence *b = right;
    if (a->kind != b->kind)
        return (int)a->kind - (int)b->kind;
    return a->form != b->form ? (int)a->form - (int)b->form : strcmp(a->key, b->key);
}

static int compare_occurrences(const void *left, const void *right)
{
    const struct occurrence *a = left;
    const struct occurrence *b = right;
    int keys = compare_keys(a, b);
    return keys ? keys : a->spelling.text.ptr < b->spelling.text.ptr ? -1 : 1;
}

/* Complete the view, read each place from it, and sort the occurrences by key. */
static int finish(struct original *original, struct error *err)
{
    view_up_to(original, span_end(original->text));
    buf_add(&original->by_key, buf_span(&original->in_order));
    if (original->view.failed || original->in_order.failed || original->by_key.failed)
        return error_memory(err);
    struct occurrence *all = BUF_ITEMS(&original->by_key, struct occurrence);
    size_t count = BUF_COUNT(&original->by_key, struct occurrence);
    struct span view = buf_span(&original->view);
    struct place place = {0};
    for (size_t i = 0; i < count; i++) {
        place = place_read(view, span_skip(span_head(view, all[i].end), all[i].start), place);
        all[i].spelling.place = place;
    }
    if (count)
        qsort(all, count, sizeof *all, compare_occurrences);
    for (size_t i = 0; i < count; i++) {
        all[i].first = i && compare_keys(&all[i - 1], &all[i]) == 0 ? all[i - 1].first : &all[i];
        all[i].first->count++;
    }
    return 0;
}

int original_read(struct original *original, struct span text, enum line_ends line_ends,
                  const struct config *config, struct error *err)
{
    original->text = text;
    if (!text.len)
        return 0;
    convert(original, line_ends);
    TRY(buf_check(&original->converted, err));
    TRY(scan(original, config, err));
    return finish(original, err);
}

int original_read_blocks(struct original *original, struct span text, struct store *store,
                         const struct scope *scope, struct error *err)
{
    original->text = text;
    CLEANUP(store_freep) struct store *dry = store_new(store_config(store), STORE_READ_ONLY);
    const struct capture_options options = {
        .store = dry, .scope = scope, .source = "expand", .text = TEXT_LEAVE};
    CLEANUP(capture_result_release) struct capture_result result = {0};
    TRY(capture_run(&options, &(struct capture_input){text, INPUT_ANY}, 1, &result, err));
    for (size_t i = 0; i < result.count; i++) {
        const struct finding *found = &result.findings[i];
        if (found->kind == FOUND_BLOCK && !found->omitted)
            add(original, OCCURS_DATA, found->asset.sha256, FORM_MENTION,
                (struct spelling){.text = found->text});
    }
    return finish(original, err);
}

struct occurrence *original_find(struct original *original, enum occurrence_kind kind,
                                 const char *key, enum reference_form form)
{
    struct occurrence wanted = {.kind = kind, .form = form};
    COPY_TEXT(wanted.key, key);
    if (kind == OCCURS_DATA && form == FORM_DATA_URI)
        wanted.form = FORM_BASE64;
    const struct occurrence *any =
        bsearch(&wanted, buf_text(&original->by_key),
                BUF_COUNT(&original->by_key, struct occurrence), sizeof wanted, compare_keys);
    return any ? any->first : NULL;
}

static const char *locate(const struct original *original, const char *viewed)
{
    size_t offset = (size_t)(viewed - original->view.ptr);
    const struct occurrence *all = BUF_ITEMS(&original->in_order, struct occurrence);
    size_t low = 0;
    for (size_t high = BUF_COUNT(&original->in_order, struct occurrence); low < high;) {
        size_t middle = low + (high - low) / 2;
        if (all[middle].end <= offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? span_end(all[low - 1].spelling.text) + (offset - all[low - 1].end)
               : original->text.ptr + offset;
}

struct span original_text_of(const struct original *original, struct span viewed)
{
    return span_between(locate(original, viewed.ptr), locate(original, span_end(viewed)));
}

/* A point inside a payload counts as the end of its token. */
static const char *view_of(const struct original *original, const char *at)
{
    const struct occurrence *all = BUF_ITEMS(&original->in_order, struct occurrence);
    size_t before = BUF_COUNT(&original->in_order, struct occurrence);
    while (before && all[before - 1].spelling.text.ptr >= at)
        before--;
    const char *end = before ? span_end(all[before - 1].spelling.text) : original->text.ptr;
    return buf_text(&original->view) + (before ? all[before - 1].end : 0) +
           (at > end ? at - end : 0);
}

struct span original_replace(struct original *original, struct span part)
{
    struct occurrence *all = BUF_ITEMS(&original->by_key, struct occurrence);
    for (size_t i = 0; i < BUF_COUNT(&original->by_key, struct occurrence); i++) {
        const char *start = all[i].spelling.text.ptr;
        all[i].next = 0;
        all[i].first->next += start < part.ptr;
        all[i].first->balance -= start >= part.ptr && start < span_end(part);
    }
    return span_between(view_of(original, part.ptr), view_of(original, span_end(part)));
}

bool original_loses_payload(const struct original *original)
{
    const struct occurrence *all = BUF_ITEMS(&original->by_key, struct occurrence);
    for (size_t i = 0; i < BUF_COUNT(&original->by_key, struct occurrence); i++)
        if (all[i].kind == OCCURS_DATA && all[i].form != FORM_URL && all[i].balance < 0)
            return true;
    return false;
}

static size_t score(const struct place *was, const struct place *is)
{
    struct span before = span_tail(is->before, CONTEXT_MAX);
    struct span after = span_head(is->after, CONTEXT_MAX);
    size_t back = 0;
    while (back < before.len && back < was->before.len &&
           before.ptr[before.len - 1 - back] == was->before.ptr[was->before.len - 1 - back])
        back++;
    size_t ahead = 0;
    while (ahead < after.len && ahead < was->after.len && after.ptr[ahead] == was->after.ptr[ahead])
        ahead++;
    return back + ahead;
}

struct match original_match(struct occurrence *first, const struct place *place)
{
    struct match match = {0};
    for (size_t i = 0;
         first && i < first->count && i < REPEATS_COMPARED_MAX && match.score < 2 * CONTEXT_MAX;
         i++) {
        struct occurrence *repeat = &first[(first->next + i) % first->count];
        size_t same = score(&repeat->spelling.place, place);
        if (!match.best || same > match.score)
            match = (struct match){repeat, same};
    }
    return match;
}
