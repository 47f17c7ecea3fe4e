#include "formats/text/rules.h"

#include "text/number_text.h"

FsStatus fail_column_type(Arena *arena, const char *format_name, const Field *field, FsError *err) {
    return fs_fail(err, "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE",
                   "The %s datasource doesn't support the column `%s` of the type \"%s\".", format_name, field->name,
                   type_sql_name(arena, field->type));
}

FsStatus check_reads_data(const FileRequest *request, const char *corrupt_column, FsError *err) {
    const Field *fields = request->source->data_schema->fields;
    if (request->fields.count != 1 || strcmp(fields[request->fields.items[0]].name, corrupt_column) != 0) return FS_OK;
    return fs_fail(err, "UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN",
                   "The feature is not supported: a query of the raw %s files at %s that reads only the column `%s`. "
                   "Cache or save the parsed rows first. If a record spans lines, set the option `multiLine`.",
                   request->source->format->name, request->source->source.location, corrupt_column);
}

FsStatus fail_malformed_line(const TextWindow *window, Bytes line, const char *cause, FsError *err) {
    (void)!window_fail(window, line, arena_printf(window->arena, "%s, and the option `mode` is FAILFAST", cause), err);
    FsError plain = *err;
    if (!error_is_fatal(err)) error_set(err, "MALFORMED_RECORD_IN_PARSING", "%s", plain.message);
    return FS_FAILED;
}

FsStatus option_sampling_ratio(OptionList options, double *out, FsError *err) {
    const char *text = option_text(options, "samplingRatio", "1");
    if (!double_parse(bytes_of(text), out) || !(*out > 0))
        return fs_fail(err, "_LEGACY_REQUIREMENT_FAILED",
                       "requirement failed: samplingRatio (%s) should be greater than 0", text);
    if (*out > 0.99) *out = 1;
    return FS_OK;
}
