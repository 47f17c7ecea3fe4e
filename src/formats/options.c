#include "formats/options.h"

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
