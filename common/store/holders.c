#include "common/store/holders.h"

#include <errno.h>

#include "common/hosts/conversation_files.h"
#include "common/store/rows.h"

struct search {
    struct store *store;
    const char *project;
    holder_visit_fn *visit;
    void *context;
    json_t *visited; /* as keys */
};

static void search_piece(void *context, const struct conversation_text *piece)
{
    struct search *search = context;
    const char *name = piece->session ? piece->session : piece->path;
    struct span rest = piece->text;
    struct reference reference;
    while (!json_object_get(search->visited, name) && reference_next(&rest, &reference)) {
        struct asset asset;
        if (!reference_form_is_inline(reference.form) ||
            row_select(search->store, &asset,
                       ASSETS_WHERE "id = ?1 AND (?2 IS NULL OR ifnull(project, ?2) = ?2)",
                       ARGS(TEXT(reference.id), TEXT(search->project)), NULL) <= 0)
            continue;
        json_object_set_new_nocheck(search->visited, name, json_true());
        search->visit(search->context, &(struct holder){piece->path, piece->session, &asset});
    }
}

int store_find_holders(struct store *store, const struct host *host, const char *project,
                       holder_visit_fn *visit, void *context, struct error *err)
{
    struct path pattern;
    int exists = index_open_to_read(store, err);
    if (exists <= 0 || !conversation_files_pattern(host, &pattern))
        return exists < 0 ? exists : 0;
    json_auto_t *visited = json_object();
    struct search search = {store, project, visit, context, visited};
    struct conversation_reader reader = {.context = &search, .read = search_piece};
    conversation_files_read(pattern.text, &reader);
    return *reader.failure.text ? error_set(err, -ENOTSUP, "%s", reader.failure.text) : 0;
}
