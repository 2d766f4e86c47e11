/* The capture engine. The hook, proxy, filter, library and scrub are adapters over one call:
 *
 *     CLEANUP(capture_result_release) struct capture_result result = {0};
 *     TRY(capture_run(&options, &(struct capture_input){text, INPUT_ANY}, 1, &result, err));
 *     splice_apply(&result.edits, text, &out);
 *
 * It reads JSON as it is written, escapes and all, and what it splices in is valid at any depth of
 * escaping. The store is not opened unless there is something to put in it. */
#pragma once

#include "common/base/splice.h"
#include "common/engine/expansions.h"
#include "common/hosts/media_block.h"
#include "common/media/request_limits.h"
#include "common/store/savings.h"

/* What an adapter wants done with a media block. One that would stay is checked first, since the
 * model's API refuses a whole request over a bad one. It is then left as it is, repaired, or
 * replaced after all: see `fault` in struct finding. */
enum block_action {
    BLOCK_REPLACE, /* stored, and replaced by a text block */
    BLOCK_KEEP,    /* stored, and left for the model to see */
    BLOCK_IGNORE,  /* left for the model to see, and not stored */
};

/* What to do with media in text. Media blocks do not depend on this. */
enum text_action {
    TEXT_AS_CONFIGURED, /* follow AGENT_MEDIA_CAPTURE */
    TEXT_CAPTURE,
    TEXT_LEAVE,
};

/* What the captured text is. It decides what the legend has to explain. */
enum legend_subject {
    LEGEND_NONE,
    LEGEND_RESULT,  /* a tool's result, a prompt or any other text */
    LEGEND_COMMAND, /* a shell command's output, which may quote a file */
    LEGEND_FILE,    /* a file that the model has read, and may write back */
};

/* Where the legend will be read. It offers only the steps that work there. */
struct legend_options {
    enum legend_subject subject;
    const char *inspect_tool; /* our tool's name, if it is not inspect_media */
    bool has_hook;            /* so the host's own tools take references, as far as its row says */
    bool lacks_shell;         /* in which to run agent-media */
    bool may_lack_server;     /* and so inspect_media */
    bool edit_misses_references; /* the edit tool looks for its old text before we expand that */
    bool is_explained;           /* the model has had a legend, so a visible image needs one line */
};

/* Only `store`, `scope` and `source` are required. */
struct capture_options {
    struct store *store; /* a STORE_READ_ONLY one makes this a dry run, with made-up ids */
    const struct scope *scope;
    const char *source;
    const struct host *host; /* whose model gets the blocks */
    /* What that model's provider takes. If NULL, host_request_limits() decides. */
    const struct request_limits *limits;
    const char *stem;      /* a file name to make ids from, in place of the source */
    bool is_from_file;     /* the text is that file's own */
    struct span arguments; /* of the call, as JSON, from which each asset gets its hint */
    const char *hint;      /* for a caller that no longer has them */
    const char *original;  /* a file that holds the text: named in notes, in place of a copy */
    const struct expansions *expansions;
    bool links; /* turn signed URLs into references, if the setting allows */
    enum text_action text;
    enum block_action blocks;
    struct legend_options legend;
    bool decodes_texts; /* the caller will add the result's `decoded` to what the tool returned */
    const char *last_shown;  /* a hash: a first image that has it becomes a line that says so */
    const char **notice;     /* gets a message for the person; if NULL, the legend passes it on */
    bool checks_every_block; /* also one that is replaced anyway, to learn its `fault` */
    bool refuses_overflow;   /* fail with -E2BIG past PAYLOAD_COUNT_MAX, and store nothing */

    void *context;
    /* Decides for each block, in place of `blocks`. It may put better bytes in `original`. */
    enum block_action (*choose)(void *context, const struct media_block *block,
                                struct buf *original);
    /* Appends a URL to stand in place of the reference, or nothing to keep the asset private. On
     * failure the reference stays, and the legend says why. */
    int (*publish)(void *context, struct asset *asset, struct buf *url, struct error *err);
};

enum finding_kind {
    FOUND_INLINE,    /* a data URI or bare base64 */
    FOUND_BLOCK,     /* replaced */
    FOUND_NATIVE,    /* a block that stays */
    FOUND_UNCHANGED, /* a block that would stay, but is `last_shown` */
    FOUND_LINK,
    FOUND_ECHO, /* what expansion handed to the tool */
    FOUND_REST, /* what resumes after a cut, or lies past the limit on payloads */
};

/* In `omitted`, between the cause and the file that has the bytes. */
#define CAPTURE_KEPT_IN "; what arrived is kept in "

struct finding {
    enum finding_kind kind;
    enum reference_form form;
    struct span text;
    struct asset asset;     /* unless omitted, or FOUND_REST */
    char *omitted;          /* the reason, when it was not stored */
    int failure;            /* with it: -EILSEQ for a broken payload, -EFBIG, or the store's code */
    char *fault;            /* why the API would have refused a block as it came, or NULL */
    size_t replacement_len; /* of the text that took its place */

    /* The rest is the engine's own. */
    struct span document; /* the text that it was found in */
    struct span spelled;  /* its base64, and any that resumes after a cut */
    struct span header;   /* of its data URI */
    struct span quote;    /* goes around its replacement, where a list becomes a string */
    struct buf original;  /* a block's better or broken bytes, or the text past the limit */
    struct buf detail;    /* a link's file name, host and expiry, or a published URL */
    int batch_index;      /* if it is staged */
    int depth;            /* if it is binary: as in struct payload */
    bool is_staged, is_binary, is_published;
    bool is_new;     /* it has an asset, which the model has not been told of yet */
    bool is_decoded; /* its text is given with the result */
    bool is_left;    /* in the text after all, as there was nowhere to keep it */
};

static inline bool finding_has_asset(const struct finding *finding)
{
    return finding->kind != FOUND_REST && !finding->omitted;
}

enum input_kind {
    INPUT_TEXT, /* any text, or any part of a JSON document */
    /* A checked JSON value that may hold content blocks: an array of them, one of them, or an
     * object whose "content" or "result" is such a value. */
    INPUT_JSON,
    INPUT_BLOCK, /* a checked JSON value: a block of any shape in media_block.h, or else text */
    INPUT_ANY,   /* text, JSON or JSON Lines, as document.h tells them apart */
};

struct capture_input {
    struct span text;
    enum input_kind kind;
};

/* Start from `{0}`. Its spans point into the inputs. */
struct capture_result {
    struct splice edits;
    struct buf legend;  /* empty when there is nothing to explain */
    struct buf decoded; /* short encoded texts, each under a label; never to go in the legend */
    struct finding *findings; /* in the order found */
    size_t count;
    struct buf storage;     /* of `findings` */
    struct savings savings; /* all but the characters, which depend on the host */
};

void capture_result_release(struct capture_result *result);

/* Find the media in `inputs`, and make it durable in one commit. The edits are added to those that
 * `result` already has. What cannot be stored becomes a note, which says where its bytes were
 * kept, so this fails only when out of memory. */
int capture_run(const struct capture_options *options, const struct capture_input *inputs,
                size_t input_count, struct capture_result *result, struct error *err);

/* For a caller whose model would have received blocks as media and not as characters: count those
 * that were replaced in the result's `savings`. */
void capture_count_blocks(struct capture_result *result);

/* Add to the store's statistics, given how many characters the model would have received without
 * us, and how many it receives now. A result that grew saves nothing. */
void capture_record_savings(struct store *store, const struct capture_result *result,
                            size_t without_us, size_t with_us);
