/* Functions on one CSV record. */
#include "base/utf8.h"
#include "functions/documents/arguments.h"
#include "functions/families.h"
#include "text/csv_values.h"
#include "text/csv_writer.h"
#include "text/inference.h"

typedef struct CsvCall {
    CsvOptions options;
    CsvProjection projection;
    uint32_t corrupt_field; /* or CSV_SKIP */
} CsvCall;

static FsStatus bind_reading(Arena *arena, const Argument *args, uint32_t options_index, BoundFunction *bound,
                             CsvCall **out, FsError *err) {
    OptionList options;
    FS_TRY(bind_options(arena, args, options_index, bound, &options, err));
    bound->data = *out = arena_new(arena, CsvCall);
    FS_TRY(csv_options_parse(arena, options, PATTERN_FOR_PARSING, &bound->settings, &(*out)->options, err));
    if ((*out)->options.dialect.stray_quote == STRAY_FAILS || (*out)->options.max_characters >= 0)
        return fs_unsupported(err, "`maxCharsPerColumn` or RAISE_ERROR in the options of a CSV function");
    (*out)->options.dialect.is_multi_line = true;
    (*out)->options.dialect.line_end = bytes_of("\xFF"); /* which UTF-8 never holds, so that the text is one record */
    return FS_OK;
}

/* Returns the number of fields, which is 0 if the text is empty or a comment. */
static size_t split_record(Arena *arena, const CsvOptions *options, Bytes text, CsvProjection projection,
                           Bytes *fields) {
    text = utf8_repair(arena, text);
    text.data = arena_copy(arena, text.data, text.size); /* the scanner reads a little past the end */
    CsvScanner scanner = csv_scanner_make(arena, &options->dialect, text, true);
    CsvRecord record;
    return csv_next_record(&scanner, arena, projection, fields, &record) ? record.field_count : 0;
}

static FsStatus from_csv_kernel(const Call *call, FsError *err) {
    const CsvCall *csv = call->function->data;
    const Type *type = call->result->type;
    size_t width = type->field_count;
    Bytes *fields = arena_new_array(call->arena, Bytes, width * call->row_count);
    bool *malformed = arena_array(call->arena, bool, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++)
        malformed[row] = split_record(call->arena, &csv->options, text_at(call, 0, row), csv->projection,
                                      fields + row * width) != csv->projection.slot_count;
    for (uint32_t i = 0; i < width; i++)
        call->result->children[i] = csv_convert(call->arena, &csv->options, type->fields[i].type,
                                                (FieldColumn){fields + i, width, call->row_count, true}, malformed);
    uint32_t *corrupt_rows = arena_array(call->arena, uint32_t, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (malformed[row] && csv->options.mode == MODE_FAIL_FAST)
            return fail_malformed_record(call, text_at(call, 0, row), err);
        corrupt_rows[row] = malformed[row] && text_at(call, 0, row).size > 0 ? row : NO_ROW;
    }
    if (csv->corrupt_field != CSV_SKIP)
        call->result->children[csv->corrupt_field] =
            vector_pick(call->arena, call->args[0], corrupt_rows, call->row_count);
    return FS_OK;
}

static FsStatus check_readable(Arena *arena, const Type *type, FsError *err) {
    if (csv_can_read(type)) return FS_OK;
    if (type->kind == TYPE_VARIANT || type->kind == TYPE_CALENDAR_INTERVAL)
        return fs_unsupported(err, "Reading \"%s\" from CSV", type_sql_name(arena, type));
    error_set(err, "UNSUPPORTED_DATATYPE", "Unsupported data type \"%s\".", type_sql_name(arena, type));
    err->exception = EXCEPTION_UNSUPPORTED;
    return FS_FAILED;
}

