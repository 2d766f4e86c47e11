/* The count of pages is at the end of a chain of numbered objects (ISO 32000-1, section 7.7):
 *
 *     trailer << /Root 1 0 R >>
 *     1 0 obj << /Type /Catalog /Pages 2 0 R >> endobj
 *     2 0 obj << /Type /Pages /Count 1200 >> endobj
 *
 * Since PDF 1.5, objects may be packed into a compressed object stream. An edited file appends new
 * versions of its objects, so the last definition of a number is the one that counts. */
#include "common/media/pdf.h"

#define ZLIB_CONST
#include <zlib.h>

#include "common/base/ascii.h"
#include "common/base/format.h"

/* For all the object streams that one search unpacks, so that a small file cannot take long. */
#define UNPACKED_BYTES_MAX (64 * MB)

enum {
    DIGITS_MAX = 12,
    HEAD_SIZE = 1024,
    TRAILER_MAX = 4096,
    UNPACK_STEP = 16 * KB,
};

struct search {
    uint64_t number;
    struct buf body; /* of the latest definition so far */
    uint64_t unpacked_bytes;
};

/* Takes white space and then a number from `*text`. False if no number is there. */
static bool take_number(struct span *text, uint64_t *number)
{
    *text = span_skip_any(*text, " \t\r\n");
    size_t digits = 0;
    *number = 0;
    while (digits < text->len && digits < DIGITS_MAX && ascii_is_digit(text->ptr[digits]))
        *number = *number * 10 + (uint64_t)(text->ptr[digits++] - '0');
    *text = span_skip(*text, digits);
    return digits;
}

enum value_kind {
    PLAIN_NUMBER,     /* 12 */
    OBJECT_REFERENCE, /* 12 0 R */
};

/* The number in the last value of this kind that follows `key` in `text`, or 0. */
static uint64_t number_after(struct span text, const char *key, enum value_kind kind)
{
    uint64_t last = 0;
    for (const char *found; (found = span_find(text, span_of(key)));) {
        text = span_from(text, found + strlen(key));
        uint64_t number, generation;
        if (text.len && ascii_is_space(*text.ptr) && take_number(&text, &number) &&
            take_number(&text, &generation) == (kind == OBJECT_REFERENCE))
            last = number;
    }
    return last;
}

/* The 12 of a text that ends in "12 0 ", as the text before the keyword `obj` does; or 0. */
static uint64_t object_number(struct span before)
{
    size_t end = before.len;
    for (int word = 0; word < 2; word++) {
        while (end && ascii_is_space(before.ptr[end - 1]))
            end--;
        while (end && ascii_is_digit(before.ptr[end - 1]))
            end--;
    }
    struct span words = span_skip(before, end);
    uint64_t number;
    return take_number(&words, &number) ? number : 0;
}

static void keep_body(struct search *search, struct span body)
{
    buf_truncate(&search->body, 0);
    buf_add(&search->body, body);
}

/* Appends as much of the stream as can be inflated. */
static void unpack(struct search *search, struct span packed, struct buf *out)
{
    z_stream stream = {.next_in = (const Bytef *)packed.ptr, .avail_in = (uInt)packed.len};
    int status = inflateInit(&stream);
    for (char *room; status == Z_OK && search->unpacked_bytes < UNPACKED_BYTES_MAX &&
                     (room = buf_reserve(out, UNPACK_STEP));) {
        stream.next_out = (Bytef *)room;
        stream.avail_out = UNPACK_STEP;
        status = inflate(&stream, Z_NO_FLUSH);
        buf_advance(out, UNPACK_STEP - stream.avail_out);
        search->unpacked_bytes += UNPACK_STEP - stream.avail_out;
    }
    inflateEnd(&stream);
}

