#include "cli/shared/context.h"
#include "cli/shared/output.h"
#include "cli/shared/search.h"
#include "common/base/clock.h"

enum {
    ABOUT_SIZE = 64
};

struct listing {
    struct buf assets;
    int id_width;
    int type_width;
};

static void listing_release(struct listing *listing)
{
    buf_release(&listing->assets);
}

static void widen(int *width, const char *text)
{
    if ((int)strlen(text) > *width)
        *width = (int)strlen(text);
}

static int collect(void *context, const struct asset *asset)
{
    struct listing *listing = context;
    BUF_PUSH(&listing->assets, *asset);
    widen(&listing->id_width, asset->id);
    widen(&listing->type_width, asset->media.mime);
    return 0;
}

static void print_row(const struct listing *listing, const struct asset *asset)
{
    char pixels[24] = "-";
    if (asset->media.width)
        snprintf(pixels, sizeof pixels, "%ux%u", asset->media.width, asset->media.height);
    printf("%-*s  %-*s  %8s  %-9s  %-10.10s  ", listing->id_width, asset->id, listing->type_width,
           asset->media.mime, asset_has_bytes(asset) ? format_size(asset->size).text : "link",
           pixels,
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

static int run(struct context *context)
{
    int64_t limit = 0;
    TRY(context_flag_number(context, "limit", 1, INT32_MAX, &limit));
    CLEANUP(listing_release) struct listing listing = {0};
    CLEANUP(buf_release) struct buf words = {0};
    for (char **word = context->operands; *word; word++)
        buf_printf(&words, "%s ", *word);
    TRY(search_assets(context->store, &context->scope, buf_text(&words), (size_t)limit, collect,
                      &listing, &context->err));
    TRY(buf_check(&listing.assets, &context->err));
    const struct asset *assets = BUF_ITEMS(&listing.assets, struct asset);
    size_t count = BUF_COUNT(&listing.assets, struct asset);

    if (context_flag(context, "json")) {
        json_t *array = json_array();
        for (size_t i = 0; i < count; i++)
            json_array_append_new(array, asset_to_json(&assets[i]));
        return output_json(array, &context->err);
    }
    if (count)
        printf("%-*s  %-*s  %8s  %-9s  %-10s  SOURCE\n", listing.id_width, "ID", listing.type_width,
               "TYPE", "SIZE", "PIXELS", "EXPIRES");
    else if (isatty(STDOUT_FILENO))
        puts(words.len ? "Nothing matches." : "No assets yet.");
    for (size_t i = 0; i < count; i++)
        print_row(&listing, &assets[i]);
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
