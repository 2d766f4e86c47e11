/* What a command runs with. */
#pragma once

#include "cli/shared/command.h"
#include "common/store/store.h"

enum {
    EXIT_USAGE = 2,
    USAGE_ERROR = -4096, /* no errno; it has been printed, and ends in EXIT_USAGE */
    FLAG_USES_MAX = 64
};

struct flag_use {
    const struct flag *flag;
    const char *value;
};

struct context {
    const struct command *command;
    char **operands; /* ends with NULL */
    int operand_count;
    struct flag_use flags[FLAG_USES_MAX];
    int flag_count;

    struct config config;
    struct error config_fault; /* "" unless the command survives a bad setting */
    struct scope scope;
    struct store *store;
    struct error err;
    bool has_failed; /* the exit status will be 1 */
};

/* Sort `args`, the words after the command's name, into flags and operands, in place.
 * None may be empty, except a TEXT and the words of a wrapped command. */
int context_parse(struct context *context, char **args);

/* The flag's last value ("" for a switch), or NULL when it was not given. */
const char *context_flag(const struct context *context, const char *name);

/* The same for a flag that may be repeated, counting from 0. */
const char *context_flag_at(const struct context *context, const char *name, int index);

/* A whole number from `min` to `max`. `*value` is left alone when the flag was not given. */
int context_flag_number(struct context *context, const char *name, int64_t min, int64_t max,
                        int64_t *value);

/* A usage error unless `name` could be an asset's name. */
int context_check_name(const struct context *context, const char *name);

/* store_find() in the caller's scope. */
int context_find(struct context *context, const char *typed, struct asset *asset);

/* If `code` is a failure, print it and set `has_failed`. As with rm(1), the caller then goes on to
 * its next operand. */
void context_carry_on(struct context *context, int code);

/* Print a mistake in the command line, and return USAGE_ERROR. */
int context_usage_error(const struct context *context, const char *format, ...) PRINTF(2, 3);
