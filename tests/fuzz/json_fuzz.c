#include "scan_bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Option choices[] = {
        {"multiLine", "true"},          {"mode", "DROPMALFORMED"},  {"mode", "FAILFAST"},
        {"primitivesAsString", "true"}, {"prefersDecimal", "true"}, {"inferTimestamp", "true"},
        {"dropFieldIfAllNull", "true"}, {"allowComments", "true"},  {"allowUnquotedFieldNames", "true"},
        {"singleVariantColumn", "v"},   {"lineSep", ";"},           {"encoding", "UTF-16LE"},
    };
    scan_with_choices("json", choices, FS_COUNT_OF(choices), data, size);
    return 0;
}
