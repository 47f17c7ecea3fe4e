/* Start it with a folder of small, uncompressed Parquet files: it does not find the format's framing by itself. */
#include "scan_bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    scan_bytes((ReadRequest){.format = "parquet"}, data, size);
    return 0;
}
