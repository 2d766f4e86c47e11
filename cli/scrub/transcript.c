#include "cli/scrub/transcript.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>

#include "cli/shared/files.h"
#include "common/base/ascii.h"
#include "common/base/limits.h"
#include "common/base/system.h"

#define READ_STEP (64 * KB)

enum {
    DAMAGE_WARNINGS_MAX = 10
};

/* ---- Reading ---- */

struct reader transcript_reader(const struct transcript *transcript, const char *activity)
{
    return (struct reader){transcript->fd, transcript->path.text,
                           (uint64_t)transcript->status.st_size, .progress = {.label = activity}};
}

void reader_release(struct reader *reader)
{
    progress_release(&reader->progress);
    buf_release(&reader->parsed);
    buf_release(&reader->window);
}

static struct span unread(const struct reader *reader)
{
    return span_skip(buf_span(&reader->window), reader->start);
}

/* Returns 1, 0 at the end of the file, or -errno. */
static int read_more(struct reader *reader, struct error *err)
{
    struct buf *window = &reader->window;
    if (reader->start) {
        struct span kept = unread(reader);
        memmove(window->ptr, kept.ptr, kept.len);
        buf_truncate(window, kept.len);
        reader->start = 0;
    }
    char *room = buf_reserve(window, READ_STEP);
    if (!room)
        return error_memory(err);
    ssize_t got = pread(reader->fd, room, READ_STEP, (off_t)(reader->offset + window->len));
    if (got < 0)
        return error_errno(err, "cannot read %s", reader->name);
    buf_advance(window, (size_t)got);
    return got > 0;
}

/* Move `*len`, a count of unread bytes, past one more line, or as far as the file or limit goes. */
static int add_line(struct reader *reader, size_t *len, struct error *err)
{
    for (;;) {
        struct span ahead = span_skip(unread(reader), *len);
        const char *end = memchr(ahead.ptr, '\n', ahead.len);
        *len += end ? (size_t)(end - ahead.ptr) + 1 : ahead.len;
        if (end || *len > EVENT_SIZE_MAX)
            return 0;
        int more = read_more(reader, err);
        if (more <= 0)
            return more;
    }
}

/* A bracket alone on a line goes on through indented lines to the one that closes it. */
static int add_indented_lines(struct reader *reader, size_t *len, struct error *err)
{
    struct span first = span_trim(span_skip_bom(span_head(unread(reader), *len)));
    if (!span_is(first, "{") && !span_is(first, "["))
        return 0;
    while (*len <= EVENT_SIZE_MAX) {
        size_t longer = *len;
        TRY(add_line(reader, &longer, err));
        char initial = unread(reader).ptr[*len];
        if (ascii_is_space(initial) || ascii_is_one_of(initial, "}]"))
            *len = longer;
        if (!ascii_is_space(initial))
            break;
    }
    return 0;
}

static int take_entry(struct span *rest, struct entry *entry, struct error *err)
{
    const struct jspan_field fields[] = {
        {"type", &entry->type},
        {"subtype", &entry->subtype},
        {"sessionId", &entry->session_id},
        {"cwd", &entry->cwd},
        {"name", &entry->tool},
        {"message", &entry->message},
        {"attachment", &entry->attachment},
        {"rendered", &entry->rendered},
        {"payload", &entry->payload},
        {0},
    };
    return jspan_parse(rest, &entry->text, fields, err);
}

static int add_entry(const struct entry *entry, struct buf *entries, struct error *err)
{
    if (!jspan_is_object(entry->text))
        return error_set(err, -EINVAL, "not a JSON object");
    BUF_PUSH(entries, *entry);
    return 0;
}

/* Fails unless the whole record is objects, or an array of them. */
static int parse_entries(struct span record, struct buf *entries, struct error *err)
{
    for (struct span rest = span_trim(span_skip_bom(record)); rest.len;) {
        struct entry entry;
        TRY(take_entry(&rest, &entry, err));
        if (!jspan_is_array(entry.text)) {
            TRY(add_entry(&entry, entries, err));
            continue;
        }
        for (struct jspan_iter it = jspan_iterate(entry.text); jspan_next(&it);) {
            struct span item = it.value;
            TRY(take_entry(&item, &entry, err));
            TRY(add_entry(&entry, entries, err));
        }
    }
    return 0;
}

