#include "common/engine/capture/find.h"

#include <errno.h>
#include <fcntl.h>

#include "common/base/ascii.h"
#include "common/base/clock.h"
#include "common/base/url.h"
#include "common/engine/capture/block_check.h"
#include "common/engine/capture/labels.h"
#include "common/engine/document.h"
#include "common/hosts/host.h"
#include "common/scan/escape.h"
#include "common/scan/signed_url.h"
#include "common/store/facts.h"

enum {
    WRAPPERS_MAX = 8, /* results within results */
    COPY_BYTES_MIN = 128,
    COPIED_BLOCKS_MAX = 16,
    HEAD_SYMBOLS = 4 * PAYLOAD_CHARS_MIN, /* enough, even less the line that this cuts */
};

/* ---- Findings ---- */

void capture_omit(struct capture *capture, struct finding *finding, int code, const char *format,
                  ...)
{
    CLEANUP(buf_release) struct buf reason = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&reason, format, args);
    va_end(args);
    free(finding->omitted);
    finding->omitted = strdup(buf_text(&reason));
    finding->failure = code;
    capture->out_of_memory |= reason.failed || !finding->omitted;
}

static bool is_full(const struct capture *capture)
{
    return capture->result->count >= PAYLOAD_COUNT_MAX;
}

/* One note stands for all the payloads past the limit. They may lie in many documents, such as the
 * lines of JSON Lines, so the note collects each of those for the file that it will name. */
static void add_overflow(struct capture *capture, struct finding *note, struct span text,
                         struct span document)
{
    bool is_first = !note->omitted;
    if (is_first)
        capture_omit(capture, note, -E2BIG,
                     "a result may hold %d payloads, and this note stands for all the rest",
                     PAYLOAD_COUNT_MAX);
    else
        BUF_PUSH(&capture->overflow, text);
    if (is_first || document.ptr < note->document.ptr ||
        span_end(document) > span_end(note->document)) {
        buf_add(&note->original, document);
        buf_add_char(&note->original, '\n');
        note->document = document;
    }
    capture->out_of_memory |= note->original.failed;
}

/* The finding is valid until the next is added. NULL when out of memory, or past the limit. */
static struct finding *add_finding(struct capture *capture, enum finding_kind kind,
                                   struct span text, struct span document)
{
    struct capture_result *result = capture->result;
    struct finding finding = {is_full(capture) ? FOUND_REST : kind, .text = text,
                              .document = document, .spelled = text};
    if (result->count <= PAYLOAD_COUNT_MAX)
        BUF_PUSH(&result->storage, finding);
    result->findings = BUF_ITEMS(&result->storage, struct finding);
    result->count = BUF_COUNT(&result->storage, struct finding);
    if (result->count <= PAYLOAD_COUNT_MAX)
        return result->storage.failed ? NULL : &result->findings[result->count - 1];
    add_overflow(capture, &result->findings[PAYLOAD_COUNT_MAX], text, document);
    return NULL;
}

static void stage(struct capture *capture, struct finding *finding, struct content content,
                  struct origin origin)
{
    const struct capture_options *options = &capture->options;
    if (!capture->batch) {
        capture->batch = store_batch_new(options->store, options->scope);
        labels_of_call(options->arguments, options->hint ? options->hint : options->stem,
                       capture->hint);
    }
    if (!capture->batch) {
        capture->out_of_memory = true;
        return;
    }
    char parents[PARENTS_SIZE];
    expansions_list_ids(options->expansions, parents);
    CLEANUP(buf_release) struct buf hint = {0};
    bool adds_words = origin.hint && !strstr(capture->hint, origin.hint);
    buf_printf(&hint, "%s %s", capture->hint, adds_words ? origin.hint : "");
    origin.hint = buf_text(&hint);
    origin.parents = parents;
    origin.source = options->source;
    origin.stem = origin.file_name ? NULL : options->stem;
    origin.is_only_copy = finding->kind != FOUND_NATIVE;
    struct error err;
    struct asset *asset = &finding->asset;
    int index = finding->kind == FOUND_LINK
                    ? store_batch_add_link(capture->batch, content.text, &origin, asset, &err)
                    : store_batch_add(capture->batch, content, &origin, asset, &err);
    finding->is_staged = index >= 0;
    finding->batch_index = index;
    if (index < 0)
        capture_omit(capture, finding, index, "it could not be stored (%s)", err.text);
}

