#include "text/csv_options.h"

#include <strings.h>

#include "text/characters.h"
#include "text/number_text.h"
#include "text/options.h"

static const MissingOption missing_options[] = {
    {"singleVariantColumn"},
};

static Bytes copy_option(Arena *arena, OptionList options, const char *key, const char *fallback) {
    return bytes_of(arena_string(arena, bytes_of(option_text(options, key, fallback))));
}

static FsStatus parse_character(OptionList options, const char *key, const char *fallback, char *out, FsError *err) {
    const char *text = option_text(options, key, fallback);
    if ((unsigned char)text[0] >= 0x80 || text[0] == '\n' || text[0] == '\r')
        return fs_unsupported(err, "The reader option `%s` = '%s'", key, text);
    if (strlen(text) > 1) return option_fail(err, "%s cannot be more than one character.", key);
    *out = text[0];
    return FS_OK;
}

/* A separator may be spelled with escapes, such as \t. */
static FsStatus parse_separator(Arena *arena, const char *text, Bytes *out, FsError *err) {
    static const char spellings[] = "trbf\"'\\", meanings[] = "\t\r\b\f\"'\\";
    char *separator = arena_zalloc(arena, strlen(text) + 2);
    size_t size = 0;
    if (strcmp(text, "\\u0000") == 0) size = 1;
    for (const char *next = size ? "" : text; *next; next++) {
        if (*next != '\\') {
            separator[size++] = *next;
            continue;
        }
        const char *spelling = *++next ? strchr(spellings, *next) : NULL;
        if (!spelling) return option_fail(err, "The delimiter '%s' has a backslash that starts no known escape.", text);
        separator[size++] = meanings[spelling - spellings];
    }
    if (size == 0) return option_fail(err, "Delimiter cannot be empty");
    if (strpbrk(separator, "\r\n")) return fs_unsupported(err, "A CSV separator that holds a line end");
    *out = (Bytes){separator, size};
    return FS_OK;
}

static FsStatus parse_stray_quote(OptionList options, StrayQuote *out, FsError *err) {
    static const char *const names[] = {"STOP_AT_DELIMITER", "STOP_AT_CLOSING_QUOTE", "SKIP_VALUE", "RAISE_ERROR"};
    const char *name = option_text(options, "unescapedQuoteHandling", names[0]);
    for (*out = 0; *out < FS_COUNT_OF(names); ++*out)
        if (strcasecmp(name, names[*out]) == 0) return FS_OK;
    return fs_unsupported(err, "The reader option `unescapedQuoteHandling` = '%s'", name);
}

static FsStatus parse_line_end(Arena *arena, OptionList options, Bytes *out, FsError *err) {
    *out = copy_option(arena, options, "lineSep", "");
    if (character_count(*out) <= 2) return FS_OK;
    return fs_fail(err, "_LEGACY_REQUIREMENT_FAILED", "requirement failed: 'lineSep' can contain only 1 character.");
}

static FsStatus parse_dialect(Arena *arena, OptionList options, CsvDialect *out, FsError *err) {
    FS_TRY(parse_separator(arena, option_text(options, "sep", option_text(options, "delimiter", ",")), &out->separator,
                           err));
    FS_TRY(parse_character(options, "quote", "\"", &out->quote, err));
    FS_TRY(parse_character(options, "escape", "\\", &out->escape, err));
    FS_TRY(parse_character(options, "comment", "", &out->comment, err));
    FS_TRY(parse_character(options, "charToEscapeQuoteEscaping", "", &out->escape_escape, err));
    if (out->escape_escape == out->escape) out->escape_escape = 0;
    FS_TRY(parse_stray_quote(options, &out->stray_quote, err));
    FS_TRY(parse_line_end(arena, options, &out->line_end, err));
    if (out->quote && out->quote == out->separator.data[0])
        return fs_unsupported(err, "A CSV separator that starts with the quote");
    FS_TRY(option_flag(options, "ignoreLeadingWhiteSpace", &out->trim_leading, err));
    return option_flag(options, "ignoreTrailingWhiteSpace", &out->trim_trailing, err);
}

static bool dates_are_timestamps(OptionList options) {
    static const char *const as_in_casts[] = {"yyyy-MM-dd", "yyyy-M-d", "yyyy-M-dd", "yyyy-MM-d",
                                              "yyyy-MM",    "yyyy-M",   "yyyy"};
    const char *date = option_text(options, "dateFormat", as_in_casts[0]);
    const char *timestamp = option_text(options, "timestampFormat", NULL);
    if (timestamp) return strcmp(date, timestamp) == 0;
    for (size_t i = 0; i < FS_COUNT_OF(as_in_casts); i++)
        if (strcmp(date, as_in_casts[i]) == 0) return true;
    return false;
}

FsStatus csv_options_parse(Arena *arena, OptionList options, DatePatternUse use, const SqlSettings *settings,
                           CsvOptions *out, FsError *err) {
    FS_TRY(options_refuse(options, missing_options, FS_COUNT_OF(missing_options), err));
    *out = (CsvOptions){
        .prefer_date = true,
        .mode = option_parse_mode(options),
        .null_value = copy_option(arena, options, "nullValue", ""),
        .empty_value = copy_option(arena, options, "emptyValue", ""),
        .nan_value = copy_option(arena, options, "nanValue", "NaN"),
        .positive_infinity = copy_option(arena, options, "positiveInf", "Inf"),
        .negative_infinity = copy_option(arena, options, "negativeInf", "-Inf"),
        .corrupt_column = option_corrupt_column(arena, options),
        .settings = settings,
    };
    int64_t max_columns;
    if (!integer_parse(bytes_of(option_text(options, "maxColumns", "20480")), false, &max_columns) || max_columns < 1)
        return option_fail(err, "maxColumns should be a positive integer.");
    out->max_columns = (uint64_t)max_columns;
    if (!integer_parse(bytes_of(option_text(options, "maxCharsPerColumn", "-1")), false, &out->max_characters))
        return option_fail(err, "maxCharsPerColumn should be an integer.");
    FS_TRY(option_flag(options, "header", &out->has_header, err));
    FS_TRY(option_flag(options, "inferSchema", &out->infer_schema, err));
    FS_TRY(option_flag(options, "preferDate", &out->prefer_date, err));
    FS_TRY(option_flag(options, "multiLine", &out->dialect.is_multi_line, err));
    out->column_pruning = !out->dialect.is_multi_line;
    FS_TRY(option_flag(options, "columnPruning", &out->column_pruning, err));
    out->dates_are_timestamps = dates_are_timestamps(options);
    FS_TRY(time_formats_parse(arena, options, use, settings, &out->times, err));
    return parse_dialect(arena, options, &out->dialect, err);
}
