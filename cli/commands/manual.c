#include "cli/manual/manual.h"
#include "cli/shared/context.h"

static const struct {
    const char *path;
    void (*write)(struct buf *out);
} FILES[] = {
    {"man/man1/agent-media.1", man_write_overview},
    {"bash-completion/completions/agent-media", completion_write_bash},
    {"zsh/site-functions/_agent-media", completion_write_zsh},
    {"fish/vendor_completions.d/agent-media.fish", completion_write_fish},
};

static int save(struct context *context, const char *name, const struct buf *text)
{
    struct error *err = &context->err;
    struct path path;
    TRY(buf_check(text, err));
    TRY(path_format(&path, err, "%s/%s", context->operands[0], name));
    TRY(file_make_dirs(path_parent(path.text).text, 0777, err));
    return file_write(path.text, buf_span(text), FILE_REPLACE | FILE_SHAREABLE | FILE_UNSYNCED,
                      err);
}

static int run(struct context *context)
{
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        CLEANUP(buf_release) struct buf text = {0};
        FILES[i].write(&text);
        TRY(save(context, FILES[i].path, &text));
    }
    for (const struct command *const *command = commands; *command; command++) {
        CLEANUP(buf_release) struct buf text = {0};
        struct path name;
        man_write_command(&text, *command);
        TRY(path_format(&name, &context->err, "man/man1/agent-media-%s.1", (*command)->name));
        TRY(save(context, name.text, &text));
    }
    return 0;
}

const struct command command_manual = {
    .name = "manual",
    .group = GROUP_HOSTS,
    .operands = "DIR",
    .summary = "write the man pages and shell completion",
    .details = "DIR is a data folder, such as ~/.local/share. The files go where man, bash, zsh\n"
               "and fish look for them below it. 'make install' runs this.",
    .survives_bad_config = true,
    .run = run,
};
