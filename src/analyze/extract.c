/* `value[key]` and `value.name`. */
#include "analyze/analyzer.h"
#include "functions/collections/collection.h"

static FsStatus find_field(Analyzer *analyzer, const Type *type, const char *name, uint32_t *index) {
    uint32_t matches = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!names_equal(analyzer, type->fields[i].name, name)) continue;
        *index = i;
        matches++;
    }
    return matches == 1 ? FS_OK : fail_field_lookup(analyzer->arena, type, name, matches, analyzer->err);
}

/* From a struct, or from each of an array's. The result keeps the spelling that was asked for. */
static FsStatus extract_field(Analyzer *analyzer, const Expr *value, const Type *type, const Expr *key,
                              const Expr **out) {
    const char *name = arena_string(analyzer->arena, vector_bytes_at(key->value, 0));
    uint32_t index = 0;
    FS_TRY(find_field(analyzer, type, name, &index));
    if (value->type->kind == TYPE_ARRAY)
        return typed_call(analyzer->typer, "array_field",
                          ARGS(value, typed_integer(analyzer->arena, &type_int, index), key), out);
    FS_TRY(typed_field(analyzer->typer, value, index, out));
    Expr *respelled = expr_copy(analyzer->arena, *out);
    respelled->field_name = name;
    *out = respelled;
    return FS_OK;
}

FsStatus extract_value(Analyzer *analyzer, const Expr *value, const Expr *key, const Expr **out) {
    const Type *type = value->type, *holder = type->kind == TYPE_ARRAY ? type->fields[0].type : type;
    bool has_name = key->kind == EXPR_LITERAL && key->type->kind == TYPE_STRING && !vector_is_null(key->value, 0);
    if (has_name && holder->kind == TYPE_STRUCT) return extract_field(analyzer, value, holder, key, out);
    if (type->layout == LAYOUT_LIST)
        return typed_call(analyzer->typer, type->kind == TYPE_MAP ? "map_value" : "array_item", ARGS(value, key), out);
    if (type->kind == TYPE_STRUCT)
        return fs_fail(analyzer->err, "INVALID_EXTRACT_FIELD_TYPE",
                       "A field's name must be a string literal, not \"%s\".", name_of(analyzer, key));
    return fs_fail(analyzer->err, "INVALID_EXTRACT_BASE_FIELD_TYPE",
                   "Can't extract a value from \"%s\": it is \"%s\", not a struct, array or map.",
                   name_of(analyzer, value), type_sql_name(analyzer->arena, type));
}
