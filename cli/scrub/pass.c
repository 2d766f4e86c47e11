#include "cli/scrub/pass.h"

#include <errno.h>
#include <inttypes.h>

#include "common/engine/capture/block_check.h"
#include "common/engine/capture/capture.h"
#include "common/media/pdf.h"

#define OUTPUT_STEP MB

struct pass {
    const struct plan *plan;
    struct store *store;
    struct tally *tally;
    const struct partial_file *revision; /* takes the new text; NULL in a survey */
    bool keeps_lengths;                  /* pad each entry with spaces, to the length that it had */

    struct request_limits limits; /* a copy, which may be lowered */
    struct tool_calls calls;
    uint64_t blocks_seen;
    struct buf sent_blocks; /* each `struct load` that a resumed conversation sends, oldest first */
    bool history_changed;   /* in what is sent, since the last compaction */
    struct buf output;      /* not yet written */

    /* Of the present entry. */
    uint64_t line;
    struct buf places;
    size_t next_place;         /* where choose() looks first */
    struct splice short_edits; /* its changes in fewer words, for a line that must not grow */
};

static void pass_release(struct pass *pass)
{
    buf_release(&pass->sent_blocks);
    buf_release(&pass->output);
    buf_release(&pass->places);
    splice_release(&pass->short_edits);
}

/* ---- Room in a request ---- */

/* What one block takes of a request, or what several do. */
struct load {
    uint64_t position; /* of the one block */
    uint64_t characters, images, pdfs, pdf_bytes, pages;
};

static void add_sent_block(struct pass *pass, const struct place *place)
{
    const struct media_block *block = &place->block;
    struct load load = {place->position, block->data.len, .images = block->kind == BLOCK_IMAGE};
    if (block->kind == BLOCK_PDF) {
        CLEANUP(block_check_release) struct block_check checked = {0};
        block_check_run(&checked, block, &pass->limits, pass->store);
        load.pdfs = 1;
        load.pdf_bytes = block->data.len / 4 * 3;
        load.pages = pdf_page_count(buf_span(&checked.bytes));
    }
    BUF_PUSH(&pass->sent_blocks, load);
}

/* The position of the newest block that does not fit, once the later ones have taken their room.
 * It is 0 if all fit. The room is the limits over `divisor`, and `*fitting` gets what does fit. */
static uint64_t newest_misfit(const struct pass *pass, const struct request_limits *limits,
                              uint64_t divisor, struct load *fitting)
{
    *fitting = (struct load){0};
    for (size_t i = BUF_COUNT(&pass->sent_blocks, struct load); i-- > 0;) {
        struct load load = BUF_ITEMS(&pass->sent_blocks, struct load)[i];
        load.characters += fitting->characters;
        load.images += fitting->images;
        load.pdfs += fitting->pdfs;
        load.pdf_bytes += fitting->pdf_bytes;
        load.pages += fitting->pages;
        if (load.characters > limits->request_bytes / divisor ||
            load.images > limits->image_count / divisor ||
            load.pdfs > limits->pdf_count / divisor ||
            load.pdf_bytes > limits->pdf_bytes / divisor ||
            load.pages > limits->pdf_pages / divisor)
            return load.position;
        *fitting = load;
    }
    return 0;
}

/* Decide what to trim, after a pass that trimmed nothing. */
static void plan_trimming(struct plan *plan, const struct pass *pass)
{
    /* A transcript does not tell the model's context window. Many images are removed only if no
     * model would take them, so that a healthy conversation is left alone. */
    struct model_route route = transcript_route(&plan->transcript);
    route.context_tokens = UINT64_MAX;
    struct request_limits limits = request_limits_for(store_config(pass->store), route);
    struct load kept;
    /* Half of the room is freed, so that the conversation can go on. */
    if (newest_misfit(pass, &limits, 1, &kept))
        plan->trim_through = newest_misfit(pass, &limits, 2, &kept);
    plan->has_many_images =
        kept.images + (limits.counts_pdfs_as_many ? kept.pdfs : 0) > limits.many_images;
}

