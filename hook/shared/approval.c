/* Asks the person before a command of ours sends anything off the machine. This guards against
 * mistakes only: a model that has a shell and the bucket's keys needs none of our commands. */
#include "hook/shared/guards.h"

enum {
    OPERANDS_SHOWN_MAX = 12,
    COMMANDS_SHOWN_MAX = 8,
    PROGRAMS_TRIED_MAX = 256, /* a limit, since each try may read the whole command */
};

static const char UNKNOWN_EFFECT[] =
    "run a command that is known only when the shell expands it, and might upload";

static const struct outbound {
    const char *command;
    const char *flag; /* NULL if the command always has the effect */
    const char *effect;
} outbound[] = {
    {"publish", NULL, "upload to your bucket, for anyone with the link"},
    {"capture", "--public", "upload all media in its input to your bucket, for anyone with a link"},
    {"proxy", "--public", "upload all media from a server to your bucket, for anyone with a link"},
    {"sync", NULL, "upload every asset of a scope to your bucket's private prefix"},
    {"grant", NULL, "issue credentials for uploading to your bucket"},
    {"describe", NULL, "send an image to your vision endpoint"},
    {"message", "--describe", "send images to your vision endpoint"},
};

static void name_operand(struct call *call, const char *operand)
{
    struct asset asset;
    buf_printf(&call->answer.context, " %.200s", operand);
    if (call_find_asset(call, operand, &asset) < 0)
        return;
    buf_add_text(&call->answer.context, " (");
    asset_summarise(&call->answer.context, &asset);
    buf_printf(&call->answer.context, ", from %s)", asset.source);
}

static bool has_word(const struct shell_command *command, const char *text)
{
    for (size_t i = 0; i < command->count; i++)
        if (strcmp(shell_unquote(command->words[i]).text, text) == 0)
            return true;
    return false;
}

/* What a command of ours with these arguments sends off the machine, or NULL. */
static const char *effect_of(const struct shell_command *arguments)
{
    if (!arguments->count)
        return NULL;
    if (span_has(arguments->words[0], "$") || span_has(arguments->words[0], "`"))
        return UNKNOWN_EFFECT;
    struct shell_word name = shell_unquote(arguments->words[0]);
    bool is_help = has_word(arguments, "--help") || has_word(arguments, "-h");
    for (const struct outbound *row = outbound; row < outbound + COUNT_OF(outbound); row++)
        if (strcmp(name.text, row->command) == 0 &&
            (row->flag ? has_word(arguments, row->flag) : !is_help))
            return row->effect;
    return NULL;
}

struct inquiry {
    struct call *call;
    bool has_our_variable; /* the script has put our program's name in a variable */
};

static bool is_our_program(const struct inquiry *inquiry, struct span word)
{
    /* $(command -v agent-media) is our program, but $(agent-media url ID) is what it prints. */
    if (span_has(word, "$(") || span_has(word, "`"))
        return span_has(word, "agent-media") && !span_has(word, "$(agent-media ") &&
               !span_has(word, "`agent-media ");
    return shell_word_runs(word, "agent-media") ||
           (inquiry->has_our_variable && shell_unquote(word).text[0] == '$');
}

static struct shell_command words_after(const struct shell_command *command, size_t index)
{
    return (struct shell_command){.words = command->words + index + 1,
                                  .count = command->count - index - 1};
}

/* The index of the next word that may be the program that runs, given that word `index` may be.
 * That word may be only an operand of a wrapper, as in `sudo -u NAME` and `direnv exec DIR`. Other
 * programs mark where their command starts, as in `find -exec`, `op run --` and `uv run`. */
static size_t next_program(const struct shell_command *command, size_t index)
{
    struct shell_command rest = words_after(command, index);
    struct span previous = index ? command->words[index - 1] : NO_SPAN;
    if ((span_starts(previous, "-") && !span_is(previous, "--")) || span_is(previous, "exec"))
        return index + 1 + shell_program_index(&rest);
    for (size_t i = 0; i < rest.count; i++)
        if (span_starts(rest.words[i], "-exec") || shell_word_runs(rest.words[i], "-- run exec")) {
            struct shell_command action = words_after(&rest, i);
            return index + i + 2 + shell_program_index(&action);
        }
    return command->count;
}

static void ask_about(struct call *call, const char *effect, const struct shell_command *arguments)
{
    if (span_count(buf_span(&call->answer.context), '\n') >= COMMANDS_SHOWN_MAX)
        return;
    call->answer.decision = DECISION_ASK;
    call_say(call, "agent-media would %s:", effect);
    for (size_t i = 0; i < arguments->count && i < OPERANDS_SHOWN_MAX; i++)
        name_operand(call, shell_unquote(arguments->words[i]).text);
    if (arguments->count > OPERANDS_SHOWN_MAX)
        buf_printf(&call->answer.context, " and %zu more", arguments->count - OPERANDS_SHOWN_MAX);
}

/* Any program may run its arguments, as flock and ssh do. So we ask wherever our name is followed
 * by a command that uploads. The exceptions are a folder of our name, as in `make -C DIR`, and a
 * few programs that are often given our name as mere text. */
static void ask_about_command(void *context, const struct shell_command *command)
{
    struct inquiry *inquiry = context;
    for (size_t i = 0; i < command->count; i++)
        if (span_has(command->words[i], "="))
            inquiry->has_our_variable |=
                is_our_program(inquiry, span_after_last(command->words[i], '='));
    bool takes_text = false;
    size_t program = shell_program_index(command);
    for (size_t i = program, tries = 0; i < command->count && tries < PROGRAMS_TRIED_MAX; i++) {
        bool is_program = i == program;
        if (is_program) {
            takes_text = shell_word_runs(command->words[i], "echo printf git grep rg man");
            program = next_program(command, i);
        }
        struct span previous = i ? command->words[i - 1] : NO_SPAN;
        bool is_folder = span_is(previous, "-C") || span_is(previous, "--prefix");
        if (takes_text || is_folder || !is_our_program(inquiry, command->words[i]))
            continue;
        tries++;
        struct shell_command arguments = words_after(command, i);
        const char *effect =
            !arguments.count && has_word(command, "xargs") ? UNKNOWN_EFFECT : effect_of(&arguments);
        if (effect && (is_program || effect != UNKNOWN_EFFECT)) {
            ask_about(inquiry->call, effect, &arguments);
            return;
        }
    }
}

void ask_about_script(struct call *call)
{
    shell_walk(call->event.script, ask_about_command, &(struct inquiry){.call = call});
    if (call->answer.decision && call->host->hook_cannot_ask) {
        call->answer.decision = DECISION_DENY;
        call_say(call, "Use publish_media, or ask the user to run this.");
    }
}

void ask_about_publish_tool(struct call *call)
{
    if (call->host->hook_cannot_ask) /* the host asks about the tool by its own rules */
        return;
    call->answer.decision = DECISION_ASK;
    call_say(call, "publish_media would %s:", outbound[0].effect);
    struct path operand;
    for (struct jspan_iter it = jspan_iterate(call->event.input); jspan_next(&it);)
        if (jspan_copy(it.value, operand.text, sizeof operand.text))
            name_operand(call, operand.text);
}
