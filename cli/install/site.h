/* Where an install goes, and where our programs are. */
#pragma once

#include "common/hosts/host.h"

/* A host's settings at one level: the user's, or the current project's. */
struct site {
    const struct host *host;
    bool in_project;
    struct path project;   /* the current one, at either level */
    struct path cli, hook; /* the absolute paths of this program, and of the hook beside it */
};

/* Find the paths. The host and the level are the caller's to set. */
int site_init(struct site *site, struct error *err);
int site_set_host(struct site *site, const char *name, struct error *err);

/* The `project` to give host_path() and its like. */
static inline const char *site_project(const struct site *site)
{
    return site->in_project ? site->project.text : NULL;
}

/* The programs as the site's files name them. A project's, which a team shares, use bare names. */
static inline const char *site_cli(const struct site *site)
{
    return site->in_project ? "agent-media" : site->cli.text;
}

static inline const char *site_hook(const struct site *site)
{
    return site->in_project ? "agent-media-hook" : site->hook.text;
}

/* Is this a project's site in HOME, where its files would be the user's own? */
bool site_is_home(const struct site *site);
