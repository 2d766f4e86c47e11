/* A command line cannot hold megabytes, and a patch cannot hold a payload of many lines, so a
 * reference in either would stay text, and could be written over the real data.
 *
 * We do not try to work out which files a command writes. The rule is flat: a command that holds a
 * reference with a form, or a note, is denied, unless that text goes to agent-media itself.
 * By then, copies.c has replaced each /path that is an argument. */
#include "hook/shared/guards.h"

#include "common/base/ascii.h"
#include "common/engine/expand/placeholder.h"

/* What has been found so far among the commands of a script. */
struct survey {
    struct span script;
    char *is_ours;                /* for each byte of the script: does it go to agent-media? */
    const char *prints_expansion; /* the first word of the last command that prints expanded text */
    struct span overwritten;      /* the file that this text is redirected to */
};

static bool is_ours(const struct survey *survey, struct span text)
{
    return survey && survey->is_ours[text.ptr - survey->script.ptr];
}

/* Find the first note, or reference with a form, that does not go to agent-media. The reference's
 * id need not exist. For a note, only the text of `found` is set. `survey` may be NULL. */
static bool find_stand_in(struct span text, const struct survey *survey, struct reference *found)
{
    for (struct span rest = text; reference_next(&rest, found);) {
        /* A server or a git branch may be called agent-media too, as in agent-media:8080/health. */
        bool has_form = found->form != FORM_MENTION ||
                        (found->has_unknown_form && reference_id_is_generated(found->id));
        if (has_form && !is_ours(survey, found->text))
            return true;
    }
    for (struct placeholder note; placeholder_next(&text, &note);) {
        *found = (struct reference){.text = note.text};
        if (!is_ours(survey, note.text))
            return true;
    }
    return false;
}

/* Mark the command's words as going to agent-media. A word with a command substitution in it is
 * skipped, since that inner command is judged by itself. */
static void mark_words(struct survey *survey, const struct shell_command *command)
{
    for (size_t i = 0; i < command->count; i++) {
        struct span word = command->words[i];
        bool is_here_document = word.ptr > survey->script.ptr && word.ptr[-1] == '\n';
        if (is_here_document || *word.ptr == '\'' || !(span_has(word, "$(") || span_has(word, "`")))
            memset(survey->is_ours + (word.ptr - survey->script.ptr), true, word.len);
    }
}

static bool is_verb(const struct shell_command *command, const char *verb)
{
    size_t index = shell_program_index(command) + 1;
    return index < command->count && strcmp(shell_unquote(command->words[index]).text, verb) == 0;
}

/* The file "-" is the standard output. */
static bool has_output_file(const struct shell_command *command)
{
    const struct span *words = command->words;
    for (size_t i = shell_program_index(command); i < command->count; i++) {
        if (span_starts(words[i], "--output="))
            return !span_is(words[i], "--output=-");
        if (span_is(words[i], "-o") || span_is(words[i], "--output"))
            return i + 1 == command->count || !span_is(words[i + 1], "-");
    }
    return false;
}

/* In PowerShell, a string by itself is a command that prints it. */
static bool only_prints(const struct shell_command *command)
{
    return command && command->count && !command->output.ptr &&
           (shell_command_runs(command, "echo printf cat Write-Output") ||
            (command->count == 1 && ascii_is_one_of(*command->words[0].ptr, "'\"@")));
}

/* Follow what `expand` prints through its pipeline, and to the end of a group or a loop. */
static void follow_expansion(struct survey *survey, const struct shell_command *command,
                             bool starts_here)
{
    const struct shell_command *source = command->piped_from;
    bool is_piped = source && source->count && source->words[0].ptr == survey->prints_expansion;
    bool ends_group = !command->count || shell_word_runs(command->words[0], "} done fi");
    if (!starts_here && !is_piped && !(ends_group && survey->prints_expansion))
        return;
    if (command->count)
        survey->prints_expansion = command->words[0].ptr;
    if (shell_command_runs(command, "tee sponge Out-File Set-Content"))
        survey->overwritten = command->words[command->count - 1];
    else if (command->output.ptr && !command->appends && !span_starts(command->output, "/dev/"))
        survey->overwritten = command->output;
}

static void survey_command(void *context, const struct shell_command *command)
{
    struct survey *survey = context;
    /* `capture` and `proxy` pass on what they are given, with its references still text. */
    bool runs_us = shell_command_runs(command, "agent-media") && !is_verb(command, "capture") &&
                   !is_verb(command, "proxy");
    bool expands = runs_us && is_verb(command, "expand");
    if (runs_us)
        mark_words(survey, command);
    if (expands && only_prints(command->piped_from))
        mark_words(survey, command->piped_from);
    follow_expansion(survey, command, expands && !has_output_file(command));
}

static void explain_stand_in(struct call *call, const struct reference *found)
{
    const char *id = found->id;
    if (!*id) {
        call_say(call,
                 "agent-media stopped this command, because the text that starts \"%.*s\" stands "
                 "for data that it does not hold. Change only the text around it, with your edit "
                 "tool. To mention such a note, write [media omitted: REASON].",
                 SPAN_ARGS(span_head(found->text, strlen(OMISSION_PREFIX) - 1)));
        return;
    }
    call_say(call,
             "agent-media stopped this command, because a shell would get the text %.*s and not "
             "its data.",
             SPAN_ARGS(found->text));
    if (found->form == FORM_URL)
        call_say(call, "Use \"$(agent-media url %s)\" for the URL.", id);
    else if (call->host->shell_takes_paths && !call->event.script.is_powershell)
        call_say(call,
                 "For a file with the data, give a program " REFERENCE_PREFIX "%s/path as a word "
                 "of its own, or after @ or =. That path expires, so use cp and not ln. To put the "
                 "data in a text, use your write or edit tool, or "
                 "`agent-media expand -o FILE <<'END'`.",
                 id);
    else
        call_say(
            call,
            "Use `agent-media cat %s` for the bytes, or `agent-media save %s PATH` for a file. "
            "To write a text that holds it, use `agent-media expand -o FILE <<'END'`.",
            id, id);
    call_say(call, "To only mention it, write agent-media:%s.", id);
}

int guard_script(struct call *call)
{
    struct script script = call->event.script;
    CLEANUP(freep) char *marks = calloc(script.text.len + 1, 1);
    if (!marks)
        return error_memory(&call->err);
    struct survey survey = {.script = script.text, .is_ours = marks};
    shell_walk(script, survey_command, &survey);

    struct reference found;
    bool has_stand_in = find_stand_in(script.text, &survey, &found);
    if (!has_stand_in && !survey.overwritten.ptr)
        return 0;
    call_deny(call);
    if (has_stand_in)
        explain_stand_in(call, &found);
    else
        call_say(
            call,
            "agent-media stopped this command, because the file would be emptied even if "
            "`expand` failed. Use `agent-media expand -o %.*s`, which replaces it whole or not "
            "at all. If a program stands between them, run that on a file from `expand -o`.",
            SPAN_ARGS(span_head(survey.overwritten, NAME_MAX)));
    return 0;
}

void guard_patch(struct call *call)
{
    struct reference found;
    if (!find_stand_in(call->event.input, NULL, &found))
        return;
    call_deny(call);
    call_say(call, "agent-media stopped this call, because a patch would write a reference as "
                   "text, and not its data. " WAY_TO_WRITE);
}
