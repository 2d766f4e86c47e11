/* libcurl and libgd bring some eighty other libraries with them, and loading those takes far longer
 * than most commands do. So call one of these before the first use of either, from any thread.
 *
 * The program is linked with libraries_lazy.c, which loads them then, or with libraries_linked.c
 * and the libraries themselves; mk/programs.mk chooses. */
#pragma once

#include "common/base/error.h"

int libcurl_load(struct error *err);
int libgd_load(struct error *err);
