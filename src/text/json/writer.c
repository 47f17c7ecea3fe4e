#include "text/json/writer.h"

#include "data/elements.h"
#include "text/json/variants.h"
#include "text/value_text.h"

enum { INDENT = 2 };

JsonWriter json_writer_make(TextBuffer *out, const JsonOptions *options) {
    return (JsonWriter){options, out, text_make(out->arena), zone_cursor(options->times.zone)};
}

static void new_line(const JsonWriter *writer) {
    text_putc(writer->out, '\n');
    text_repeat(writer->out, ' ', (size_t)INDENT * writer->depth);
}

static void write_name(const JsonWriter *writer, Bytes name, bool is_first) {
    if (!is_first) text_putc(writer->out, ',');
    if (writer->options->is_pretty) new_line(writer);
    json_print_string(writer->out, name, writer->options->escaping);
    text_puts(writer->out, writer->options->is_pretty ? " : " : ":");
}

static void open_object(JsonWriter *writer) {
    text_putc(writer->out, '{');
    writer->depth++;
}

static FsStatus close_object(JsonWriter *writer, bool is_empty, FsError *err) {
    writer->depth--;
    if (writer->options->is_pretty && !is_empty) new_line(writer);
    text_puts(writer->out, writer->options->is_pretty && is_empty ? " }" : "}");
    return arena_check(writer->out->arena, err);
}

static FsStatus write_struct(JsonWriter *writer, const Type *type, const Vector *vector, uint32_t row, FsError *err) {
    bool is_empty = true;
    open_object(writer);
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (writer->options->ignores_null_fields && vector_is_null(vector->children[i], row)) continue;
        write_name(writer, bytes_of(type->fields[i].name), is_empty);
        is_empty = false;
        FS_TRY(json_write(writer, type->fields[i].type, vector->children[i], row, err));
    }
    return close_object(writer, is_empty, err);
}

/* Spark shows a key as it stores it: a date is a number of days, and a struct is "[1,a]". */
static FsStatus print_key(TextBuffer *out, const Vector *keys, uint32_t row, FsError *err) {
    const Type *type = keys->type;
    if (type->kind == TYPE_BINARY) return fs_unsupported(err, "Writing a map with binary keys as JSON");
    if (vector_is_null(keys, row) ||
        !(type_is_nested(type) || (type->kind >= TYPE_DATE && type->kind <= TYPE_DAY_TIME))) {
        value_print(out, keys, row, VALUE_AS_LEGACY_CAST, NULL);
    } else if (!type_is_nested(type)) {
        text_printf(out, "%lld", (long long)vector_integer_at(keys, row));
    } else {
        Span span = type->kind == TYPE_ARRAY ? span_at(keys, row) : (Span){row, 1};
        text_putc(out, '[');
        for (uint32_t i = 0; i < span.length * type->field_count; i++) {
            if (i > 0) text_putc(out, ',');
            FS_TRY(print_key(out, keys->children[i % type->field_count], span.offset + i / type->field_count, err));
        }
        text_putc(out, ']');
    }
    return FS_OK;
}

static FsStatus write_map(JsonWriter *writer, const Type *type, const Vector *vector, Span span, FsError *err) {
    open_object(writer);
    for (uint32_t at = span.offset; at < span.offset + span.length; at++) {
        writer->scratch.size = 0;
        FS_TRY(print_key(&writer->scratch, vector->children[0], at, err));
        write_name(writer, text_bytes(&writer->scratch), at == span.offset);
        FS_TRY(json_write(writer, type->fields[1].type, vector->children[1], at, err));
    }
    return close_object(writer, span.length == 0, err);
}

static FsStatus write_array(JsonWriter *writer, const Type *type, const Vector *vector, Span span, FsError *err) {
    text_putc(writer->out, '[');
    for (uint32_t at = span.offset; at < span.offset + span.length; at++) {
        if (at > span.offset) text_putc(writer->out, ',');
        if (writer->options->is_pretty) text_putc(writer->out, ' ');
        FS_TRY(json_write(writer, type->fields[0].type, vector->children[0], at, err));
    }
    text_puts(writer->out, writer->options->is_pretty ? " ]" : "]");
    return arena_check(writer->out->arena, err);
}

/* A date, timestamp or interval. */
static FsStatus write_time(JsonWriter *writer, const Vector *vector, uint32_t row, FsError *err) {
    writer->scratch.size = 0;
    if (vector->type->kind <= TYPE_TIMESTAMP_NTZ)
        FS_TRY(time_write(&writer->scratch, &writer->options->times, &writer->cursor, vector->type,
                          (int64_t)vector_integer_at(vector, row), err));
    else
        value_print(&writer->scratch, vector, row, VALUE_AS_CAST, NULL);
    json_print_string(writer->out, text_bytes(&writer->scratch), writer->options->escaping);
    return FS_OK;
}

FsStatus json_write(JsonWriter *writer, const Type *type, const Vector *vector, uint32_t row, FsError *err) {
    vector = vector_locate(vector, &row);
    switch (vector_is_null(vector, row) ? TYPE_NULL : type->kind) {
    case TYPE_STRUCT: return write_struct(writer, type, vector, row, err);
    case TYPE_MAP: return write_map(writer, type, vector, span_at(vector, row), err);
    case TYPE_ARRAY: return write_array(writer, type, vector, span_at(vector, row), err);
    case TYPE_VARIANT: return variant_to_json(writer->out, variant_at(vector, row), writer->cursor.zone, err);
    case TYPE_NULL: text_puts(writer->out, "null"); break;
    case TYPE_STRING: json_print_string(writer->out, vector_bytes_at(vector, row), writer->options->escaping); break;
    case TYPE_BINARY: json_print_binary(writer->out, vector_bytes_at(vector, row)); break;
    case TYPE_FLOAT:
    case TYPE_DOUBLE:
        json_print_floating(writer->out, vector_floating_at(vector, row), type->kind == TYPE_FLOAT);
        break;
    default:
        if (type->kind >= TYPE_DATE) return write_time(writer, vector, row, err);
        value_print(writer->out, vector, row, VALUE_AS_LEGACY_CAST, NULL);
    }
    return FS_OK;
}
