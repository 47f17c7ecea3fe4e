/* Snappy blocks: our decoder accepts only what the library's does, and gives the same bytes. */
#include <snappy-c.h>
#include <stdlib.h>

#include "io/snappy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Bytes block = {(const char *)data, size};
    size_t length = 0;
    if (snappy_uncompressed_length(block.data, size, &length) != SNAPPY_OK || length > 1 << 20) length = 100;
    char *ours = malloc(length + 1), *theirs = malloc(length + 1);
    size_t made = length;
    bool is_valid = snappy_uncompress(block.data, size, theirs, &made) == SNAPPY_OK && made == length;
    if (snappy_expand(block, ours + 1, length) && !(is_valid && memcmp(ours + 1, theirs, length) == 0)) abort();
    free(ours);
    free(theirs);
    return 0;
}