/* ---- One entry ---- */

/* A copy shares the fate of the block before it, which is the one that it repeats. */
static bool stays(struct pass *pass, const struct place *place)
{
    if (place->kind == PLACE_TEXT || place->kind == PLACE_THINKING)
        return place->kind == PLACE_THINKING;
    pass->blocks_seen += place->kind == PLACE_BLOCK && !place->is_copy;
    const struct plan *plan = pass->plan;
    if (pass->line >= plan->transcript.compaction_line && plan->trim_through &&
        pass->blocks_seen <= plan->trim_through)
        return false;
    return !plan->images ||
           (pass->blocks_seen && pass->blocks_seen + plan->keep > plan->transcript.block_count);
}

static void list_inputs(struct pass *pass, const struct entry *entry, struct buf *inputs)
{
    format_find_places(pass->plan->transcript.format, entry, &pass->places);
    pass->next_place = 0;
    for (size_t i = 0; i < BUF_COUNT(&pass->places, struct place); i++) {
        struct place *place = &BUF_ITEMS(&pass->places, struct place)[i];
        bool is_block = place->kind == PLACE_BLOCK;
        place->stays = stays(pass, place);
        place->position = pass->blocks_seen;
        struct capture_input input = {place->span, is_block ? INPUT_BLOCK : INPUT_TEXT};
        if (!place->stays || (is_block && !place->is_copy))
            BUF_PUSH(inputs, input);
    }
}

static enum block_action choose(void *context, const struct media_block *block,
                                struct buf *original)
{
    (void)original;
    struct pass *pass = context;
    const struct place *places = BUF_ITEMS(&pass->places, struct place);
    while (places[pass->next_place].span.ptr != block->whole.ptr)
        pass->next_place++;
    return places[pass->next_place].stays ? BLOCK_IGNORE : BLOCK_REPLACE;
}

static int check_stored(const struct finding *finding, struct error *err)
{
    if (!finding->omitted || finding->failure == -EILSEQ)
        return 0;
    /* Where a copy went does not matter, since the transcript keeps the payload. */
    const char *rescue = strstr(finding->omitted, CAPTURE_KEPT_IN);
    struct span cause = rescue ? span_between(finding->omitted, rescue) : span_of(finding->omitted);
    return error_set(err, finding->failure < 0 ? finding->failure : -EIO, "%.*s%s",
                     SPAN_ARGS(cause),
                     finding->failure == -EFBIG ? "; raise AGENT_MEDIA_MAX_MB" : "");
}

static void add_short_edit(struct pass *pass, const struct place *place,
                           const struct finding *finding)
{
    CLEANUP(buf_release) struct buf text = {0};
    bool is_block = place->kind == PLACE_BLOCK;
    if (is_block && span_starts(place->block.data, REFERENCE_PREFIX))
        jspan_unescape(&text, (struct span){place->block.data.ptr - 1, place->block.data.len + 2});
    else if (finding->omitted)
        buf_add_text(&text, OMISSION_PREFIX "broken]");
    else if (finding->kind != FOUND_REST)
        reference_format(&text, finding->asset.id, is_block ? FORM_MENTION : finding->form);
    struct buf *out = splice_replace(&pass->short_edits, finding->text);
    if (is_block)
        media_block_write_text(out, finding->text, buf_span(&text));
    else
        buf_add(out, buf_span(&text));
    out->failed |= text.failed;
}

