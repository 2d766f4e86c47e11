/* Reads TOML 1.1 into a tree. */
#include "common/base/ascii.h"
#include "common/settings/tree.h"

#define BLANKS " \t\r\n"

/* ---- Tokens. Each reader takes NUL-terminated text at `*at`, and moves past what it read. ---- */

static bool read_code_point(const char **at, int digits, struct buf *out)
{
    uint32_t code = 0;
    for (; digits--; ++*at) {
        if (ascii_hex(**at) < 0)
            return false;
        code = code * 16 + (uint32_t)ascii_hex(**at);
    }
    if (code > 0x10FFFF || (code >= 0xD800 && code <= 0xDFFF))
        return false;
    buf_add_utf8(out, (int32_t)code);
    return true;
}

/* `*at` is just past the backslash. */
static bool read_escape(const char **at, bool multiline, struct buf *out)
{
    static const char letters[] = "btnfre\"\\";
    static const char meanings[] = "\b\t\n\f\r\033\"\\";
    if (multiline && (*at)[strspn(*at, " \t\r")] == '\n') {
        *at += strspn(*at, BLANKS);
        return true;
    }
    char letter = **at;
    if (!ascii_is_one_of(letter, letters) && !ascii_is_one_of(letter, "xuU"))
        return false;
    ++*at;
    if (ascii_is_one_of(letter, "xuU"))
        return read_code_point(at, letter == 'x' ? 2 : letter == 'u' ? 4 : 8, out);
    buf_add_char(out, meanings[strchr(letters, letter) - letters]);
    return true;
}

static bool is_triple(const char *at, char quote)
{
    return at[0] == quote && at[1] == quote && at[2] == quote;
}

/* A string of any of the four kinds. Appends what it says. */
static bool scan_string(const char **at, struct buf *out)
{
    char quote = **at;
    bool multiline = is_triple(*at, quote);
    int delimiter = multiline ? 3 : 1;
    *at += delimiter;
    if (multiline)
        *at += **at == '\n' ? 1 : strncmp(*at, "\r\n", 2) == 0 ? 2 : 0;
    /* Of a run of quotes, the last three close a multi-line string. */
    while (multiline ? !is_triple(*at, quote) || (*at)[3] == quote : **at != quote) {
        char c = **at;
        if (!c || (!multiline && (c == '\n' || c == '\r')))
            return false;
        ++*at;
        if (c != '\\' || quote == '\'')
            buf_add_char(out, c);
        else if (!read_escape(at, multiline, out))
            return false;
    }
    *at += delimiter;
    return true;
}

/* One part of a dotted key, bare or quoted. */
static bool scan_key(const char **at, struct buf *out)
{
    if (ascii_is_one_of(**at, "\"'"))
        return !is_triple(*at, **at) && scan_string(at, out);
    size_t len = strspn(*at, TOML_BARE_KEY);
    buf_add(out, (struct span){*at, len});
    *at += len;
    return len > 0;
}

/* A number, boolean, date or time. */
static bool scan_scalar(const char **at)
{
    const char *start = *at + ascii_is_one_of(**at, "+-");
    struct span word = {start, strspn(start, TOML_BARE_KEY "+.:")};
    *at = span_end(word);
    /* A space may stand between a date and its time. */
    if (word.len == strlen("2026-01-31") && start[4] == '-' && **at == ' ' &&
        ascii_is_digit((*at)[1]))
        *at += 1 + strspn(*at + 1, "0123456789:.+-Zz");
    return ascii_is_digit(*start) ||
           span_matches_any(word, span_is, KEYS("true", "false", "inf", "nan"));
}

/* ---- Headers, dotted keys, arrays and inline tables ---- */

struct parser {
    struct tree *tree;
    const char *at;
    struct buf *word; /* the key or string just read */
    const char *word_start;
    struct error *err;
};

static int fault(const struct parser *parser, const char *problem)
{
    return tree_fault(parser->tree, parser->at, problem, parser->err);
}

static bool accept(struct parser *parser, char c)
{
    parser->at += strspn(parser->at, " \t");
    if (*parser->at != c)
        return false;
    parser->at++;
    return true;
}

/* Skip `blanks` and the comments among them, which are blanked out in the bare text. */
static void skip(struct parser *parser, const char *blanks)
{
    const struct tree *tree = parser->tree;
    while (*(parser->at += strspn(parser->at, blanks)) == '#') {
        size_t len = strcspn(parser->at, "\n");
        memset(tree->bare.ptr + (parser->at - tree->text.ptr), ' ', len);
        parser->at += len;
    }
}

static int add(struct parser *parser, struct node **node, enum node_kind kind)
{
    if ((*node)->depth >= TREE_DEPTH_MAX)
        return fault(parser, "nested too deep");
    const char *name = (*node)->kind == NODE_TABLE ? buf_text(parser->word) : NULL;
    struct node *child = node_add(*node, name, kind);
    if (!child || parser->word->failed)
        return error_memory(parser->err);
    *node = child;
    return 0;
}

