#include "common/base/jdoc.h"

#include <errno.h>

#include "common/base/jspan.h"

static int append(const char *bytes, size_t len, void *out)
{
    buf_add(out, (struct span){bytes, len});
    return 0;
}

void jdoc_dump(struct buf *out, const json_t *value, size_t flags)
{
    if (!value || json_dump_callback(value, append, out, flags | JSON_ENCODE_ANY) < 0)
        out->failed = true;
}

int jdoc_parse(struct span text, const char *name, json_t **value, struct error *err)
{
    json_error_t fault;
    text = span_skip_bom(text);
    if (span_starts(text, "\xFF\xFE") || span_starts(text, "\xFE\xFF"))
        return error_set(err, -EINVAL, "%s is UTF-16; save it as UTF-8", name);
    *value = json_loadb(text.ptr ? text.ptr : "", text.len, JSON_DECODE_ANY, &fault);
    if (*value)
        return 0;
    /* jansson quotes the text near the fault, which may be a secret. */
    const char *quote = strstr(fault.text, " near ");
    return error_set(err, -EINVAL, "%s is not valid JSON: line %d, column %d: %.*s", name,
                     fault.line, fault.column,
                     (int)(quote ? (size_t)(quote - fault.text) : strlen(fault.text)), fault.text);
}

json_t *jdoc_string(const char *text)
{
    CLEANUP(buf_release) struct buf quoted = {0};
    buf_add_char(&quoted, '"');
    jspan_escape_unicode(&quoted, span_of(text));
    buf_add_char(&quoted, '"');
    json_t *string = json_loads(buf_text(&quoted), JSON_DECODE_ANY, NULL);
    return string ? string : json_string("\xEF\xBF\xBD");
}