static void count_finding(struct pass *pass, const struct place *place,
                          const struct finding *finding, bool is_sent)
{
    struct tally *tally = pass->tally;
    bool is_block = place->kind == PLACE_BLOCK;
    bool is_broken = finding->omitted || finding->kind == FOUND_REST;
    if (finding->kind != FOUND_NATIVE)
        tally_count(tally,
                    !is_sent    ? TALLY_COPY
                    : is_broken ? TALLY_BROKEN
                    : is_block  ? TALLY_NATIVE
                                : TALLY_TEXT,
                    finding->text.len);
    if (is_sent && !is_block)
        tally->context_saved += (int64_t)finding->text.len - (int64_t)finding->replacement_len;
    if (is_sent && finding->fault)
        tally_add_refusal(tally, pass->line, finding->fault, finding->kind == FOUND_NATIVE);
    if (!is_broken)
        tally_add_media(tally, pass->store, &finding->asset);
    pass->history_changed |= is_sent;
    tally->changes = true;
}

/* Count what was found in each place, and make the edits that the engine cannot. */
static void finish_places(struct pass *pass, struct span sent, struct capture_result *captured)
{
    size_t next = 0;
    for (size_t i = 0; i < BUF_COUNT(&pass->places, struct place); i++) {
        const struct place *place = &BUF_ITEMS(&pass->places, struct place)[i];
        bool is_replaced = false;
        while (next < captured->count && span_holds(place->span, captured->findings[next].text)) {
            const struct finding *finding = &captured->findings[next++];
            bool is_sent =
                place->kind == PLACE_TEXT ? span_holds(sent, finding->text) : !place->is_copy;
            count_finding(pass, place, finding, is_sent);
            if (pass->keeps_lengths && place->kind != PLACE_URL_LIST)
                add_short_edit(pass, place, finding);
            is_replaced |= finding->kind != FOUND_NATIVE;
        }
        if (place->kind == PLACE_URL_LIST && is_replaced) {
            buf_add_text(splice_replace(&captured->edits, place->span), "[]");
            buf_add_text(splice_replace(&pass->short_edits, place->span), "[]");
        } else if (place->kind == PLACE_THINKING && !place->is_copy) {
            pass->tally->thinking_lost += pass->history_changed;
        } else if (place->kind == PLACE_BLOCK && !place->is_copy && !is_replaced) {
            tally_count(pass->tally, TALLY_KEPT, place->block.data.len);
            add_sent_block(pass, place);
        }
    }
}

/* JSON allows spaces after a value. */
static int pad_entry(struct pass *pass, struct span text, size_t start, struct error *err)
{
    struct buf *out = &pass->output;
    if (out->len - start > text.len) {
        buf_truncate(out, start);
        splice_apply(&pass->short_edits, text, out);
    }
    if (out->len - start > text.len)
        return error_set(err, -ENOSPC,
                         "the line must keep its length, and a reference does not fit in it");
    buf_printf(out, "%*s", (int)(text.len - (out->len - start)), "");
    return 0;
}

/* Appends its new text to the output. */
static int scrub_entry(struct pass *pass, const struct entry *entry, struct error *err)
{
    const struct format *format = pass->plan->transcript.format;
    if (format->is_compaction(entry)) {
        pass->tally->context_saved = 0;
        pass->tally->thinking_lost = 0;
        buf_truncate(&pass->sent_blocks, 0);
        pass->history_changed = false;
    }
    if (pass->plan->has_many_images && pass->line >= pass->plan->transcript.compaction_line)
        pass->limits.image.max_side = pass->limits.many_images_side;
    struct path file;
    bool has_file = jspan_copy(jspan_get(entry->attachment, "filename"), file.text, sizeof file);
    const char *source = format->source(&pass->calls, entry);
    struct capture_options options = {
        .store = pass->store,
        .scope = &pass->plan->scope,
        .source = source ? source : "transcript",
        .host = host_named(format->host),
        .limits = &pass->limits,
        .stem = has_file ? file.text : NULL,
        .text = TEXT_CAPTURE,
        .refuses_overflow = true,
        .checks_every_block = true,
        .context = pass,
        .choose = choose,
    };
    CLEANUP(buf_release) struct buf inputs = {0};
    list_inputs(pass, entry, &inputs);
    if (pass->places.failed || inputs.failed)
        return error_memory(err);
    CLEANUP(capture_result_release) struct capture_result captured = {0};
    TRY(capture_run(&options, BUF_ITEMS(&inputs, struct capture_input),
                    BUF_COUNT(&inputs, struct capture_input), &captured, err));
    for (size_t i = 0; i < captured.count; i++)
        TRY(check_stored(&captured.findings[i], err));
    splice_release(&pass->short_edits);
    finish_places(pass, format->sent_part(entry), &captured);
    size_t start = pass->output.len;
    splice_apply(&captured.edits, entry->text, &pass->output);
    return pass->keeps_lengths ? pad_entry(pass, entry->text, start, err) : 0;
}