/* An object stream starts with a number and an offset for each object. The bodies follow. */
static void search_object_stream(struct search *search, struct span dictionary, struct span data)
{
    CLEANUP(buf_release) struct buf unpacked = {0};
    data = span_skip(data, span_starts(data, "\r\n") ? 2 : 1);
    if (span_has(dictionary, "/FlateDecode")) {
        unpack(search, data, &unpacked);
        data = buf_span(&unpacked);
    }
    struct span index = span_head(data, number_after(dictionary, "/First", PLAIN_NUMBER));
    struct span bodies = span_skip(data, index.len);
    for (uint64_t number, start, end; take_number(&index, &number) && take_number(&index, &start);)
        if (number == search->number) {
            bool has_next = take_number(&index, &number) && take_number(&index, &end);
            keep_body(search, span_skip(has_next ? span_head(bodies, end) : bodies, start));
            return;
        }
}

/* The text up to `word`, or all of it. `*text` becomes what follows the word. */
static struct span take_until(struct span *text, const char *word)
{
    const char *found = span_find(*text, span_of(word));
    struct span taken = found ? span_between(text->ptr, found) : *text;
    *text = span_skip(*text, taken.len + strlen(word));
    return taken;
}

/* The number that follows `key` in the object with this number, or 0. */
static uint64_t look_up(struct span pdf, uint64_t number, const char *key, enum value_kind kind)
{
    struct search search = {.number = number};
    while (number && pdf.len) {
        struct span before = take_until(&pdf, "obj");
        uint64_t found = object_number(before);
        if (!found)
            continue;
        /* A stream's data may hold any words, so it is skipped whole. */
        struct span after = pdf;
        struct span body = take_until(&after, "obj");
        struct span dictionary = take_until(&body, "stream");
        bool has_stream = span_starts(span_skip(pdf, dictionary.len), "stream");
        pdf = span_skip(pdf, dictionary.len + (has_stream ? strlen("stream") : 0));
        struct span data = has_stream ? take_until(&pdf, "endstream") : NO_SPAN;
        if (found == number)
            keep_body(&search, dictionary);
        else if (data.len && span_has(dictionary, "/ObjStm"))
            search_object_stream(&search, dictionary, data);
    }
    uint64_t value = number_after(buf_span(&search.body), key, kind);
    buf_release(&search.body);
    return value;
}

uint64_t pdf_page_count(struct span pdf)
{
    uint64_t catalog = number_after(pdf, "/Root", OBJECT_REFERENCE);
    uint64_t page_tree = look_up(pdf, catalog, "/Pages", OBJECT_REFERENCE);
    return look_up(pdf, page_tree, "/Count", PLAIN_NUMBER);
}

bool pdf_is_cut_off(struct span pdf)
{
    /* A linearized file has a first ending near its start, but also states its length there. */
    struct span head = span_head(pdf, HEAD_SIZE), tail = span_tail(pdf, HEAD_SIZE);
    struct span first = take_until(&head, "endobj");
    if (span_has(tail, "%%EOF"))
        return false;
    if (span_has(first, "/Linearized") && number_after(first, "/L", PLAIN_NUMBER) > pdf.len)
        return true;
    return !span_has(tail, "trailer") && !span_has(pdf, "startxref") && !span_has(pdf, "%%EOF");
}

/* The dictionary that describes the whole document. It follows the cross-reference table that
 * `startxref` points to, or since PDF 1.5 heads a stream that takes the table's place. */
static struct span find_trailer(struct span pdf)
{
    struct span pointer = span_after_last_word(pdf, "startxref");
    if (!pointer.ptr)
        return NO_SPAN;
    uint64_t offset;
    take_number(&pointer, &offset);
    struct span rest = span_trim(span_skip(pdf, offset));
    bool is_table = span_starts(rest, "xref");
    if (is_table)
        take_until(&rest, "trailer");
    rest = span_head(rest, TRAILER_MAX);
    struct span dictionary = take_until(&rest, is_table ? "startxref" : "stream");
    return is_table || span_has(dictionary, "/XRef") ? dictionary : NO_SPAN;
}

bool pdf_is_encrypted(struct span pdf)
{
    for (struct span rest = find_trailer(pdf); rest.len;) {
        take_until(&rest, "/Encrypt");
        if (rest.len && !ascii_is_alnum(*rest.ptr) && !span_starts(span_trim(rest), "null"))
            return true;
    }
    return false;
}
