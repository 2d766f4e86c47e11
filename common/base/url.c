#include "common/base/url.h"

#include <arpa/inet.h>

#include "common/base/ascii.h"

/* Bytes above ASCII are those of an international name. */
static bool is_host(struct span host)
{
    for (size_t i = 0; i < host.len; i++)
        if (!ascii_is_alnum(host.ptr[i]) && !ascii_is_one_of(host.ptr[i], "-._:[]") &&
            (unsigned char)host.ptr[i] < 0x80)
            return false;
    return host_without_port(host).len;
}

bool url_split(struct span url, struct url_parts *parts)
{
    bool is_https = span_starts_nocase(url, "https://");
    if (!is_https && !span_starts_nocase(url, "http://"))
        return false;
    struct span rest = span_skip(url, strlen("http://") + is_https);
    struct span located, address, authority;
    span_next(&rest, '#', &located);
    span_next(&located, '?', &address);
    span_next(&(struct span){address.ptr, address.len}, '/', &authority);
    *parts = (struct url_parts){is_https, span_after_last(authority, '@'),
                                span_skip(address, authority.len), located};
    /* Clients disagree on which host is meant after a backslash or a second "@". */
    return is_host(parts->host) && span_count(authority, '@') < 2 && !span_count(authority, '\\');
}

struct span url_parameter(struct span query, const char *name)
{
    for (struct span pair, key; span_next(&query, '&', &pair);)
        if (span_next(&pair, '=', &key) && span_is_nocase(key, name))
            return pair;
    return NO_SPAN;
}

void url_decode(struct span encoded, char *out, size_t size)
{
    size_t len = 0;
    for (size_t i = 0; i < encoded.len && len + 1 < size; i++) {
        int code = encoded.ptr[i] == '%' ? span_number(span_skip(encoded, i + 1), 2, 16) : -1;
        out[len++] = (char)(code >= 0 ? code : encoded.ptr[i]);
        i += code >= 0 ? 2 : 0;
    }
    out[len] = '\0';
}

struct span host_without_port(struct span host)
{
    struct span port = span_after_last(host, ':');
    return port.len == host.len || span_ends(host, "]") ? host
                                                        : span_head(host, host.len - port.len - 1);
}

bool host_is_loopback(struct span host)
{
    char name[INET_ADDRSTRLEN];
    struct in_addr address;
    host = host_without_port(host);
    if (span_is_nocase(host, "localhost") || span_is(host, "[::1]"))
        return true;
    return span_copy(host, name, sizeof name) && inet_pton(AF_INET, name, &address) == 1 &&
           ntohl(address.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
}

static void escape(struct buf *out, struct span text, const char *kept)
{
    for (size_t i = 0; i < text.len; i++)
        if (ascii_is_alnum(text.ptr[i]) || ascii_is_one_of(text.ptr[i], kept))
            buf_add_char(out, text.ptr[i]);
        else
            buf_printf(out, "%%%02X", (unsigned char)text.ptr[i]);
}

void url_escape(struct buf *out, struct span text)
{
    escape(out, text, "-._~");
}

void url_escape_path(struct buf *out, struct span path)
{
    escape(out, path, "-._~/");
}

void url_add_parameter(struct buf *query, const char *name, struct span value)
{
    buf_printf(query, "%s%s=", query->len ? "&" : "", name);
    url_escape(query, value);
}

bool data_header_read(struct span text, struct data_header *header)
{
    text = span_head(text, DATA_HEADER_MAX);
    if (!span_starts_nocase(text, "data:"))
        return false;
    struct span rest = span_skip_any(span_skip(text, strlen("data:")), " ");
    size_t len = 0;
    while (len < rest.len &&
           (ascii_is_alnum(rest.ptr[len]) || ascii_is_one_of(rest.ptr[len], "/.+-_*\\")))
        len++;
    header->type = span_head(rest, len);
    rest = span_skip(rest, len);
    /* A parameter may hold a comma, as in audio/webm;codecs=vp8,opus. */
    const char *mark = span_find_nocase(rest, "base64,");
    const char *comma = span_find(rest, SPAN(","));
    header->is_base64 = mark && span_starts(rest, ";");
    if (!comma || !ascii_is_one_of(*rest.ptr, ";,"))
        return false;
    header->text = span_between(text.ptr, header->is_base64 ? mark + strlen("base64,") : comma + 1);
    return true;
}
