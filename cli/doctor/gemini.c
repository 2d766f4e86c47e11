/* The check that only Gemini CLI needs. In a folder that the person has marked as not trusted, it
 * runs no hook or server, even from their own settings. A folder with no mark needs no warning,
 * because Gemini CLI asks about it, or refuses to run there when it cannot ask. */
#include "cli/doctor/checkup.h"

#define TRUST_FILE ".gemini/trustedFolders.json"

void checkup_gemini(const struct checkup *checkup, int64_t version)
{
    (void)version;
    static const struct location place = {TRUST_FILE, .moved_path = TRUST_FILE};
    CLEANUP(settings_file_release) struct settings_file file = {0};
    if (node_says(checkup_setting(checkup, KEYS("security", "folderTrust", "enabled")), "false") ||
        settings_file_load(&file, &checkup->user, &place, NULL) < 0)
        return;
    FOR_EACH_CHILD (folder, file.tree.root)
        if (folder->name && node_is(folder, "DO_NOT_TRUST"))
            REPORT(checkup, VERDICT_WARNING,
                   "nothing is captured or guarded in %s, because Gemini CLI does not trust it; to "
                   "change that, run /permissions there",
                   folder->name);
}