/* Stage a whole payload, or omit one that is not. */
static void stage_payload(struct capture *capture, struct finding *finding,
                          const struct payload *payload, struct origin origin)
{
    struct content content = {payload->is_undecoded ? payload->base64 : payload->bytes,
                              payload->is_undecoded};
    finding->spelled = payload->base64;
    finding->asset.size = payload->size;
    if (payload->state == PAYLOAD_WHOLE)
        stage(capture, finding, content, origin);
    else if (payload->state == PAYLOAD_TOO_LARGE)
        capture_omit(capture, finding, -EFBIG, "it is %s, and AGENT_MEDIA_MAX_MB allows %s",
                     format_size(payload->size).text,
                     format_size((uint64_t)capture->config->asset_max).text);
    else if (payload->state == PAYLOAD_BINARY)
        capture_omit(capture, finding, -EILSEQ, "a binary file (%s) that was printed as text",
                     payload->declared_type);
    else
        capture_omit(capture, finding, -EILSEQ, "base64 of only part of a file");
}

struct scanner capture_scanner(const struct capture *capture, struct span text)
{
    return (struct scanner){.text = text,
                            .size_max = (size_t)capture->config->asset_max,
                            .fields = capture->config->fields,
                            .may_leave_undecoded = !store_is_read_only(capture->options.store),
                            .is_file = capture->options.is_from_file,
                            .known_heads = buf_span(&capture->known_heads)};
}

/* Read all of the scanner's text as one payload. False if it holds anything else. */
static bool read_whole(struct scanner *scanner, struct payload *payload)
{
    scanner->is_declared = true;
    if (!scanner_next(scanner, payload))
        return false;
    struct span before = span_between(scanner->text.ptr, payload->text.ptr);
    struct span after = span_from(scanner->text, span_end(payload->text));
    return !escaped_trim_end(before, BLANKS, SIZE_MAX).len &&
           !escaped_trim_end(after, BLANKS "=", SIZE_MAX).len;
}

void capture_decode(const struct capture *capture, struct span base64, struct buf *bytes)
{
    CLEANUP(scanner_release) struct scanner scanner = capture_scanner(capture, base64);
    scanner.may_leave_undecoded = false;
    struct payload payload;
    if (read_whole(&scanner, &payload))
        buf_add(bytes, payload.bytes);
}

/* ---- Text with no base64: the paths that expansion handed out, and signed URLs ---- */

static bool continues_name(struct span after)
{
    after = span_skip(after, span_starts(after, "."));
    return after.len && (ascii_is_alnum(*after.ptr) || ascii_is_one_of(*after.ptr, "-_~"));
}

/* Once a tool has edited the copy, its path no longer means the asset. */
static bool find_unchanged(const struct capture_options *options, const struct expansion *copy,
                           struct asset *asset)
{
    CLEANUP(buf_release) struct buf bytes = {0};
    return store_find(options->store, options->scope, copy->id, asset, NULL) == 0 &&
           store_peek(options->store, asset, &bytes, NULL) == 0 &&
           file_holds(copy->path, buf_span(&bytes));
}

static void find_echoed_path(struct capture *capture, const struct expansion *copy,
                             struct span rest, struct span document)
{
    struct asset asset = {0};
    struct span path = span_of(copy->path);
    for (const char *at; !is_full(capture) && (at = span_find(rest, path));) {
        /* In "file:///..." or after a backslash, a reference would not expand to the same text. */
        bool is_glued = at > document.ptr && ascii_is_one_of(at[-1], "\\/");
        rest = span_from(rest, at + path.len);
        if (is_glued || continues_name(rest))
            continue;
        if (!asset.id[0] && !find_unchanged(&capture->options, copy, &asset))
            return;
        struct finding *echo =
            add_finding(capture, FOUND_ECHO, span_between(at, rest.ptr), document);
        if (!echo)
            return;
        echo->form = FORM_PATH;
        echo->asset = asset;
    }
}

static bool is_published(struct store *store, struct span encoded_path)
{
    char path[1024];
    url_decode(span_tail(encoded_path, sizeof path - 1), path, sizeof path);
    /* The object key follows the host, or the bucket, or the folders of a CDN. */
    struct span key = span_of(path);
    for (int depth = 0; depth < 4 && span_next(&key, '/', &(struct span){0}); depth++)
        if (store_fact_exists(store, FACT_OBJECT, key))
            return true;
    return false;
}

