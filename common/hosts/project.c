#include "common/hosts/project.h"

#include <errno.h>

#include "common/hosts/host.h"

static struct path resolve(const char *dir)
{
    struct path path;
    if (!realpath(dir, path.text))
        COPY_TEXT(path.text, dir);
    return path;
}

static bool has_entry(const char *dir, const char *name)
{
    struct path path;
    return name && path_format(&path, NULL, "%s/%s", dir, name) == 0 &&
           access(path.text, F_OK) == 0;
}

static bool has_marker(const char *dir)
{
    for (const struct host *host = hosts; host->name; host++)
        if (has_entry(dir, host->project_folder))
            return true;
    return has_entry(dir, ".git") || has_entry(dir, ".hg");
}

struct path project_root(const char *dir)
{
    const char *home_text = getenv("HOME");
    struct path home = resolve(home_text && *home_text ? home_text : "/");
    struct path start = resolve(dir && *dir ? dir : ".");
    /* HOME holds every host's own settings, which do not make it a project. */
    for (struct path at = start; at.text[0] == '/' && !path_is_within(home.text, at.text);
         at = path_parent(at.text)) {
        if (has_marker(at.text))
            return at;
        if (!at.text[1])
            break;
    }
    return start;
}

void project_find_worktree(const char *dir, struct path *root)
{
    for (struct path at = resolve(dir); at.text[0] == '/' && at.text[1];
         at = path_parent(at.text)) {
        if (!has_entry(at.text, ".git"))
            continue;
        /* There .git is a file, "gitdir: REPOSITORY/.git/worktrees/NAME". */
        struct path link;
        CLEANUP(buf_release) struct buf text = {0};
        if (path_format(&link, NULL, "%s/.git", at.text) == 0 &&
            file_read_regular(link.text, 0, PATH_MAX, &text, NULL) == 0 &&
            span_has(buf_span(&text), "/worktrees/") && !span_has(buf_span(&text), "/modules/"))
            *root = at;
        else if (text.len)
            continue; /* a submodule */
        return;
    }
}

bool project_is_gone(const char *project)
{
    /* A project is recorded by its real path, so a link there now means that it has moved. */
    struct path real;
    return *project == '/' &&
           (realpath(project, real.text) ? strcmp(real.text, project) != 0 : errno == ENOENT);
}
