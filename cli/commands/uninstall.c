#include "cli/install/registration.h"
#include "common/hosts/host.h"

const struct command command_uninstall = {
    .name = "uninstall",
    .group = GROUP_HOSTS,
    .operands = HOST_CHOICES "...",
    .summary = "undo install for a host",
    .details = "Removes what install added, and restores every server that is behind the proxy.\n"
               "The store stays. It stops and names any conversation that holds references to\n"
               "the media in a file, because a resumed model could write those over the media.",
    .flags =
        (const struct flag[]){
            {"project", NULL, "change this project's settings, not the user's", 0},
            {"keep-guard", NULL, "keep the check that stops references from reaching files", 0},
            {"force", NULL, "remove everything, even if conversations hold references", 0},
            {"dry-run", NULL, "list the changes, and make none", 0},
            {0},
        },
    .survives_bad_config = true,
    .run = registration_run,
};
