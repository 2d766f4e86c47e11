#include "cli/doctor/trial.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>

#include "cli/doctor/checkup.h"
#include "cli/shared/subprocess.h"
#include "common/base/format.h"
#include "common/base/reference.h"
#include "common/store/store.h"

enum {
    OPEN_FOLDERS_MAX = 8
};

/* A GIF of one pixel, padded to a size that is worth capturing. */
static const char SAMPLE[600] =
    "GIF89a\1\0\1\0\x80\0\0\0\0\0\xFF\xFF\xFF,\0\0\0\0\1\0\1\0\0\2\2D\1\0;";

#define PLUGIN_EVENT "{\"event\":\"capture\",\"tool\":\"doctor\",\"result\":\"@\"}"

static const char TOOLS_REQUESTS[] =
    "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"initialize\",\"params\":{\"protocolVersion\":"
    "\"2025-06-18\",\"capabilities\":{},\"clientInfo\":{\"name\":\"doctor\",\"version\":\"1\"}}}\n"
    "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/initialized\"}\n"
    "{\"jsonrpc\":\"2.0\",\"id\":2,\"method\":\"tools/list\"}\n";

static int check_stored(const char *id, struct error *err)
{
    CLEANUP(config_release) struct config config = {0};
    config_load(&config, NULL); /* a bad setting is a finding of its own */
    CLEANUP(store_freep) struct store *store = store_new(&config, STORE_READ_ONLY);
    CLEANUP(buf_release) struct buf bytes = {0};
    struct scope scope;
    struct asset asset;
    if (!store)
        return error_memory(err);
    scope_init_person(&scope, ".");
    TRY(store_find(store, &scope, id, &asset, err));
    TRY(store_peek(store, &asset, &bytes, err));
    if (!span_equals(buf_span(&bytes), (struct span){SAMPLE, sizeof SAMPLE}))
        return error_set(err, -EIO, "the sample was not stored as it was sent");
    return 0;
}

static int send_sample(const struct host *host, const char *const *words, struct error *err)
{
    CLEANUP(buf_release) struct buf sample = {0};
    CLEANUP(buf_release) struct buf event = {0};
    CLEANUP(buf_release) struct buf reply = {0};
    if (host_captures(host)) {
        buf_add_text(&sample, "data:image/gif;base64,");
        format_base64(&sample, (struct span){SAMPLE, sizeof SAMPLE});
    } else {
        buf_add_text(&sample, "echo agent-media:sample_0123abcd/base64 >a.txt");
    }
    const char *own_form = host_checks_of(host)->sample_event;
    const char *form = own_form ? own_form : PLUGIN_EVENT;
    int at = (int)strcspn(form, "@");
    buf_printf(&event, "%.*s%s%s", at, form, buf_text(&sample), form + at + 1);
    TRY(subprocess_run(words, buf_span(&event), &reply, err));

    struct span rest = buf_span(&reply);
    struct reference reference;
    if (!host_captures(host))
        return span_has(rest, "\"deny\"")
                   ? 0
                   : error_set(err, -EIO, "it did not deny a command that holds a reference");
    if (span_has(rest, buf_text(&sample)) || !reference_next(&rest, &reference))
        return error_set(err, -EIO, "it did not replace a sample image with a reference");
    return check_stored(reference.id, err);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

/* Set a variable, or with NULL unset it. Returns a copy of its old value. */
static char *swap_variable(const char *name, const char *value)
{
    const char *old = getenv(name);
    char *copy = old ? strdup(old) : NULL;
    if (value)
        setenv(name, value, true);
    else
        unsetenv(name);
    return copy;
}

int trial_of_hook(const struct host *host, const char *const *words, struct error *err)
{
    const char *tmp = getenv("TMPDIR");
    struct path dir;
    TRY(path_format(&dir, err, "%s/agent-media-doctor-XXXXXX", tmp && *tmp == '/' ? tmp : "/tmp"));
    if (!mkdtemp(dir.text))
        return error_errno(err, "cannot make a folder for the sample");
    CLEANUP(freep) char *store = swap_variable("AGENT_MEDIA_DIR", dir.text);
    CLEANUP(freep) char *record = swap_variable("AGENT_MEDIA_RECORD", dir.text);
    int code = send_sample(host, words, err);
    free(swap_variable("AGENT_MEDIA_DIR", store));
    free(swap_variable("AGENT_MEDIA_RECORD", record));
    nftw(dir.text, remove_entry, OPEN_FOLDERS_MAX, FTW_DEPTH | FTW_PHYS);
    return code;
}

int trial_of_server(const char *const *words, const char *tool, struct error *err)
{
    CLEANUP(buf_release) struct buf replies = {0};
    TRY(subprocess_run(words, span_of(TOOLS_REQUESTS), &replies, err));
    if (!span_has(buf_span(&replies), tool))
        return error_set(err, -EIO, "it does not list %s", tool);
    return 0;
}
