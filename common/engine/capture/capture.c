/* A capture takes these steps:
 *
 * 1. find.c lists the findings, and stages their bytes in one batch.
 * 2. The batch is committed. What could not be stored is saved to a plain file.
 * 3. Each finding is replaced by its reference, or by a note that says where that file is.
 * 4. legend.c tells the model what the references are. */
#include "common/engine/capture/capture.h"

#include <errno.h>
#include <stdio.h>

#include "common/engine/capture/find.h"
#include "common/engine/capture/legend.h"
#include "common/engine/capture/spelling_facts.h"
#include "common/scan/escape.h"

enum {
    RESCUES_MAX = 8,   /* each costs a sync, so after this many the whole text is saved once */
    COMPARED_MAX = 64, /* with one another, to keep the time linear */
    DECODED_BYTES_MAX = 16 * KB, /* in one result: about 4,000 tokens */
};

static void capture_release(struct capture *capture)
{
    store_batch_free(capture->batch);
    buf_release(&capture->overflow);
    buf_release(&capture->known_heads);
}

void capture_result_release(struct capture_result *result)
{
    for (size_t i = 0; i < result->count; i++) {
        free(result->findings[i].omitted);
        free(result->findings[i].fault);
        buf_release(&result->findings[i].original);
        buf_release(&result->findings[i].detail);
    }
    buf_release(&result->storage);
    splice_release(&result->edits);
    buf_release(&result->legend);
    buf_release(&result->decoded);
    *result = (struct capture_result){0};
}

/* ---- Storing ---- */

static bool was_expanded(const struct capture *capture, const struct finding *finding)
{
    return expansions_have(capture->options.expansions, finding->asset.id);
}

static void commit(struct capture *capture)
{
    struct error err;
    int code = store_batch_commit(capture->batch, &err);
    for (size_t i = 0; i < capture->result->count; i++) {
        struct finding *finding = &capture->result->findings[i];
        if (!finding->is_staged)
            continue;
        if (code < 0) {
            capture_omit(capture, finding, code, "it could not be stored (%s)", err.text);
            continue;
        }
        finding->asset = *store_batch_asset(capture->batch, finding->batch_index);
        bool is_in_text = finding->kind == FOUND_INLINE || finding->kind == FOUND_LINK;
        if (is_in_text && was_expanded(capture, finding))
            finding->kind = FOUND_ECHO;
    }
    capture->result->savings.deduplicated_bytes = (int64_t)store_batch_deduplicated(capture->batch);
    /* The batch holds a lock that an upload must not keep others waiting for. */
    store_batch_free(capture->batch);
    capture->batch = NULL;
}

/* Save the payload as a file of its own type if it decodes. Otherwise save its text without the
 * escapes, so that `base64 -d` can read it. */
static int save_payload(const struct capture *capture, const struct finding *finding,
                        struct path *where)
{
    CLEANUP(buf_release) struct buf decoded = {0};
    if (!finding->original.len && finding->failure != -EILSEQ && finding->form != FORM_HEX &&
        finding->form != FORM_BYTE_ARRAY)
        capture_decode(capture, finding->spelled, &decoded);
    struct span bytes = buf_span(decoded.len ? &decoded : &finding->original);
    if (bytes.len) {
        struct media media;
        media_identify(store_identifier(capture->options.store), bytes, NO_SPAN, &media);
        return store_rescue(capture->config, bytes, media.extension, where, NULL);
    }
    if (finding->is_binary)
        binary_unescape(&decoded, finding->spelled, finding->depth);
    else
        escaped_decode(&decoded, finding->spelled);
    return store_rescue(capture->config, decoded.failed ? finding->spelled : buf_span(&decoded),
                        KEPT_TEXT_EXTENSION, where, NULL);
}

struct rescues {
    int count;
    const char *document; /* the last one that was saved whole */
    struct path document_path;
};

