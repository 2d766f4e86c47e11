#include "hook/claude/conversation.h"

#include <stdio.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/store/facts.h"

#define FACT_IMAGE_BYTES "image-bytes"
#define FACT_INHERITED "inherited"

/* ---- The image budget ---- */

static struct path subject_of(const char *session, const char *agent)
{
    struct path subject;
    path_format(&subject, NULL, "context:%s/%s/", session, agent);
    return subject;
}

/* Add to an agent's count, and return what it was before. A store that cannot be written may still
 * be read. */
static int64_t spend(struct store *store, const char *session, const char *agent, int64_t size)
{
    struct path subject = subject_of(session, agent);
    int64_t sum = 0;
    if (size && store_fact_add(store, subject.text, FACT_IMAGE_BYTES, size, &sum, NULL) == 0)
        return sum - size;
    CLEANUP(buf_release) struct buf value = {0};
    store_fact_get(store, subject.text, FACT_IMAGE_BYTES, &value, NULL);
    return strtoll(buf_text(&value), NULL, 10);
}

bool conversation_admit_image(const struct call *call, size_t size)
{
    int64_t budget = call->config->image_budget;
    return !budget ||
           spend(call->store, call->event.session, call->event.agent, (int64_t)size) < budget;
}

void conversation_reset_budget(const struct call *call)
{
    if (store_exists(call->store))
        store_facts_clear(call->store, subject_of(call->event.session, call->event.agent).text,
                          FACT_IMAGE_BYTES, NULL);
}

/* ---- Forks ----
 *
 * No event names a fork's parent. Its transcript does: the history is copied into it, and each
 * copied reply of the model keeps the id of the conversation that asked for it. */

struct reply {
    char asked_by[SCOPE_SIZE]; /* "" for this conversation */
    int64_t time;
};

/* Read the model's next reply from the transcript. After the last one, this returns a reply that
 * belongs to this conversation and has the current time. */
static struct reply next_reply(FILE *transcript, const char *session)
{
    struct reply reply = {"", clock_now()};
    struct span type, asked_by, timestamp, value;
    const struct jspan_field fields[] = {
        {"type", &type}, {"requestSessionId", &asked_by}, {"timestamp", &timestamp}, {0}};
    CLEANUP(freep) char *text = NULL;
    size_t capacity = 0;
    for (ssize_t len; (len = getline(&text, &capacity, transcript)) > 0;) {
        struct span line = {text, (size_t)len};
        if (jspan_parse(&line, &value, fields, NULL) < 0 || !jspan_is(type, "assistant"))
            continue;
        char time[64];
        if (!jspan_is(asked_by, session))
            jspan_copy(asked_by, reply.asked_by, sizeof reply.asked_by);
        if (jspan_copy(timestamp, time, sizeof time) && clock_parse(time))
            reply.time = clock_parse(time);
        break;
    }
    return reply;
}

static void inherit_from(const struct call *call, FILE *transcript)
{
    const char *session = call->event.session;
    CLEANUP(buf_release) struct buf done = {0};
    struct reply reply = next_reply(transcript, session);
    if (!*reply.asked_by || !store_exists(call->store) ||
        store_fact_get(call->store, session, FACT_INHERITED, &done, NULL) == 0)
        return;

    /* The fork from an ancestor happened no later than the first reply that belongs to another
     * conversation. */
    for (struct reply next; *reply.asked_by; reply = next) {
        next = next_reply(transcript, session);
        if (strcmp(next.asked_by, reply.asked_by) != 0 &&
            store_inherit(call->store, session, reply.asked_by, next.time, NULL) < 0)
            return;
        if (!*next.asked_by && call->config->image_budget)
            spend(call->store, session, "", spend(call->store, reply.asked_by, "", 0));
    }
    store_fact_set(call->store, session, FACT_INHERITED, "yes", NULL);
}

void conversation_inherit(const struct call *call)
{
    const char *path = call->event.transcript.text;
    struct stat status;
    FILE *transcript;
    if (call->config->scope || call->options->dry_run || stat(path, &status) < 0 ||
        !S_ISREG(status.st_mode) || !(transcript = fopen(path, "re")))
        return;
    inherit_from(call, transcript);
    fclose(transcript);
}
