/* The boundary between a host and the code that all hosts share:
 *
 *   host's event -> read_event() -> struct event -> shared code -> struct answer -> write_reply()
 *
 * An adapter knows the shapes of its host's events and replies, and decides nothing about media.
 * Shared code reads only `struct event`, and writes only `struct answer`. For example, when Gemini
 * CLI sends BeforeTool for write_file, its adapter gives STAGE_BEFORE, TOOL_WRITE, the absolute
 * path and the new text. pre_tool.c answers with a new input, which the adapter puts in
 * "tool_input". */
#pragma once

#include "common/base/shell.h"
#include "common/engine/capture/capture.h"
#include "common/engine/expand/expand.h"
#include "common/hosts/host.h"
#include "common/store/store.h"

/* ---- What an adapter gives ---- */

enum stage {
    STAGE_NONE,   /* an event that needs nothing from shared code */
    STAGE_START,  /* a conversation begins or resumes */
    STAGE_BEFORE, /* a tool is about to run */
    STAGE_AFTER,  /* a result or a prompt is about to reach the model */
};

/* The lines of a file that a read tool was asked for. */
struct read_request {
    struct span shown;   /* plain text that the lines must begin with; may be absent */
    size_t first_line;   /* from 1; 0 if the tool did not read lines of text */
    size_t line_count;   /* 0 for all the rest */
    size_t chars_max;    /* the limit on the lines, once their payloads are references */
    bool was_cut;        /* the host may have shown less than was asked for */
    bool is_whole_file;  /* `shown` is all of the file, so it need not be read again */
    size_t refused_over; /* if the host refused to read the file: its limit, in bytes */
};

/* A host may cut a long result before we see it, often in the middle of a payload. The full text is
 * then in a copy that the host saved, or in the file that the tool read. We use that text in place
 * of the first part. */
struct tool_result {
    struct buf parts;         /* of struct capture_input: all that the model receives */
    struct path saved_path;   /* "" if there is no copy */
    bool saved_may_be_blocks; /* the copy may be a JSON list of content blocks */
    struct read_request read;
    size_t text_max; /* shorten the copy to this, where the host would not; 0 for no limit */
};

/* The model, on a host that tells us about it. What it does not tell is "" or 0. */
struct event_model {
    char name[128];
    char provider[64];
    char address[256];
    uint64_t context_tokens;
    uint64_t image_bytes_max; /* in a request, before the host drops images by itself */
};

/* An event, in the form that is the same for every host. A missing text is "". */
struct event {
    enum stage stage;
    enum tool_role role;
    char name[32]; /* the host's name for the event, for messages and for the adapter */
    char session[SCOPE_SIZE];
    char agent[128]; /* the id of a subagent */
    char tool[256];
    char call_id[128];
    struct path transcript;
    struct path cwd;
    /* A folder that the host's tools may read without asking the person, if there is one. */
    struct path copies_folder;
    bool edit_misses_references; /* the host looks for an edit's old text before we see the call */
    bool history_is_new;         /* at a start: the history was cleared or compacted */
    bool never_defers;           /* answer it even if other settings have our hook too */
    struct event_model model;
    char last_image_call[128]; /* the call that brought the newest image in the last request */

    struct span input;      /* the tool's arguments, as JSON */
    struct path path;       /* absolute: the file that is read or written, or a command's folder */
    struct span named_path; /* the JSON value in `input` that gives it */
    bool path_is_uncertain; /* the host may take it to mean another file */
    struct span text;       /* the JSON string in `input` that holds the command or the address */
    struct script script;   /* that command */
    struct buf edits;       /* of struct text_edit */
    struct span cell_id;    /* the notebook cell that is replaced, as JSON */
    struct span typed;      /* as JSON: a prompt, if the person is known to have typed all of it */
    struct tool_result result;

    /* For the adapter and for recording. */
    struct span whole, response, recorded_files;
    struct buf script_text, held; /* memory that the spans above may point into */
};

/* ---- What an adapter takes ---- */

/* There is no "allow", which would skip the person's own permission rules. */
enum decision {
    DECISION_NONE,
    DECISION_ASK,
    DECISION_DENY
};

struct new_result {
    struct splice edits; /* changes to the parts; empty if they stay as they are */
    struct buf text; /* unless empty: the full text, cleaned, to put in place of the first part */
    bool text_is_blocks; /* it is a JSON list of content blocks */
    /* If `text` is lines of a file: */
    size_t first_line, file_lines;
    bool is_complete; /* it reaches the last line that was asked for */
};

