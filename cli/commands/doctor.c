#include <errno.h>
#include <inttypes.h>

#include "cli/doctor/checkup.h"
#include "cli/s3/probe.h"
#include "cli/shared/context.h"
#include "cli/shared/output.h"
#include "cli/shared/subprocess.h"
#include "common/base/format.h"
#include "common/base/version.h"
#include "common/store/upkeep.h"

static void check_program(const struct programs *programs, struct findings *findings)
{
    const char *version = "agent-media " AGENT_MEDIA_VERSION;
    CLEANUP(buf_release) struct buf said = {0};
    if (subprocess_run(KEYS("agent-media", "--version"), NO_SPAN, &said, NULL) == 0 &&
        span_is(span_trim(buf_span(&said)), version))
        findings_add(findings, VERDICT_OK, "program", "%s is at %s", version, programs->cli.text);
    else
        findings_add(findings, VERDICT_WARNING, "program",
                     "PATH does not lead to %s, which the model runs by name; put %s first in it",
                     version, path_parent(programs->cli.text).text);
}

static void check_store(const struct context *context, struct findings *findings)
{
    const struct config *config = &context->config;
    struct store_usage usage;
    struct error fault;
    if (store_open(context->store, &fault) < 0 || store_usage(context->store, &usage, &fault) < 0) {
        findings_add(findings, VERDICT_PROBLEM, "store", "%s", fault.text);
        return;
    }
    if (access(config->dir, W_OK) < 0)
        findings_add(findings, VERDICT_PROBLEM, "store", "cannot write in %s: %s", config->dir,
                     strerror(errno));
    else
        findings_add(findings, VERDICT_OK, "store", "%s holds %" PRIu64 " assets, %s of %s",
                     config->dir, usage.assets, format_size(usage.bytes).text,
                     format_size((uint64_t)config->capacity).text);
    if (usage.disk_free < (uint64_t)config->asset_max)
        findings_add(findings, VERDICT_WARNING, "store", "its disk has only %s free",
                     format_size(usage.disk_free).text);
    if (usage.pinned_bytes > (uint64_t)config->capacity / 10 * 9)
        findings_add(findings, VERDICT_WARNING, "store",
                     "pinned assets nearly fill it; unpin some, or raise AGENT_MEDIA_CAPACITY_MB");
}

static void check_bucket(const struct config *config, struct findings *findings)
{
    CLEANUP(buf_release) struct buf summary = {0};
    struct error fault;
    int code = probe_bucket(config, &summary, &fault);
    if (code == -ENOTSUP)
        findings_add(findings, VERDICT_OK, "bucket", "none is set, so nothing is uploaded");
    else if (code < 0)
        findings_add(findings, VERDICT_PROBLEM, "bucket", "%s", fault.text);
    else
        findings_add(findings, VERDICT_OK, "bucket", "%.*s",
                     SPAN_ARGS(span_trim(buf_span(&summary))));
}

static void check_hosts(const struct context *context, const struct host *only,
                        const struct programs *programs, struct findings *findings)
{
    bool any = false;
    for (const struct host *host = hosts; host->name; host++)
        if (!only || host == only)
            any |= checkup_run(host, programs, &context->config, only, findings);
    /* A service that only uses a bucket has no host. */
    if (!any && !only && !context->config.s3.bucket)
        findings_add(findings, VERDICT_PROBLEM, "hosts",
                     "none is set up; run 'agent-media install HOST'");
}

static int run(struct context *context)
{
    struct site only = {0};
    struct programs programs;
    if (context->operand_count && site_init(&only, context->operands[0], false, &context->err) < 0)
        return context_usage_error(context, "%s", context->err.text);
    TRY(programs_find(&programs, &context->err));

    struct findings findings = {.list = context_flag(context, "json") ? json_array() : NULL};
    check_program(&programs, &findings);
    if (*context->config_fault.text)
        findings_add(&findings, VERDICT_PROBLEM, "settings", "%s", context->config_fault.text);
    else
        findings_add(&findings, VERDICT_OK, "settings", "all are valid");
    check_store(context, &findings);
    check_hosts(context, only.host, &programs, &findings);
    check_bucket(&context->config, &findings);
    if (findings.list)
        TRY(output_json(json_pack("{sb so}", "ok", !findings.problems, "checks", findings.list),
                        &context->err));
    return findings.problems ? EXIT_FAILURE : 0;
}

const struct command command_doctor = {
    .name = "doctor",
    .group = GROUP_HOSTS,
    .operands = "[" HOST_CHOICES "]",
    .summary = "check the set-up",
    .details = "Checks the settings, the store and each host. It runs a sample through the\n"
               "installed hook, starts the MCP server, looks for settings that turn either off,\n"
               "and tries the bucket if one is set. The exit status is 1 if it finds a problem.",
    .flags = (const struct flag[]){FLAG_JSON, {0}},
    .survives_bad_config = true,
    .run = run,
};
