/* Enough of HTML to find its zones, in a whole page or in the parts of Markdown that are HTML. */
#pragma once

#include "cli/web/render/zone.h"

enum {
    HTML_ENDINGS = 7 /* of comments, and of the elements whose content is not prose */
};

/* Set the first two, and leave the rest zero. */
struct html_scanner {
    struct span rest; /* of the page; a tag or script may end after the part that it began in */
    struct buf *zones;
    bool in_link;
    struct span wrapper;       /* the name of the outermost open link, player or the like */
    size_t wrapper_first_zone; /* the first zone inside it */
    bool never_found[HTML_ENDINGS];
};

/* Append the zones of `part`. Parts must come in the page's order. */
void html_find_zones(struct html_scanner *scanner, struct span part);

/* Append `text` so that it stays text, in HTML, in an attribute and in Markdown alike. */
void html_escape(struct buf *out, struct span text);
