/* Types in Spark's JSON, and the schema tree, which uses the same names. */
#include <jansson.h>

#include "base/nesting.h"
#include "text/json/print.h"
#include "text/type_text.h"
#include "text/value_text.h"

static const char *type_name(Arena *arena, const Type *type) {
    static const char *const names[TYPE_STRUCT + 1] = {
        [TYPE_BYTE] = "byte",   [TYPE_SHORT] = "short", [TYPE_INT] = "integer",  [TYPE_LONG] = "long",
        [TYPE_ARRAY] = "array", [TYPE_MAP] = "map",     [TYPE_STRUCT] = "struct"};
    return names[type->kind] ? names[type->kind] : type_simple_name(arena, type);
}

static FsStatus fail_invalid(FsError *err, const char *reason) {
    return fs_fail(err, "INVALID_JSON_DATA_TYPE", "Failed to convert the JSON string to a data type: %s.", reason);
}

static FsStatus read_type(Arena *arena, const json_t *json, const Type **out, FsError *err);

static FsStatus read_field(Arena *arena, const json_t *json, Field *field, FsError *err) {
    const char *name = json_string_value(json_object_get(json, "name"));
    if (!name) return fail_invalid(err, "a field has no name");
    field->name = arena_string(arena, bytes_of(name));
    field->nullable = !json_is_false(json_object_get(json, "nullable"));
    const json_t *metadata = json_object_get(json, "metadata");
    if (json_object_get(metadata, "__COLLATIONS")) return fs_unsupported(err, "The collation of field `%s`", name);
    if (json_object_size(metadata) > 0) {
        size_t size = json_dumpb(metadata, NULL, 0, JSON_COMPACT);
        char *text = arena_zalloc(arena, size + 1);
        json_dumpb(metadata, text, size, JSON_COMPACT);
        field->metadata = text;
    }
    return read_type(arena, json_object_get(json, "type"), &field->type, err);
}

static FsStatus read_struct(Arena *arena, const json_t *list, const Type **out, FsError *err) {
    if (!json_is_array(list)) return fail_invalid(err, "a struct has no fields");
    Field *fields = arena_new_array(arena, Field, json_array_size(list));
    for (size_t i = 0; i < json_array_size(list); i++)
        FS_TRY(read_field(arena, json_array_get(list, i), &fields[i], err));
    *out = type_struct(arena, fields, (uint32_t)json_array_size(list));
    return FS_OK;
}

static FsStatus read_name(Arena *arena, const char *name, const Type **out, FsError *err) {
    SqlLexer lexer;
    FsStatus status = lexer_start(arena, bytes_of(strcmp(name, "null") == 0 ? "void" : name), &lexer, err);
    if (status == FS_OK) status = type_parse_at(&lexer, NULL, out, err);
    if (status != FS_OK && err->exception != EXCEPTION_PARSE) return FS_FAILED;
    if (status == FS_OK && lexer_next(&lexer)->kind == TOKEN_END && (*out)->kind < TYPE_ARRAY) return FS_OK;
    return fail_invalid(err, arena_printf(arena, "'%s' is not a type", name));
}

static FsStatus read_type(Arena *arena, const json_t *json, const Type **out, FsError *err) {
    FS_TRY(nesting_check(0, err));
    if (json_is_string(json)) return read_name(arena, json_string_value(json), out, err);
    const char *kind = json_string_value(json_object_get(json, "type"));
    if (!kind) return fail_invalid(err, "a type is missing");
    if (strcmp(kind, "struct") == 0) return read_struct(arena, json_object_get(json, "fields"), out, err);
    if (strcmp(kind, "udt") == 0) return fs_unsupported(err, "A user-defined type");
    const Type *first, *second;
    if (strcmp(kind, "array") == 0) {
        FS_TRY(read_type(arena, json_object_get(json, "elementType"), &first, err));
        *out = type_array(arena, first, !json_is_false(json_object_get(json, "containsNull")));
        return FS_OK;
    }
    if (strcmp(kind, "map") != 0) return fail_invalid(err, arena_printf(arena, "'%s' is not a nested type", kind));
    FS_TRY(read_type(arena, json_object_get(json, "keyType"), &first, err));
    FS_TRY(read_type(arena, json_object_get(json, "valueType"), &second, err));
    *out = type_map(arena, first, second, !json_is_false(json_object_get(json, "valueContainsNull")));
    return FS_OK;
}

FsStatus type_parse_json(Arena *arena, Bytes text, const Type **out, FsError *err) {
    json_error_t problem;
    json_t *json = json_loadb(text.size ? text.data : "", text.size, JSON_DECODE_ANY, &problem);
    if (!json) return fail_invalid(err, problem.text);
    FsStatus status = read_type(arena, json, out, err);
    json_decref(json);
    return status;
}

static const char *boolean_name(bool value) { return value ? "true" : "false"; }

static void write_type(TextBuffer *out, const Type *type) {
    const Field *fields = type->fields;
    if (type->kind == TYPE_ARRAY) {
        text_puts(out, "{\"type\":\"array\",\"elementType\":");
        write_type(out, fields[0].type);
        text_printf(out, ",\"containsNull\":%s}", boolean_name(fields[0].nullable));
    } else if (type->kind == TYPE_MAP) {
        text_puts(out, "{\"type\":\"map\",\"keyType\":");
        write_type(out, fields[0].type);
        text_puts(out, ",\"valueType\":");
        write_type(out, fields[1].type);
        text_printf(out, ",\"valueContainsNull\":%s}", boolean_name(fields[1].nullable));
    } else if (type->kind == TYPE_STRUCT) {
        text_puts(out, "{\"type\":\"struct\",\"fields\":[");
        for (uint32_t i = 0; i < type->field_count; i++) {
            text_puts(out, i > 0 ? ",{\"name\":" : "{\"name\":");
            json_print_string(out, bytes_of(fields[i].name), ESCAPE_FEWEST);
            text_puts(out, ",\"type\":");
            write_type(out, fields[i].type);
            text_printf(out, ",\"nullable\":%s,\"metadata\":%s}", boolean_name(fields[i].nullable),
                        fields[i].metadata ? fields[i].metadata : "{}");
        }
        text_puts(out, "]}");
    } else {
        text_printf(out, "\"%s\"", type_name(out->arena, type));
    }
}

const char *type_to_json(Arena *arena, const Type *type) {
    TextBuffer out = text_make(arena);
    write_type(&out, type);
    return text_string(&out);
}

static void write_branches(TextBuffer *out, const Type *type, int depth, int max_depth) {
    if (type->kind < TYPE_ARRAY || (max_depth > 0 && depth >= max_depth)) return;
    const char *flag = type->kind == TYPE_ARRAY ? "containsNull"
                       : type->kind == TYPE_MAP ? "valueContainsNull"
                                                : "nullable";
    for (uint32_t i = 0; i < type->field_count; i++) {
        const Field *field = &type->fields[i];
        for (int level = 0; level <= depth; level++) text_puts(out, level == 0 ? " |" : "    |");
        text_puts(out, "-- ");
        one_line_print(out, bytes_of(field->name));
        text_printf(out, ": %s", type_name(out->arena, field->type));
        if (type->kind != TYPE_MAP || i > 0) text_printf(out, " (%s = %s)", flag, boolean_name(field->nullable));
        text_putc(out, '\n');
        write_branches(out, field->type, depth + 1, max_depth);
    }
}

const char *type_to_tree(Arena *arena, const Type *schema, int max_depth) {
    TextBuffer out = text_make(arena);
    text_puts(&out, "root\n");
    write_branches(&out, schema, 0, max_depth);
    return text_string(&out);
}