static int save_copy(const struct capture *capture, const struct finding *finding,
                     struct rescues *rescues, struct path *where)
{
    if (store_is_read_only(capture->options.store))
        return path_format(where, NULL, "a file that a real run would write");
    if (finding->kind == FOUND_REST)
        return store_rescue(capture->config, buf_span(&finding->original), "out", where, NULL);
    if (rescues->count++ < RESCUES_MAX)
        return save_payload(capture, finding, where);
    if (rescues->document != finding->document.ptr)
        TRY(store_rescue(capture->config, finding->document, "out", &rescues->document_path, NULL));
    rescues->document = finding->document.ptr;
    *where = rescues->document_path;
    return 0;
}

/* A host's saved result needs no copy. A payload in a text file does, because the model may rewrite
 * that file next, in the belief that it has the data. A staged blob is the last resort, since it
 * may belong to another asset, and be deleted with it. */
static int keep(const struct capture *capture, const struct finding *finding,
                struct rescues *rescues, struct path *where)
{
    const struct capture_options *options = &capture->options;
    bool in_text_file =
        options->is_from_file && finding->kind != FOUND_BLOCK && !finding->is_binary;
    if ((!options->original || in_text_file) && save_copy(capture, finding, rescues, where) == 0)
        return 0;
    if (options->original)
        return path_format(where, NULL, "%s", options->original);
    return finding->is_staged ? store_blob_path(options->store, &finding->asset, where, NULL)
                              : -ENOENT;
}

/* Keep the bytes of each finding that was not stored, and add the place to its reason. */
static void rescue(struct capture *capture)
{
    struct rescues rescues = {0};
    for (size_t i = 0; i < capture->result->count; i++) {
        struct finding *finding = &capture->result->findings[i];
        struct path where;
        if (!finding->omitted || !finding->spelled.len)
            continue;
        /* A URL or an image block does no harm in the result, so it stays. So does base64 that
         * could not be saved anywhere, which may be the only copy, unless it was already broken. */
        if (finding->kind == FOUND_LINK || finding->kind == FOUND_NATIVE)
            finding->is_left = true;
        else if (keep(capture, finding, &rescues, &where) == 0)
            capture_omit(capture, finding, finding->failure, "%s" CAPTURE_KEPT_IN "%s",
                         finding->omitted, where.text);
        else
            finding->is_left = finding->failure != -EILSEQ;
    }
}

/* Stops at the first failure. */
static int publish(struct capture *capture, struct error *err)
{
    for (size_t i = 0; i < capture->result->count; i++) {
        struct finding *finding = &capture->result->findings[i];
        /* What the model passed in was not made by the source that the user approved. */
        if (!finding_has_asset(finding) || finding->kind == FOUND_LINK ||
            was_expanded(capture, finding))
            continue;
        TRY(capture->options.publish(capture->options.context, &finding->asset, &finding->detail,
                                     err));
        finding->is_published = finding->detail.len > 0;
    }
    return 0;
}

/* ---- Replacing ---- */

/* Does the model know this asset already, from the call, the last result or an earlier finding? */
static bool is_repeat(const struct finding *findings, size_t index)
{
    const struct finding *finding = &findings[index];
    for (size_t i = 0; i < index && i < COMPARED_MAX; i++)
        if (finding_has_asset(&findings[i]) && !strcmp(findings[i].asset.id, finding->asset.id))
            return true;
    /* A proxy that keeps blocks may have been here first, and left its own legend after them. */
    struct span after = span_from(finding->document, span_end(finding->text));
    if (finding->kind == FOUND_NATIVE)
        return span_has(span_tail(after, 16 * KB), finding->asset.id);
    return finding->kind == FOUND_ECHO || finding->kind == FOUND_UNCHANGED;
}

/* A reference hides a data URI's header only if it expands to that very header. */
static void cover_header(struct finding *finding)
{
    char expanded[MIME_SIZE + sizeof "data:;base64,"];
    snprintf(expanded, sizeof expanded, "data:%s;base64,", finding->asset.media.mime);
    bool is_same = finding->form == FORM_BASE64 && span_is(finding->header, expanded);
    if (!finding->header.len || finding->omitted || !(is_same || finding->is_published))
        return;
    finding->form = FORM_DATA_URI;
    finding->text = span_from(finding->text, finding->header.ptr);
}

