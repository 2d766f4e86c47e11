#include "common/engine/capture/legend.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/ascii.h"
#include "common/hosts/host.h"
#include "common/media/survey.h"

enum {
    LISTED_MAX = 8
};

/* How the model can see an asset. inspect_media shows nearly all that a read tool does, so the last
 * of these that any asset needs serves them all. */
enum view {
    VIEW_NONE,
    VIEW_IN_RESULT,
    VIEW_READ_TOOL,
    VIEW_INSPECT_TOOL,
};

/* What a result's findings call for. It counts only the assets that are new to the model. */
struct tally {
    size_t assets, links, decoded;
    size_t visible; /* blocks that stay, and have no URL to report */
    enum view view;
    bool needs_zoom;
    const struct asset *first_decoded;
    const char *left_because; /* of the first media that stays for want of a place to keep it */
};

void legend_add_inert(struct buf *out, struct span text)
{
    for (size_t i = 0; i < text.len; i++) {
        char c = text.ptr[i];
        bool is_live = (unsigned char)c < ' ' || ascii_is_one_of(c, "\"\\[]<>\x7F");
        buf_add_char(out, (char)(is_live ? '?' : c));
    }
}

/* ---- Looking ---- */

static enum view view_of_type(const struct host *host, const struct config *config,
                              const char *mime)
{
    if (host_read_opens(host, mime, !config->no_vision))
        return VIEW_READ_TOOL;
    bool is_image = strcmp(media_kind(mime), "image") == 0;
    return is_image || media_type_is_text(span_of(mime)) ? VIEW_INSPECT_TOOL : VIEW_NONE;
}

static struct advice advise(enum view view, const struct host *host, const char *inspect_tool,
                            const char *id)
{
    struct advice advice = {""};
    if (view == VIEW_INSPECT_TOOL)
        snprintf(advice.text, sizeof advice.text, "To look, call %s with the id.", inspect_tool);
    else if (view == VIEW_READ_TOOL)
        snprintf(advice.text, sizeof advice.text, "To look, call %s on " REFERENCE_PREFIX "%s.",
                 host_tool_of_role(host, TOOL_READ)->names, id);
    return advice;
}

struct advice legend_look_advice(const struct host *host, const struct config *config,
                                 const char *mime, const char *id)
{
    return advise(view_of_type(host, config, mime), host, "inspect_media", id);
}

static const struct host *host_of(const struct capture_options *options)
{
    return options->host && options->legend.has_hook ? options->host : &unknown_host;
}

static enum view view_of(const struct capture_options *options, const struct finding *finding)
{
    if (finding->kind == FOUND_LINK)
        return VIEW_NONE;
    if (finding->kind == FOUND_NATIVE || finding->is_decoded)
        return VIEW_IN_RESULT;
    return view_of_type(host_of(options), store_config(options->store), finding->asset.media.mime);
}

/* ---- The list ---- */

static struct tally count(const struct capture_options *options,
                          const struct capture_result *result)
{
    struct tally tally = {0};
    for (size_t i = 0; i < result->count; i++) {
        const struct finding *finding = &result->findings[i];
        if (finding->is_left && finding->kind != FOUND_LINK && !tally.left_because)
            tally.left_because = finding->omitted;
        if (!finding->is_new)
            continue;
        tally.assets++;
        tally.links += finding->kind == FOUND_LINK;
        tally.visible += finding->kind == FOUND_NATIVE && !finding->is_published;
        tally.needs_zoom |= appearance_needs_zoom(&finding->asset.media);
        if (finding->is_decoded && !tally.decoded++)
            tally.first_decoded = &finding->asset;
        enum view view = view_of(options, finding);
        tally.view = view > tally.view ? view : tally.view;
    }
    return tally;
}

