#include <errno.h>

#include "cli/scrub/pass.h"
#include "cli/shared/context.h"
#include "cli/shared/files.h"
#include "cli/shared/output.h"
#include "common/hosts/project.h"
#include "common/hosts/registered.h"
#include "common/store/upkeep.h"

enum {
    KEEP_DEFAULT = 3
};

struct scrub {
    struct context *context;
    struct store *dry_store; /* read-only, for surveys */
    bool images;
    uint64_t keep;
    bool write;
    struct buf plans; /* for the transcripts to be written, which are closed */
    json_t *needs;    /* of all those, as in struct tally */
    json_t *surveyed; /* resolved paths, as keys */
    json_t *reports;  /* NULL without --json */
    size_t seen;
    bool any_changes;
    bool any_kept;
};

static void scrub_release(struct scrub *scrub)
{
    store_free(scrub->dry_store);
    buf_release(&scrub->plans);
    json_decref(scrub->needs);
    json_decref(scrub->surveyed);
    json_decref(scrub->reports);
}

static void report(struct scrub *scrub, const char *path, const struct tally *tally,
                   const char *backup)
{
    bool kept = tally->kinds[TALLY_KEPT].count;
    scrub->seen++;
    scrub->any_changes |= tally->changes;
    scrub->any_kept |= kept;
    if (scrub->reports)
        json_array_append_new(scrub->reports, tally_to_json(tally, path, backup));
    else if (tally->changes || kept)
        tally_print(tally, path, backup);
}

static const char *project_dir(const struct transcript *transcript)
{
    return *transcript->cwd.text ? transcript->cwd.text : host_project_dir(".");
}

/* Once base64 text is a reference, a model that writes that text back to its file needs our hook.
 */
static int check_guard(const struct scrub *scrub, const struct transcript *transcript)
{
    const struct host *host = host_named(transcript->format->host);
    if (context_flag(scrub->context, "force") || registered_guards_writes(host, NULL) ||
        registered_guards_writes(host, project_root(project_dir(transcript)).text))
        return 0;
    return error_set(&scrub->context->err, -EBUSY,
                     "%s was not changed: without our hook, the resumed model could write a "
                     "reference over the media in a file. Run 'agent-media install %s' first "
                     "(--guard-only is enough), or add --force",
                     transcript->path.text, host->name);
}

static int survey(struct scrub *scrub, struct plan *plan, const char *path)
{
    struct context *context = scrub->context;
    struct error *err = &context->err;
    struct transcript *transcript = &plan->transcript;
    int code = transcript_open(transcript, path, err);
    /* A client keeps other JSON Lines files among its transcripts. */
    if (code < 0)
        return code == -ENOTSUP && !context->operand_count ? 0 : code;
    /* It may be named twice, or be linked from a second project. */
    if (json_object_get(scrub->surveyed, transcript->path.text))
        return 0;
    json_object_set_new_nocheck(scrub->surveyed, transcript->path.text, json_null());
    if (!context->config.scope && *transcript->session) {
        TRY(scope_init_conversation(&plan->scope, transcript->session, project_dir(transcript),
                                    err));
        plan->scope.transcript = transcript->path;
    }
    CLEANUP(tally_release) struct tally tally = tally_empty();
    TRY(pass_survey(plan, scrub->dry_store, &tally, err));
    if (!scrub->write && tally.changes &&
        (tally.why_same_size = transcript_why_same_size(transcript)))
        tally.size_after = tally.size_before;
    if (!scrub->write || !tally.changes) {
        report(scrub, transcript->path.text, &tally, NULL);
        return 0;
    }
    if (!*transcript->session && !context->config.scope)
        return error_set(err, -EINVAL, "%s names no conversation; pass --scope", path);
    if (tally.kinds[TALLY_TEXT].count)
        TRY(check_guard(scrub, transcript));
    TRY(transcript_claim(transcript, err));
    json_object_update(scrub->needs, tally.needs);
    BUF_PUSH(&scrub->plans, *plan);
    return buf_check(&scrub->plans, err);
}

/* The media must fit on the disk and within the capacity, with nothing evicted for it. */
static int check_room(json_t *needs, struct store *store, struct error *err)
{
    uint64_t needed = 0;
    for (void *it = json_object_iter(needs); it; it = json_object_iter_next(needs, it))
        needed += (uint64_t)json_integer_value(json_object_iter_value(it));
    struct store_usage usage;
    TRY(store_open(store, err));
    TRY(store_usage(store, &usage, err));
    uint64_t capacity = (uint64_t)store_config(store)->capacity;
    uint64_t room = capacity > usage.bytes ? capacity - usage.bytes : 0;
    /* The default capacity gives way to a conversation. */
    if (needed > room && (store_config(store)->capacity_is_set || store_config(store)->scope))
        return error_set(err, -ENOSPC,
                         "nothing was changed: the media needs %s, and the store has room for %s; "
                         "run 'agent-media gc', or raise AGENT_MEDIA_CAPACITY_MB in the settings",
                         format_size(needed).text, format_size(room).text);
    if (needed > usage.disk_free)
        return error_set(err, -ENOSPC,
                         "nothing was changed: the media needs %s, and the store's disk has room "
                         "for %s; free some space",
                         format_size(needed).text, format_size(usage.disk_free).text);
    return 0;
}