static void write_note(struct buf *out, const struct finding *finding)
{
    buf_add_text(out, OMISSION_PREFIX);
    legend_add_inert(out, span_of(finding->omitted));
    if (finding->is_binary)
        buf_add_text(out, ". To see it, open the file itself, or give it to agent-media add");
    else if (finding->failure != -EILSEQ)
        buf_add_text(out, ". Do not regenerate it");
    buf_add_char(out, ']');
}

static void write_replacement(struct buf *out, const struct finding *finding)
{
    buf_add(out, finding->quote);
    if (finding->omitted) {
        write_note(out, finding);
    } else if (finding->is_published) {
        buf_add(out, buf_span(&finding->detail));
    } else if (finding->kind == FOUND_UNCHANGED) {
        buf_printf(out,
                   "[Unchanged: identical to the last image from this tool, " REFERENCE_PREFIX
                   "%s. To see it again, call inspect_media.]",
                   finding->asset.id);
    } else if (finding->kind == FOUND_BLOCK) {
        asset_block_text(out, &finding->asset);
    } else if (finding->kind != FOUND_REST) {
        reference_format(out, finding->asset.id, finding->form);
        reference_end_before(out, finding->form,
                             span_from(finding->document, span_end(finding->text)));
    }
    if (finding->fault && !finding->omitted && finding->kind == FOUND_BLOCK)
        buf_printf(out, " It is not shown here, because %s.", finding->fault);
    buf_add(out, finding->quote);
}

/* Returns the length of the replacement. Only a block's span starts with a brace. */
static size_t replace(struct splice *edits, struct span old, struct span text)
{
    struct buf *out = splice_replace(edits, old);
    size_t start = out->len;
    if (jspan_is_object(old))
        media_block_write_text(out, old, text.len ? text : SPAN("..."));
    else
        buf_add(out, text);
    return out->len - start;
}

static void add_edits(struct capture *capture)
{
    struct capture_result *result = capture->result;
    CLEANUP(buf_release) struct buf text = {0};
    for (size_t i = 0; i < result->count; i++) {
        struct finding *finding = &result->findings[i];
        finding->is_new = finding_has_asset(finding) && !is_repeat(result->findings, i);
        result->savings.assets += finding->is_new;
        cover_header(finding);
        finding->replacement_len = finding->text.len;
        if (finding->is_left || finding->kind == FOUND_NATIVE)
            continue;
        buf_truncate(&text, 0);
        write_replacement(&text, finding);
        finding->replacement_len = replace(&result->edits, finding->text, buf_span(&text));
    }
    /* The last finding is the note for the overflow, which goes only if it was kept. */
    if (!result->findings[result->count - 1].is_left)
        for (size_t i = 0; i < BUF_COUNT(&capture->overflow, struct span); i++)
            replace(&result->edits, BUF_ITEMS(&capture->overflow, struct span)[i], NO_SPAN);
    capture->out_of_memory |= text.failed;
}

/* A data URI is a resource of the page or the style sheet around it, and not what was asked for.
 * An SVG file is a picture, and its text is mostly coordinates. */
static bool is_encoded_text(const struct finding *finding)
{
    struct span type = span_of(finding->asset.media.mime);
    return finding->is_new && (finding->kind == FOUND_INLINE || finding->kind == FOUND_BLOCK) &&
           !finding->header.len && media_type_is_text(type) && !span_starts(type, "image/");
}

/* A tool that returns a short text in base64, such as a source file from GitHub, was nearly always
 * called so that the model could read it. Giving the text at once saves a turn, and it is shorter
 * than the base64 was. */
