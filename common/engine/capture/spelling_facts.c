#include "common/engine/capture/spelling_facts.h"

#include "common/scan/escape.h"
#include "common/store/facts.h"

#define FACT_FILE "spelled in"
#define FACT_PADDING "padding"
#define FACT_PARAMETER "escaped after"

enum {
    /* Each costs a sync. Expansion needs only one reference to lead it to a file. */
    FILE_FACTS_MAX = 8,
    FACTS_MAX = 64,
    PARAMETER_MAX = 32,
};

static struct span parameter_of(struct span before)
{
    bool is_value = span_ends(before, "=") || span_ends_nocase(before, "%2C");
    return is_value ? escaped_last_word(before, "=%_", PARAMETER_MAX) : NO_SPAN;
}

static bool fact_is(struct store *store, const struct asset *asset, const char *key,
                    struct span wanted)
{
    CLEANUP(buf_release) struct buf value = {0};
    store_fact_get(store, asset->id, key, &value, NULL);
    return span_equals(buf_span(&value), wanted);
}

bool spelling_find_file(struct store *store, const struct asset *asset, struct buf *path)
{
    return store_fact_get(store, asset->id, FACT_FILE, path, NULL) == 0;
}

bool spelling_was_unpadded(struct store *store, const struct asset *asset)
{
    return fact_is(store, asset, FACT_PADDING, SPAN("none"));
}

bool spelling_was_escaped(struct store *store, const struct asset *asset, struct span before)
{
    struct span parameter = parameter_of(before);
    return parameter.len && fact_is(store, asset, FACT_PARAMETER, parameter);
}

/* Returns how much of FACTS_MAX that used up, which is all of it if the store fails. */
static int remember(struct store *store, const struct asset *asset, const char *key,
                    struct span value)
{
    struct path text;
    if (fact_is(store, asset, key, value) || !span_copy(value, text.text, sizeof text.text))
        return 0;
    return store_fact_set(store, asset->id, key, text.text, NULL) < 0 ? FACTS_MAX : 1;
}

void spelling_remember(const struct capture_options *options, const struct capture_result *result)
{
    struct store *store = options->store;
    int used = store_is_read_only(store) ? FACTS_MAX : 0;
    for (size_t i = 0; i < result->count && used < FACTS_MAX; i++) {
        const struct finding *finding = &result->findings[i];
        const struct asset *asset = &finding->asset;
        if (finding->kind != FOUND_INLINE || finding->omitted)
            continue;
        struct span spelled = finding->spelled;
        struct span parameter = parameter_of(span_between(finding->document.ptr, spelled.ptr));
        if (parameter.len && span_has(spelled, "%"))
            used += remember(store, asset, FACT_PARAMETER, parameter);
        bool is_padded = escaped_trim_end(spelled, "=", 1).len < spelled.len ||
                         span_ends(spelled, "=3D"); /* as quoted-printable writes it */
        if (finding->form == FORM_BASE64URL && asset->size % 3)
            used += remember(store, asset, FACT_PADDING, is_padded ? NO_SPAN : SPAN("none"));
        bool is_plain = spelled.len == (asset->size + 2) / 3 * 4;
        if (!is_plain && options->is_from_file && options->original && used < FILE_FACTS_MAX)
            used += remember(store, asset, FACT_FILE, span_of(options->original));
    }
}
