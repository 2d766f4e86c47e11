/* Reading a PDF's structure without a PDF library. Safe on any bytes. */
#pragma once

#include <stdint.h>

#include "common/base/span.h"

/* Each is false when in doubt. */
bool pdf_is_cut_off(struct span pdf);
bool pdf_is_encrypted(struct span pdf);

/* The count that the document's page tree states, or 0 if it cannot be read. */
uint64_t pdf_page_count(struct span pdf);