static void find_links(struct capture *capture, struct span rest, struct span document)
{
    CLEANUP(buf_release) struct buf url = {0};
    struct signed_url parsed;
    for (struct span text; !is_full(capture) && signed_url_next(&rest, &text, &url, &parsed);) {
        if (is_published(capture->options.store, parsed.path))
            continue;
        struct finding *link = add_finding(capture, FOUND_LINK, text, document);
        if (!link)
            return;
        char name[FILE_NAME_SIZE], shown[80];
        url_decode(parsed.file_name, name, sizeof name);
        COPY_TEXT(shown, name);
        link->form = FORM_URL;
        buf_printf(&link->detail, "%s at %.*s", shown, SPAN_ARGS(span_head(parsed.host, 255)));
        if (parsed.expires_at)
            buf_printf(&link->detail, ", %s %s",
                       parsed.expires_at < clock_now() ? "expired" : "expires",
                       clock_format(parsed.expires_at).text);
        stage(capture, link, (struct content){buf_span(&url), false},
              (struct origin){.file_name = name, .declared_type = span_of(parsed.mime)});
    }
}

/* `text` is a part of `document` that has no payload. */
static void find_in_plain(struct capture *capture, struct span text, struct span document)
{
    if (capture->options.text == TEXT_LEAVE)
        return;
    const struct expansions *expansions = capture->options.expansions;
    bool links = capture->options.links && capture->config->signed_urls;
    for (size_t i = 0; i < expansions->count; i++) {
        links |= expansions->items[i].form == FORM_URL;
        if (expansions->items[i].path)
            find_echoed_path(capture, &expansions->items[i], text, document);
    }
    if (links)
        find_links(capture, text, document);
}

/* ---- Payloads in text ---- */

static bool block_starts_with(const struct capture *capture, const struct finding *block,
                              struct span head)
{
    CLEANUP(buf_release) struct buf bytes = {0};
    capture_decode(capture, block->spelled, &bytes);
    return span_equals(span_head(buf_span(&block->original), head.len), head) ||
           span_equals(span_head(buf_span(&bytes), head.len), head);
}

/* The staged block that starts with these bytes, or NULL. */
static const struct finding *find_copied_block(const struct capture *capture, struct span head)
{
    /* Each comparison decodes a block again, so only the first few findings take part. */
    size_t count = capture->result->count;
    const struct finding *match = NULL;
    for (size_t i = 0; i < count && count <= COPIED_BLOCKS_MAX && head.len >= COPY_BYTES_MIN; i++) {
        const struct finding *block = &capture->result->findings[i];
        bool is_block = block->kind == FOUND_NATIVE || block->kind == FOUND_BLOCK;
        if (!is_block || !block->is_staged || !block_starts_with(capture, block, head))
            continue;
        if (match && strcmp(match->asset.sha256, block->asset.sha256) != 0)
            return NULL; /* two pictures start alike, and a guess could show the wrong one */
        match = block;
    }
    return match;
}

static void add_payload(struct capture *capture, const struct payload *payload,
                        struct span document)
{
    if (payload->quote.len && is_full(capture))
        return; /* JSON needs a value there */
    struct finding *finding = add_finding(capture, FOUND_INLINE, payload->base64, document);
    if (!finding)
        return;
    finding->form = payload->form;
    finding->quote = payload->quote;
    finding->is_binary = payload->state == PAYLOAD_BINARY;
    finding->depth = payload->depth;
    finding->header = span_between(payload->text.ptr, payload->base64.ptr);
    /* Hosts cut the text copy of an image short, and leave the image beside it whole. */
    const struct finding *block =
        payload->state == PAYLOAD_BROKEN ? find_copied_block(capture, payload->bytes) : NULL;
    if (block) {
        finding->is_staged = true;
        finding->batch_index = block->batch_index;
        finding->asset = block->asset;
        return;
    }
    CLEANUP(labels_release) struct labels labels = {0};
    labels_read(document, payload->text, &labels);
    struct origin origin = {.file_name = labels.file_name.len ? labels.file_name.ptr : NULL,
                            .hint = buf_text(&labels.prompt),
                            .declared_type = span_of(payload->declared_type)};
    /* A text has no signature, so its name says more about its type than its content does. */
    const char *named = media_type_of_extension(span_after_last(buf_span(&labels.file_name), '.'));
    if (!origin.declared_type.len && media_type_is_text(span_of(named)))
        origin.declared_type = span_of(named);
    stage_payload(capture, finding, payload, origin);
}

