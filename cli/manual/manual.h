/* Man pages and shell completion, written from the tables of commands and settings. */
#pragma once

#include "cli/shared/command.h"
#include "common/base/buf.h"

void man_write_overview(struct buf *out);
void man_write_command(struct buf *out, const struct command *command);

void completion_write_bash(struct buf *out);
void completion_write_zsh(struct buf *out);
void completion_write_fish(struct buf *out);
