#include "cli/shared/search.h"

#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "common/base/system.h"

struct search {
    struct buf words; /* in lower case */
    size_t left;      /* to find; 0 for all */
    struct buf *list;
};

enum {
    ENOUGH = 1
};

/* Bytes that are no character stay as they are. */
static void add_lower_case(struct buf *out, const char *text)
{
    for (struct span rest = span_of(text); rest.len;) {
        wchar_t letter;
        size_t len = mbrtowc(&letter, rest.ptr, rest.len, &(mbstate_t){0});
        if (len <= rest.len)
            buf_add_utf8(out, (int32_t)towlower((wint_t)letter));
        else
            buf_add(out, span_head(rest, len = 1));
        rest = span_skip(rest, len);
    }
    buf_add_char(out, ' ');
}

static bool has_words(const struct asset *asset, struct span words)
{
    const char *fields[] = {asset->id,     asset->name,       asset->file_name, asset->hint,
                            asset->source, asset->media.mime, asset->project};
    CLEANUP(buf_release) struct buf text = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_lower_case(&text, fields[i]);
    for (struct span word; span_next(&words, ' ', &word);)
        if (word.len && !span_find(buf_span(&text), word))
            return false;
    return true;
}

static int collect(void *context, const struct asset *asset)
{
    struct search *search = context;
    if (search->words.len && !has_words(asset, buf_span(&search->words)))
        return 0;
    BUF_PUSH(search->list, *asset);
    return search->left && !--search->left ? ENOUGH : 0;
}

int search_assets(struct store *store, const struct scope *scope, const char *words, size_t limit,
                  struct buf *list, struct error *err)
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, SYSTEM_UTF8_LOCALE, (locale_t)0);
    locale_t before = uselocale(utf8);
    struct search search = {.left = limit, .list = list};
    if (words && *words)
        add_lower_case(&search.words, words);
    int code = store_list(store, scope, search.words.len ? 0 : limit, collect, &search, err);
    buf_release(&search.words);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return code < 0 ? code : buf_check(list, err);
}
