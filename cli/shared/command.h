/* The command table. Each file in cli/commands/ defines `const struct command command_FILE`, and
 * the build lists them, so that parsing, help, man pages and completion have one source. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#include "common/base/flag.h"

struct asset;
struct context;

enum command_group {
    GROUP_ASSETS,
    GROUP_FILTERS,
    GROUP_SHARING,
    GROUP_STORE,
    GROUP_HOSTS,
    GROUP_COUNT
};

struct command {
    const char *name;
    enum command_group group;
    /* Such as "ID PATH" or "HOST [FILE...]", which also tells the parser how many to take. After a
     * leading "-- " they are another command, so flags end at the first, as with env(1). */
    const char *operands;
    const char *summary;      /* one line in lower case, with no full stop */
    const char *details;      /* sentences, wrapped at 80 columns; may be NULL */
    const struct flag *flags; /* ends with a NULL name; may be NULL */
    bool survives_bad_config; /* runs anyway, with the fault in `config_fault` */
    /* Returns 0, an exit status above 0, or -errno with a message in `context->err`. */
    int (*run)(struct context *context);
    /* Called after `run`, and either may be NULL. It gets the asset that the first operand names,
     * or each in turn if `operands` has "ID...". A failure does not stop the others. */
    int (*act_on)(struct context *context, struct asset *asset);
};

/* In alphabetical order, ending with NULL. */
extern const struct command *const commands[];

extern const char *const command_group_titles[GROUP_COUNT];

#define FLAG_JSON                                                                                  \
    {                                                                                              \
        "json", NULL, "print JSON", 0                                                              \
    }

/* NULL when there is none. */
const struct command *command_named(const char *name);

/* The command's own flags and then those of every command, counting from 0. NULL past the last. */
const struct flag *command_flag(const struct command *command, size_t index);

void command_print_help(const struct command *command, FILE *out);
void commands_print_help(FILE *out);
