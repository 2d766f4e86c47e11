#include "common/engine/expansions.h"

#include <stdio.h>

void expansions_release(struct expansions *expansions)
{
    for (size_t i = 0; i < expansions->count; i++)
        free(expansions->items[i].path);
    free(expansions->items);
    *expansions = (struct expansions){0};
}

void expansions_add(struct expansions *expansions, const char *id, enum reference_form form,
                    const char *path)
{
    for (size_t i = 0; i < expansions->count; i++)
        if (expansions->items[i].form == form && strcmp(expansions->items[i].id, id) == 0)
            return;
    if (!expansions->items)
        expansions->items = calloc(EXPANSIONS_MAX, sizeof *expansions->items);
    if (!expansions->items || expansions->count == EXPANSIONS_MAX)
        return;
    struct expansion *expansion = &expansions->items[expansions->count++];
    COPY_TEXT(expansion->id, id);
    expansion->form = form;
    expansion->path = path ? strdup(path) : NULL;
}

bool expansions_have(const struct expansions *expansions, const char *id)
{
    for (size_t i = 0; i < expansions->count; i++)
        if (strcmp(expansions->items[i].id, id) == 0)
            return true;
    return false;
}

void expansions_list_ids(const struct expansions *expansions, char ids[PARENTS_SIZE])
{
    size_t len = 0;
    ids[0] = '\0';
    for (size_t i = 0; i < expansions->count; i++) {
        const char *id = expansions->items[i].id;
        const struct expansions earlier = {expansions->items, i};
        if (!expansions_have(&earlier, id) && len + 1 + strlen(id) < PARENTS_SIZE)
            len += (size_t)snprintf(ids + len, PARENTS_SIZE - len, "%s%s", len ? " " : "", id);
    }
}
