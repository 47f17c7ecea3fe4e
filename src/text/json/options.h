/* Spark's options for reading and writing JSON values. */
#pragma once

#include "text/json/print.h"
#include "text/time_formats.h"

typedef struct JsonOptions {
    const SqlSettings *settings;
    TimeFormats times;

    JsonLeniency leniency;
    ParseMode mode;
    const char *corrupt_column;

    bool primitives_as_string, prefers_decimal, infers_timestamps, drops_null_fields; /* in inference */

    bool ignores_null_fields, is_pretty; /* in writing */
    JsonEscaping escaping;
} JsonOptions;

/* The result shares nothing with `options`, and borrows `settings`. */
FS_MUST_CHECK FsStatus json_options_parse(Arena *arena, OptionList options, DatePatternUse use,
                                          const SqlSettings *settings, JsonOptions *out, FsError *err);
