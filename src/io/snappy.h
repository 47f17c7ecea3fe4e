/* Decodes Snappy blocks. The library's own decoder, as Debian builds it, is slow on the short matches of Parquet pages.
 */
#pragma once

#include "base/common.h"

/* False unless the input is a whole block of exactly `output_bytes`. Nothing outside the two is read or written. */
bool snappy_expand(Bytes input, char *output, size_t output_bytes);
