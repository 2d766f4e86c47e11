/* References in the host's own read and shell tools. Those tools want a file, so they are given the
 * path of a copy of the asset, and never the blob, which a command could overwrite. The host then
 * judges the changed call by the user's own rules. */
#pragma once

#include "hook/shared/call.h"

/* Is the file that the tool names agent-media:ID, in any form? */
bool copies_find_path(const struct call *call, struct reference *reference);

/* Answer with an input in which a copy's path replaces that name. Fails, with the next step, if the
 * tool could not show the asset. */
int copies_open_for_read(struct call *call, const char *id);

/* Replace each agent-media:ID/path that is a word of the event's script, or follows @ or = in one.
 * If there is any, the event gets the new script, and the answer the new input. */
int copies_put_in_script(struct call *call);

/* After a command: store each copy that it changed, and give the model the new reference. */
void copies_store_changed(struct call *call);