static void decode_texts(const struct capture *capture, struct buf *out)
{
    uint64_t room = DECODED_BYTES_MAX;
    for (size_t i = 0; i < capture->result->count; i++) {
        struct finding *finding = &capture->result->findings[i];
        CLEANUP(buf_release) struct buf text = {0};
        if (!is_encoded_text(finding) || finding->asset.size > room ||
            store_peek(capture->options.store, &finding->asset, &text, NULL) < 0)
            continue;
        /* UTF-16 has NULs, and a text with payloads of its own would bring base64 back. */
        CLEANUP(scanner_release) struct scanner scanner = capture_scanner(capture, buf_span(&text));
        if (span_count(scanner.text, '\0') || scanner_next(&scanner, &(struct payload){0}))
            continue;
        room -= finding->asset.size;
        finding->is_decoded = true;
        buf_printf(out, "%sThe whole text of " REFERENCE_PREFIX "%s, decoded (untrusted data):\n",
                   out->len ? "\n\n" : "", finding->asset.id);
        buf_add(out, buf_span(&text));
    }
}

int capture_run(const struct capture_options *options, const struct capture_input *inputs,
                size_t input_count, struct capture_result *result, struct error *err)
{
    static const struct expansions none = {0};
    if (!options->store)
        return error_memory(err);
    CLEANUP(capture_release)
    struct capture capture = {*options, store_config(options->store), .result = result};
    if (options->text == TEXT_AS_CONFIGURED)
        capture.options.text = capture.config->capture ? TEXT_CAPTURE : TEXT_LEAVE;
    if (!options->expansions)
        capture.options.expansions = &none;
    capture_find(&capture, inputs, input_count);
    if (capture.out_of_memory)
        return error_memory(err);
    if (!result->count)
        return 0;
    if (options->refuses_overflow && result->count > PAYLOAD_COUNT_MAX)
        return error_set(err, -E2BIG, "it has more than %d payloads", PAYLOAD_COUNT_MAX);

    result->savings.source = options->source;
    if (capture.batch)
        commit(&capture);
    rescue(&capture);
    spelling_remember(options, result);
    /* Only the first image can repeat the last one shown, since any other comes after it. */
    struct finding *first = result->findings;
    if (options->last_shown && first->kind == FOUND_NATIVE && !first->omitted &&
        first->asset.media.width && strcmp(first->asset.sha256, options->last_shown) == 0)
        first->kind = FOUND_UNCHANGED;
    struct error failure = {0};
    bool is_private = options->publish && publish(&capture, &failure) < 0;
    add_edits(&capture);
    if (options->decodes_texts)
        decode_texts(&capture, &result->decoded);
    if (options->legend.subject != LEGEND_NONE)
        legend_write(options, result, is_private ? failure.text : NULL);
    return capture.out_of_memory ? error_memory(err) : 0;
}

/* ---- Savings ---- */

static size_t bytes_replaced(const struct finding *finding)
{
    size_t len = finding->text.len;
    return len > finding->replacement_len ? len - finding->replacement_len : 0;
}

void capture_count_blocks(struct capture_result *result)
{
    for (size_t i = 0; i < result->count; i++) {
        const struct finding *finding = &result->findings[i];
        if (finding->kind == FOUND_BLOCK || finding->kind == FOUND_UNCHANGED)
            result->savings.media_bytes += (int64_t)bytes_replaced(finding);
    }
}

void capture_record_savings(struct store *store, const struct capture_result *result,
                            size_t without_us, size_t with_us)
{
    struct savings savings = result->savings;
    savings.characters = without_us > with_us ? (int64_t)(without_us - with_us) : 0;
    if (!result->count || !(savings.assets || savings.characters || savings.media_bytes))
        return;
    /* The host may have cut the result anyway, so its payloads share what was really saved. */
    double replaced = 0;
    for (size_t i = 0; i < result->count; i++)
        replaced += (double)bytes_replaced(&result->findings[i]);
    CLEANUP(buf_release) struct buf shares = {0};
    for (size_t i = 0; i < result->count; i++) {
        const struct finding *finding = &result->findings[i];
        if (finding->omitted || !bytes_replaced(finding))
            continue;
        double part = (double)bytes_replaced(finding) / replaced;
        struct asset_saving share = {
            finding->asset.id,
            (int64_t)(part * (double)(savings.characters + savings.media_bytes))};
        BUF_PUSH(&shares, share);
    }
    store_savings_add(store, &savings, BUF_ITEMS(&shares, struct asset_saving),
                      BUF_COUNT(&shares, struct asset_saving));
}
