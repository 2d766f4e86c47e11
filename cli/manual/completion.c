/* Every shell runs the same sh script to learn what may be typed. Its arguments are the word so
 * far, and then the words before it, from the command on. It prints a line of WORD or
 * WORD:DESCRIPTION for each offer, and exits with 1 if a file may be typed too. */
#include "cli/manual/manual.h"
#include "common/base/ascii.h"

/* Each case matches COMMAND,PREVIOUS,KIND. The kind is - for the start of a flag, and otherwise w.
 * bash makes a word of the = in --flag=value, and the other shells pass it with the flag. */
static const char SCRIPT_START[] =
    "\nids() {\n"
    "    agent-media ls --json 2>/dev/null |\n"
    "        sed -n 's/^ *\"asset_id\": \"\\([a-z0-9_]*\\)\".*/\\1/p'\n"
    "}\n"
    "case $1 in -*) kind=- ;; *) kind=w ;; esac\n"
    "shift\n"
    "for word; do\n"
    "    case $word in --) kind=w previous=-- ;; =) ;; *) previous=${word%=} ;; esac\n"
    "done\n"
    "case $1,$previous,$kind in\n"
    ",*,-) echo --help; echo --version ;;\n"
    ",*) cat <<\"END\" ;;\n";

/* End a case with what a usage text such as "ID|FILE..." or "a|b" allows. */
static void add_offers(struct buf *script, const char *usage)
{
    static const char separators[] = " |[].";
    static const char *const files[] = {"FILE", "PATH", "DIR", "OUT", "ORIGINAL", "TRANSCRIPT"};
    bool takes_files = false;
    for (const char *at = usage ? usage : ""; *(at += strspn(at, separators));) {
        struct span word = {at, strcspn(at, separators)};
        if (ascii_is_lower(*at))
            buf_printf(script, "echo %.*s; ", SPAN_ARGS(word));
        if (span_is(word, "ID"))
            buf_add_text(script, "ids; ");
        for (size_t i = 0; i < COUNT_OF(files); i++)
            takes_files |= span_is(word, files[i]);
        at += word.len;
    }
    buf_printf(script, "exit %d ;;\n", takes_files);
}

static void add_cases(struct buf *script, const struct command *command)
{
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++) {
        if (!flag->value)
            continue;
        if (flag->letter)
            buf_printf(script, "%s,-%c,? | ", command->name, flag->letter);
        buf_printf(script, "%s,--%s,?) ", command->name, flag->name);
        add_offers(script, flag->value);
    }
    buf_printf(script, "%s,*,-) cat <<\"END\" ;;\n", command->name);
    for (size_t i = 0; (flag = command_flag(command, i)); i++) {
        buf_printf(script, "--%s:%s\n", flag->name, flag->help);
        if (flag->letter)
            buf_printf(script, "-%c:%s\n", flag->letter, flag->help);
    }
    buf_printf(script, "END\n%s,*) ", command->name);
    add_offers(script, command->operands);
}

/* Append `before`, a command that runs the script, and `after`, which starts with its arguments. */
static void write_around_script(struct buf *out, const char *before, const char *after)
{
    CLEANUP(buf_release) struct buf script = {0};
    buf_add_text(&script, SCRIPT_START);
    for (const struct command *const *command = commands; *command; command++)
        buf_printf(&script, "%s:%s\n", (*command)->name, (*command)->summary);
    buf_add_text(&script, "END\n");
    for (const struct command *const *command = commands; *command; command++)
        add_cases(&script, *command);
    out->failed |= script.failed;

    /* Only fish has escapes inside single quotes, so these two characters go outside them. */
    buf_printf(out, "%ssh -c '", before);
    for (const char *at = buf_text(&script); *at; at++)
        buf_printf(out, strchr("'\\", *at) ? "'\\%c'" : "%c", *at);
    buf_printf(out, "esac' sh %s", after);
}

void completion_write_bash(struct buf *out)
{
    write_around_script(out, "_agent_media_offers() {\n    ",
                        "\"$@\"\n"
                        "}\n\n"
                        "_agent_media() {\n"
                        "    local word=$2 offers files='' found\n"
                        "    offers=$(_agent_media_offers \"$word\" "
                        "\"${COMP_WORDS[@]:1:COMP_CWORD-1}\") || files=1\n"
                        "    COMPREPLY=()\n"
                        "    while IFS= read -r found; do COMPREPLY+=(\"$found\"); done < <(\n"
                        "        compgen -W \"$(cut -d: -f1 <<<\"$offers\")\" -- \"$word\"\n"
                        "        [[ -z $files ]] || compgen -f -- \"$word\"\n"
                        "    )\n"
                        "    [[ -z $files ]] || compopt -o filenames 2>/dev/null\n"
                        "}\n\n"
                        "complete -F _agent_media agent-media\n");
}

void completion_write_zsh(struct buf *out)
{
    write_around_script(out,
                        "#compdef agent-media\n\n"
                        "local offers flag\n"
                        "compset -P 1 '--*=' && flag=$IPREFIX\n"
                        "offers=$(",
                        "\"$PREFIX\" \"${(@)words[2,CURRENT-1]}\" $flag) || _files\n"
                        "local -a described=(${(f)offers})\n"
                        "_describe agent-media described || ((compstate[nmatches]))\n");
}

void completion_write_fish(struct buf *out)
{
    write_around_script(out,
                        "function __agent_media_offers\n"
                        "    set -l word (commandline -ct)\n"
                        "    set -l flag (string match -r -- '^--[a-z0-9-]*=' $word)\n"
                        "    set -l words (commandline -opc)\n"
                        "    set -e words[1]\n"
                        "    ",
                        "\"$word\" $words $flag |\n"
                        "        string replace : \\t | string replace -r -- '^' \"$flag\"\n"
                        "    return $pipestatus[1]\n"
                        "end\n\n"
                        "complete -c agent-media -f -a '(__agent_media_offers)'\n"
                        "complete -c agent-media -F -n 'not __agent_media_offers >/dev/null'\n");
}
