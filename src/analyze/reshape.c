/* Matches struct fields by name at any depth, for `unionByName` and `to(schema)`. The new value is built as syntax,
 * with lambdas for the elements of arrays and maps, and resolved at the end. */
#include <jansson.h>
#include <stdlib.h>

#include "analyze/analyzer.h"
#include "base/nesting.h"
#include "functions/coercion.h"

typedef struct Reshaper {
    Analyzer *analyzer;
    bool is_exact; /* the result has the model's fields and types and no others */
    bool adds_missing;
    uint32_t depth;
} Reshaper;

/* A value that is not resolved, with what is known of it. The field's name is its path. */
typedef struct Part {
    const Expr *syntax;
    Field field;
} Part;

static FsStatus reshape(Reshaper *reshaper, Part part, const Type *model, const Expr **out);

static const Expr *null_of(Arena *arena, const Type *type) { return syntax_resolved(arena, typed_null(arena, type)); }

/* `*out` is -1 if there is none. */
static FsStatus find_field(Analyzer *analyzer, const Type *type, const char *name, int32_t *out) {
    *out = -1;
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!names_equal(analyzer, type->fields[i].name, name)) continue;
        if (*out >= 0)
            return fs_fail(analyzer->err, "AMBIGUOUS_COLUMN_OR_FIELD", "Several columns or fields are named `%s`.",
                           name);
        *out = (int32_t)i;
    }
    return FS_OK;
}

static Part field_of(Arena *arena, Part whole, uint32_t index) {
    Field field = whole.field.type->fields[index];
    const Expr *syntax = syntax_node(arena, EXPR_EXTRACT, ARGS(whole.syntax, typed_string(arena, field.name)));
    field.name = arena_printf(arena, "%s.%s", whole.field.name, field.name);
    return (Part){syntax, field};
}

static FsStatus reshape_field(Reshaper *reshaper, Part part, const Field *wanted, const Expr **out) {
    if (reshaper->is_exact && part.field.nullable && !wanted->nullable)
        return fs_fail(reshaper->analyzer->err, "NULLABLE_COLUMN_OR_FIELD",
                       "`%s` can be null, but the schema does not allow that.", part.field.name);
    return reshape(reshaper, part, wanted->type, out);
}

static FsStatus reshape_struct(Reshaper *reshaper, Part part, const Type *model, const Expr **out) {
    Analyzer *analyzer = reshaper->analyzer;
    Arena *arena = analyzer->arena;
    const Type *type = part.field.type;
    ExprList args = {0};
    int32_t found;
    for (const Field *wanted = model->fields; wanted < model->fields + model->field_count; wanted++) {
        const Expr *value = null_of(arena, wanted->type);
        FS_TRY(find_field(analyzer, type, wanted->name, &found));
        if (found >= 0)
            FS_TRY(reshape_field(reshaper, field_of(arena, part, (uint32_t)found), wanted, &value));
        else if (reshaper->is_exact ? !wanted->nullable : !reshaper->adds_missing)
            return fs_fail(analyzer->err, reshaper->is_exact ? "UNRESOLVED_FIELD.WITH_SUGGESTION" : "FIELD_NOT_FOUND",
                           "The struct `%s` has no field `%s`.", part.field.name, wanted->name);
        list_push(arena, &args, typed_string(arena, wanted->name));
        list_push(arena, &args, value);
    }
    for (uint32_t i = 0; !reshaper->is_exact && i < type->field_count; i++) {
        FS_TRY(find_field(analyzer, model, type->fields[i].name, &found));
        if (found >= 0) continue;
        list_push(arena, &args, typed_string(arena, type->fields[i].name));
        list_push(arena, &args, field_of(arena, part, i).syntax);
    }
    *out = syntax_call(arena, "named_struct", args);
    if (part.field.nullable)
        *out = syntax_call(arena, "when", ARGS(syntax_call(arena, "isnotnull", ARGS(part.syntax)), *out));
    return FS_OK;
}

/* An array's elements, or a map's keys and then its values. */
static FsStatus reshape_entries(Reshaper *reshaper, Part part, const Type *model, const Expr **out) {
    Arena *arena = reshaper->analyzer->arena;
    const Type *type = part.field.type;
    bool is_map = type->kind == TYPE_MAP;
    NameList variables = {0};
    for (uint32_t i = 0; i < type->field_count; i++)
        list_push(arena, &variables, arena_printf(arena, "%s%u", type->fields[i].name, reshaper->depth));
    *out = part.syntax;
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (reshaper->is_exact && type->fields[i].nullable && !model->fields[i].nullable)
            return fs_fail(reshaper->analyzer->err,
                           is_map ? "NOT_NULL_CONSTRAINT_VIOLATION.MAP_VALUE"
                                  : "NOT_NULL_CONSTRAINT_VIOLATION.ARRAY_ELEMENT",
                           "`%s` can hold nulls, but the schema does not allow that.", part.field.name);
        Part entry = {syntax_name(arena, variables.items[i]), field_of(arena, part, i).field};
        const Expr *body;
        FS_TRY(reshape(reshaper, entry, model->fields[i].type, &body));
        if (body == entry.syntax) continue;
        Expr *lambda = syntax_node(arena, EXPR_LAMBDA, ARGS(body));
        lambda->parts = variables;
        *out = syntax_call(arena,
                           !is_map  ? "transform"
                           : i == 0 ? "transform_keys"
                                    : "transform_values",
                           ARGS(*out, lambda));
    }
    return FS_OK;
}

