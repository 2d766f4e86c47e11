/* Passes of the capture engine over a transcript: a survey, or the writing of its next version. */
#pragma once

#include "cli/scrub/tally.h"
#include "cli/scrub/transcript.h"

/* A transcript, and what is to change in it. */
struct plan {
    struct transcript transcript;
    struct scope scope;
    bool images;   /* replace native media too */
    uint64_t keep; /* but not the latest so many */

    /* The survey sets these, so that a whole request will be within the provider's limits. */
    uint64_t trim_through; /* the blocks up to this position become references; 0 for none */
    bool has_many_images;  /* so many remain that the lower limit on their sides applies */
};

/* Both fill an empty `tally`. The survey's `store` is STORE_READ_ONLY. */
int pass_survey(struct plan *plan, struct store *store, struct tally *tally, struct error *err);

/* Reopen the transcript, replace it, and keep the old file as `*backup`. A payload that is
 * whole is stored or else left: if the store does not take one, nothing is replaced. */
int pass_write(struct plan *plan, struct store *store, struct tally *tally, struct path *backup,
               struct error *err);
