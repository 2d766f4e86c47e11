#include "common/base/shell.h"

#include <limits.h>
#include <strings.h>

#include "common/base/ascii.h"

enum {
    NESTING_MAX = 32,
    ARITHMETIC_MAX = 128, /* from a shift to the end of its expression */
};

struct walker {
    struct span rest;
    bool is_powershell;
    shell_visit_fn *visit;
    void *context;
    int depth;
};

/* The simple command that is being read, and the one before it in its pipeline. */
struct pending {
    struct buf words, earlier_words;
    struct shell_command command, earlier;
    const char *after_documents; /* where the script goes on after this line */
};

static void pending_release(struct pending *pending)
{
    buf_release(&pending->words);
    buf_release(&pending->earlier_words);
}

struct shell_word shell_unquote(struct span word)
{
    struct shell_word plain = {""};
    word = span_tail(word, sizeof plain.text - 1);
    for (size_t i = 0, len = 0; i < word.len; i++)
        if (!ascii_is_one_of(word.ptr[i], "\"'\\"))
            plain.text[len++] = word.ptr[i];
    return plain;
}

/* The quote that is open after `c`. */
static char follow_quote(char quote, char c)
{
    return (char)(c == quote ? '\0' : !quote && ascii_is_one_of(c, "\"'") ? c : quote);
}

void shell_add_unquoted(struct buf *out, struct span word)
{
    char quote = '\0';
    for (size_t i = 0; i < word.len; i++) {
        char c = word.ptr[i];
        if (c == '\\' && i + 1 < word.len &&
            (!quote || (quote == '"' && ascii_is_one_of(word.ptr[i + 1], "$`\"\\"))))
            buf_add_char(out, word.ptr[++i]);
        else if (follow_quote(quote, c) == quote)
            buf_add_char(out, c);
        quote = follow_quote(quote, c);
    }
}

static bool is_listed(struct shell_word word, const char *programs)
{
    struct span name = span_after_last(span_of(word.text), '/');
    if (span_ends_nocase(name, ".exe"))
        name.len -= strlen(".exe");
    for (struct span rest = span_of(programs), program; span_next(&rest, ' ', &program);)
        if (name.len == program.len && strncasecmp(name.ptr, program.ptr, name.len) == 0)
            return true;
    return false;
}

bool shell_word_runs(struct span word, const char *programs)
{
    /* A backslash is an escape in sh, and ends a folder's name in PowerShell. */
    return is_listed(shell_unquote(word), programs) ||
           is_listed(shell_unquote(span_after_last(span_tail(word, NAME_MAX), '\\')), programs);
}

size_t shell_program_index(const struct shell_command *command)
{
    size_t index = 0;
    for (; index < command->count; index++) {
        struct span word = command->words[index];
        bool is_option = *word.ptr == '-' || ascii_is_digit(*word.ptr);
        bool is_assignment = span_has(word, "=") || (index + 1 < command->count &&
                                                     span_is(command->words[index + 1], "="));
        if (!is_option && !is_assignment &&
            !shell_word_runs(word,
                             "! { if then elif else do while until time command exec env sudo nice "
                             "nohup timeout xargs parallel watch setsid stdbuf doas"))
            break;
    }
    return index;
}

bool shell_command_runs(const struct shell_command *command, const char *programs)
{
    size_t index = shell_program_index(command);
    return index < command->count && shell_word_runs(command->words[index], programs);
}

static void advance(struct walker *walker, size_t count)
{
    walker->rest = span_skip(walker->rest, count);
}

static bool take(struct walker *walker, const char *text)
{
    return span_accept(&walker->rest, text);
}

static void walk_list(struct walker *walker, char closer);

// NOLINTBEGIN(misc-no-recursion): bounded by NESTING_MAX
static struct span read_word(struct walker *walker, char closer)
{
    const char *start = walker->rest.ptr;
    char escape = walker->is_powershell ? '`' : '\\';
    const char *ends = walker->is_powershell ? " \t\r\n;&|()<>{}" : " \t\n;&|()<>";
    if (walker->is_powershell && (take(walker, "@'") || take(walker, "@\""))) { /* a here-string */
        const char *end = span_find(walker->rest, (struct span){(char[]){'\n', start[1], '@'}, 3});
        advance(walker, end ? (size_t)(end - walker->rest.ptr) + 3 : walker->rest.len);
    }
    for (char quote = '\0'; walker->rest.len;) {
        char c = *walker->rest.ptr;
        if (!quote && (c == closer || ascii_is_one_of(c, ends)))
            break;
        if (quote != '\'' && take(walker, "$("))
            walk_list(walker, ')');
        else if (quote != '\'' && c != escape && take(walker, "`"))
            walk_list(walker, '`');
        else
            advance(walker, c == escape && quote != '\'' ? 2 : 1);
        quote = follow_quote(quote, c);
    }
    return span_between(start, walker->rest.ptr);
}

static struct span read_operand(struct walker *walker, char closer)
{
    walker->rest = span_skip_any(walker->rest, " \t");
    return read_word(walker, closer);
}

