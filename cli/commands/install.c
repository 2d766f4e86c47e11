#include "cli/install/registration.h"
#include "common/hosts/host.h"

const struct command command_install = {
    .name = "install",
    .group = GROUP_HOSTS,
    .operands = HOST_CHOICES "...",
    .summary = "register with a host",
    .details = "Registers the MCP server, the Skill, and the hook or plugin where the host has\n"
               "one. Other settings and comments stay as they are, and a file that cannot be\n"
               "parsed is refused. It is safe to repeat. A newly wrapped server's screenshots\n"
               "stay visible on a host that shows image blocks to its model.",
    .flags =
        (const struct flag[]){
            {"project", NULL, "change this project's settings, not the user's", 0},
            {"wrap", "NAME", "put this stdio server behind the proxy; may be repeated", 0},
            {"keep-blocks", NULL, "with --wrap: screenshots stay visible to the model", 0},
            {"replace-blocks", NULL, "with --wrap: screenshots become references", 0},
            {"guard-only", NULL, "capture nothing, and only keep references out of files", 0},
            {"dry-run", NULL, "list the changes, and make none", 0},
            {0},
        },
    .survives_bad_config = true,
    .run = registration_run,
};
