#include "cli/shared/search.h"

#include <locale.h>
#include <wchar.h>
#include <wctype.h>

#include "common/base/system.h"

struct search {
    struct buf words; /* in lower case */
    size_t left;      /* to visit; 0 for all */
    asset_visit_fn *visit;
    void *context;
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

static int visit_if_matching(void *context, const struct asset *asset)
{
    struct search *search = context;
    const char *fields[] = {asset->id,     asset->name,       asset->file_name, asset->hint,
                            asset->source, asset->media.mime, asset->project};
    CLEANUP(buf_release) struct buf text = {0};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_lower_case(&text, fields[i]);
    for (struct span rest = buf_span(&search->words), word; span_next(&rest, ' ', &word);)
        if (word.len && !span_find(buf_span(&text), word))
            return 0;
    TRY(search->visit(search->context, asset));
    return search->left && !--search->left ? ENOUGH : 0;
}

int search_assets(struct store *store, const struct scope *scope, const char *words, size_t limit,
                  asset_visit_fn *visit, void *context, struct error *err)
{
    if (!words || !*words)
        return store_list(store, scope, limit, visit, context, err);
    locale_t utf8 = newlocale(LC_CTYPE_MASK, SYSTEM_UTF8_LOCALE, (locale_t)0);
    locale_t before = uselocale(utf8);
    struct search search = {.left = limit, .visit = visit, .context = context};
    add_lower_case(&search.words, words);
    int code = store_list(store, scope, 0, visit_if_matching, &search, err);
    buf_release(&search.words);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return code < 0 ? code : 0;
}

static int collect(void *list, const struct asset *asset)
{
    BUF_PUSH((struct buf *)list, *asset);
    return 0;
}

int collect_assets(struct store *store, const struct scope *scope, struct buf *list,
                   struct error *err)
{
    TRY(store_list(store, scope, 0, collect, list, err));
    return buf_check(list, err);
}
