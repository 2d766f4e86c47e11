/* What `install` and `uninstall` share. */
#pragma once

#include "cli/shared/context.h"

int registration_run(struct context *context);
