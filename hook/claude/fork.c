/* No event names the conversation from which another was forked, but the fork's transcript does.
 * The history is copied into it, and each copied reply of the model keeps the id of the
 * conversation that asked for it. */
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/clock.h"
#include "common/store/facts.h"
#include "hook/claude/budget.h"
#include "hook/claude/claude.h"

#define FACT_INHERITED "inherited"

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
        if (!*next.asked_by)
            budget_inherit(call, reply.asked_by);
    }
    store_fact_set(call->store, session, FACT_INHERITED, "yes", NULL);
}

void claude_follow_fork(const struct call *call)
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
