#include "cli/shared/context.h"
#include "cli/shared/output.h"
#include "cli/shared/tokens.h"
#include "common/base/jdoc.h"
#include "common/store/savings.h"
#include "common/store/upkeep.h"

enum {
    LABEL_WIDTH_MIN = 10
};

struct table {
    const char *label_key;
    json_t *rows;
    struct savings total;
    int width; /* of the longest label */
};

static json_t *sum_to_json(const struct savings *sum, const char *label_key)
{
    json_t *object = json_object();
    if (label_key)
        json_object_set_new(object, label_key, jdoc_string(sum->source));
    json_object_update_new(
        object, json_pack("{sI sI sI sI sI}", "assets", (json_int_t)sum->assets, "characters_saved",
                          (json_int_t)sum->characters, "estimated_tokens",
                          (json_int_t)tokens_of_base64(sum->characters), "media_bytes_saved",
                          (json_int_t)sum->media_bytes, "deduplicated_bytes",
                          (json_int_t)sum->deduplicated_bytes));
    return object;
}

static void add_row(void *context, const struct savings *sum)
{
    struct table *table = context;
    json_array_append_new(table->rows, sum_to_json(sum, table->label_key));
    table->total.assets += sum->assets;
    table->total.characters += sum->characters;
    table->total.media_bytes += sum->media_bytes;
    table->total.deduplicated_bytes += sum->deduplicated_bytes;
    if ((int)strlen(sum->source) > table->width)
        table->width = (int)strlen(sum->source);
}

static int print_json(struct context *context, const struct table *tools,
                      const struct store_usage *usage)
{
    json_auto_t *days = json_array();
    TRY(store_savings_list(context->store, SAVINGS_BY_DAY, add_row,
                           &(struct table){.label_key = "day", .rows = days}, &context->err));
    json_t *all = json_pack(
        "{so sO sO sf s{sI sI sI sI}}", "total", sum_to_json(&tools->total, NULL), "by_tool",
        tools->rows, "by_day", days, "characters_per_token", BASE64_CHARACTERS_A_TOKEN, "store",
        "assets", (json_int_t)usage->assets, "size", (json_int_t)usage->bytes, "pinned_size",
        (json_int_t)usage->pinned_bytes, "capacity", (json_int_t)context->config.capacity);
    return output_json(all, &context->err);
}

static void print_sum(void *width, const struct savings *sum)
{
    output_plain(stdout, sum->source);
    printf("%*s %8jd %14jd %12jd %15s %13s\n", *(int *)width - (int)strlen(sum->source), "",
           (intmax_t)sum->assets, (intmax_t)sum->characters,
           (intmax_t)tokens_of_base64(sum->characters),
           format_size((uint64_t)sum->media_bytes).text,
           format_size((uint64_t)sum->deduplicated_bytes).text);
}

static int print_table(struct context *context, enum savings_grouping grouping, const char *title,
                       int width)
{
    printf("%-*s %8s %14s %12s %15s %13s\n", width, title, "ASSETS", "CHARS SAVED", "EST. TOKENS",
           "MEDIA NOT SENT", "DEDUPLICATED");
    TRY(store_savings_list(context->store, grouping, print_sum, &width, &context->err));
    putchar('\n');
    return 0;
}

static int print_savings(struct context *context, struct table *tools)
{
    TRY(print_table(context, SAVINGS_BY_TOOL, "TOOL", tools->width));
    TRY(print_table(context, SAVINGS_BY_DAY, "DAY (UTC)", tools->width));
    print_sum(&tools->width, &tools->total);
    printf("\nCharacters are those the model would have received, counted once for each result.\n"
           "Tokens assume %.1f characters of base64 a token. Media not sent is the size of\n"
           "the image and document blocks that were left out of requests.\n",
           BASE64_CHARACTERS_A_TOKEN);
    return 0;
}

static int run(struct context *context)
{
    json_auto_t *rows = json_array();
    struct table tools = {"source", rows, {.source = "total"}, LABEL_WIDTH_MIN};
    struct store_usage usage;
    TRY(store_savings_list(context->store, SAVINGS_BY_TOOL, add_row, &tools, &context->err));
    TRY(store_usage(context->store, &usage, &context->err));
    if (context_flag(context, "json"))
        return print_json(context, &tools, &usage);
    if (json_array_size(rows))
        TRY(print_savings(context, &tools));
    else
        puts("Nothing has been captured yet.");
    printf("The store holds %ju asset%s in %s of its %s.\n", (uintmax_t)usage.assets,
           usage.assets == 1 ? "" : "s", format_size(usage.bytes).text,
           format_size((uint64_t)context->config.capacity).text);
    return 0;
}

const struct command command_stats = {
    .name = "stats",
    .group = GROUP_STORE,
    .summary = "show what was kept out of the context, by tool and by day",
    .details = "Only what the model would really have received counts. For a result that the\n"
               "host would have moved to a file, that is its short notice.",
    .flags = (const struct flag[]){FLAG_JSON, {0}},
    .run = run,
};