int reader_next(struct reader *reader, struct error *err)
{
    size_t len = 0;
    TRY(add_line(reader, &len, err));
    if (!reader->offset)
        TRY(files_check_encoding(unread(reader), reader->name, err));
    if (!reader->in_long_line)
        TRY(add_indented_lines(reader, &len, err));
    reader->text = span_head(unread(reader), len);
    reader->line = reader->lines_passed + 1;
    reader->lines_passed += span_count(reader->text, '\n');
    reader->start += len;
    reader->offset += len;
    if (!len || reader->offset > reader->size)
        return 0;
    progress_update(&reader->progress, reader->offset, reader->size);

    /* A line that is too long comes in pieces, and only the first is reported. */
    buf_truncate(&reader->parsed, 0);
    *reader->damage.text = '\0';
    if (!reader->in_long_line && len > EVENT_SIZE_MAX)
        error_set(&reader->damage, -EFBIG, "longer than %s", format_size(EVENT_SIZE_MAX).text);
    else if (!reader->in_long_line &&
             parse_entries(reader->text, &reader->parsed, &reader->damage) < 0)
        buf_truncate(&reader->parsed, 0);
    reader->in_long_line = !span_ends(reader->text, "\n");
    reader->entries = BUF_ITEMS(&reader->parsed, struct entry);
    reader->count = BUF_COUNT(&reader->parsed, struct entry);
    TRY(buf_check(&reader->parsed, err));
    return 1;
}

/* ---- Opening ---- */

static void learn_from_entry(struct transcript *transcript, const struct entry *entry,
                             uint64_t line, struct buf *places)
{
    for (const struct format *const *format = formats; *format && !transcript->format; format++)
        if ((*format)->recognises(entry))
            transcript->format = *format;
    if (!transcript->format)
        return;
    transcript->format->identify(entry, transcript);
    if (transcript->format->is_compaction(entry))
        transcript->compaction_line = line;
    format_find_places(transcript->format, entry, places);
    for (size_t i = 0; i < BUF_COUNT(places, struct place); i++) {
        const struct place *place = &BUF_ITEMS(places, struct place)[i];
        transcript->block_count += place->kind == PLACE_BLOCK && !place->is_copy;
    }
}

static int read_through(struct transcript *transcript, const char *name, struct error *err)
{
    CLEANUP(reader_release) struct reader reader = transcript_reader(transcript, "Reading");
    CLEANUP(buf_release) struct buf places = {0};
    bool is_blank = true;
    int code;
    while ((code = reader_next(&reader, err)) > 0) {
        is_blank &= !reader.count && !*reader.damage.text;
        if (*reader.damage.text && ++transcript->damaged_lines <= DAMAGE_WARNINGS_MAX)
            output_warning("%s: line %" PRIu64 " is damaged, and stays as it is: %s",
                           transcript->path.text, reader.line, reader.damage.text);
        for (size_t i = 0; i < reader.count; i++)
            learn_from_entry(transcript, &reader.entries[i], reader.line, &places);
    }
    TRY(code);
    if (!transcript->format && !is_blank)
        return error_set(err, -ENOTSUP,
                         "%s is not a Claude Code or Codex transcript, and was left as it "
                         "is. " HOSTS_THAT_NEED_NO_SCRUB ". For "
                         "other text, see 'agent-media capture --help'",
                         name);
    return buf_check(&places, err);
}

