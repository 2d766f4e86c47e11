/* A request is a list of turns, each with its items of media. It is answered in four steps: read
 * and check the items, shed the oldest of them, store those and write the texts that replace them,
 * and find the thinking that must be left out.
 *
 * Passing every image on every request would be slow. So the plugin keeps what we learn about each
 * item and sends that back, and we ask for the data only when an item is new or must be stored. */
#include "hook/plugin/request.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "common/engine/capture/block_check.h"
#include "common/engine/capture/legend.h"
#include "common/media/pdf.h"
#include "common/store/batch.h"
#include "common/store/facts.h"

#define SOURCE "old images"
#define FACT_TIMES_SHED "times shed"
/* Its value is "COUNT HASH NAME". No item after the first COUNT was edited, HASH is that of the
 * edits, and NAME is the last reply whose thinking was left out. */
#define FACT_EDITS "edits"

/* Room for the system prompt, the tools and the JSON around the messages, which we are not
 * shown. */
#define UNSEEN_BYTES_MAX MB
/* Room for the text that takes an item's place. */
#define REFERENCE_BYTES 256

/* One reply of the model, with all that follows it before the next. The first turn has no reply. */
struct turn {
    uint64_t text_size;
    size_t item_end;      /* how many items there are up to the end of this turn */
    struct span thinking; /* a name for the reply if it has signed thinking, and otherwise absent */
};

/* An image or a PDF. */
struct item {
    bool is_known;
    enum block_kind kind;
    uint64_t size; /* as base64 */
    uint64_t side; /* an image's longer side, in pixels */
    uint64_t pages;
    bool is_refused;  /* the provider would not take it even alone */
    bool is_replaced; /* it is refused, or it has been shed */
    struct span type; /* the right media type, if the block has a wrong one */
    struct buf text;  /* what replaces it, once that has been needed */

    /* Only if the plugin sent the data: */
    struct media_block block;
    struct block_check check;
    int staged; /* its place in the batch, plus 1 */
};

struct request {
    struct call *call;
    struct request_limits limits;
    struct buf turn_list, item_list; /* the memory of the next two */
    const struct turn *turns;
    struct item *items;
    size_t turn_count, count;
};

static void request_release(struct request *request)
{
    struct item *items = BUF_ITEMS(&request->item_list, struct item);
    for (size_t i = 0; i < BUF_COUNT(&request->item_list, struct item); i++) {
        buf_release(&items[i].text);
        block_check_release(&items[i].check);
    }
    buf_release(&request->turn_list);
    buf_release(&request->item_list);
}

/* ---- Reading ---- */

static uint64_t number_of(struct span value)
{
    return (uint64_t)MAX(jspan_integer(value, 0), 0);
}

static void examine(const struct request *request, struct item *item)
{
    struct identifier *identifier = store_identifier(request->call->store);
    struct block_check *check = &item->check;
    block_check_run(check, &item->block, &request->limits, request->call->store);
    item->kind = item->block.kind;
    item->size = item->block.data.len;
    /* A plugin can relabel a block, but cannot change its data. */
    item->is_refused = check->verdict == VERDICT_REPAIRABLE ? check->is_misspelled
                                                            : check->verdict != VERDICT_GOOD;
    if (item->is_refused)
        return;
    struct media found;
    media_identify(identifier, buf_span(&check->bytes), NO_SPAN, &found);
    item->side = MAX(found.width, found.height);
    item->pages = item->kind == BLOCK_PDF ? pdf_page_count(buf_span(&check->bytes)) : 0;
    item->type = span_of(check->type);
}

