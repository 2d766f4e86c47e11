#include "common/hosts/host.h"

#include <errno.h>
#include <fnmatch.h>

#include "common/base/config.h"

const struct host *host_named(const char *name)
{
    for (const struct host *host = hosts; host->name; host++)
        if (strcmp(host->name, name) == 0)
            return host;
    return NULL;
}

const struct host *host_of_mcp_client(const char *client_name)
{
    for (const struct host *host = hosts; host->name; host++)
        if (host->mcp.client_name && strcmp(host->mcp.client_name, client_name) == 0)
            return host;
    return NULL;
}

const struct host_tool *host_tool_named(const struct host *host, const char *name)
{
    static const struct host_tool other = {.role = TOOL_OTHER};
    char pattern[64];
    for (const struct host_tool *tool = host->tools; tool && tool->names; tool++)
        for (struct span rest = span_of(tool->names), each; span_next(&rest, ' ', &each);)
            if (span_copy(each, pattern, sizeof pattern) && fnmatch(pattern, name, 0) == 0)
                return tool;
    return &other;
}

/* NULL when there is no such variable, or it is empty. */
static const char *value_of(const char *variable)
{
    const char *value = variable ? getenv(variable) : NULL;
    return value && *value ? value : NULL;
}

static const struct host *find_by_variable(bool is_conversation_id, const char **value)
{
    for (const struct host *host = hosts; host->name; host++)
        for (size_t i = 0; i < HOST_VARIABLES_MAX; i++)
            if (host->variables[i].is_conversation_id == is_conversation_id &&
                (*value = value_of(host->variables[i].name)))
                return host;
    return NULL;
}

const struct host_tool *host_tool_of_role(const struct host *host, enum tool_role role)
{
    for (const struct host_tool *tool = host->tools; tool && tool->names; tool++)
        if (tool->role == role)
            return tool;
    return NULL;
}

bool host_read_opens(const struct host *host, const char *mime, bool can_see)
{
    return host->read_types && (media_type_is_text(span_of(mime)) ||
                                (can_see && types_include(host->read_types, mime)));
}

const struct host *host_of_environment(const char **conversation)
{
    const char *id = NULL;
    const struct host *host = find_by_variable(true, &id);
    if (conversation)
        *conversation = id;
    return host ? host : find_by_variable(false, &id);
}

static bool is_switched_on(const char *variable)
{
    bool is_on = false;
    return value_of(variable) && config_parse_switch(value_of(variable), &is_on, NULL) == 0 &&
           is_on;
}

struct model_route host_model_route(const struct host *host)
{
    for (const struct provider_switch *it = host->provider.switches; it && it->variable; it++)
        if (is_switched_on(it->variable))
            return (struct model_route){.provider = it->provider};
    return (struct model_route){.provider = host->provider.usual,
                                .address = value_of(host->provider.address_variable)};
}

struct request_limits host_request_limits(const struct host *host, const struct config *config)
{
    return request_limits_for(config, host_model_route(host ? host : &unknown_host));
}

const char *host_project_dir(const char *fallback)
{
    for (const struct host *host = hosts; host->name; host++)
        if (value_of(host->project_variable))
            return value_of(host->project_variable);
    /* With no workspace open, Cursor may leave "${workspaceFolder}" as it is. */
    const char *named = value_of(PROJECT_VARIABLE);
    return named && *named == '/' ? named : fallback;
}

int host_path(const struct host *host, const struct location *place, const char *project,
              struct path *path, struct error *err)
{
    const char *variable = place->variable ? place->variable : host->home_variable;
    const char *moved = place->moved_path ? value_of(variable) : NULL;
    const char *base = project ? project : moved ? moved : value_of("HOME");
    const char *name = project ? place->project_path : moved ? place->moved_path : place->path;
    if (!name)
        return error_set(err, -ENOENT, "%s keeps no such file", host->name);
    if (!base)
        return error_set(err, -EINVAL, "HOME is not set, so the host's settings cannot be found");
    TRY(path_format(path, err, "%s/%s", base, name));
    struct path other;
    if (place->other_name &&
        path_format(&other, NULL, "%s/%s", path_parent(path->text).text, place->other_name) == 0 &&
        access(other.text, F_OK) == 0)
        *path = other;
    return 0;
}

bool host_captures(const struct host *host)
{
    for (const struct hook_event *event = host->hooks.events; event->name; event++)
        if (event->role == HOOK_REPLACES_RESULT)
            return true;
    return host->plugin_files != NULL;
}