/* A tool may cut out the middle of a payload. What resumes then belongs to the last head. */
static void find_in_text(struct capture *capture, struct span text)
{
    if (!text.len || capture->options.text == TEXT_LEAVE)
        return;
    struct capture_result *result = capture->result;
    CLEANUP(scanner_release) struct scanner scanner = capture_scanner(capture, text);
    const char *plain = text.ptr;
    struct payload head = {0}; /* until it is long enough to be worth a finding */
    size_t head_index = 0;
    for (struct payload payload; !result->storage.failed && scanner_next(&scanner, &payload);) {
        find_in_plain(capture, span_between(plain, payload.text.ptr), text);
        plain = span_end(payload.text);
        bool resumes = payload.state == PAYLOAD_RESUMED;
        if (!resumes)
            head = payload;
        if (head.text.ptr) {
            if (resumes ? plain - head.base64.ptr < LONG_PAYLOAD_CHARS_MIN
                        : payload_is_stump(&head)) {
                head.bytes = NO_SPAN; /* the scanner is about to reuse them */
                continue;
            }
            head_index = result->count;
            add_payload(capture, &head, text);
            head.text = NO_SPAN;
        }
        if (resumes && add_finding(capture, FOUND_REST, payload.text, text)) {
            struct span *spelled = &result->findings[head_index].spelled;
            *spelled = span_between(spelled->ptr, plain);
        }
    }
    find_in_plain(capture, span_from(text, plain), text);
    capture->out_of_memory |= scanner.scratch.failed;
}

/* ---- Media blocks ---- */

/* `bytes` are what to store, or empty if the block's data has not been decoded. */
static void stage_block(struct capture *capture, struct finding *finding,
                        const struct media_block *block, struct span bytes)
{
    CLEANUP(buf_release) struct buf type = {0};
    CLEANUP(buf_release) struct buf uri = {0};
    escaped_decode(&type, span_head(block->type, MIME_SIZE));
    if (block->uri.len < PATH_MAX && !span_starts(block->uri, "data:"))
        escaped_decode(&uri, block->uri);
    struct origin origin = {.declared_type = buf_span(&type),
                            .file_name = uri.len ? uri.ptr : NULL};
    CLEANUP(scanner_release) struct scanner scanner = capture_scanner(capture, block->data);
    struct payload payload;
    if (bytes.len)
        stage(capture, finding, (struct content){bytes, false}, origin);
    else if (read_whole(&scanner, &payload))
        stage_payload(capture, finding, &payload, origin);
    else
        capture_omit(capture, finding, -EILSEQ, "its data is not base64");
    capture->out_of_memory |= scanner.scratch.failed;
}

static bool is_short(const struct media_block *block)
{
    return block->data.len < PAYLOAD_CHARS_MIN;
}

/* What the adapter wants, unless the API would refuse that. A block that is repaired is stored. */
static enum block_action decide(const struct capture *capture, const struct media_block *block,
                                struct block_check *check, struct buf *original)
{
    const struct capture_options *options = &capture->options;
    enum block_action wanted = is_short(block) ? BLOCK_IGNORE : options->blocks;
    if (options->choose && !is_short(block))
        wanted = options->choose(options->context, block, original);
    if (wanted == BLOCK_REPLACE && !options->checks_every_block)
        return wanted;
    struct request_limits limits =
        options->limits ? *options->limits : host_request_limits(options->host, capture->config);
    block_check_run(check, block, &limits, options->store);
    if (check->verdict == VERDICT_GOOD || wanted == BLOCK_REPLACE)
        return wanted;
    return check->verdict == VERDICT_REPAIRABLE ? BLOCK_KEEP : BLOCK_REPLACE;
}

