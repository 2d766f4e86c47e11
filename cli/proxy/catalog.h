/* The server's list of tools, as the client sees it. Safe from any thread. */
#pragma once

#include <jansson.h>

#include "cli/mcp/client.h"
#include "common/base/splice.h"

struct catalog {
    atomic_bool listed; /* to its last page */
    pthread_mutex_t mutex;
    json_t *listings; /* by a tool's name */
};

/* What the list says of a tool, which is mostly who reads its result. A widget is a page that the
 * host shows, under the MCP Apps extension, and it needs the real bytes. */
enum listing {
    UNLISTED,
    FOR_MODEL,
    FOR_MODEL_AND_WIDGET, /* a host with widgets gives structuredContent to the widget alone */
    FOR_WIDGET,
    /* The server is agent-media, or another proxy. The tool takes references, and its pictures and
     * URLs are meant for the model. Base64 in its text is captured all the same. */
    OURS_ALREADY,
};

void catalog_init(struct catalog *catalog);
void catalog_release(struct catalog *catalog);

/* The name in a tool's entry or in the `params` of a call, cut to fit. */
void catalog_read_name(struct span object, char tool[SOURCE_SIZE]);

/* Edit one page of tools/list: loosen the schemas that `host` may hold a reference against, and end
 * the last page with inspect_media. */
void catalog_edit_page(struct catalog *catalog, const struct config *config,
                       const struct host *host, struct span page, struct splice *edits);

enum listing catalog_find(struct catalog *catalog, const char *tool);

/* Is this a call to the inspect_media that the proxy adds? */
bool catalog_is_inspect(struct catalog *catalog, const char *tool, struct span arguments);

/* The name under which the client knows inspect_media. */
const char *catalog_inspect_name(struct catalog *catalog);
