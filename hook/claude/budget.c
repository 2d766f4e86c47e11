#include "hook/claude/budget.h"

#include "common/store/facts.h"

#define FACT_IMAGE_BYTES "image-bytes"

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

bool budget_admit(const struct call *call, size_t size)
{
    int64_t budget = call->config->image_budget;
    return !budget ||
           spend(call->store, call->event.session, call->event.agent, (int64_t)size) < budget;
}

void budget_reset(const struct call *call)
{
    if (store_exists(call->store))
        store_facts_clear(call->store, subject_of(call->event.session, call->event.agent).text,
                          FACT_IMAGE_BYTES, NULL);
}

void budget_inherit(const struct call *call, const char *parent)
{
    if (call->config->image_budget)
        spend(call->store, call->event.session, "", spend(call->store, parent, "", 0));
}
