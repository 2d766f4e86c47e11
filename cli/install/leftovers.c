#include "cli/install/leftovers.h"

#include <errno.h>
#include <stdio.h>

#include "cli/shared/output.h"
#include "common/hosts/registered.h"
#include "common/store/holders.h"

enum {
    NAMED_MAX = 10
};

static void name_holder(void *context, const struct holder *holder)
{
    int *count = context;
    if (!*count)
        fputs("These conversations hold references to media that may be in your files:\n", stderr);
    if (++*count > NAMED_MAX)
        return;
    CLEANUP(buf_release) struct buf line = {0};
    buf_printf(&line, "  %s (%s)", holder->session ? holder->session : holder->path,
               holder->asset->id);
    output_plain(stderr, buf_text(&line));
    fputc('\n', stderr);
}

int leftovers_check(struct store *store, const struct site *site, struct error *err)
{
    const struct host *host = site->host;
    if (site->in_project && registered_guards_writes(host, NULL))
        return 0;
    int count = 0;
    struct error fault;
    int code = store_find_holders(store, host, site_project(site), name_holder, &count, &fault);
    if (code == 0 && !count)
        return 0;
    if (count > NAMED_MAX)
        fprintf(stderr, "  and %d more\n", count - NAMED_MAX);
    if (code < 0)
        fprintf(stderr, "Not every conversation could be checked for references: %s\n", fault.text);
    const char *level = site->in_project ? " --project" : "";
    fprintf(
        stderr,
        "If you resume one without agent-media and the model writes such a file, the file gets\n"
        "the reference in place of its media. Choose one of these:\n"
        "  agent-media uninstall %s%s --keep-guard  # remove all but what prevents that\n"
        "  agent-media uninstall %s%s --force       # remove everything\n",
        host->name, level, host->name, level);
    return error_set(err, -EBUSY, "%s was not uninstalled", host->name);
}
