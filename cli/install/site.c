#include "cli/install/site.h"

#include <errno.h>
#include <jansson.h>

#include "common/base/system.h"
#include "common/hosts/project.h"

int site_init(struct site *site, struct error *err)
{
    *site = (struct site){.project = project_root(host_project_dir("."))};
    if (!system_program_path(site->cli.text))
        return error_errno(err, "cannot find this program's own path");
    json_auto_t *as_text = json_string(site->cli.text);
    if (!as_text)
        return error_set(err, -EILSEQ, "the path %s is not UTF-8; install under one that is",
                         site->cli.text);
    return path_format(&site->hook, err, "%s/agent-media-hook", path_parent(site->cli.text).text);
}

int site_set_host(struct site *site, const char *name, struct error *err)
{
    if (!(site->host = host_named(name)))
        return error_set(err, -EINVAL, "%s is not a host; expected " HOST_CHOICES, name);
    return 0;
}

bool site_is_home(const struct site *site)
{
    const char *home = getenv("HOME");
    struct path real;
    return site->in_project && home && realpath(home, real.text) &&
           strcmp(real.text, site->project.text) == 0;
}