/* An answer, in the form that is the same for every host. Start from `{0}`, which changes
 * nothing. */
struct answer {
    enum decision decision;
    struct buf input; /* the new input, as JSON */
    struct new_result result;
    struct buf output;  /* that result as JSON, once the adapter has given it the host's shape */
    struct buf context; /* for the model: the legend, or the reason for the decision */
    struct buf notice;  /* for the person; it must not reach the model */
};

/* ---- Adapters ---- */

struct call;

struct adapter {
    const char *host_name; /* NULL serves any host */
    bool serves_plugin;
    bool shows_notices; /* its reply can carry the answer's notice */
    /* The host reports compaction, so we know which images the model still has. */
    bool reports_compaction;
    /* The adapter fills in `last_image_call`, which tells us the same. */
    bool reports_last_image;
    /* Take one event from `*rest`, which must outlive the call, and fill `call->event`. */
    int (*read_event)(struct call *call, struct span *rest);
    /* Append the reply, or nothing if nothing changes: an echo could undo another hook's work. */
    int (*write_reply)(struct call *call, struct buf *out);
    const char *late_denial; /* the whole reply that denies a call, giving LATE_REASON */

    /* The rest may be NULL. */
    /* Did the host itself save this file? Needed where a tool's own text can name one. */
    bool (*is_saved_file)(const struct call *call, const char *path);
    /* Confirm or override the `action` that shared code has chosen for a media block. If the host
     * shrank the image, this may put the earlier bytes in `original`. */
    enum block_action (*choose_block)(struct call *call, const struct media_block *block,
                                      enum block_action action, struct buf *original);
    /* Let a forked conversation use its ancestors' assets. */
    void (*follow_fork)(const struct call *call);
    /* Ask the person if the host's rules may keep its model from this file. */
    void (*check_read)(struct call *call, const char *path);
};

#define LATE_REASON                                                                                \
    "agent-media ran out of time checking the references in this call. Try it again."

/* What to print if time runs out, or NULL. It is set once references are being resolved, since a
 * call that ran with them unexpanded could overwrite real data. */
extern _Atomic(const char *) call_late_reply;

/* ---- One event, from start to end ---- */

struct hook_options {
    const char *host_name;
    bool from_plugin; /* the events come from our plugin for that host, not from the host itself */
    /* If "user", do nothing when the user's settings also run the hook. If "project", do nothing
     * when the user's or the project's settings do. */
    const char *defers_to;
    bool capture_blocks;
    bool dry_run;
    char *const *files; /* recorded events for a dry run; if none, stdin is read */
    int file_count;
};

struct call {
    const struct adapter *adapter;
    const struct host *host;
    const struct hook_options *options;
    struct config *config; /* an adapter may add what its host knows */
    struct store *store;
    struct event event;
    struct answer answer;
    struct scope scope;           /* set by call_find_scope() */
    struct expansions expansions; /* what was put in this call's input */
    struct buf recorded_files;
    struct error err;
};

/* Answer the event that the adapter has read, and append the host's reply. */
int call_answer(struct call *call, struct buf *reply);

void call_release(struct call *call);
void new_result_release(struct new_result *result);

/* These fail if AGENT_MEDIA_SCOPE is invalid, so call them only for work that needs an asset. */
int call_find_scope(struct call *call);
int call_find_asset(struct call *call, const char *id, struct asset *asset);

/* What the provider of this conversation's model takes. */
struct request_limits call_limits(const struct call *call);

/* Add a line to what the model is told, or to what the person is told. */
void call_say(struct call *call, const char *format, ...) PRINTF(2, 3);
void call_notify(struct call *call, const char *format, ...) PRINTF(2, 3);

/* Deny the call, and drop all else that the answer held for the model. The caller then gives the
 * reason with call_say(). */
void call_deny(struct call *call);

/* Is this our tool `name`, such as "inspect_media"? The server's name is ignored, since people
 * rename ours, and the proxy adds inspect_media to theirs. */
bool call_is_own_tool(const struct call *call, const char *name);

/* Append each string in `json`, unescaped, with `ending` after each. */
void add_json_strings(struct buf *out, struct span json, const char *ending);
