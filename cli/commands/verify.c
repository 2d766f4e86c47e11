#include <inttypes.h>

#include "cli/shared/context.h"
#include "cli/shared/output.h"
#include "common/base/jdoc.h"
#include "common/store/upkeep.h"

static void print_problem(void *unused, const char *problem, bool repaired)
{
    (void)unused;
    fputs(repaired ? "repaired: " : "problem: ", stdout);
    output_plain(stdout, problem);
    putchar('\n');
}

static void collect_problem(void *array, const char *problem, bool repaired)
{
    json_array_append_new(
        array, json_pack("{so sb}", "problem", jdoc_string(problem), "repaired", repaired));
}

static int run(struct context *context)
{
    bool json = context_flag(context, "json");
    json_auto_t *problems = json_array();
    struct inspection report = {.repair = context_flag(context, "repair"),
                                .on_problem = json ? collect_problem : print_problem,
                                .context = problems};
    TRY(store_verify(context->store, &report, &context->err));
    if (json)
        TRY(output_json(json_pack("{sI sO sI}", "blobs_checked", (json_int_t)report.blobs_checked,
                                  "problems", problems, "repaired", (json_int_t)report.repaired),
                        &context->err));
    else
        printf("blobs checked: %" PRIu64 ", problems: %" PRIu64 ", repaired: %" PRIu64 "\n",
               report.blobs_checked, report.problems, report.repaired);
    if (report.problems <= report.repaired)
        return 0;
    output_warning(report.repair ? "some problems could not be repaired"
                                 : "the store has problems; run 'agent-media verify --repair'");
    return EXIT_FAILURE;
}

const struct command command_verify = {
    .name = "verify",
    .group = GROUP_STORE,
    .summary = "check the index, and each blob against its hash",
    .details = "The exit status is 1 while a problem remains. A repair deletes no blob.",
    .flags =
        (const struct flag[]){
            {"repair", NULL, "rebuild the index, and set damaged blobs aside", 0},
            FLAG_JSON,
            {0},
        },
    .run = run,
};
