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
        {"lineSep", ";"},
        {"encoding", "UTF-16"},
        {"enforceSchema", "false"},
        {"unescapedQuoteHandling", "SKIP_VALUE"},
    };
    scan_with_choices("csv", choices, FS_COUNT_OF(choices), data, size);
    return 0;
}
