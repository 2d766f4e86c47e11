/* Results that Claude Code moved to a file before we saw them. Any tool can forge the notice, so
 * only a regular file directly in this conversation's own tool-results folder is ever opened. */
#pragma once

#include "hook/shared/adapter.h"

/* PROJECT/ID, for the transcript PROJECT/ID.jsonl. False if the event names no such transcript. */
bool saved_find_folder(const struct event *event, struct path *folder);

/* Choose where copies of assets go. The client opens files in two folders of a conversation without
 * asking the person. Read gets its copy among the saved results. A command gets it among the
 * temporary files, since the client treats `cp` of anything under ~/.claude as an edit of a
 * sensitive file, which no rule allows. */
void saved_set_copies_folder(struct event *event);

bool saved_is_own_file(const struct call *call, const char *path);

/* Append the image as it was before the client shrank it. The block that follows the image names
 * that file, as "[Image: source: PATH]". */
void saved_read_image(const struct call *call, struct span next_block, struct buf *bytes);

/* Store each audio clip or other blob that a "Binary content ... saved to PATH" line in `json`
 * names, and give the model its reference. If that fails, the model still has the path. */
void saved_store_blobs(struct call *call, struct span json);

enum saved_layout {
    SAVED_NOT,
    SAVED_TEXT,
    SAVED_BLOCKS,
    SAVED_STRUCTURED,
};

/* Read the notice that stands in for a large MCP result. It is the inside of a JSON string. */
enum saved_layout saved_parse_notice(struct span escaped, struct path *path);
