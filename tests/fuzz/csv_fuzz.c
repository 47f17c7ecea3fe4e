/* The first two bytes choose the options, and the rest is the file. */
#include "scan_bytes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const Option choices[] = {
        {"header", "true"},
        {"inferSchema", "true"},
        {"multiLine", "true"},
        {"escape", "\""},
        {"escape", ""},
        {"quote", ""},
        {"sep", "||"},
        {"sep", "\\t"},
        {"comment", "#"},
        {"mode", "DROPMALFORMED"},
        {"mode", "FAILFAST"},
        {"nullValue", "NA"},
        {"emptyValue", "nothing at all here"},
        {"ignoreLeadingWhiteSpace", "true"},
        {"ignoreTrailingWhiteSpace", "true"},
        {"columnNameOfCorruptRecord", "_c1"},
    };
    if (size < 2) return 0;
    Option options[FS_COUNT_OF(choices)];
    ReadRequest request = {.format = "csv", .options.items = options};
    for (size_t i = 0; i < FS_COUNT_OF(choices); i++)
        if (data[i / 8] >> i % 8 & 1) options[request.options.count++] = choices[i];
    scan_bytes(request, data + 2, size - 2);
    return 0;
}