static int read_item(struct request *request, struct span object)
{
    struct span known, block;
    const struct jspan_field fields[] = {{"known", &known}, {"block", &block}, {0}};
    TRY(jspan_parse(&object, &(struct span){0}, fields, &request->call->err));
    struct item item = {.is_known = block.ptr || jspan_is_object(known),
                        .kind = (enum block_kind)number_of(jspan_get(known, "kind")),
                        .size = number_of(jspan_get(known, "size")),
                        .side = number_of(jspan_get(known, "side")),
                        .pages = number_of(jspan_get(known, "pages")),
                        .is_refused = number_of(jspan_get(known, "refused")),
                        .type = jspan_inner(jspan_get(known, "type"))};
    if (block.ptr && !media_block_read_content(block, &item.block))
        return error_set(&request->call->err, -EINVAL, "an item of media is not a block");
    if (block.ptr)
        examine(request, &item);
    jspan_unescape(&item.text, jspan_get(known, "text"));
    BUF_PUSH(&request->item_list, item);
    request->count++;
    return 0;
}

static int read_turns(struct request *request)
{
    struct call *call = request->call;
    for (struct jspan_iter it = jspan_iterate(call->event.response); jspan_next(&it);) {
        struct span size, thinking, media;
        const struct jspan_field fields[] = {
            {"size", &size}, {"thinking", &thinking}, {"media", &media}, {0}};
        TRY(jspan_parse(&it.value, &(struct span){0}, fields, &call->err));
        for (struct jspan_iter item = jspan_iterate(media); jspan_next(&item);)
            TRY(read_item(request, item.value));
        struct turn turn = {number_of(size), request->count, jspan_inner(thinking)};
        BUF_PUSH(&request->turn_list, turn);
        request->turn_count++;
    }
    TRY(buf_check(&request->turn_list, &call->err));
    TRY(buf_check(&request->item_list, &call->err));
    request->turns = BUF_ITEMS(&request->turn_list, struct turn);
    request->items = BUF_ITEMS(&request->item_list, struct item);
    return request->count ? 0 : error_set(&call->err, -EINVAL, "the request holds no media");
}

/* ---- Shedding ----
 *
 * Changing an old message loses the provider's prompt cache from there on. So when a limit is
 * passed, the oldest media is shed until only half of that limit is in use, and nothing more
 * changes until it is passed again. To reach the same choice in every later request, also after a
 * resume or a fork, we remember nothing, and play the conversation through from its start. With a
 * limit of 50 images, the 51st sheds the first 26, and the 77th sheds the next 26. */

enum measure {
    BYTES,
    IMAGE_BYTES,
    IMAGES,
    PDFS,
    PDF_BYTES,
    PAGES,
    /* Images too large for a request that has many. They have no limit of their own, but lower the
     * limit on IMAGES. */
    LARGE_IMAGES,
    MEASURE_COUNT
};

/* The request as it stood after some turn. */
struct tally {
    uint64_t text_size;
    uint64_t totals[MEASURE_COUNT]; /* of the items that are still sent */
    size_t oldest[MEASURE_COUNT];   /* no item before this one adds to the total */
};

static uint64_t weight(const struct request *request, const struct item *item, enum measure measure)
{
    bool is_image = item->kind == BLOCK_IMAGE;
    const uint64_t weights[] = {
        [BYTES] = item->size,
        [IMAGE_BYTES] = is_image ? item->size : 0,
        [IMAGES] = is_image,
        [PDFS] = item->kind == BLOCK_PDF,
        [PDF_BYTES] = item->kind == BLOCK_PDF ? item->size / 4 * 3 : 0,
        [PAGES] = item->pages,
        [LARGE_IMAGES] = item->side > request->limits.many_images_side,
    };
    return item->is_replaced ? 0 : weights[measure];
}

static uint64_t limit_of(const struct request *request, const struct tally *tally,
                         enum measure measure)
{
    const struct request_limits *limits = &request->limits;
    uint64_t taken = tally->text_size + MIN(UNSEEN_BYTES_MAX, limits->request_bytes / 8);
    uint64_t budget = (uint64_t)request->call->config->image_budget;
    uint64_t of_host = request->call->event.model.image_bytes_max;
    uint64_t pdfs = limits->counts_pdfs_as_many ? tally->totals[PDFS] : 0;
    uint64_t beside_large = limits->many_images - MIN(pdfs, limits->many_images);
    const uint64_t all[] = {
        [BYTES] = limits->request_bytes - MIN(taken, limits->request_bytes),
        [IMAGE_BYTES] = MIN(budget ? budget : NO_LIMIT, of_host ? of_host : NO_LIMIT),
        [IMAGES] = MIN(limits->image_count, tally->totals[LARGE_IMAGES] ? beside_large : NO_LIMIT),
        [PDFS] = limits->pdf_count,
        [PDF_BYTES] = limits->pdf_bytes,
        [PAGES] = limits->pdf_pages,
        [LARGE_IMAGES] = NO_LIMIT,
    };
    return all[measure];
}

