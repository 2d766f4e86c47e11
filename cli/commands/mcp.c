#include <signal.h>

#include "cli/mcp/server.h"
#include "cli/rpc/outlet.h"
#include "cli/shared/context.h"
#include "common/base/limits.h"
#include "common/base/system.h"
#include "common/engine/call_record.h"
#include "common/engine/relay.h"
#include "common/hosts/registered.h"

static int run(struct context *context)
{
    signal(SIGPIPE, SIG_IGN);
    system_keep_heap_small();
    call_record_enable(&context->config);
    CLEANUP(outlet_close) struct outlet outlet;
    TRY(outlet_init_stdout(&outlet, &context->err));

    CLEANUP(server_release) struct server server = {.is_relay = context_flag(context, "relay")};
    client_init(&server.client, &context->config, outlet_sink(&outlet));
    const struct host *host = host_of_environment(NULL);
    server.is_idle =
        context_flag(context, "defer") && host && registered_hook_serves(host, NULL, true);
    if (server.is_relay)
        relay_announce(&context->config);
    struct framer framer = {.limit = EVENT_SIZE_MAX, .receive = server_receive, .context = &server};
    framer_pump(&framer, STDIN_FILENO, -1);
    return 0;
}

const struct command command_mcp = {
    .name = "mcp",
    .group = GROUP_HOSTS,
    .summary = "serve the media tools over MCP, on stdin and stdout",
    .details = "The tools are inspect_media, compare_media, list_media, save_media, add_media\n"
               "and publish_media. 'agent-media install HOST' registers this server.",
    .flags =
        (const struct flag[]){
            {"relay", NULL, "serve only the tool that Gemini CLI's hook needs", 0},
            {"defer", NULL, "serve no tools if 'install' has also registered a server", 0},
            {0},
        },
    .run = run,
};
