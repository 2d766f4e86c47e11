#include "cli/shared/context.h"

#include <inttypes.h>

#include "cli/shared/output.h"
#include "common/base/jspan.h"

static const struct flag *find_flag(const struct command *command, struct span word)
{
    const struct flag *flag;
    for (size_t i = 0; (flag = command_flag(command, i)); i++)
        if (span_starts(word, "--") ? span_is(span_skip(word, 2), flag->name)
                                    : word.len == 2 && word.ptr[1] == flag->letter)
            return flag;
    return NULL;
}

static bool is_allowed(const struct flag *flag, const char *value)
{
    struct span choices = span_of(flag->value);
    if (!span_has(choices, "|"))
        return true;
    for (struct span choice; span_next(&choices, '|', &choice);)
        if (span_is(choice, value))
            return true;
    return false;
}

/* Returns how many words the flag took. */
static int parse_flag(struct context *context, char **words)
{
    const char *equals = strchr(words[0], '=');
    struct span word = equals ? span_between(words[0], equals) : span_of(words[0]);
    const struct flag *flag = find_flag(context->command, word);
    if (!flag)
        return context_usage_error(context, "unknown option %.*s", SPAN_ARGS(word));
    if (equals && !flag->value)
        return context_usage_error(context, "--%s takes no value", flag->name);
    const char *value = equals ? equals + 1 : flag->value ? words[1] : "";
    if (!value || !is_allowed(flag, value))
        return context_usage_error(context, "--%s needs %s", flag->name, flag->value);
    /* An unset shell variable must not turn `--scope "$USER_ID"` into a person who sees all. */
    if (flag->value && !*value && strcmp(flag->value, "TEXT") != 0)
        return context_usage_error(context, "--%s is empty", flag->name);
    if (context->flag_count == FLAG_USES_MAX)
        return context_usage_error(context, "more than %d options", FLAG_USES_MAX);
    context->flags[context->flag_count++] = (struct flag_use){flag, value};
    return flag->value && !equals ? 2 : 1;
}

static bool wraps_command(const struct command *command)
{
    return span_starts(span_of(command->operands), "-- ");
}

static int check_operands(const struct context *context)
{
    const char *usage = context->command->operands;
    bool wraps = wraps_command(context->command);
    char **operand = context->operands;
    struct span rest = span_skip(span_of(usage), wraps ? strlen("-- ") : 0);
    for (struct span word; span_next(&rest, ' ', &word);) {
        if (!*operand && !span_starts(word, "["))
            return context_usage_error(context, "expected %s", usage);
        for (int taken = 0; *operand && (!taken || span_has(word, "...")); taken++, operand++)
            if (!**operand && !wraps)
                return context_usage_error(context, "an operand is empty; expected %s", usage);
    }
    return *operand ? context_usage_error(context, "unexpected operand %s", *operand) : 0;
}

int context_parse(struct context *context, char **args)
{
    bool flags_ended = false;
    context->operands = args;
    while (*args) {
        if (flags_ended || (*args)[0] != '-' || !(*args)[1]) {
            context->operands[context->operand_count++] = *args++;
            flags_ended |= wraps_command(context->command);
        } else if (strcmp(*args, "--") == 0) {
            flags_ended = true;
            args++;
        } else {
            int taken = parse_flag(context, args);
            TRY(taken);
            args += taken;
        }
    }
    context->operands[context->operand_count] = NULL;

    return context_flag(context, "help") ? 0 : check_operands(context);
}

const char *context_flag_at(const struct context *context, const char *name, int index)
{
    for (int i = 0; i < context->flag_count; i++)
        if (strcmp(context->flags[i].flag->name, name) == 0 && index-- == 0)
            return context->flags[i].value;
    return NULL;
}

const char *context_flag(const struct context *context, const char *name)
{
    for (int i = context->flag_count; i--;)
        if (strcmp(context->flags[i].flag->name, name) == 0)
            return context->flags[i].value;
    return NULL;
}

int context_flag_number(struct context *context, const char *name, int64_t min, int64_t max,
                        int64_t *value)
{
    const char *text = context_flag(context, name);
    if (!text)
        return 0;
    int64_t number = jspan_integer(span_of(text), INT64_MIN);
    if (number < min || number > max)
        return context_usage_error(
            context, "--%s needs a whole number from %" PRId64 " to %" PRId64, name, min, max);
    *value = number;
    return 0;
}

int context_check_name(const struct context *context, const char *name)
{
    if (reference_is_id(span_of(name)))
        return 0;
    return context_usage_error(context, "a name is 1 to 32 characters of a-z, 0-9 and _");
}

int context_find(struct context *context, const char *typed, struct asset *asset)
{
    return store_find(context->store, &context->scope, typed, asset, &context->err);
}

void context_carry_on(struct context *context, int code)
{
    if (code >= 0)
        return;
    output_warning("%s", *context->err.text ? context->err.text : strerror(-code));
    context->has_failed = true;
}

int context_usage_error(const struct context *context, const char *format, ...)
{
    const char *name = context->command->name;
    va_list args;
    va_start(args, format);
    fprintf(stderr, "agent-media %s: ", name);
    vfprintf(stderr, format, args);
    fprintf(stderr, "; see 'agent-media %s --help'\n", name);
    va_end(args);
    return USAGE_ERROR;
}
