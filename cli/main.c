#include <errno.h>
#include <signal.h>

#include "cli/s3/shared.h"
#include "cli/shared/context.h"
#include "cli/shared/output.h"
#include "common/base/distance.h"
#include "common/base/version.h"
#include "common/hosts/scope.h"

static int unknown_command(const char *name)
{
    const char *nearest = "--help";
    for (const struct command *const *command = commands; *command; command++)
        if (edit_distance(name, (*command)->name) < edit_distance(name, nearest))
            nearest = (*command)->name;
    if (*name == '-')
        output_warning("%s must come after a command; see 'agent-media --help'", name);
    else if (edit_distance(name, nearest) <= 2)
        output_warning("%s is not a command; did you mean %s?", name, nearest);
    else
        output_warning("%s is not a command; see 'agent-media --help'", name);
    return EXIT_USAGE;
}

static void act_on_assets(struct context *context)
{
    const struct command *command = context->command;
    int count = strstr(command->operands, "ID...") ? context->operand_count : 1;
    for (int i = 0; i < count; i++) {
        struct asset asset;
        int code = context_find(context, context->operands[i], &asset);
        context_carry_on(context, code < 0 ? code : command->act_on(context, &asset));
    }
}

static int run(struct context *context)
{
    struct error *err = &context->err;
    int code = config_load(&context->config, &context->config_fault);
    if (code < 0 && !context->command->survives_bad_config)
        return error_set(err, code, "%s", context->config_fault.text);
    if (context->config.made_file_private)
        output_warning(CONFIG_MADE_PRIVATE);
    const char *scope = context_flag(context, "scope");
    if (scope)
        TRY(config_set(&context->config, "SCOPE", scope, err));
    TRY(scope_of_shell(&context->scope, &context->config, err));
    context->store = store_new(&context->config, STORE_READ_WRITE);
    if (!context->store)
        return error_memory(err);
    shared_connect(context->store);
    code = context->command->run ? context->command->run(context) : 0;
    if (code == 0 && context->command->act_on)
        act_on_assets(context);
    if (store_take_capacity_notice(context->store))
        output_warning(STORE_CAPACITY_NOTICE);
    return code;
}

static int exit_status(struct context *context, int result)
{
    if (result > 0)
        return result;
    /* To a host, status 2 from a hook is an order to block the call. */
    if (result == USAGE_ERROR)
        return strcmp(context->command->name, "hook") == 0 ? EXIT_FAILURE : EXIT_USAGE;
    context_carry_on(context, result);
    return context->has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int dispatch(char **args)
{
    if (!args[0]) {
        commands_print_help(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(args[0], "--version") == 0)
        return puts("agent-media " AGENT_MEDIA_VERSION) == EOF;
    bool help = !strcmp(args[0], "--help") || !strcmp(args[0], "-h") || !strcmp(args[0], "help");
    if (help && !args[1]) {
        commands_print_help(stdout);
        return 0;
    }

    struct context context = {.command = command_named(args[help])};
    if (!context.command)
        return unknown_command(args[help]);
    if (!help && context_parse(&context, args + 1) < 0)
        return exit_status(&context, USAGE_ERROR);
    if (help || context_flag(&context, "help")) {
        command_print_help(context.command, stdout);
        return 0;
    }
    int status = exit_status(&context, run(&context));
    store_free(context.store);
    config_release(&context.config);
    return status;
}

int main(int argc, char **argv)
{
    signal(SIGXFSZ, SIG_IGN); /* a write past a file size limit then fails like any other */
    int status = argc > 0 ? dispatch(argv + 1) : EXIT_USAGE;
    if (fflush(stdout) == EOF || ferror(stdout)) {
        output_warning("cannot write the output: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return status;
}