/* Shed the oldest items before `end` that add to `measure`, until its total is at most `target`. */
static void shed(struct request *request, struct tally *tally, enum measure measure,
                 uint64_t target, size_t end)
{
    while (tally->totals[measure] > target && tally->oldest[measure] < end) {
        struct item *item = &request->items[tally->oldest[measure]++];
        if (!weight(request, item, measure))
            continue;
        for (enum measure each = 0; each < MEASURE_COUNT; each++)
            tally->totals[each] -= weight(request, item, each);
        item->is_replaced = true;
    }
}

static void choose_replaced(struct request *request)
{
    struct tally tally = {0};
    for (size_t turn = 0, start = 0, end; turn < request->turn_count; turn++, start = end) {
        end = request->turns[turn].item_end;
        tally.text_size += request->turns[turn].text_size + (end - start) * REFERENCE_BYTES;
        for (struct item *item = request->items + start; item < request->items + end; item++) {
            item->is_replaced = item->is_refused;
            for (enum measure measure = 0; measure < MEASURE_COUNT; measure++)
                tally.totals[measure] += weight(request, item, measure);
        }
        for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
            uint64_t limit = limit_of(request, &tally, measure);
            if (tally.totals[measure] <= limit)
                continue;
            /* The newest item, and those that the model has yet to see, are shed only if nothing
             * else makes the request fit. The last item of this turn is always sent once. */
            shed(request, &tally, measure, limit / 2, MIN(start, end - 1));
            shed(request, &tally, measure, limit, end > start ? end - 1 : end);
        }
    }
}

/* ---- The texts that replace media ---- */

static bool lacks_text(const struct item *item)
{
    return item->is_replaced && !item->text.len;
}

/* The saved conversation still has the bytes, so the note needs no copy of them. */
static void write_note(struct item *item, const char *opening, const char *reason)
{
    buf_printf(&item->text, OMISSION_PREFIX "the %s cannot be shown, because %s%s]",
               item->block.kind == BLOCK_PDF ? "PDF" : "image", opening, reason);
}

static void write_reference(const struct call *call, struct item *item, const struct asset *asset)
{
    struct buf *out = &item->text;
    buf_printf(out, "[" REFERENCE_PREFIX "%s (", asset->id);
    asset_summarise(out, asset);
    buf_printf(out, ") is not shown here, because %s.",
               item->is_refused ? item->check.fault.text : "the request would be too large");
    /* For a refused item, do not advise the read tool, which would return the same bytes. */
    struct advice look = legend_look_advice(item->is_refused ? &unknown_host : call->host,
                                            call->config, asset->media.mime, asset->id);
    bool is_blind = call->config->no_vision && !call->config->vision.url;
    if (*look.text && !(is_blind && item->kind == BLOCK_IMAGE))
        buf_printf(out, " %s", look.text);
    else
        buf_printf(out, " In a shell, " REFERENCE_PREFIX "%s/path is its file.", asset->id);
    buf_add_char(out, ']');
}

static void stage(struct store_batch *batch, struct item *item)
{
    if (item->check.verdict == VERDICT_BROKEN) {
        write_note(item, "", item->check.fault.text);
        return;
    }
    /* The model cannot reach the copy in the saved conversation, so this one must last as long. */
    const struct origin origin = {.source = SOURCE,
                                  .stem = item->block.kind == BLOCK_PDF ? "document" : "image",
                                  .declared_type = item->block.type,
                                  .is_only_copy = true};
    struct content content = item->check.bytes.len
                                 ? (struct content){buf_span(&item->check.bytes), false}
                                 : content_of_base64(item->block.data);
    struct asset asset;
    struct error err;
    item->staged = store_batch_add(batch, content, &origin, &asset, &err) + 1;
    if (item->staged <= 0)
        write_note(item, "it could not be stored: ", err.text);
}

