/* What happens before a tool runs. */
#pragma once

#include "hook/shared/call.h"

/* The advice that ends the denial of a write whose references cannot be expanded there. */
#define WAY_TO_WRITE                                                                               \
    "Change only the text around the reference, or pipe the file's whole text to `agent-media "    \
    "expand -o FILE`."

/* pre_tool.c: turn the references in a tool's input into their data, deny the call, or have the
 * host ask the person. */
void check_tool_input(struct call *call);

/* shell_guard.c: deny a script or a patch that would use a reference or a note in place of data. */
int guard_script(struct call *call);
void guard_patch(struct call *call);

/* approval.c: have a person agree before anything leaves the machine. */
void ask_about_script(struct call *call);
void ask_about_publish_tool(struct call *call);