static void add_block(struct capture *capture, const struct media_block *block,
                      struct span document)
{
    CLEANUP(buf_release) struct buf original = {0};
    CLEANUP(block_check_release) struct block_check check = {0};
    enum block_action action = decide(capture, block, &check, &original);
    capture->out_of_memory |= check.bytes.failed;
    if (action == BLOCK_IGNORE)
        return;
    struct finding *finding = add_finding(
        capture, action == BLOCK_KEEP ? FOUND_NATIVE : FOUND_BLOCK, block->whole, document);
    if (!finding)
        return;
    finding->spelled = block->data;
    if (check.verdict != VERDICT_GOOD)
        capture->out_of_memory |= !(finding->fault = strdup(check.fault.text));
    if (action == BLOCK_KEEP && check.type)
        buf_add_text(splice_replace(&capture->result->edits, block->type), check.type);
    if (action == BLOCK_KEEP && check.is_misspelled)
        format_base64(splice_replace(&capture->result->edits, block->data), buf_span(&check.bytes));
    if (original.len && !original.failed) {
        finding->original = buf_take(&original);
        stage_block(capture, finding, block, buf_span(&finding->original));
    } else if (check.verdict != VERDICT_BROKEN) {
        stage_block(capture, finding, block, buf_span(&check.bytes));
    } else {
        finding->original = buf_take(&check.bytes);
        capture_omit(capture, finding, -EILSEQ, "the %s cannot be shown, because %s",
                     block->kind == BLOCK_PDF ? "PDF" : "image", check.fault.text);
    }
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by WRAPPERS_MAX
static void list_blocks(struct span value, struct span next, int depth, struct buf *blocks)
{
    struct media_block block;
    if (depth > WRAPPERS_MAX)
        return;
    if (jspan_is_array(value)) {
        struct span previous = NO_SPAN;
        for (struct jspan_iter it = jspan_iterate(value); jspan_next(&it); previous = it.value)
            list_blocks(previous, it.value, depth + 1, blocks);
        list_blocks(previous, NO_SPAN, depth + 1, blocks);
    } else if (media_block_read_content(value, &block)) {
        block.next = next;
        /* A short one may be a program's own JSON, or a message with references on purpose. */
        if (!is_short(&block) || (block.type.ptr && !span_has(block.data, REFERENCE_PREFIX)))
            BUF_PUSH(blocks, block);
    } else if (jspan_is_object(value)) {
        struct span content, result, whole;
        const struct jspan_field fields[] = {{"content", &content}, {"result", &result}, {0}};
        if (jspan_parse(&value, &whole, fields, NULL) == 0)
            list_blocks(content.ptr ? content : result, NO_SPAN, depth + 1, blocks);
    }
}

static void find_in_json(struct capture *capture, struct span value)
{
    CLEANUP(scanner_release) struct scanner scanner = capture_scanner(capture, value);
    scanner.symbols_max = HEAD_SYMBOLS;
    bool has_any = scanner_next(&scanner, &(struct payload){0});
    /* Most results have no payload, but a block that is empty or not base64 has none either. */
    CLEANUP(buf_release) struct buf list = {0};
    if (has_any || scanner.saw_block_type)
        list_blocks(value, NO_SPAN, 0, &list);
    capture->out_of_memory |= list.failed;
    const struct media_block *blocks = BUF_ITEMS(&list, struct media_block);
    size_t count = BUF_COUNT(&list, struct media_block);
    if (!has_any && !count) {
        if (scanner.saw_long_query || capture->options.expansions->count)
            find_in_plain(capture, value, value);
        return;
    }

    /* Blocks go first, so that text before one can be known for a copy of it. */
    for (size_t i = 0; i < count; i++)
        add_block(capture, &blocks[i], value);
    const char *text = value.ptr;
    for (size_t i = 0; i < count; text = span_end(blocks[i++].whole))
        find_in_text(capture, span_between(text, blocks[i].whole.ptr));
    find_in_text(capture, span_from(value, text));
}

/* ---- The inputs ---- */

/* Bytes with no signature, such as raw audio, would not be known in an echo without this. */
static void learn_head(struct capture *capture, const struct expansion *expansion)
{
    struct store *store = capture->options.store;
    struct asset asset;
    struct path blob;
    if (!reference_form_is_inline(expansion->form) ||
        store_find(store, capture->options.scope, expansion->id, &asset, NULL) < 0 ||
        store_blob_path(store, &asset, &blob, NULL) < 0)
        return;
    char head[SIGNATURE_BYTES];
    CLEANUP(closep) int fd = open(blob.text, O_RDONLY | O_CLOEXEC);
    if (fd >= 0 && read(fd, head, sizeof head) == sizeof head)
        BUF_PUSH(&capture->known_heads, head);
}

void capture_find(struct capture *capture, const struct capture_input *inputs, size_t count)
{
    for (size_t i = 0; i < capture->options.expansions->count; i++)
        learn_head(capture, &capture->options.expansions->items[i]);
    for (size_t i = 0; i < count; i++) {
        struct media_block block;
        struct span text = inputs[i].text;
        if (inputs[i].kind == INPUT_ANY)
            for (struct document document = document_of(text); document_next(&document);)
                (document.part_is_json ? find_in_json : find_in_text)(capture, document.part);
        else if (inputs[i].kind == INPUT_JSON)
            find_in_json(capture, text);
        else if (inputs[i].kind == INPUT_BLOCK && media_block_read(text, &block))
            add_block(capture, &block, text);
        else
            find_in_text(capture, text);
    }
    capture->out_of_memory |= capture->result->storage.failed || capture->overflow.failed;
}
