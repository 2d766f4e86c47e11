#include <errno.h>

#include "cli/install/bundle.h"
#include "cli/shared/context.h"

static int run(struct context *context)
{
    struct error *err = &context->err;
    struct bundle skill = {skill_files, .site = &(struct site){0}};
    struct path path;
    TRY(path_format(&skill.folder, err, "%s", context->operands[0]));
    if (bundle_check(&skill, &path) == BUNDLE_DIFFERENT && !context_flag(context, "force"))
        return error_set(err, -EEXIST, "%s holds something else; pass --force to replace it",
                         path.text);
    CLEANUP(buf_release) struct buf steps = {0};
    TRY(bundle_apply(&skill, 0, &steps, err));
    puts(path.text);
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