/* The body starts on the next line. `*end` is set to where the script goes on. */
static struct span read_here_document(struct walker *walker, const char **end)
{
    take(walker, "-");
    struct shell_word marker = shell_unquote(read_operand(walker, '\0'));
    struct span rest = walker->rest;
    struct span line;
    if (*end)
        rest = span_from(rest, *end);
    else
        span_next(&rest, '\n', &line);
    struct span body = span_head(rest, 0);
    while (span_next(&rest, '\n', &line) && !span_is(span_trim(line), marker.text))
        body = span_between(body.ptr, span_end(line));
    *end = rest.ptr;
    return body;
}

/* The words of `sh -c` and `eval` are scripts themselves. */
static void walk_inner_scripts(const struct walker *walker, const struct shell_command *command)
{
    bool is_script = false;
    for (size_t i = 0; i < command->count; i++) {
        struct walker inner = *walker;
        inner.rest = command->words[i];
        if (inner.rest.len > 1 && ascii_is_one_of(*inner.rest.ptr, "\"'"))
            inner.rest = (struct span){inner.rest.ptr + 1, inner.rest.len - 2};
        /* Each level reads the text again, so few are allowed. */
        inner.depth += NESTING_MAX / 4;
        if (is_script && span_has(inner.rest, " "))
            walk_list(&inner, '\0');
        is_script |=
            shell_word_runs(command->words[i], "sh bash zsh dash eval ssh flock pwsh powershell");
    }
}

static void finish_command(const struct walker *walker, struct pending *pending, bool feeds_pipe)
{
    struct shell_command *command = &pending->command;
    command->words = BUF_ITEMS(&pending->words, struct span);
    command->count = BUF_COUNT(&pending->words, struct span);
    if (!command->count && !command->output.ptr)
        return; /* so a pipeline goes on past a line that ends with its bar */
    walker->visit(walker->context, command);
    walk_inner_scripts(walker, command);
    buf_release(&pending->earlier_words);
    pending->earlier_words = buf_take(&pending->words);
    pending->earlier = *command;
    pending->earlier.piped_from = NULL;
    *command = (struct shell_command){.piped_from = feeds_pipe ? &pending->earlier : NULL};
}

/* Take one operator, or one other character that is no part of a word. */
static void read_separator(struct walker *walker, struct pending *pending)
{
    char mark = *walker->rest.ptr;
    bool is_or = span_starts(walker->rest, "||");
    advance(walker, is_or ? 2 : 1);
    if (ascii_is_one_of(mark, "\n;&|(){}"))
        finish_command(walker, pending, mark == '|' && !is_or);
    if (mark == '\n' && pending->after_documents > walker->rest.ptr)
        advance(walker, (size_t)(pending->after_documents - walker->rest.ptr));
    if (mark == '\n')
        pending->after_documents = NULL;
}

/* Take a redirection of output, such as "> FILE" or "2>&1". False if none comes next. */
static bool read_redirection(struct walker *walker, struct shell_command *command, char closer)
{
    char stream = *walker->rest.ptr;
    bool names_stream = ascii_is_digit(stream) || stream == '&';
    if (!span_starts(span_skip(walker->rest, names_stream), ">"))
        return false;
    advance(walker, names_stream + 1U);
    bool appends = take(walker, ">");
    bool joins_streams = take(walker, "&");
    take(walker, "|");
    struct span target = read_operand(walker, closer);
    if (target.len && ascii_is_one_of(stream, "1&>") && !(joins_streams && target.len == 1)) {
        command->output = target;
        command->appends = appends;
    }
    return true;
}

/* In $((1 << 20)), the operator starts no here-document. */
static bool ends_arithmetic(struct span text)
{
    return span_has(span_before_any(span_head(text, ARITHMETIC_MAX), "(\n"), "))");
}

static void read_token(struct walker *walker, struct pending *pending, char closer)
{
    struct span word = NO_SPAN;
    if (take(walker, "<<<") || take(walker, walker->is_powershell ? "`\n" : "\\\n") ||
        read_redirection(walker, &pending->command, closer))
        return;
    if (take(walker, "<<")) {
        if (!ends_arithmetic(walker->rest))
            word = read_here_document(walker, &pending->after_documents);
    } else if (*walker->rest.ptr == '#') {
        advance(walker, span_before_any(walker->rest, "\n").len);
    } else if (!(word = read_word(walker, closer)).len) {
        read_separator(walker, pending);
    }
    if (word.len)
        BUF_PUSH(&pending->words, word);
}

static void walk_list(struct walker *walker, char closer)
{
    if (walker->depth >= NESTING_MAX)
        return;
    walker->depth++;
    CLEANUP(pending_release) struct pending pending = {0};
    while (walker->rest.len && !(closer && take(walker, (char[]){closer, '\0'})))
        read_token(walker, &pending, closer);
    finish_command(walker, &pending, false);
    walker->depth--;
}
// NOLINTEND(misc-no-recursion)

void shell_walk(struct script script, shell_visit_fn *visit, void *context)
{
    walk_list(&(struct walker){script.text, script.is_powershell, visit, context, 0}, '\0');
}
