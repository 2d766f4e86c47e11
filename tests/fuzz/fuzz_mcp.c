/* MCP framing and routing. A line that starts with '<' is the server's; any other is the client's,
 * and goes both through the proxy and to our own server. Whatever comes in, only JSON lines come
 * out, apart from junk that the proxy relays as it is. */
#include "cli/mcp/server.h"
#include "cli/proxy/proxy.h"
#include "tests/fuzz/home.h"

enum {
    LINE_LIMIT = 2048 /* small, so that inputs pass it */
};

static struct config config;

struct run {
    struct proxy proxy;
    struct server server;
    struct span junk; /* the line being handled, if it is not JSON */
};

static void check_line(void *context, struct buf *line)
{
    const struct run *run = context;
    struct span text = buf_span(line);
    if (span_count(text, '\n') != 1 || !span_ends(text, "\n") ||
        !(jspan_whole(text).len || span_equals(text, run->junk)))
        abort();
}

static void compare_outline(void *original, struct frame *outline)
{
    struct span id = ((struct frame *)original)->message.id;
    bool id_is_kept = jspan_is_string(id) || jspan_integer(id, 0);
    if (!outline->message.whole.len ||
        (id_is_kept && id.len < KB && !span_equals(id, outline->message.id)))
        abort();
}

static void check_outline(struct frame *frame)
{
    struct framer framer = {.limit = 0, .receive = compare_outline, .context = frame};
    framer_feed(&framer, frame->message.whole);
    framer_feed(&framer, SPAN("\n"));
}

static void deliver(struct run *run, struct frame *frame, void (*receive)(void *, struct frame *),
                    void *receiver)
{
    if (frame->kind == FRAME_MESSAGE)
        check_outline(frame);
    run->junk = frame->kind == FRAME_JUNK ? buf_span(&frame->text) : NO_SPAN;
    receive(receiver, frame);
    workers_wait(&run->proxy.client.workers);
    workers_wait(&run->server.client.workers);
}

static void from_client(void *context, struct frame *frame)
{
    struct run *run = context;
    deliver(run, frame, server_receive, &run->server);
    deliver(run, frame, proxy_from_client, &run->proxy);
}

static void from_server(void *context, struct frame *frame)
{
    struct run *run = context;
    deliver(run, frame, proxy_from_server, &run->proxy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!config.dir)
        home_make(&config);
    struct run run = {0};
    struct sink sink = {check_line, &run};
    proxy_init(&run.proxy, &(struct proxy_options){.config = &config, .keep_blocks = size % 2},
               sink, sink);
    client_init(&run.server.client, &config, sink);

    struct span rest = {(const char *)data, size};
    for (struct span line; span_next(&rest, '\n', &line);) {
        bool is_servers = span_starts(line, "<");
        struct framer framer = {.limit = LINE_LIMIT,
                                .receive = is_servers ? from_server : from_client,
                                .context = &run};
        size_t step = 1 + size % 97;
        for (line = span_skip(line, is_servers); line.len; line = span_skip(line, step))
            framer_feed(&framer, span_head(line, step));
        framer_feed(&framer, SPAN("\n"));
    }
    server_release(&run.server);
    proxy_release(&run.proxy);
    return 0;
}