/* Whether an INSERT would make this cast. */
static bool can_store(const Type *from, const Type *to) {
    if (from->kind == TYPE_NULL || (from->kind == to->kind && !type_is_nested(from))) return true;
    if (to->kind == TYPE_STRING) return from->kind < TYPE_ARRAY;
    return (type_is_numeric(from) && type_is_numeric(to)) || (type_is_datetime(from) && type_is_datetime(to));
}

static FsStatus reshape(Reshaper *reshaper, Part part, const Type *model, const Expr **out) {
    Analyzer *analyzer = reshaper->analyzer;
    const Type *type = part.field.type;
    *out = part.syntax;
    /* A union matches the fields inside a map by position. */
    if (reshaper->is_exact ? type_equal(type, model) : type_same(type, model) || type->kind == TYPE_MAP) return FS_OK;
    if (type->kind == model->kind && type->kind >= TYPE_ARRAY) {
        FS_TRY(nesting_check(++reshaper->depth, analyzer->err));
        FS_TRY((type->kind == TYPE_STRUCT ? reshape_struct : reshape_entries)(reshaper, part, model, out));
        reshaper->depth--;
    } else if (reshaper->is_exact) {
        if (!can_store(type, model))
            return fs_fail(analyzer->err, "INVALID_COLUMN_OR_FIELD_DATA_TYPE",
                           "`%s` is of type \"%s\", and the schema wants \"%s\".", part.field.name,
                           type_sql_name(analyzer->arena, type), type_sql_name(analyzer->arena, model));
        Expr *cast = syntax_node(analyzer->arena, EXPR_CAST, ARGS(part.syntax));
        cast->type = model;
        cast->has_cast_mode = true;
        cast->cast_mode = CAST_ANSI;
        *out = cast;
    }
    return FS_OK;
}

static Part part_of(Arena *arena, const Expr *column) {
    return (Part){syntax_resolved(arena, column), {column->name, column->type, column->nullable}};
}

FsStatus align_fields(Analyzer *analyzer, const Expr *value, const Type *model, bool adds_missing, const Expr **out) {
    FS_TRY(reshape(&(Reshaper){analyzer, false, adds_missing}, part_of(analyzer->arena, value), model, out));
    return resolve_own(analyzer, *out, out);
}

static const char *merged_metadata(Arena *arena, const char *old, const char *new) {
    if (!old || !new) return old ? old : new;
    json_t *merged = json_loads(old, 0, NULL), *added = json_loads(new, 0, NULL);
    char *text = json_object_update(merged, added) == 0 ? json_dumps(merged, JSON_COMPACT) : NULL;
    const char *kept = text ? arena_string(arena, bytes_of(text)) : new;
    free(text);
    json_decref(merged);
    json_decref(added);
    return kept;
}

static FsStatus column_for(Analyzer *analyzer, const Plan *input, const Type *schema, const Field *wanted,
                           const Expr **out) {
    Arena *arena = analyzer->arena;
    int32_t found;
    FS_TRY(find_field(analyzer, schema, wanted->name, &found));
    if (found < 0 && !wanted->nullable)
        return fail_unresolved(analyzer, (NameList){(const char **)&wanted->name, 1}, input->output);
    const Expr *column = found < 0 ? NULL : input->output.items[found], *value = null_of(arena, wanted->type);
    if (column) FS_TRY(reshape_field(&(Reshaper){analyzer, true}, part_of(arena, column), wanted, &value));
    FS_TRY(resolve_own(analyzer, value, &value));
    /* A column that keeps its values keeps its id, so that `df.x` still finds it. */
    Expr *named = value == column ? expr_copy(arena, column) : expr_alias(arena, value, wanted->name);
    named->name = wanted->name;
    named->metadata = merged_metadata(arena, named->metadata, wanted->metadata);
    *out = named;
    return FS_OK;
}

FsStatus analyze_to_schema(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    const Type *schema = plan_schema(analyzer->arena, inputs[0]);
    ExprList named = {arena_array(analyzer->arena, const Expr *, node->schema->field_count), node->schema->field_count};
    for (uint32_t i = 0; i < named.count; i++)
        FS_TRY(column_for(analyzer, inputs[0], schema, &node->schema->fields[i], &named.items[i]));
    *out = project_of(analyzer, inputs[0], named);
    return FS_OK;
}
