/* Scopes that several machines share, under the bucket's private prefix. */
#pragma once

#include "common/store/store.h"

/* Let `store` fetch the ids that it does not know, and keep names and publications current, if a
 * private prefix is set. main() does this for the command's store; a server does it for each
 * further store that it makes. */
void shared_connect(struct store *store);

/* Set the first three. The arrays take ids. */
struct shared_sync {
    bool dry_run;
    json_t *uploaded; /* or that would be, in a dry run */
    json_t *failed;
    json_int_t unchanged;
};

/* Upload what the bucket lacks of the assets that `scope` sees, or for a person, those of the
 * project. Nothing is deleted. A fault in one asset is reported on stderr, and the rest go on; a
 * failure of the storage ends the run, which can be repeated. */
int shared_sync(struct store *store, const struct scope *scope, struct shared_sync *sync,
                struct error *err);
