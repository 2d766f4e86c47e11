/* The files that are compiled into this program and written into a host's folders: the Skill, and
 * everything under plugins/.
 *
 * In each file, @AGENT_MEDIA_HOOK@ and @AGENT_MEDIA@ become that program as the site names it,
 * escaped for a JSON or JavaScript string. @AGENT_MEDIA_MODE@ becomes "guard" or "full". */
#pragma once

#include <jansson.h>

#include "cli/install/site.h"

/* The Skill or one plugin, as it should stand in `folder`. */
struct bundle {
    const struct host_file *files;
    struct path folder;
    const struct site *site;
    bool guards_only;
    json_t *receipt; /* tells the files of an earlier install from the user's own; may be NULL */
};

extern const struct host_file skill_files[];

/* Set `folder` to the one that the site's host reads. -ENOENT if it has none at that level. */
int bundle_find_folder(struct bundle *bundle, struct error *err);

enum bundle_state {
    BUNDLE_ABSENT,
    BUNDLE_CURRENT,
    BUNDLE_OUTDATED, /* as an earlier install wrote it */
    BUNDLE_DIFFERENT /* it may hold the user's own words */
};

/* The state and path of the first file that is not current, or else of the first file. */
enum bundle_state bundle_check(const struct bundle *bundle, struct path *path);

enum bundle_flags {
    BUNDLE_REMOVE = 1,
    BUNDLE_DRY_RUN = 2, /* only check that it can be done */
};

/* Write the files, or remove them, and return how many that changes. One that is BUNDLE_DIFFERENT
 * is first renamed to NAME.old, NAME.2.old or the like, and a line in `steps` says so. */
int bundle_apply(const struct bundle *bundle, unsigned flags, struct buf *steps, struct error *err);
