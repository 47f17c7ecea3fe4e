/* Reader options. Keys match in any letter case, and the last of several wins. Spark ignores keys it does not know. */
#pragma once

#include "plan/plan.h"

const char *option_text(OptionList options, const char *key, const char *fallback);

/* Leaves `*value` alone if the option is absent. */
FS_MUST_CHECK FsStatus option_flag(OptionList options, const char *key, bool *value, FsError *err);

/* An option of Spark's that we lack, and the one value of it, if any, that changes nothing. */
typedef struct MissingOption {
    const char *key, *harmless_value;
} MissingOption;

FS_MUST_CHECK FsStatus options_refuse(OptionList options, const MissingOption *missing, size_t count, FsError *err);

#define option_fail(err, ...) \
    (error_set(err, "INVALID_OPTIONS", __VA_ARGS__), (err)->exception = EXCEPTION_ILLEGAL_ARGUMENT, FS_FAILED)
