/* Compares two paths. It needs no library, so that it can be cross-compiled. */
#pragma once

#include "common/base/simd/simd.h"

/* Run every function of both at every length and alignment, and for every byte value. Returns
 * the number of differences, and describes the first few on stderr. Access past either end of a
 * buffer is a crash. */
size_t simd_compare(const struct simd_path *path, const struct simd_path *reference);