static int open_file(struct transcript *transcript, struct error *err)
{
    transcript->fd = open(transcript->path.text, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return transcript->fd < 0 ? error_errno(err, "cannot open %s", transcript->path.text) : 0;
}

int transcript_open(struct transcript *transcript, const char *path, struct error *err)
{
    *transcript = (struct transcript){.fd = -1};
    if (!realpath(path, transcript->path.text))
        return error_errno(err, "cannot open %s", path);
    TRY(open_file(transcript, err));
    if (fstat(transcript->fd, &transcript->status) < 0 || !S_ISREG(transcript->status.st_mode))
        return error_set(err, -EINVAL, "%s is not a regular file", path);
    if (span_ends(span_of(path), ".jsonl.zst"))
        return error_set(err, -ENOTSUP,
                         "%s is compressed, and was left as it is; resume it once in Codex, which "
                         "unpacks it",
                         path);
    return read_through(transcript, path, err);
}

static bool is_unchanged(const struct stat *then, const struct stat *now)
{
    struct timespec before = system_modified_time(then);
    struct timespec after = system_modified_time(now);
    return now->st_dev == then->st_dev && now->st_ino == then->st_ino &&
           now->st_size == then->st_size && after.tv_sec == before.tv_sec &&
           after.tv_nsec == before.tv_nsec;
}

/* -EAGAIN unless `path` is still the file that was opened, with the same size and time. */
static int check_unchanged(const struct transcript *transcript, const char *path, struct error *err)
{
    struct stat now;
    if (stat(path, &now) == 0 && is_unchanged(&transcript->status, &now))
        return 0;
    return error_set(
        err, -EAGAIN,
        "%s changed during the scrub, and was left as it is; close its conversation and "
        "try again",
        transcript->path.text);
}

struct model_route transcript_route(const struct transcript *transcript)
{
    /* The file comes first, since a client's variables are often set only in its own settings. */
    return *transcript->provider ? (struct model_route){.provider = transcript->provider}
                                 : host_model_route(host_named(transcript->format->host));
}

const char *transcript_why_same_size(const struct transcript *transcript)
{
    return transcript->has_offsets ? transcript->format->why_lengths_are_fixed(transcript) : NULL;
}

void transcript_close(struct transcript *transcript)
{
    closep(&transcript->fd);
    transcript->fd = -1;
}

int transcript_reopen(struct transcript *transcript, struct error *err)
{
    TRY(open_file(transcript, err));
    return check_unchanged(transcript, transcript->path.text, err);
}

int transcript_claim(const struct transcript *transcript, struct error *err)
{
    TRY(transcript->format->check_idle(transcript, err));
    if ((flock(transcript->fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK) ||
        system_is_open_for_writing(transcript->fd))
        return error_set(err, -EBUSY, "%s is in use by another program; close that and try again",
                         transcript->path.text);
    return 0;
}

/* ---- Replacing ---- */

int revision_begin(struct partial_file *revision, const struct transcript *transcript,
                   struct error *err)
{
    /* The transcript is claimed, so a file of this name is what a killed scrub left. */
    TRY(path_format(&revision->path, err, "%s.partial", transcript->path.text));
    unlink(revision->path.text);
    revision->fd = open(revision->path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return revision->fd < 0 ? error_errno(err, "cannot create %s", revision->path.text) : 0;
}

/* The time stays too, since the client orders conversations by it, and --continue picks by it. */
static int finish_file(const struct partial_file *revision, const struct stat *old,
                       struct error *err)
{
    struct timespec times[] = {system_accessed_time(old), system_modified_time(old)};
    if ((old->st_uid != geteuid() && fchown(revision->fd, old->st_uid, old->st_gid) < 0) ||
        fchmod(revision->fd, old->st_mode & 0777) < 0 || futimens(revision->fd, times) < 0 ||
        system_sync(revision->fd) < 0)
        return error_errno(err, "cannot write %s", revision->path.text);
    return 0;
}

/* A hard link takes no room or time, and catches whatever a late writer adds to the old file. */
static int keep_backup(const char *path, struct path *backup, struct error *err)
{
    TRY(path_format(backup, err, "%s.bak", path));
    for (unsigned number = 2; link(path, backup->text) < 0; number++) {
        if (errno != EEXIST)
            return error_errno(err, "cannot make the backup %s", backup->text);
        TRY(path_format(backup, err, "%s.%u.bak", path, number));
    }
    return 0;
}

static int swap(const struct partial_file *revision, const struct transcript *transcript,
                bool keeps_lengths, struct error *err)
{
    const char *path = transcript->path.text;
    TRY(file_sync_dir(path_parent(path).text, err));
    TRY(transcript_claim(transcript, err));
    if (transcript->has_offsets && !keeps_lengths)
        TRY(transcript->format->forget_offsets(transcript, err));
    TRY(check_unchanged(transcript, path, err));
    return rename(revision->path.text, path) < 0 ? error_errno(err, "cannot replace %s", path) : 0;
}

int revision_commit(const struct partial_file *revision, const struct transcript *transcript,
                    bool keeps_lengths, struct path *backup, struct error *err)
{
    const char *path = transcript->path.text;
    TRY(finish_file(revision, &transcript->status, err));
    TRY(keep_backup(path, backup, err));
    int code = swap(revision, transcript, keeps_lengths, err);
    if (code < 0) {
        unlink(backup->text);
        return code;
    }
    /* A line may have come between the last check and the rename. */
    code = check_unchanged(transcript, backup->text, err);
    if (code < 0 && rename(backup->text, path) < 0)
        return error_errno(err, "%s changed during the scrub; put %s back in its place", path,
                           backup->text);
    return code < 0 ? code : file_sync_dir(path_parent(path).text, err);
}