/* Add a shed item to the statistics. Returns false if it was counted before, as happens when a
 * resumed conversation sheds the same media again. */
static bool count_saving(struct store *store, const struct item *item, const struct asset *asset)
{
    int64_t times = 0;
    if (store_fact_add(store, asset->id, FACT_TIMES_SHED, 1, &times, NULL) < 0 || times > 1)
        return false;
    struct asset_saving share = {asset->id, (int64_t)item->block.data.len};
    store_savings_add(store, &(struct savings){.source = SOURCE, .media_bytes = share.bytes},
                      &share, 1);
    return true;
}

static int write_texts(struct request *request)
{
    struct call *call = request->call;
    TRY(call_find_scope(call));
    CLEANUP(store_batch_freep)
    struct store_batch *batch = store_batch_new(call->store, &call->scope);
    if (!batch)
        return error_memory(&call->err);
    for (struct item *item = request->items; item < request->items + request->count; item++)
        if (lacks_text(item) && item->block.data.ptr)
            stage(batch, item);
    struct error err;
    bool is_stored = store_batch_commit(batch, &err) == 0;
    size_t shed_count = 0;
    const char *fault = NULL;
    for (struct item *item = request->items; item < request->items + request->count; item++) {
        bool is_news = item->block.data.ptr;
        if (item->staged > 0 && is_stored) {
            const struct asset *asset = store_batch_asset(batch, item->staged - 1);
            write_reference(call, item, asset);
            is_news = count_saving(call->store, item, asset);
            shed_count += is_news && !item->is_refused;
        } else if (item->staged > 0) {
            write_note(item, "it could not be stored: ", err.text);
        }
        fault = is_news && item->is_refused ? item->check.fault.text : fault;
        TRY(buf_check(&item->text, &call->err));
    }
    if (shed_count && call->config->notices)
        call_notify(call, "agent-media sends references in place of %zu more old %s", shed_count,
                    shed_count > 1 ? "images or PDFs" : "image or PDF");
    if (fault && call->config->notices)
        call_notify(call, "agent-media left out media: %s", fault);
    return 0;
}

/* ---- Thinking ----
 *
 * Claude 5.1 and later bind each thinking block to all that came before it, and the API refuses a
 * request in which that has changed. It does let a client leave out thinking from the start of the
 * conversation, if it is never put back. So whenever our edits change what precedes some thinking,
 * all thinking so far is left out from then on. Thinking that comes later is kept.
 *
 * A gateway can give a model any name, so this applies to all thinking that has a signature. An
 * older Claude takes such a request too, and at worst does not think for the rest of that turn.
 *
 * The conversation does not show under which edits a block was made, so a fact in the store holds
 * the last request's edits and how far thinking was left out. Without that fact, as in a fork, any
 * edit counts as new, which costs the thinking once and is always valid. */

/* These providers copy Anthropic's API, with its signatures, but refuse a history in which a tool
 * call lacks its thinking. */
static bool needs_all_thinking(const struct event_model *model)
{
    static const char *const makers[] = {"deepseek", "kimi", "moonshot"};
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        if (strcasestr(model->name, makers[i]) || strcasestr(model->address, makers[i]))
            return true;
    return false;
}

/* What was put in the item's place, or the type that it was given, or nothing. */
static struct span edit_of(const struct item *item)
{
    return item->is_replaced ? buf_span(&item->text) : item->type;
}

/* Append "COUNT HASH ". */
static void describe_edits(const struct item *items, size_t count, struct buf *out)
{
    CLEANUP(buf_release) struct buf all = {0};
    for (size_t i = 0; i < count; i++) {
        buf_add(&all, edit_of(&items[i]));
        buf_add_char(&all, '\n');
    }
    buf_printf(out, "%zu %s ", count, format_sha256(buf_span(&all)).text);
}

