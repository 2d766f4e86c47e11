#include <errno.h>

#include "cli/scrub/pass.h"
#include "cli/shared/context.h"
#include "cli/shared/files.h"
#include "cli/shared/output.h"
#include "common/hosts/project.h"
#include "common/hosts/registered.h"

enum {
    KEEP_DEFAULT = 3
};

struct job {
    struct transcript transcript;
    struct scope scope;
    struct trimming trimming;
};

struct scrub {
    struct context *context;
    struct pass_options survey; /* all but its scope */
    bool write;
    struct buf jobs; /* the transcripts to be written, closed */
    struct demand demand;
    json_t *surveyed; /* resolved paths, as keys */
    json_t *reports;  /* NULL without --json */
    size_t seen;
    bool any_changes;
    bool any_kept;
    int status;
};

static void scrub_release(struct scrub *scrub)
{
    store_free(scrub->survey.store);
    buf_release(&scrub->jobs);
    demand_release(&scrub->demand);
    json_decref(scrub->surveyed);
    json_decref(scrub->reports);
}

static void report(struct scrub *scrub, const struct job *job, const struct tally *tally,
                   const char *backup)
{
    const char *path = job->transcript.path.text;
    bool kept = tally->kinds[TALLY_KEPT].count;
    scrub->seen++;
    scrub->any_changes |= tally->changes;
    scrub->any_kept |= kept;
    if (scrub->reports)
        json_array_append_new(scrub->reports, tally_to_json(tally, path, backup));
    else if (tally->changes || kept)
        tally_print(tally, path, backup);
}

/* One transcript's failure does not stop the others. */
static void note_result(struct scrub *scrub, int code)
{
    if (code < 0) {
        output_warning("%s", scrub->context->err.text);
        scrub->status = EXIT_FAILURE;
    }
}

static int choose_scope(const struct scrub *scrub, struct job *job, struct error *err)
{
    const struct transcript *transcript = &job->transcript;
    const char *dir = *transcript->cwd.text ? transcript->cwd.text : host_project_dir(".");
    job->scope = scrub->context->scope;
    if (scrub->context->config.scope || !*transcript->session)
        return 0;
    TRY(scope_init_conversation(&job->scope, transcript->session, dir, err));
    job->scope.transcript = transcript->path;
    return 0;
}

/* How many images remain is known only once the refused ones are gone, so it can take two passes.
 */
static int measure(const struct scrub *scrub, struct job *job, struct tally *tally,
                   struct error *err)
{
    struct pass_options options = scrub->survey;
    options.scope = &job->scope;
    TRY(pass_run(&job->transcript, &options, tally, err));
    if (!tally->sent_blocks.len)
        return 0;
    options.trimming = job->trimming =
        trimming_plan(&job->transcript, tally, &scrub->context->config);
    if (!job->trimming.through && !job->trimming.has_many_images)
        return 0;
    tally_release(tally);
    return pass_run(&job->transcript, &options, tally, err);
}

static const char *why_same_size(const struct transcript *transcript)
{
    const struct format *format = transcript->format;
    return format->why_lengths_are_fixed ? format->why_lengths_are_fixed(transcript) : NULL;
}

/* Once base64 text is a reference, a model that writes that text back to its file needs our hook.
 */
static int check_guard(const struct scrub *scrub, const struct transcript *transcript)
{
    const struct host *host = host_named(transcript->format->host);
    const char *dir = *transcript->cwd.text ? transcript->cwd.text : host_project_dir(".");
    if (context_flag(scrub->context, "force") || registered_guards_writes(host, NULL) ||
        registered_guards_writes(host, project_root(dir).text))
        return 0;
    return error_set(&scrub->context->err, -EBUSY,
                     "%s was not changed: without our hook, the resumed model could write a "
                     "reference over the media in a file. Run 'agent-media install %s' first "
                     "(--guard-only is enough), or add --force",
                     transcript->path.text, host->name);
}

