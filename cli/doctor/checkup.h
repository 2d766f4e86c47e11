/* What `doctor` finds, and the part of it that looks at one host, in the user's settings and the
 * project's. */
#pragma once

#include "cli/install/settings_file.h"
#include "common/base/config.h"

enum verdict {
    VERDICT_OK,
    VERDICT_NOTE,
    VERDICT_WARNING,
    VERDICT_PROBLEM
};

struct findings {
    json_t *list;        /* collects them; when NULL, each is printed at once */
    const char *subject; /* of those that are now being added */
    int problems;
};

void findings_add(struct findings *findings, enum verdict verdict, const char *format, ...)
    PRINTF(3, 4);

/* Returns whether anything of ours is registered with the site's host. A host with nothing is a
 * problem only if `expected`. */
bool checkup_run(const struct site *site, const struct config *config, bool expected,
                 struct findings *findings);

/* ---- For the checks of single hosts ---- */

enum {
    CHECKUP_FILES_MAX = 11 /* five kinds at two levels, and the administrator's */
};

struct checkup {
    struct findings *findings;
    const struct config *config;
    const struct host *host;
    struct site user, project;
    /* The settings files that exist. A later one overrides an earlier one. */
    struct settings_file files[CHECKUP_FILES_MAX];
    size_t file_count;
    bool guards_only; /* the person has kept only the write guard */
};

#define REPORT(checkup, ...) findings_add((checkup)->findings, __VA_ARGS__)

// NOLINTBEGIN(bugprone-macro-parentheses): `file` is a name being declared
#define FOR_EACH_FILE(file, checkup)                                                               \
    for (const struct settings_file *file = (checkup)->files;                                      \
         file < (checkup)->files + (checkup)->file_count; file++)
// NOLINTEND(bugprone-macro-parentheses)

/* The value at `keys` in the last file that has one, or NULL. */
const struct node *checkup_setting(const struct checkup *checkup, const char *const *keys);

/* A version as one number, for comparing. */
#define VERSION(major, minor, patch) (((major)*INT64_C(1000) + (minor)) * 1000 + (patch))

/* What `doctor` knows about a host, beyond its row in the table of hosts. */
struct host_checks {
    const char *host_name;
    const char *title;           /* the client's name for people */
    const char *program;         /* which answers --version */
    int first_major, last_major; /* the major versions that the tests have run */
    /* An event for the hook, with @ in place of a tool's result, or where the hook only guards, of
     * a command. NULL where our plugin speaks for the host. */
    const char *sample_event;
    /* Files that `install` does not edit, but that may turn us off. The later is the stronger. */
    struct location other_settings[2];
    struct location managed_settings; /* an administrator's, as if the root were the project */
    /* `version` is negative if the client gave none. May be NULL. */
    void (*check_own)(const struct checkup *checkup, int64_t version);
};

const struct host_checks *host_checks_of(const struct host *host);

/* Check the settings that turn off a part of ours, the client's version, and then `check_own`. */
void host_checks_run(const struct checkup *checkup);

void checkup_claude(const struct checkup *checkup, int64_t version);
void checkup_codex(const struct checkup *checkup, int64_t version);
void checkup_gemini(const struct checkup *checkup, int64_t version);
