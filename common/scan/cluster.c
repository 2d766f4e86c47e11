#include "common/scan/cluster.h"

#include "common/base/limits.h"
#include "common/base/simd/simd.h"
#include "common/scan/separator.h"

enum {
    /* A payload's first and last lines may each be too short to count as runs. */
    ENOUGH = PAYLOAD_CHARS_MIN - 2 * SIMD_RUN_MIN,
    /* The distance from the last run before a cut to the first run after it, when such a short line
     * stands on each side of the cut. */
    CUT_GAP_MAX = CUT_REMARK_MAX + 2 * (SEPARATOR_MAX + SIMD_RUN_MIN),
};

size_t cluster_find(struct span text)
{
    size_t start = 0; /* where this cluster of runs starts */
    size_t from = 0;  /* where the previous one starts, if a cut may have split the two */
    size_t total = 0;
    for (size_t at = 0; total < ENOUGH;) {
        size_t gap = simd->find_run(span_skip(text, at));
        at += gap;
        if (at == text.len)
            return text.len;
        if (!total || gap >= SEPARATOR_MAX) {
            from = total && gap <= CUT_GAP_MAX ? start : at;
            start = at;
            total = 0;
        }
        size_t len = simd->count(span_head(span_skip(text, at), ENOUGH), CLASS_SPELLING);
        total += len;
        at += len;
    }
    return from;
}
