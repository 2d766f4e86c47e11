/* The events of our own JavaScript plugins, which are the same for every host. A plugin runs
 * `agent-media-hook --host NAME --plugin`. plugins/shared/protocol.js defines each member. */
#pragma once

#include "hook/shared/adapter.h"

/* These two are for a host's adapter that describes its own results. The first reads all of an
 * event but its result. The second appends the whole reply, and returns 0. */
int plugin_read_event(struct call *call, struct span *rest);
int plugin_write_reply(struct call *call, struct buf *out);

#define PLUGIN_LATE_DENIAL "{\"decision\":\"deny\",\"context\":\"" LATE_REASON "\"}\n"
