/* The options of readers, and of the JSON and CSV functions. Keys match in any letter case, and the last of several
 * wins. Spark ignores keys it does not know. */
#pragma once

#include "data/type.h"

typedef struct Option {
    const char *key, *value;
} Option;
typedef LIST_OF(Option) OptionList;

const char *option_text(OptionList options, const char *key, const char *fallback);

OptionList options_join(Arena *arena, OptionList first, OptionList second);
OptionList options_without(Arena *arena, OptionList options, const char *key);

/* Leaves `*value` alone if the option is absent. */
FS_MUST_CHECK FsStatus option_flag(OptionList options, const char *key, bool *value, FsError *err);

/* An option of Spark's that we lack, and the one value of it, if any, that changes nothing. */
typedef struct MissingOption {
    const char *key, *harmless_value;
} MissingOption;

FS_MUST_CHECK FsStatus options_refuse(OptionList options, const MissingOption *missing, size_t count, FsError *err);

typedef enum ParseMode { MODE_PERMISSIVE, MODE_DROP_MALFORMED, MODE_FAIL_FAST } ParseMode;

ParseMode option_parse_mode(OptionList options);

/* The name of the column that takes the text of malformed records, and the check of its type. */
const char *option_corrupt_column(Arena *arena, OptionList options);
FS_MUST_CHECK FsStatus check_corrupt_column(Arena *arena, const Field *field, FsError *err);

#define option_fail(err, ...) \
    (error_set(err, "INVALID_OPTIONS", __VA_ARGS__), (err)->exception = EXCEPTION_ILLEGAL_ARGUMENT, FS_FAILED)