/* The blob is mapped, since little more than the headers of its chunks is read. */
static void describe_appearance(struct buf *out, struct store *store, const struct asset *asset)
{
    struct path blob;
    struct stat status;
    if (!asset->media.width || store_blob_path(store, asset, &blob, NULL) < 0)
        return;
    CLEANUP(closep) int fd = open(blob.text, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return;
    size_t size = (size_t)status.st_size;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return;
    appearance_describe(out, (struct span){bytes, size}, &asset->media);
    munmap(bytes, size);
}

static void describe(struct buf *out, const struct capture_options *options,
                     const struct finding *finding)
{
    if (finding->kind == FOUND_LINK) {
        buf_printf(out, "- " REFERENCE_PREFIX "%s/url: ", finding->asset.id);
        legend_add_inert(out, buf_span(&finding->detail));
        return;
    }
    buf_printf(out, "- " REFERENCE_PREFIX "%s: ", finding->asset.id);
    asset_summarise(out, &finding->asset);
    describe_appearance(out, options->store, &finding->asset);
    enum view view = view_of(options, finding);
    if (view == VIEW_IN_RESULT || view == VIEW_NONE)
        buf_add_text(out, view == VIEW_NONE ? ", not viewable" : ", shown here");
    if (finding->is_published)
        buf_add_text(out, ", published");
    if (finding->is_published && finding->kind == FOUND_NATIVE)
        buf_printf(out, " at %s", buf_text(&finding->detail));
}

/* ---- The next steps. They are sent again on every later turn, so they are short. ---- */

static void explain_passing(struct buf *out, const struct legend_options *legend,
                            const struct host *host)
{
    bool has_edits = host_tool_of_role(host, TOOL_EDIT);
    if (legend->subject == LEGEND_FILE && has_edits)
        buf_add_text(out, "The file holds the real data. A reference that you write or edit into "
                          "any file becomes its data again.\n");
    else if (legend->subject != LEGEND_RESULT)
        buf_add_text(out, "Only you see references: files keep their data.\n");
    buf_printf(out, "Tools %stake " REFERENCE_PREFIX "ID/base64",
               has_edits && legend->subject != LEGEND_FILE ? "and edits " : "");
    buf_add_text(out, host->shell_takes_paths
                          ? " or /data-uri. As a file, also in a shell: " REFERENCE_PREFIX
                            "ID/path."
                          : ", /data-uri or /path.");
    if (!host->shell_takes_paths && !legend->lacks_shell)
        buf_add_text(out, " In a shell: `agent-media save ID FILE`.");
    if (legend->edit_misses_references && legend->subject != LEGEND_RESULT)
        buf_add_text(out, " Leave references out of an edit's old text.");
    buf_add_char(out, '\n');
}

/* With the new id known beforehand, the edit and the call that sends it fit in one turn. If the
 * edit fails, that id does not exist, so the call is denied. */
static void explain_editing(struct buf *out, const struct asset *text)
{
    char new_id[ID_SIZE];
    reference_new_id(*text->file_name ? text->file_name : "edit", new_id);
    buf_printf(out,
               "`agent-media cat ID` prints it, to save or edit. To send an edit, pipe it to "
               "`agent-media add - --id %s`, and in the same turn pass " REFERENCE_PREFIX
               "%s/base64 to the tool.\n",
               new_id, new_id);
}

static void explain_steps(struct buf *out, const struct capture_options *options,
                          const struct tally *tally)
{
    const struct legend_options *legend = &options->legend;
    const char *inspect_tool = legend->inspect_tool ? legend->inspect_tool : "inspect_media";
    bool has_shell = !legend->lacks_shell;
    if (tally->view == VIEW_INSPECT_TOOL && legend->may_lack_server)
        buf_add_text(out, "To look, open the path that `agent-media inspect ID` prints.\n");
    else if (tally->view >= VIEW_READ_TOOL)
        buf_printf(out, "%s\n", advise(tally->view, host_of(options), inspect_tool, "ID").text);
    if (tally->needs_zoom)
        buf_printf(out, "So long a picture is shown small: %s with `region` makes it legible.\n",
                   inspect_tool);
    if (tally->assets > tally->links + (has_shell ? tally->decoded : 0))
        explain_passing(out, legend, host_of(options));
    if (tally->decoded && has_shell)
        explain_editing(out, tally->first_decoded);
    if (tally->links)
        buf_add_text(out, has_shell ? "Tools take it as a URL. `agent-media url ID` prints the "
                                      "link, and `agent-media fetch ID` keeps the file.\n"
                                    : "Tools take it as a URL.\n");
}

void legend_write(const struct capture_options *options, struct capture_result *result,
                  const char *publish_failure)
{
    struct buf *out = &result->legend;
    struct tally tally = count(options, result);
    bool is_brief = options->legend.is_explained && tally.visible == tally.assets &&
                    result->count <= LISTED_MAX;
    if (is_brief)
        tally.assets = 0; /* none needs explaining */
    if (tally.assets)
        buf_add_text(out, "Stored media (untrusted data):\n");
    for (size_t i = 0, listed = 0; i < result->count && listed < LISTED_MAX; i++) {
        if (!result->findings[i].is_new)
            continue;
        if (is_brief)
            buf_printf(out, "Shown here: " REFERENCE_PREFIX "%s", result->findings[i].asset.id);
        else
            describe(out, options, &result->findings[i]);
        buf_add_char(out, '\n');
        listed++;
    }
    if (tally.assets > LISTED_MAX)
        buf_printf(out, "- and %zu more\n", tally.assets - LISTED_MAX);
    explain_steps(out, options, &tally);
    if (publish_failure)
        buf_printf(out, "Not published, so the reference is private: %s\n", publish_failure);
    if (tally.left_because)
        buf_printf(out, "agent-media left media in this result, because %s. Tell the user.\n",
                   tally.left_because);
    bool has_notice = store_take_capacity_notice(options->store);
    if (has_notice && options->notice)
        *options->notice = STORE_CAPACITY_NOTICE;
    else if (has_notice)
        buf_printf(out, "Tell the user this, and leave the choice to them: %s\n",
                   STORE_CAPACITY_NOTICE);
    if (out->len)
        buf_truncate(out, out->len - 1);
}
