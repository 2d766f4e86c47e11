#include "common/base/buf.h"

#include <stdio.h>

#include "common/base/system.h"

enum {
    FIRST_CAPACITY = 128
};

void buf_release(struct buf *buf)
{
    system_free_block(buf->ptr, buf->capacity);
    *buf = (struct buf){0};
}

int buf_check(const struct buf *buf, struct error *err)
{
    return buf->failed ? error_memory(err) : 0;
}

char *buf_reserve(struct buf *buf, size_t count)
{
    if (count > SIZE_MAX / 2 - buf->len)
        buf->failed = true;
    if (buf->failed)
        return NULL;
    size_t needed = buf->len + count + 1;
    if (needed > buf->capacity) {
        size_t capacity = buf->capacity + buf->capacity / 2 + FIRST_CAPACITY;
        if (capacity < needed)
            capacity = needed;
        char *grown = system_grow_block(buf->ptr, buf->capacity, &capacity);
        if (!grown) {
            buf->failed = true;
            return NULL;
        }
        grown[buf->len] = '\0';
        buf->ptr = grown;
        buf->capacity = capacity;
    }
    return buf->ptr + buf->len;
}

void buf_advance(struct buf *buf, size_t count)
{
    buf->len += count;
    buf->ptr[buf->len] = '\0';
}

void buf_truncate(struct buf *buf, size_t len)
{
    if (buf->ptr && len <= buf->len) {
        buf->len = len;
        buf->ptr[len] = '\0';
    }
}

void buf_add(struct buf *buf, struct span bytes)
{
    char *room = bytes.len ? buf_reserve(buf, bytes.len) : NULL;
    if (room) {
        memcpy(room, bytes.ptr, bytes.len);
        buf_advance(buf, bytes.len);
    }
}

void buf_add_text(struct buf *buf, const char *text)
{
    buf_add(buf, span_of(text));
}

void buf_add_char(struct buf *buf, char c)
{
    buf_add(buf, (struct span){&c, 1});
}

void buf_vprintf(struct buf *buf, const char *format, va_list args)
{
    va_list measuring;
    va_copy(measuring, args);
    int len = vsnprintf(NULL, 0, format, measuring);
    va_end(measuring);
    char *room = buf_reserve(buf, len < 0 ? SIZE_MAX : (size_t)len);
    if (room) {
        vsnprintf(room, (size_t)len + 1, format, args);
        buf_advance(buf, (size_t)len);
    }
}

void buf_add_utf8(struct buf *buf, int32_t code)
{
    static const int leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    buf_add_char(buf, (char)(leads[more] | code >> (6 * more)));
    while (more--)
        buf_add_char(buf, (char)(0x80 | (code >> (6 * more) & 0x3F)));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}
