#include "cli/proxy/pending.h"

#include "cli/rpc/lock.h"

struct entry {
    struct buf id;
    struct pending *pending; /* too large to move along the list */
};

void pending_release(struct pending *pending)
{
    caller_release(&pending->caller);
    buf_release(&pending->batch_answers);
}

static void copy_pending(struct pending *copy, const struct pending *pending)
{
    *copy = *pending;
    copy->batch_answers = (struct buf){0};
    caller_copy(&copy->caller, &pending->caller);
}

static void remove_entry(struct pending_list *list, struct entry *entry)
{
    pending_release(entry->pending);
    free(entry->pending);
    buf_release(&entry->id);
    struct span later = span_between((char *)(entry + 1), span_end(buf_span(&list->entries)));
    memmove(entry, later.ptr, later.len);
    buf_truncate(&list->entries, list->entries.len - sizeof *entry);
}

void pending_list_release(struct pending_list *list)
{
    for (size_t i = BUF_COUNT(&list->entries, struct entry); i-- > 0;)
        remove_entry(list, &BUF_ITEMS(&list->entries, struct entry)[i]);
    buf_release(&list->entries);
}

static struct entry *find(const struct pending_list *list, struct span id)
{
    struct entry *entries = BUF_ITEMS(&list->entries, struct entry);
    for (size_t i = 0; i < BUF_COUNT(&list->entries, struct entry); i++)
        if (rpc_same_id(buf_span(&entries[i].id), id))
            return &entries[i];
    return NULL;
}

bool pending_add(struct pending_list *list, struct span id, const struct pending *pending)
{
    LOCK(&list->mutex);
    struct entry entry = {0};
    if (!buf_reserve(&list->entries, sizeof entry) || !(entry.pending = malloc(sizeof *pending)))
        return false;
    copy_pending(entry.pending, pending);
    buf_add(&entry.id, id);
    BUF_PUSH(&list->entries, entry);
    if (BUF_COUNT(&list->entries, struct entry) > list->limit)
        remove_entry(list, BUF_ITEMS(&list->entries, struct entry));
    return true;
}

bool pending_take(struct pending_list *list, struct span id, struct pending *pending)
{
    LOCK(&list->mutex);
    struct entry *entry = find(list, id);
    if (!entry)
        return false;
    copy_pending(pending, entry->pending);
    pending->batch_answers = buf_take(&entry->pending->batch_answers);
    remove_entry(list, entry);
    return true;
}

bool pending_copy(struct pending_list *list, struct span id, struct pending *pending)
{
    LOCK(&list->mutex);
    size_t count = BUF_COUNT(&list->entries, struct entry);
    const struct entry *entry =
        !id.len && count ? &BUF_ITEMS(&list->entries, struct entry)[count - 1] : find(list, id);
    if (entry)
        copy_pending(pending, entry->pending);
    return entry;
}

bool pending_hold(struct pending_list *list, struct span id, struct buf *batch_answers)
{
    LOCK(&list->mutex);
    struct entry *entry = find(list, id);
    if (!entry || entry->pending->batch_answers.len)
        return false;
    entry->pending->batch_answers = buf_take(batch_answers);
    return true;
}

bool pending_has_work(struct pending_list *list)
{
    LOCK(&list->mutex);
    for (size_t i = 0; i < BUF_COUNT(&list->entries, struct entry); i++)
        if (BUF_ITEMS(&list->entries, struct entry)[i].pending->expects != EXPECT_OTHER)
            return true;
    return false;
}