/* Step from `*table` into the table that the word names. */
static int descend(struct parser *parser, struct node **table, bool in_header)
{
    struct node *child = node_get(*table, buf_text(parser->word));
    if (!child) {
        TRY(add(parser, table, NODE_TABLE));
        (*table)->is_dotted = !in_header;
        return 0;
    }
    if (child->value.ptr || (!in_header && !child->is_dotted))
        return fault(parser, "this key is already defined");
    *table = child->kind == NODE_ARRAY ? child->last : child;
    return 0;
}

/* Follow a dotted key, and leave its last part in `parser->word`. */
static int read_key(struct parser *parser, struct node **table, bool in_header)
{
    for (;;) {
        parser->word_start = parser->at += strspn(parser->at, " \t");
        buf_truncate(parser->word, 0);
        if (!scan_key(&parser->at, parser->word))
            return fault(parser, "expected a key");
        if (!accept(parser, '.'))
            return 0;
        TRY(descend(parser, table, in_header));
    }
}

static int read_entry(struct parser *parser, struct node *parent, const struct node *holder);

// NOLINTNEXTLINE(misc-no-recursion): bounded by TREE_DEPTH_MAX
static int read_list(struct parser *parser, struct node *list)
{
    list->kind = *parser->at++ == '{' ? NODE_TABLE : NODE_ARRAY;
    char close = list->kind == NODE_TABLE ? '}' : ']';
    do {
        skip(parser, BLANKS);
        if (*parser->at == close)
            break;
        TRY(read_entry(parser, list, list));
        skip(parser, BLANKS);
    } while (accept(parser, ','));
    return accept(parser, close) ? 0 : fault(parser, "expected a comma or a closing bracket");
}

// NOLINTNEXTLINE(misc-no-recursion)
static int read_value(struct parser *parser, struct node *node)
{
    if (ascii_is_one_of(*parser->at, "[{"))
        return read_list(parser, node);
    if (!ascii_is_one_of(*parser->at, "\"'"))
        return scan_scalar(&parser->at) ? 0 : fault(parser, "expected a value");
    buf_truncate(parser->word, 0);
    if (!scan_string(&parser->at, parser->word))
        return fault(parser, "a string is not closed, or has a bad escape");
    node->kind = NODE_STRING;
    node->string = strdup(buf_text(parser->word));
    return node->string && !parser->word->failed ? 0 : error_memory(parser->err);
}

/* "key = value" in a table, or a value in an array. */
// NOLINTNEXTLINE(misc-no-recursion)
static int read_entry(struct parser *parser, struct node *parent, const struct node *holder)
{
    const char *start = parser->word_start = parser->at;
    struct node *node = parent;
    if (parent->kind == NODE_TABLE) {
        TRY(read_key(parser, &node, false));
        if (!accept(parser, '='))
            return fault(parser, "expected = after the key");
        if (node_get(node, buf_text(parser->word)))
            return fault(parser, "this key is already defined");
    }
    TRY(add(parser, &node, NODE_OTHER));
    node->holder = holder;
    node->key_prefix = span_between(start, parser->word_start);
    const char *value = parser->at += strspn(parser->at, " \t");
    TRY(read_value(parser, node));
    node->value = span_between(value, parser->at);
    node->entry = span_between(start, parser->at);
    return 0;
}

static int read_header(struct parser *parser, struct node **table)
{
    const char *start = parser->at;
    enum node_kind kind = start[1] == '[' ? NODE_ARRAY : NODE_TABLE;
    parser->at += kind == NODE_ARRAY ? 2 : 1;
    *table = parser->tree->root;
    TRY(read_key(parser, table, true));
    if (!accept(parser, ']') || (kind == NODE_ARRAY && !accept(parser, ']')))
        return fault(parser, "expected ] after the table's name");

    struct node *known = node_get(*table, buf_text(parser->word));
    if (!known)
        TRY(add(parser, table, kind));
    else if (known->kind != kind || known->entry.ptr || known->is_dotted)
        return fault(parser, "this table is already defined");
    else
        *table = known;
    if (kind == NODE_ARRAY)
        TRY(add(parser, table, NODE_TABLE));
    (*table)->entry = span_between(start, parser->at);
    return 0;
}

int toml_read_tree(struct tree *tree, struct error *err)
{
    CLEANUP(buf_release) struct buf word = {0};
    struct parser parser = {tree, span_skip_bom(buf_span(&tree->text)).ptr, &word, .err = err};
    struct node *table = tree->root;
    for (skip(&parser, BLANKS); *parser.at; skip(&parser, BLANKS)) {
        TRY(*parser.at == '[' ? read_header(&parser, &table) : read_entry(&parser, table, NULL));
        skip(&parser, " \t\r");
        if (*parser.at && *parser.at != '\n')
            return fault(&parser, "expected the end of the line");
    }
    return 0;
}