/* ---- The whole file ---- */

static int flush(struct pass *pass, struct error *err)
{
    TRY(buf_check(&pass->output, err));
    if (pass->revision)
        TRY(file_write_fd(pass->revision->fd, pass->plan->transcript.path.text,
                          buf_span(&pass->output), err));
    pass->tally->size_after += pass->output.len;
    buf_truncate(&pass->output, 0);
    return 0;
}

static int scrub_record(struct pass *pass, const struct reader *record, struct error *err)
{
    pass->line = record->line;
    const char *copied = record->text.ptr;
    for (size_t i = 0; i < record->count; i++) {
        const struct entry *entry = &record->entries[i];
        buf_add(&pass->output, span_between(copied, entry->text.ptr));
        copied = span_end(entry->text);
        int code = scrub_entry(pass, entry, err);
        if (code < 0)
            return error_wrap(err, code,
                              "%s was left as it is, since the media on line %" PRIu64
                              " cannot be stored",
                              record->name, record->line);
    }
    buf_add(&pass->output, span_from(record->text, copied));
    pass->tally->size_before += record->text.len;
    return pass->output.len < OUTPUT_STEP ? 0 : flush(pass, err);
}

static int run(struct pass *pass, struct error *err)
{
    const struct transcript *transcript = &pass->plan->transcript;
    pass->limits = request_limits_for(store_config(pass->store), transcript_route(transcript));
    pass->tally->damaged_lines = transcript->damaged_lines;
    CLEANUP(reader_release)
    struct reader reader =
        transcript_reader(transcript, pass->revision ? "Scrubbing" : "Measuring");
    int code;
    while ((code = reader_next(&reader, err)) > 0)
        TRY(scrub_record(pass, &reader, err));
    TRY(code);
    TRY(buf_check(&pass->sent_blocks, err));
    return flush(pass, err);
}

/* How many images remain is known only once the refused ones are gone, so it can take two passes.
 */
int pass_survey(struct plan *plan, struct store *store, struct tally *tally, struct error *err)
{
    if (!plan->transcript.format)
        return 0;
    CLEANUP(pass_release) struct pass first = {plan, store, .tally = tally};
    TRY(run(&first, err));
    plan_trimming(plan, &first);
    if (!plan->trim_through && !plan->has_many_images)
        return 0;
    tally_release(tally);
    *tally = tally_empty();
    CLEANUP(pass_release) struct pass second = {plan, store, .tally = tally};
    return run(&second, err);
}

int pass_write(struct plan *plan, struct store *store, struct tally *tally, struct path *backup,
               struct error *err)
{
    struct transcript *transcript = &plan->transcript;
    TRY(transcript_reopen(transcript, err));
    TRY(transcript_claim(transcript, err));
    CLEANUP(partial_file_release) struct partial_file revision = {.fd = -1};
    TRY(revision_begin(&revision, transcript, err));
    tally->why_same_size = transcript_why_same_size(transcript);
    CLEANUP(pass_release)
    struct pass pass = {plan, store, tally, &revision,
                        .keeps_lengths = tally->why_same_size != NULL};
    TRY(run(&pass, err));
    return revision_commit(&revision, transcript, pass.keeps_lengths, backup, err);
}