/* All are surveyed first, so that none is changed unless the store has room for every one. One
 * transcript's failure does not stop the others. */
static int scrub_all(struct scrub *scrub, struct span paths)
{
    struct context *context = scrub->context;
    for (struct span path; span_next(&paths, '\0', &path);) {
        struct plan plan = {.scope = context->scope, .images = scrub->images, .keep = scrub->keep};
        context_carry_on(context, survey(scrub, &plan, path.ptr));
        transcript_close(&plan.transcript);
    }
    if (scrub->plans.len)
        TRY(check_room(scrub->needs, context->store, &context->err));
    for (size_t i = 0; i < BUF_COUNT(&scrub->plans, struct plan); i++) {
        struct plan *plan = &BUF_ITEMS(&scrub->plans, struct plan)[i];
        CLEANUP(tally_release) struct tally tally = tally_empty();
        struct path backup;
        int code = pass_write(plan, context->store, &tally, &backup, &context->err);
        transcript_close(&plan->transcript);
        context_carry_on(context, code);
        if (code == 0)
            report(scrub, plan->transcript.path.text, &tally, backup.text);
    }
    return 0;
}

static void print_next_steps(const struct scrub *scrub)
{
    if (scrub->seen && !scrub->any_changes)
        printf("Nothing to remove from %zu transcript%s.\n", scrub->seen,
               scrub->seen == 1 ? "" : "s");
    else if (scrub->any_changes && !scrub->write)
        puts("Nothing was changed. Add --write to make these changes.");
    if (scrub->any_kept && !scrub->images)
        puts("Add --images to replace native images too, all but the latest few.");
}

static int locate_started_in(const char *dir, struct buf *paths, struct error *err)
{
    for (const struct format *const *format = formats; *format; format++)
        TRY((*format)->locate(dir, paths, err));
    return 0;
}

/* The conversations that were started here, or else in the project's root. */
static int locate_for_project(struct buf *paths, struct error *err)
{
    const char *dir = host_project_dir(".");
    struct path real;
    if (!realpath(dir, real.text))
        return error_errno(err, "cannot find %s", dir);
    TRY(locate_started_in(real.text, paths, err));
    if (!paths->len)
        TRY(locate_started_in(project_root(dir).text, paths, err));
    if (!paths->len)
        return error_set(
            err, -ENOENT,
            "Claude Code and Codex have no transcripts for %s; run this where the "
            "conversation was started, or name a transcript. " HOSTS_THAT_NEED_NO_SCRUB,
            real.text);
    return 0;
}

static int locate(struct context *context, struct buf *paths)
{
    if (!context->operand_count)
        return locate_for_project(paths, &context->err);
    for (char **path = context->operands; *path; path++) {
        if (files_is_dir(*path))
            TRY(paths_add_below(paths, *path, ".jsonl", &context->err));
        else
            paths_add(paths, *path);
    }
    TRY(buf_check(paths, &context->err));
    return paths->len ? 0
                      : error_set(&context->err, -ENOENT,
                                  "no *.jsonl transcripts are there. " HOSTS_THAT_NEED_NO_SCRUB);
}

static int run(struct context *context)
{
    int64_t keep = KEEP_DEFAULT;
    TRY(context_flag_number(context, "keep", 0, INT32_MAX, &keep));
    if (context_flag(context, "keep") && !context_flag(context, "images"))
        return context_usage_error(context, "--keep goes with --images");
    CLEANUP(buf_release) struct buf paths = {0};
    TRY(locate(context, &paths));

    CLEANUP(scrub_release)
    struct scrub scrub = {
        .context = context,
        .dry_store = store_new(&context->config, STORE_READ_ONLY),
        .images = context_flag(context, "images"),
        .keep = (uint64_t)keep,
        .write = context_flag(context, "write"),
        .needs = json_object(),
        .surveyed = json_object(),
        .reports = context_flag(context, "json") ? json_array() : NULL,
    };
    if (!scrub.dry_store)
        return error_memory(&context->err);
    TRY(scrub_all(&scrub, buf_span(&paths)));
    if (scrub.reports)
        return output_json(json_incref(scrub.reports), &context->err);
    print_next_steps(&scrub);
    return 0;
}

const struct command command_scrub = {
    .name = "scrub",
    .group = GROUP_HOSTS,
    .operands = "[TRANSCRIPT...]",
    .summary = "repair a stuck Claude Code or Codex conversation, and take its media out",
    .details = "Reads this project's transcripts, or the files and folders named. It only\n"
               "reports, unless --write is given. Close the conversation first. An image or PDF\n"
               "that the API would refuse is always repaired or replaced. OpenCode and pi need\n"
               "no scrub, because our plugin repairs each request that they send.",
    .flags =
        (const struct flag[]){
            {"write", NULL, "store the media, leave references, and keep a backup", 0},
            {"images", NULL, "also replace the images and PDFs that the model can see", 0},
            {"keep", "N", "with --images, leave the latest N; by default 3", 0},
            {"force", NULL, "with --write, go on although our hook is not installed", 0},
            FLAG_JSON,
            {0},
        },
    .run = run,
};
