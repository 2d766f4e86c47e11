/* The comparison of the unit tests, for `make check-neon`, which has no cmocka for its target. */
#include <stdio.h>

#include "tests/unit/simd_comparison.h"

int main(void)
{
    if (strcmp(simd->name, "NEON") != 0) {
        fprintf(stderr, "the %s path was chosen, not NEON\n", simd->name);
        return 1;
    }
    size_t differences = simd_compare(simd, &simd_portable);
    printf("NEON: %zu differences from the portable path\n", differences);
    return differences != 0;
}
