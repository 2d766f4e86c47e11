#include "cli/shared/command.h"

#include "common/base/cleanup.h"
#include "common/base/span.h"

#define COMMAND(name) extern const struct command command_##name;
#include "commands.inc"
#undef COMMAND

const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "commands.inc"
    NULL,
};

static const struct flag common_flags[] = {
    {"scope", "SCOPE", "use this scope in place of the conversation's", 0},
    {"help", NULL, "show this help", 'h'},
};

const char *const command_group_titles[GROUP_COUNT] = {
    [GROUP_ASSETS] = "Assets",
    [GROUP_FILTERS] = "Text, messages and pages",
    [GROUP_SHARING] = "Object storage",
    [GROUP_STORE] = "The store",
    [GROUP_HOSTS] = "Hosts",
};

/* `--help` shows these first, in the order in which a new user needs them. */
static const char *const everyday[] = {"install", "doctor", "ls", "gallery", "save", "scrub", NULL};

enum {
    HELP_COLUMN = 27
};

const struct flag *command_flag(const struct command *command, size_t index)
{
    for (const struct flag *flag = command->flags; flag && flag->name; flag++)
        if (index-- == 0)
            return flag;
    return index < COUNT_OF(common_flags) ? &common_flags[index] : NULL;
}

static void print_flag(const struct flag *flag, FILE *out)
{
    int width = flag->letter ? fprintf(out, "  -%c, ", flag->letter) : fprintf(out, "  ");
    width += fprintf(out, "--%s", flag->name);
    if (flag->value)
        width += fprintf(out, " %s", flag->value);
    if (width >= HELP_COLUMN)
        fprintf(out, "\n%*s%s\n", HELP_COLUMN, "", flag->help);
    else
        fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", flag->help);
}

void command_print_help(const struct command *command, FILE *out)
{
    fprintf(out, "agent-media %s: %s\n\nUsage: agent-media %s [OPTION...]", command->name,
            command->summary, command->name);
    if (command->operands)
        fprintf(out, " %s", command->operands);
    if (command->details)
        fprintf(out, "\n\n%s", command->details);
    fputs("\n\nOptions:\n", out);
    for (size_t i = 0; command_flag(command, i); i++)
        print_flag(command_flag(command, i), out);
}

const struct command *command_named(const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    return NULL;
}

static void print_summary(const struct command *command, FILE *out)
{
    fprintf(out, "  %-11s %s\n", command->name, command->summary);
}

void commands_print_help(FILE *out)
{
    fputs("agent-media keeps media out of an agent's context, and hands it on by reference.\n"
          "An asset is a stored file, a host is an agent program such as Claude Code, and a\n"
          "scope is the owner of an asset, usually one conversation.\n\n"
          "Usage: agent-media COMMAND [OPTION...] [OPERAND...]\n\nEveryday:\n",
          out);
    for (const char *const *name = everyday; *name; name++)
        print_summary(command_named(*name), out);
    for (int group = 0; group < GROUP_COUNT; group++) {
        fprintf(out, "\n%s:\n", command_group_titles[group]);
        for (const struct command *const *command = commands; *command; command++)
            if ((int)(*command)->group == group &&
                !span_matches_any(span_of((*command)->name), span_is, everyday))
                print_summary(*command, out);
    }
    fputs("\nRun 'agent-media COMMAND --help' for more, or 'agent-media --version'.\n", out);
}
