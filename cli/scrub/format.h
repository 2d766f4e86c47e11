/* A transcript's format: all that scrub knows about one host's conversation files. claude.c and
 * codex.c each define one, from the helpers here.
 *
 * A transcript is a list of entries, each a JSON object. A format divides an entry into places:
 * text, in which a reference may stand for base64, and media blocks, in which it may not. */
#pragma once

#include "common/base/file.h"
#include "common/base/jspan.h"
#include "common/hosts/host.h"
#include "common/hosts/media_block.h"
#include "common/store/asset.h"

/* An entry, and the members of it that any format reads. */
struct entry {
    struct span text;
    struct span type;
    /* Claude Code */
    struct span subtype;
    struct span session_id;
    struct span cwd;
    struct span tool; /* in the client's note that a call has started */
    struct span message;
    struct span attachment;
    struct span rendered; /* an attachment as it was sent */
    /* Codex */
    struct span payload;
};

enum place_kind {
    PLACE_TEXT,
    PLACE_BLOCK,
    PLACE_URL_LIST, /* an array of images as data URIs, which can only be emptied */
    PLACE_THINKING, /* signed, and never changed */
};

struct place {
    enum place_kind kind;
    struct span span;
    struct media_block block; /* of a PLACE_BLOCK */
    bool is_copy;             /* in the client's own records, from which no request is made */

    /* Set by a pass. */
    uint64_t position; /* of a block among the transcript's, from 1 */
    bool stays;        /* unless the API would refuse it */
};

enum {
    TOOL_CALLS_KEPT = 128,
    TOOL_CALL_ID_SIZE = 96
};

/* The latest tool calls, so that a result's media is named for its tool. Start from `{0}`. */
struct tool_calls {
    struct tool_call {
        char id[TOOL_CALL_ID_SIZE];
        char tool[SOURCE_SIZE];
    } ring[TOOL_CALLS_KEPT];
    size_t count;
};

/* A walk over the members and items of an entry, at any depth. */
struct walk {
    const struct entry *entry;
    struct buf *places;
    const char *text_start; /* of the text that no place covers yet */
};

struct transcript;

struct format {
    const char *host; /* its name in the table of hosts */

    /* Append the paths of the transcripts of conversations that were started in `dir`. */
    int (*locate)(const char *dir, struct buf *paths, struct error *err);
    /* Does this entry show that the file is of this format? */
    bool (*recognises)(const struct entry *entry);
    /* Fill in what the entry says of the transcript's conversation, if that is not yet known. */
    void (*identify)(const struct entry *entry, struct transcript *transcript);
    /* After a compaction, the model receives nothing that came before it. */
    bool (*is_compaction)(const struct entry *entry);
    /* The part that the model receives when the conversation is resumed. May be absent. */
    struct span (*sent_part)(const struct entry *entry);
    /* One step of a walk. All that it neither adds as a place nor leaves out becomes PLACE_TEXT.
     * Returns whether to walk into the value. */
    bool (*visit)(struct walk *walk, const struct jspan_iter *item);
    /* Note the calls that the entry makes. Returns the tool that it calls or answers, or else a
     * word for where its media came from, or NULL. It is valid until the next call. */
    const char *(*source)(struct tool_calls *calls, const struct entry *entry);
    /* -EBUSY when a running client has this conversation. */
    int (*check_idle)(const struct transcript *transcript, struct error *err);

    /* These are called only for a transcript that `has_offsets`. The first gives
     * the reason why every line must keep its length, or NULL. The second is called before a
     * transcript is replaced by one whose lines have moved. */
    const char *(*why_lengths_are_fixed)(const struct transcript *transcript);
    int (*forget_offsets)(const struct transcript *transcript, struct error *err);
};

/* For messages about conversations that are in none of these formats. */
#define HOSTS_THAT_NEED_NO_SCRUB                                                                   \
    "OpenCode and pi need no scrub: with our plugin installed, resuming a conversation repairs it"

extern const struct format claude_format, codex_format;
extern const struct format *const formats[]; /* ends with NULL */

static inline bool span_holds(struct span outer, struct span inner)
{
    return outer.ptr && inner.ptr >= outer.ptr && span_end(inner) <= span_end(outer);
}

/* Fill `places` with each `struct place` of the entry, in order. */
void format_find_places(const struct format *format, const struct entry *entry, struct buf *places);

void walk_add(struct walk *walk, struct place place);
void walk_leave_out(struct walk *walk, struct span span);

/* `id` and `tool` are JSON strings. Both return the tool's name, or NULL. */
const char *tool_calls_remember(struct tool_calls *calls, struct span id, struct span tool);
const char *tool_calls_recall(const struct tool_calls *calls, struct span id);

/* The folder in which the host keeps its conversations and settings, such as ~/.codex. */
int format_home(const struct format *format, struct path *home, struct error *err);

/* A list of paths is a buffer with a NUL after each. */
void paths_add(struct buf *paths, const char *path);

/* Add all that is directly in `dir`, in order. */
int paths_add_entries(struct buf *paths, const char *dir, struct error *err);

/* Add the files at any depth in `dir` whose names end with `suffix`. Links are not followed. */
int paths_add_below(struct buf *paths, const char *dir, const char *suffix, struct error *err);
