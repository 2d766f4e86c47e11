/* One transcript file: reading it through, and replacing it whole or not at all. */
#pragma once

#include <stdint.h>
#include <sys/stat.h>

#include "cli/scrub/format.h"
#include "cli/shared/output.h"

enum {
    UUID_LENGTH = 36,
    PROVIDER_ID_SIZE = 64,
};

struct transcript {
    struct path path; /* resolved */
    int fd;
    struct stat status;          /* when it was first opened */
    const struct format *format; /* NULL only when it has no entries */
    char session[SCOPE_SIZE];    /* "" when it names none */
    char thread[SCOPE_SIZE];     /* where the host has several in a session */
    struct path cwd;
    char provider[PROVIDER_ID_SIZE]; /* who served it, if the file tells; otherwise "" */
    bool has_offsets;                /* the host records byte offsets into it */
    uint64_t block_count;            /* of the media blocks that are not copies */
    uint64_t compaction_line;        /* of the last, or 0 */
    uint64_t damaged_lines;
};

/* Open it and read it through once, warning of damaged lines. An unknown format is -ENOTSUP. */
int transcript_open(struct transcript *transcript, const char *path, struct error *err);

/* Who will serve its model once it is resumed, as far as we can tell. It must have a format. */
struct model_route transcript_route(const struct transcript *transcript);

/* The reason why every line must keep its length, or NULL. */
const char *transcript_why_same_size(const struct transcript *transcript);

/* This keeps what was learned, for transcript_reopen(), which fails if the file has changed. */
void transcript_close(struct transcript *transcript);
int transcript_reopen(struct transcript *transcript, struct error *err);

/* -EBUSY when a running client has this conversation, or any program is writing the file.
 * Otherwise no other scrub can claim the transcript until it is closed. */
int transcript_claim(const struct transcript *transcript, struct error *err);

/* Reads a file as records, in memory that follows the longest. A record is a line, or all the lines
 * of a pretty-printed value. Together the records are the file, byte for byte. */
struct reader {
    /* Set these, and leave the rest zero. */
    int fd; /* stays the caller's, and its offset is not used */
    const char *name;
    uint64_t size; /* what a live conversation adds past this could go on for ever */
    struct progress progress;

    /* The present record. */
    struct span text;            /* with its line end */
    uint64_t line;               /* where it starts, counting from 1 */
    const struct entry *entries; /* none when it is blank or damaged */
    size_t count;
    struct error damage; /* "" unless it is damaged */

    struct buf parsed;
    struct buf window;
    size_t start;    /* of what is unread, in `window` */
    uint64_t offset; /* of the same, in the file */
    uint64_t lines_passed;
    bool in_long_line;
};

/* `activity` is shown as progress. */
struct reader transcript_reader(const struct transcript *transcript, const char *activity);
void reader_release(struct reader *reader);

/* Returns 1, 0 at the end, or -errno. */
int reader_next(struct reader *reader, struct error *err);

/* Create the file for a claimed transcript's next version. */
int revision_begin(struct partial_file *revision, const struct transcript *transcript,
                   struct error *err);

/* Swap it in, unless the transcript has changed or come into use. The old file becomes `*backup`,
 * a name that was free. `keeps_lengths` says that no line has moved. */
int revision_commit(const struct partial_file *revision, const struct transcript *transcript,
                    bool keeps_lengths, struct path *backup, struct error *err);
