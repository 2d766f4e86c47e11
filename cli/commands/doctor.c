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

static void check_program(const struct site *site, struct findings *findings)
{
    const char *version = "agent-media " AGENT_MEDIA_VERSION;
    CLEANUP(buf_release) struct buf said = {0};
    if (subprocess_run(KEYS("agent-media", "--version"), NO_SPAN, &said, NULL) == 0 &&
        span_is(span_trim(buf_span(&said)), version))
        findings_add(findings, VERDICT_OK, "%s is at %s", version, site->cli.text);
    else
        findings_add(findings, VERDICT_WARNING,
                     "PATH does not lead to %s, which the model runs by name; put %s first in it",
                     version, path_parent(site->cli.text).text);
}

static void check_store(const struct context *context, struct findings *findings)
{
    const struct config *config = &context->config;
    struct store_usage usage;
    struct error fault;
    if (store_open(context->store, &fault) < 0 || store_usage(context->store, &usage, &fault) < 0) {
        findings_add(findings, VERDICT_PROBLEM, "%s", fault.text);
        return;
    }
    if (access(config->dir, W_OK) < 0)
        findings_add(findings, VERDICT_PROBLEM, "cannot write in %s: %s", config->dir,
                     strerror(errno));
    else
        findings_add(findings, VERDICT_OK, "%s holds %" PRIu64 " assets, %s of %s", config->dir,
                     usage.assets, format_size(usage.bytes).text,
                     format_size((uint64_t)config->capacity).text);
    if (usage.disk_free < (uint64_t)config->asset_max)
        findings_add(findings, VERDICT_WARNING, "its disk has only %s free",
                     format_size(usage.disk_free).text);
    if (usage.pinned_bytes > (uint64_t)config->capacity / 10 * 9)
        findings_add(findings, VERDICT_WARNING,
                     "pinned assets nearly fill it; unpin some, or raise AGENT_MEDIA_CAPACITY_MB");
}

static void check_bucket(const struct config *config, struct findings *findings)
{
    CLEANUP(buf_release) struct buf summary = {0};
    struct error fault;
    int code = probe_bucket(config, &summary, &fault);
    if (code == -ENOTSUP)
        findings_add(findings, VERDICT_OK, "none is set, so nothing is uploaded");
    else if (code < 0)
        findings_add(findings, VERDICT_PROBLEM, "%s", fault.text);
    else
        findings_add(findings, VERDICT_OK, "%.*s", SPAN_ARGS(span_trim(buf_span(&summary))));
}

/* With a host in `site`, check only that one. */
static void check_hosts(struct site site, const struct config *config, struct findings *findings)
{
    if (site.host) {
        checkup_run(&site, config, true, findings);
        return;
    }
    bool any = false;
    for (site.host = hosts; site.host->name; site.host++)
        any |= checkup_run(&site, config, false, findings);
    findings->subject = "hosts";
    /* A service that only uses a bucket has no host. */
    if (!any && !config->s3.bucket)
        findings_add(findings, VERDICT_PROBLEM, "none is set up; run 'agent-media install HOST'");
}

static int run(struct context *context)
{
    struct site site;
    TRY(site_init(&site, &context->err));
    if (context->operand_count && site_set_host(&site, context->operands[0], &context->err) < 0)
        return context_usage_error(context, "%s", context->err.text);

    struct findings findings = {context_flag(context, "json") ? json_array() : NULL,
                                .subject = "program"};
    check_program(&site, &findings);
    findings.subject = "settings";
    if (*context->config_fault.text)
        findings_add(&findings, VERDICT_PROBLEM, "%s", context->config_fault.text);
    else
        findings_add(&findings, VERDICT_OK, "all are valid");
    findings.subject = "store";
    check_store(context, &findings);
    check_hosts(site, &context->config, &findings);
    findings.subject = "bucket";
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
