#include "cli/shared/context.h"
#include "cli/shared/output.h"
#include "cli/shared/search.h"
#include "common/base/clock.h"

enum {
    ABOUT_SIZE = 64
};

static void widen(int *width, const char *text)
{
    if ((int)strlen(text) > *width)
        *width = (int)strlen(text);
}

static void print_row(const struct asset *asset, int id_width, int type_width)
{
    char pixels[24] = "-";
    if (asset->media.width)
        snprintf(pixels, sizeof pixels, "%ux%u", asset->media.width, asset->media.height);
    printf("%-*s  %-*s  %8s  %-9s  %-10.10s  ", id_width, asset->id, type_width, asset->media.mime,
           asset_has_bytes(asset) ? format_size(asset->size).text : "link", pixels,
           asset->expires_at ? clock_format(asset->expires_at).text
           : asset->pinned   ? "never"
                             : "in use");
    output_plain(stdout, asset->source);
    if (*asset->name)
        printf(" (named %s)", asset->name);
    const char *about = *asset->file_name ? asset->file_name : asset->hint;
    char start[ABOUT_SIZE];
    bool is_whole = COPY_TEXT(start, about);
    fputs(*about ? ": " : "", stdout);
    output_plain(stdout, start);
    fputs(is_whole ? "" : "...", stdout);
    putchar('\n');
}

static void print_table(const struct asset *assets, size_t count)
{
    int id_width = 0;
    int type_width = 0;
    for (size_t i = 0; i < count; i++) {
        widen(&id_width, assets[i].id);
        widen(&type_width, assets[i].media.mime);
    }
    printf("%-*s  %-*s  %8s  %-9s  %-10s  SOURCE\n", id_width, "ID", type_width, "TYPE", "SIZE",
           "PIXELS", "EXPIRES");
    for (size_t i = 0; i < count; i++)
        print_row(&assets[i], id_width, type_width);
}

static int run(struct context *context)
{
    int64_t limit = 0;
    TRY(context_flag_number(context, "limit", 1, INT32_MAX, &limit));
    CLEANUP(buf_release) struct buf list = {0};
    CLEANUP(buf_release) struct buf words = {0};
    for (char **word = context->operands; *word; word++)
        buf_printf(&words, "%s ", *word);
    TRY(search_assets(context->store, &context->scope, buf_text(&words), (size_t)limit, &list,
                      &context->err));
    const struct asset *assets = BUF_ITEMS(&list, struct asset);
    size_t count = BUF_COUNT(&list, struct asset);

    if (context_flag(context, "json")) {
        json_t *array = json_array();
        for (size_t i = 0; i < count; i++)
            json_array_append_new(array, asset_to_json(&assets[i]));
        return output_json(array, &context->err);
    }
    if (count)
        print_table(assets, count);
    else if (isatty(STDOUT_FILENO))
        puts(words.len ? "Nothing matches." : "No assets yet.");
    return 0;
}

const struct command command_ls = {
    .name = "ls",
    .group = GROUP_ASSETS,
    .operands = "[WORD...]",
    .summary = "list or search assets, newest first",
    .details = "From your own terminal this lists the whole store. An agent sees only what its\n"
               "conversation may use. Each WORD must be in the id, name, file name, source, type\n"
               "or project, or in the address or prompt that the asset came from. An asset that\n"
               "is \"in use\" does not expire while its conversation can be resumed.",
    .flags = (const struct flag[]){{"limit", "N", "only the newest N", 'n'}, FLAG_JSON, {0}},
    .run = run,
};
