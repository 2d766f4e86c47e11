#include "cli/scrub/tally.h"

#include <inttypes.h>

#include "cli/shared/output.h"
#include "cli/shared/tokens.h"
#include "common/base/jdoc.h"

enum {
    REFUSALS_PRINTED_MAX = 20
};

static const struct {
    const char *key;
    const char *label;
} kinds[TALLY_KINDS] = {
    [TALLY_TEXT] = {"base64_text", "base64 as text"},
    [TALLY_BROKEN] = {"broken", "cut-off or broken base64"},
    [TALLY_NATIVE] = {"native", "native images and PDFs"},
    [TALLY_COPY] = {"copies", "the client's own copies"},
    [TALLY_KEPT] = {"native_kept", "native ones that stay"},
};

struct tally tally_empty(void)
{
    return (struct tally){.needs = json_object(), .types = json_object(), .refusals = json_array()};
}

void tally_release(struct tally *tally)
{
    json_decref(tally->needs);
    json_decref(tally->types);
    json_decref(tally->refusals);
}

void tally_count(struct tally *tally, enum tally_kind kind, size_t characters)
{
    tally->kinds[kind].count++;
    tally->kinds[kind].characters += characters;
}

static json_int_t number_in(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

void tally_add_media(struct tally *tally, const struct store *store, const struct asset *asset)
{
    if (json_object_get(tally->needs, asset->sha256))
        return;
    struct path blob;
    json_int_t size = (json_int_t)asset->size;
    bool is_stored =
        store_blob_path(store, asset, &blob, NULL) == 0 && access(blob.text, F_OK) == 0;
    json_object_set_new(tally->needs, asset->sha256, json_integer(is_stored ? 0 : size));
    const json_t *sum = json_object_get(tally->types, asset->media.mime);
    json_object_set_new(tally->types, asset->media.mime,
                        json_pack("{sI sI}", "count", number_in(sum, "count") + 1, "size",
                                  number_in(sum, "size") + size));
}

void tally_add_refusal(struct tally *tally, uint64_t line, const char *reason, bool is_repaired)
{
    json_array_append_new(tally->refusals,
                          json_pack("{sI so sb}", "line", (json_int_t)line, "reason",
                                    jdoc_string(reason), "repaired", is_repaired));
}

static void print_row(const char *label, uint64_t count, uint64_t bytes)
{
    if (count)
        printf("  %-26s %6" PRIu64 " %10s\n", label, count, format_size(bytes).text);
}

static void print_refusals(const struct tally *tally, bool is_done)
{
    size_t count = json_array_size(tally->refusals);
    for (size_t i = 0; i < count && i < REFUSALS_PRINTED_MAX; i++) {
        const json_t *refusal = json_array_get(tally->refusals, i);
        printf("  line %" JSON_INTEGER_FORMAT ": a block that the API refuses %s %s: ",
               number_in(refusal, "line"), is_done ? "was" : "would be",
               json_is_true(json_object_get(refusal, "repaired")) ? "repaired" : "replaced");
        output_plain(stdout, json_string_value(json_object_get(refusal, "reason")));
        putchar('\n');
    }
    if (count > REFUSALS_PRINTED_MAX)
        printf("  and %zu more, which --json lists\n", count - REFUSALS_PRINTED_MAX);
}

static void print_changes(const struct tally *tally, const char *backup)
{
    print_refusals(tally, backup);
    if (tally->thinking_lost)
        printf("  later thinking will be lost (%" PRIu64 " block%s): the API refuses it once the "
               "history has changed, and the client goes on without it\n",
               tally->thinking_lost, tally->thinking_lost == 1 ? "" : "s");
    if (tally->why_same_size)
        printf("  the file keeps its size, because %s\n", tally->why_same_size);
    else if (tally->size_after < tally->size_before)
        printf("  %s from %s to %s\n", backup ? "shrank" : "would shrink",
               format_size(tally->size_before).text, format_size(tally->size_after).text);
    if (tally->context_saved > 0)
        printf("  %s %" PRId64 " characters, about %" PRId64 " tokens, in each request\n",
               backup ? "saves" : "would save", tally->context_saved,
               tokens_of_base64(tally->context_saved));
    if (backup) {
        fputs("  backup: ", stdout);
        output_plain(stdout, backup);
        putchar('\n');
    }
}

void tally_print(const struct tally *tally, const char *path, const char *backup)
{
    output_plain(stdout, path);
    putchar('\n');
    for (int kind = 0; kind < TALLY_KINDS; kind++)
        print_row(kinds[kind].label, tally->kinds[kind].count, tally->kinds[kind].characters);
    const char *mime;
    json_t *sum;
    json_object_foreach(tally->types, mime, sum)
    {
        char label[MIME_SIZE + sizeof "distinct "];
        snprintf(label, sizeof label, "distinct %s", mime);
        print_row(label, (uint64_t)number_in(sum, "count"), (uint64_t)number_in(sum, "size"));
    }
    if (tally->changes)
        print_changes(tally, backup);
}

json_t *tally_to_json(const struct tally *tally, const char *path, const char *backup)
{
    json_t *report =
        json_pack("{so so? sI sI sI sI sI sO sO sI}", "path", jdoc_string(path), "backup",
                  backup ? jdoc_string(backup) : NULL, "size_before",
                  (json_int_t)tally->size_before, "size_after", (json_int_t)tally->size_after,
                  "characters_saved", (json_int_t)tally->context_saved, "estimated_tokens",
                  (json_int_t)tokens_of_base64(tally->context_saved), "damaged_lines",
                  (json_int_t)tally->damaged_lines, "media", tally->types, "refused",
                  tally->refusals, "thinking_lost", (json_int_t)tally->thinking_lost);
    for (int kind = 0; kind < TALLY_KINDS; kind++)
        json_object_set_new(report, kinds[kind].key,
                            json_pack("{sI sI}", "count", (json_int_t)tally->kinds[kind].count,
                                      "characters", (json_int_t)tally->kinds[kind].characters));
    return report;
}
