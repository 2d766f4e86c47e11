#include "cli/manual/manual.h"
#include "common/base/config.h"
#include "common/base/version.h"

/* Plain text as roff. Dashes and quotes stay ASCII, so that commands can be pasted. */
static void add_text(struct buf *out, const char *text)
{
    static const char specials[] = "\\-'`~^";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha"};
    for (const char *at = text; *at; at++) {
        const char *special = strchr(specials, *at);
        if (*at == '.' && span_ends(buf_span(out), "\n"))
            buf_add_text(out, "\\&");
        if (special)
            buf_add_text(out, escapes[special - specials]);
        else
            buf_add_char(out, *at);
    }
}

/* Append `text` between two pieces of roff. Without a text, append nothing. */
static void add(struct buf *out, const char *before, const char *text, const char *after)
{
    if (!text)
        return;
    buf_add_text(out, before);
    add_text(out, text);
    buf_add_text(out, after);
}

static void add_heading(struct buf *out, const char *suffix, const char *summary)
{
    const char *dash = *suffix ? "-" : "";
    buf_printf(out, ".TH agent-media%s%s 1 \"\" \"agent-media %s\"\n.nh\n.ad l\n", dash, suffix,
               AGENT_MEDIA_VERSION);
    buf_printf(out, ".SH NAME\nagent-media%s%s", dash, suffix);
    add(out, " \\- ", summary, "\n.SH SYNOPSIS\n");
}

void man_write_command(struct buf *out, const struct command *command)
{
    add_heading(out, command->name, command->summary);
    add(out, "\\fBagent\\-media ", command->name, "\\fR [\\fIOPTION\\fR...]");
    add(out, "\\fI ", command->operands, "\\fR");
    add(out, "\n.SH DESCRIPTION\n", command->details, "");
    buf_add_text(out, "\n.SH OPTIONS\n");
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++) {
        buf_add_text(out, ".TP\n");
        if (flag->letter)
            buf_printf(out, "\\fB\\-%c\\fR, ", flag->letter);
        add(out, "\\fB\\-\\-", flag->name, "\\fR");
        add(out, "\\fI ", flag->value, "\\fR");
        add(out, "\n", flag->help, "\n");
    }
    buf_add_text(out, ".SH SEE ALSO\n.BR agent\\-media (1)\n");
}

void man_write_overview(struct buf *out)
{
    add_heading(out, "", "keep media out of an agent's context, and hand it on by reference");
    buf_add_text(out, ".B agent\\-media\n"
                      "\\fICOMMAND\\fR [\\fIOPTION\\fR...] [\\fIOPERAND\\fR...]\n"
                      ".SH DESCRIPTION\n");
    add_text(out, "Tools hand AI agents images and other media as base64 text. agent-media\n"
                  "stores those bytes on this machine, and leaves a short reference, such as\n"
                  "agent-media:ID/data-uri, which becomes the data again in a later tool call.\n");

    buf_add_text(out, ".SH COMMANDS\nEach has a page of its own, such as\n"
                      ".BR agent\\-media\\-install (1).\n");
    for (int group = 0; group < GROUP_COUNT; group++) {
        buf_printf(out, ".SS %s\n", command_group_titles[group]);
        for (const struct command *const *command = commands; *command; command++)
            if ((int)(*command)->group == group) {
                add(out, ".TP 12\n.B ", (*command)->name, "\n");
                add(out, "", (*command)->summary, "\n");
            }
    }

    add(out, ".SH ENVIRONMENT\n",
        "An option overrides its variable, which overrides ~/.config/agent-media/config.json.",
        "\n");
    for (const struct setting *setting = settings; setting->name; setting++) {
        add(out, ".TP\n.B AGENT_MEDIA_", setting->name, "\n");
        add(out, "", setting->help, "\n");
        add(out, "(default: ", setting->fallback, ")\n");
    }
    buf_add_text(out, ".SH EXIT STATUS\n"
                      "0 on success, 1 on failure, and 2 for a mistake in the command line.\n");
}
