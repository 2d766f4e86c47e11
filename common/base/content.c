#include "common/base/content.h"

#include "common/base/simd/simd.h"

static size_t padding_of(struct span base64)
{
    return span_ends(base64, "==") ? 2 : span_ends(base64, "=");
}

struct content content_of_base64(struct span text)
{
    size_t symbols = simd->count(text, CLASS_STANDARD);
    size_t padding = (4 - symbols % 4) % 4;
    bool is_padded = padding < 3 && span_equals(span_head(span_skip(text, symbols), padding),
                                                span_head(SPAN("=="), padding));
    return (struct content){span_head(text, is_padded ? symbols + padding : 0), true};
}

size_t content_size(struct content content)
{
    return content.is_base64 ? content.text.len / 4 * 3 - padding_of(content.text)
                             : content.text.len;
}

struct span content_next(struct content *rest, char *room)
{
    struct span piece =
        span_head(rest->text, rest->is_base64 ? CONTENT_PIECE_SIZE / 3 * 4 : CONTENT_PIECE_SIZE);
    rest->text = span_skip(rest->text, piece.len);
    size_t quads = piece.len / 4;
    if (!rest->is_base64 || !quads)
        return piece;
    size_t padding = padding_of(piece);
    char last[4];
    memcpy(last, piece.ptr + piece.len - 4, 4);
    memset(last + 4 - padding, 'A', padding);
    simd->decode(piece.ptr, quads - 1, (uint8_t *)room);
    simd->decode(last, 1, (uint8_t *)room + 3 * (quads - 1));
    return (struct span){room, 3 * quads - padding};
}
