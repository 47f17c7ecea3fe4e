#include "text/json/options.h"

static FsStatus parse_leniency(OptionList options, JsonLeniency *out, FsError *err) {
    static const struct {
        const char *key;
        JsonLeniency flag;
        bool is_default;
    } switches[] = {{"allowSingleQuotes", JSON_SINGLE_QUOTES, true},
                    {"allowNonNumericNumbers", JSON_NON_NUMERIC_NUMBERS, true},
                    {"allowComments", JSON_COMMENTS},
                    {"allowUnquotedFieldNames", JSON_UNQUOTED_NAMES},
                    {"allowNumericLeadingZeros", JSON_LEADING_ZEROS},
                    {"allowBackslashEscapingAnyCharacter", JSON_ANY_ESCAPE},
                    {"allowUnquotedControlChars", JSON_CONTROL_CHARACTERS}};
    for (size_t i = 0; i < FS_COUNT_OF(switches); i++) {
        bool is_on = switches[i].is_default;
        FS_TRY(option_flag(options, switches[i].key, &is_on, err));
        if (is_on) *out |= switches[i].flag;
    }
    return FS_OK;
}

FsStatus json_options_parse(Arena *arena, OptionList options, DatePatternUse use, const SqlSettings *settings,
                            JsonOptions *out, FsError *err) {
    *out = (JsonOptions){.settings = settings,
                         .mode = option_parse_mode(options),
                         .corrupt_column = option_corrupt_column(arena, options),
                         .ignores_null_fields = !settings->json_keeps_nulls};
    bool only_ascii = false;
    FS_TRY(option_flag(options, "primitivesAsString", &out->primitives_as_string, err));
    FS_TRY(option_flag(options, "prefersDecimal", &out->prefers_decimal, err));
    FS_TRY(option_flag(options, "inferTimestamp", &out->infers_timestamps, err));
    FS_TRY(option_flag(options, "dropFieldIfAllNull", &out->drops_null_fields, err));
    FS_TRY(option_flag(options, "ignoreNullFields", &out->ignores_null_fields, err));
    FS_TRY(option_flag(options, "pretty", &out->is_pretty, err));
    FS_TRY(option_flag(options, "writeNonAsciiCharacterAsCodePoint", &only_ascii, err));
    if (only_ascii) out->escaping = ESCAPE_NON_ASCII;
    FS_TRY(parse_leniency(options, &out->leniency, err));
    return time_formats_parse(arena, options, use, settings, &out->times, err);
}