static FsStatus bind_from_csv(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    FS_TRY(bind_schema(arena, &args[1], bound, &bound->result_type, err));
    const Type *schema = bound->result_type;
    if (schema->kind != TYPE_STRUCT)
        return fs_fail(err, "INVALID_SCHEMA.NON_STRUCT_TYPE", "The schema must be a struct, not \"%s\".",
                       type_sql_name(arena, schema));
    CsvCall *csv;
    FS_TRY(bind_reading(arena, args, 2, bound, &csv, err));
    IndexList slots = {0};
    csv->corrupt_field = CSV_SKIP;
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const Field *field = &schema->fields[i];
        bool is_corrupt = strcmp(field->name, csv->options.corrupt_column) == 0;
        FS_TRY(is_corrupt ? check_corrupt_column(arena, field, err) : check_readable(arena, field->type, err));
        if (is_corrupt)
            csv->corrupt_field = i;
        else
            list_push(arena, &slots, i);
    }
    csv->projection = (CsvProjection){slots.items, slots.count};
    if (csv->options.mode == MODE_PERMISSIVE) bound->flags |= FN_NEVER_FAILS;
    return check_parse_mode(csv->options.mode, bound, err);
}

static FsStatus schema_rule(const Call *call, uint32_t row, FsError *err) {
    const CsvOptions *options = &((const CsvCall *)call->function->data)->options;
    Bytes text = arg_bytes(call, 0, row);
    uint32_t count = (uint32_t)split_record(call->arena, options, text, (CsvProjection){0}, NULL);
    Bytes *texts = arena_new_array(call->arena, Bytes, count);
    Field *fields = arena_array(call->arena, Field, count);
    if (split_record(call->arena, options, text, (CsvProjection){NULL, count}, texts) == 0)
        return fail_malformed_record(call, text, err);
    for (uint32_t i = 0; i < count; i++) {
        Bytes value = texts[i].size ? csv_field_text(options, texts[i]) : (Bytes){0};
        const Type *type = value.data ? csv_infer_field(call->arena, options, &type_null, value) : &type_string;
        fields[i] = (Field){arena_printf(call->arena, "_c%u", i), type, true};
    }
    return put_borrowed(call, row, bytes_of(type_sql_name(call->arena, type_struct(call->arena, fields, count))));
}

static FsStatus bind_schema_of(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    CsvCall *csv;
    FS_TRY(check_sample(&args[0], bound, err));
    return bind_reading(arena, args, 1, bound, &csv, err);
}

static FsStatus to_csv_kernel(const Call *call, FsError *err) {
    TextBuffer text = text_make(call->arena);
    CsvWriter writer = csv_writer_make(call->arena, call->function->data);
    const Vector *structs = call->args[0];
    for (uint32_t row = 0; row < call->row_count; row++) {
        text.size = 0;
        FS_TRY(csv_write_record(&writer, &text, structs->children, structs->type->field_count, stored_row(call, 0, row),
                                err));
        FS_TRY(check_text_size(call, &text, err));
        FS_TRY(text.size > 0 ? put_bytes(call, row, text_bytes(&text)) : put_null(call, row));
    }
    return FS_OK;
}

static FsStatus bind_to_csv(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *type = args[0].type;
    if ((type->kind != TYPE_STRUCT && type->kind != TYPE_NULL) || type_contains(type, TYPE_VARIANT))
        return fs_fail(err, "DATATYPE_MISMATCH.UNSUPPORTED_INPUT_TYPE", "The input of `to_csv` cannot be \"%s\".",
                       type_sql_name(arena, type));
    OptionList options;
    CsvStyle *style = arena_new(arena, CsvStyle);
    bound->data = style;
    FS_TRY(bind_options(arena, args, 1, bound, &options, err));
    return csv_style_parse(arena, options, &bound->settings, style, err);
}

/* clang-format off */
const FunctionDef csv_functions[] = {
    {"from_csv", "exact string, any, [any] -> ?", FN_TAKES_CONSTANTS, .kernel = from_csv_kernel, .bind = bind_from_csv,
     .display = "from_csv($1)", .summary = "Parses a CSV record into a struct of the given schema."},
    {"to_csv", "any, [any] -> string", FN_ALWAYS_NULLABLE | FN_TAKES_CONSTANTS, .kernel = to_csv_kernel,
     .bind = bind_to_csv, .display = "to_csv($1)", .summary = "A struct as a CSV record."},
    {"schema_of_csv", "const exact string, [any] -> string", FN_NEVER_NULL, .rule = schema_rule, .bind = bind_schema_of,
     .display = "schema_of_csv($1)", .summary = "The type that a CSV record is read as."},
    {0},
};
/* clang-format on */
