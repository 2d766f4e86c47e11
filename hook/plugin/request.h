/* A plugin's "request" event: the host is about to send a conversation that holds media. We answer
 * with the texts that replace old media and media that the provider would refuse, and with the
 * thinking that those edits make invalid. The saved conversation is not changed.
 * plugins/shared/request.js defines the members. */
#pragma once

#include "hook/shared/call.h"

/* The reply's "result" goes to the answer's output. */
int request_fit(struct call *call);
