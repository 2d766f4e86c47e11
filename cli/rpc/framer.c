#include "cli/rpc/framer.h"

#include <errno.h>
#include <poll.h>

#include "cli/shared/output.h"
#include "common/base/ascii.h"
#include "common/base/format.h"
#include "common/base/system.h"

#define OUTLINE_SIZE_MAX (4 * MB)
#define STRING_SIZE_MAX KB

enum {
    CHUNK_SIZE = 64 * 1024,
    /* More than any pipe holds, yet an end, should a stray process keep writing. */
    CHUNKS_AFTER_STOP = 256
};

static void keep(struct outline *outline, char c)
{
    if (outline->depth <= outline->kept_depth && outline->text.len < OUTLINE_SIZE_MAX)
        buf_add_char(&outline->text, c);
}

static void read_in_string(struct outline *outline, char c)
{
    outline->in_string = outline->escaped || c != '"';
    outline->escaped = !outline->escaped && c == '\\';
    if (outline->in_string && ++outline->string_len > STRING_SIZE_MAX)
        return;
    if (outline->string_len > STRING_SIZE_MAX)
        buf_truncate(&outline->text, outline->string_start);
    keep(outline, c);
}

static void read_structure(struct outline *outline, char c)
{
    bool opens = c == '{' || c == '[';
    if (opens && !outline->kept_depth)
        outline->kept_depth = c == '[' ? 2 : 1;
    if ((c == '}' || c == ']') && outline->depth)
        outline->depth--;
    if (!ascii_is_space(c))
        keep(outline, c);
    outline->depth += opens;
    if (c == '"') {
        outline->in_string = true;
        outline->string_start = outline->text.len;
        outline->string_len = 0;
    }
}

static void outline_feed(struct outline *outline, struct span piece)
{
    for (size_t i = 0; i < piece.len; i++)
        if (outline->in_string)
            read_in_string(outline, piece.ptr[i]);
        else
            read_structure(outline, piece.ptr[i]);
}

static void start_outline(struct framer *framer, int refusal)
{
    framer->refusal = refusal;
    outline_feed(&framer->outline, buf_span(&framer->line));
    buf_release(&framer->line);
}

static void add_piece(struct framer *framer, struct span piece)
{
    if (!framer->refusal && framer->line.len + piece.len - span_ends(piece, "\n") > framer->limit)
        start_outline(framer, -EFBIG);
    if (!framer->refusal && !buf_reserve(&framer->line, piece.len))
        start_outline(framer, -ENOMEM);
    if (framer->refusal)
        outline_feed(&framer->outline, piece);
    else
        buf_add(&framer->line, piece);
}

static void take_outline(struct framer *framer, struct frame *frame)
{
    if (framer->refusal == -EFBIG)
        error_set(&frame->fault, -EFBIG,
                  "it is larger than the limit of %s; pass a path or a URL in place of the bytes",
                  format_size(framer->limit).text);
    else if (framer->refusal == -ENOMEM)
        error_memory(&frame->fault);
    frame->kind = FRAME_REFUSED;
    frame->text = framer->outline.text;
    rpc_parse(buf_span(&frame->text), &frame->message, NULL);
}

static void end_line(struct framer *framer)
{
    struct frame frame = {0};
    if (!framer->refusal) {
        int code = rpc_parse(buf_span(&framer->line), &frame.message, &frame.fault);
        if (code == -E2BIG)
            start_outline(framer, code);
        frame.kind = code < 0 ? FRAME_JUNK : FRAME_MESSAGE;
        frame.text = framer->line;
    }
    if (framer->refusal)
        take_outline(framer, &frame);
    bool large = framer->refusal || frame.text.len > CHUNK_SIZE;
    *framer = (struct framer){
        .limit = framer->limit, .receive = framer->receive, .context = framer->context};

    framer->receive(framer->context, &frame);
    buf_release(&frame.text);
    if (large)
        system_trim_heap();
}

void framer_feed(struct framer *framer, struct span bytes)
{
    while (bytes.len) {
        const char *end = memchr(bytes.ptr, '\n', bytes.len);
        struct span piece = end ? span_between(bytes.ptr, end + 1) : bytes;
        add_piece(framer, piece);
        if (end)
            end_line(framer);
        bytes = span_skip(bytes, piece.len);
    }
}

void framer_pump(struct framer *framer, int fd, int stop_fd)
{
    char chunk[CHUNK_SIZE];
    for (int late_chunks = 0; late_chunks < CHUNKS_AFTER_STOP;) {
        struct pollfd fds[] = {{fd, POLLIN, 0}, {stop_fd, POLLIN, 0}};
        int ready = poll(fds, COUNT_OF(fds), -1);
        if (ready < 0 && errno == EINTR)
            continue;
        ssize_t got = fds[0].revents ? read(fd, chunk, sizeof chunk) : 0;
        if (got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN))
            break;
        if (got > 0)
            framer_feed(framer, (struct span){chunk, (size_t)got});
        late_chunks += fds[1].revents != 0;
    }
    if (framer->line.len || framer->refusal)
        end_line(framer);
}

void frame_refuse(const struct frame *frame, const struct sink *sender, const struct sink *receiver)
{
    output_warning("a message was refused: %s", frame->fault.text);
    for (struct rpc_iter it = rpc_iterate(&frame->message); rpc_next(&it);) {
        struct buf error = {0};
        if (rpc_is_request(&it.message)) {
            rpc_add_error(&error, it.message.id, RPC_INVALID_REQUEST,
                          "agent-media refused this request: %s", frame->fault.text);
            sink_send(sender, &error);
        } else if (receiver && it.message.id.len && rpc_is_response(&it.message)) {
            rpc_add_error(&error, it.message.id, RPC_INTERNAL_ERROR,
                          "agent-media refused this result: %s", frame->fault.text);
            sink_send(receiver, &error);
        }
    }
}
