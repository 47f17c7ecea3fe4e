#include "text/options.h"

#include <strings.h>

const char *option_text(OptionList options, const char *key, const char *fallback) {
    for (uint32_t i = options.count; i-- > 0;)
        if (options.items[i].value && strcasecmp(options.items[i].key, key) == 0) return options.items[i].value;
    return fallback;
}

FsStatus option_flag(OptionList options, const char *key, bool *value, FsError *err) {
    const char *text = option_text(options, key, NULL);
    if (!text) return FS_OK;
    *value = strcasecmp(text, "true") == 0;
    if (*value || strcasecmp(text, "false") == 0) return FS_OK;
    return option_fail(err, "The option `%s` can be true or false, not '%s'.", key, text);
}

FsStatus options_refuse(OptionList options, const MissingOption *missing, size_t count, FsError *err) {
    for (size_t i = 0; i < count; i++) {
        const char *text = option_text(options, missing[i].key, NULL);
        if (text && !(missing[i].harmless_value && strcasecmp(text, missing[i].harmless_value) == 0))
            return fs_unsupported(err, "The reader option `%s` = '%s'", missing[i].key, text);
    }
    return FS_OK;
}

ParseMode option_parse_mode(OptionList options) {
    const char *mode = option_text(options, "mode", ""); /* to Spark, an unknown mode is permissive */
    if (strcasecmp(mode, "DROPMALFORMED") == 0) return MODE_DROP_MALFORMED;
    return strcasecmp(mode, "FAILFAST") == 0 ? MODE_FAIL_FAST : MODE_PERMISSIVE;
}

const char *option_corrupt_column(Arena *arena, OptionList options) {
    return arena_string(arena, bytes_of(option_text(options, "columnNameOfCorruptRecord", "_corrupt_record")));
}

FsStatus check_corrupt_column(Arena *arena, const Field *field, FsError *err) {
    if (field->type->kind == TYPE_STRING) return FS_OK;
    return fs_fail(err, "INVALID_CORRUPT_RECORD_TYPE",
                   "The column `%s` for corrupt records must have the nullable STRING type, but got \"%s\".",
                   field->name, type_sql_name(arena, field->type));
}

OptionList options_join(Arena *arena, OptionList first, OptionList second) {
    OptionList options = {0};
    LIST_EACH (option, first) list_push(arena, &options, *option);
    LIST_EACH (option, second) list_push(arena, &options, *option);
    return options;
}

OptionList options_without(Arena *arena, OptionList options, const char *key) {
    OptionList kept = {0};
    LIST_EACH (option, options)
        if (strcasecmp(option->key, key) != 0) list_push(arena, &kept, *option);
    return kept;
}
