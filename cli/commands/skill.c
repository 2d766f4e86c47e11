#include <errno.h>

#include "cli/install/bundle.h"
#include "cli/shared/context.h"

static int run(struct context *context)
{
    struct error *err = &context->err;
    CLEANUP(bundled_file_release) struct bundled_file skill = {0};
    struct receipt none = {0};
    TRY(bundled_file_init(&skill, &skill_file, context->operands[0], NULL, false, err));
    if (bundled_file_state(&skill, &none) == BUNDLED_DIFFERENT && !context_flag(context, "force"))
        return error_set(err, -EEXIST, "%s holds something else; pass --force to replace it",
                         skill.path.text);
    TRY(bundled_file_write(&skill, &none, err));
    puts(skill.path.text);
    return 0;
}

const struct command command_skill = {
    .name = "skill",
    .group = GROUP_HOSTS,
    .operands = "DIR",
    .summary = "write the bundled Skill",
    .details = "DIR is a host's folder of skills, such as .claude/skills. The Skill goes to\n"
               "DIR/agent-media/SKILL.md.",
    .flags =
        (const struct flag[]){
            {"force", NULL, "replace a different one, which is kept as SKILL.md.old", 'f'},
            {0},
        },
    .survives_bad_config = true,
    .run = run,
};