static int survey(struct scrub *scrub, struct job *job, const char *path)
{
    struct error *err = &scrub->context->err;
    int code = transcript_open(&job->transcript, path, err);
    /* A client keeps other JSON Lines files among its transcripts. */
    if (code < 0)
        return code == -ENOTSUP && !scrub->context->operand_count ? 0 : code;
    /* It may be named twice, or be linked from a second project. */
    if (json_object_get(scrub->surveyed, job->transcript.path.text))
        return 0;
    json_object_set_new_nocheck(scrub->surveyed, job->transcript.path.text, json_null());
    TRY(choose_scope(scrub, job, err));
    CLEANUP(tally_release) struct tally tally = {0};
    TRY(measure(scrub, job, &tally, err));
    if (!scrub->write && tally.changes && (tally.why_same_size = why_same_size(&job->transcript)))
        tally.size_after = tally.size_before;
    if (!scrub->write || !tally.changes) {
        report(scrub, job, &tally, NULL);
        return 0;
    }
    if (!*job->transcript.session && !scrub->context->config.scope)
        return error_set(err, -EINVAL, "%s names no conversation; pass --scope", path);
    if (tally.kinds[TALLY_TEXT].count)
        TRY(check_guard(scrub, &job->transcript));
    TRY(transcript_claim(&job->transcript, err));
    BUF_PUSH(&scrub->jobs, *job);
    return buf_check(&scrub->jobs, err);
}

static int write_job(struct scrub *scrub, struct job *job)
{
    struct error *err = &scrub->context->err;
    TRY(transcript_reopen(&job->transcript, err));
    TRY(transcript_claim(&job->transcript, err));
    CLEANUP(revision_release) struct revision revision = {.fd = -1};
    TRY(revision_begin(&revision, &job->transcript, err));
    struct pass_options options = scrub->survey;
    options.store = scrub->context->store;
    options.scope = &job->scope;
    options.output = revision.fd;
    options.demand = NULL;
    options.trimming = job->trimming;
    CLEANUP(tally_release) struct tally tally = {.why_same_size = why_same_size(&job->transcript)};
    options.keeps_lengths = revision.keeps_lengths = tally.why_same_size != NULL;
    TRY(pass_run(&job->transcript, &options, &tally, err));
    struct path backup;
    TRY(revision_commit(&revision, &job->transcript, &backup, err));
    report(scrub, job, &tally, backup.text);
    return 0;
}

/* All are surveyed first, so that none is changed unless the store has room for every one. */
static int scrub_all(struct scrub *scrub, struct span paths)
{
    for (struct span path; span_next(&paths, '\0', &path);) {
        struct job job = {0};
        note_result(scrub, survey(scrub, &job, path.ptr));
        transcript_close(&job.transcript);
    }
    if (scrub->jobs.len)
        TRY(demand_check_room(&scrub->demand, scrub->context->store, &scrub->context->err));
    struct job *jobs = BUF_ITEMS(&scrub->jobs, struct job);
    for (size_t i = 0; i < BUF_COUNT(&scrub->jobs, struct job); i++) {
        note_result(scrub, write_job(scrub, &jobs[i]));
        transcript_close(&jobs[i].transcript);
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
    if (scrub->any_kept && !scrub->survey.images)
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
        .survey = {.store = store_new(&context->config, STORE_READ_ONLY),
                   .images = context_flag(context, "images"),
                   .keep = (uint64_t)keep,
                   .output = -1,
                   .demand = &scrub.demand},
        .write = context_flag(context, "write"),
        .surveyed = json_object(),
        .reports = context_flag(context, "json") ? json_array() : NULL,
    };
    if (!scrub.survey.store)
        return error_memory(&context->err);
    TRY(scrub_all(&scrub, buf_span(&paths)));
    if (scrub.reports)
        TRY(output_json(json_incref(scrub.reports), &context->err));
    else
        print_next_steps(&scrub);
    return scrub.status;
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