/* How many turns lose their thinking, given the `fact` that the last request stored. It is as many
 * as last time, unless an edit that precedes some thinking has changed since then. */
static size_t choose_stripped(const struct request *request, const struct buf *fact)
{
    const struct turn *turns = request->turns;
    size_t all = request->turn_count; /* up to the last turn that has thinking */
    while (all && !turns[all - 1].thinking.len)
        all--;
    size_t count = strtoul(buf_text(fact), NULL, 10);
    if (count > request->count)
        return all;
    for (size_t i = count; all > 1 && i < turns[all - 2].item_end; i++)
        if (edit_of(&request->items[i]).len)
            return all;
    if (!fact->len)
        return 0;
    CLEANUP(buf_release) struct buf same = {0};
    describe_edits(request->items, count, &same);
    if (!span_starts(buf_span(fact), buf_text(&same)))
        return all;
    struct span name = span_skip(buf_span(fact), same.len);
    for (size_t i = 0; name.len && i < all; i++)
        if (span_equals(turns[i].thinking, name))
            return i + 1;
    return name.len ? all : 0;
}

/* How many turns, from the first, must be sent without their thinking. */
static size_t strip_thinking(const struct request *request)
{
    struct call *call = request->call;
    if (needs_all_thinking(&call->event.model))
        return 0;
    char subject[sizeof "requests:" + sizeof call->event.session];
    snprintf(subject, sizeof subject, "requests:%s", call->event.session);
    CLEANUP(buf_release) struct buf old = {0};
    if (store_exists(call->store))
        store_fact_get(call->store, subject, FACT_EDITS, &old, NULL);
    size_t stripped = choose_stripped(request, &old);

    size_t count = request->count;
    while (count && !edit_of(&request->items[count - 1]).len)
        count--;
    CLEANUP(buf_release) struct buf new = {0};
    describe_edits(request->items, count, &new);
    buf_add(&new, stripped ? request->turns[stripped - 1].thinking : NO_SPAN);
    if ((count || old.len) && !span_equals(buf_span(&old), buf_span(&new)))
        store_fact_set(call->store, subject, FACT_EDITS, buf_text(&new), NULL);
    return stripped;
}

/* ---- The reply ---- */

static bool is_wanted(const struct item *item)
{
    return !item->is_known || lacks_text(item);
}

static void write_item(const struct item *item, struct buf *out)
{
    buf_printf(out, "{\"wanted\":%s,\"replaced\":%s", is_wanted(item) ? "true" : "false",
               item->is_replaced ? "true" : "false");
    if (item->is_known) {
        buf_printf(out,
                   ",\"known\":{\"kind\":%d,\"size\":%" PRIu64 ",\"side\":%" PRIu64
                   ",\"pages\":%" PRIu64 ",\"refused\":%d,\"type\":",
                   (int)item->kind, item->size, item->side, item->pages, item->is_refused);
        jspan_quote(out, item->type);
        buf_add_text(out, ",\"text\":");
        jspan_quote(out, buf_span(&item->text));
        buf_add_char(out, '}');
    }
    buf_add_char(out, '}');
}

int request_fit(struct call *call)
{
    CLEANUP(request_release) struct request request = {.call = call, .limits = call_limits(call)};
    TRY(read_turns(&request));
    bool is_known = true, must_store = false, is_final = true;
    for (size_t i = 0; i < request.count; i++)
        is_known &= request.items[i].is_known;
    if (is_known)
        choose_replaced(&request);
    for (size_t i = 0; i < request.count; i++)
        must_store |= lacks_text(&request.items[i]) && request.items[i].block.data.ptr;
    if (must_store)
        TRY(write_texts(&request));

    struct buf *out = &call->answer.output;
    for (size_t i = 0; i < request.count; i++) {
        buf_add_text(out, i ? "," : "{\"media\":[");
        write_item(&request.items[i], out);
        is_final &= !is_wanted(&request.items[i]);
    }
    buf_printf(out, "],\"turns_without_thinking\":%zu}", is_final ? strip_thinking(&request) : 0);
    return 0;
}
