/* Matches struct fields by name at any depth, for `unionByName`, `to(schema)` and INSERT. The new value is built as
 * syntax, with lambdas for the elements of arrays and maps, and resolved at the end. */
#include "analyze/analyzer.h"
#include "base/nesting.h"
#include "functions/coercion.h"
#include "text/metadata.h"

typedef struct Reshaper {
    Analyzer *analyzer;
    bool is_exact; /* the result has the model's fields and types and no others */
    bool adds_missing;
    uint32_t depth;
    const char *table; /* that the value is to be stored in, or NULL */
    FieldMatching matching;
    bool casts_freely;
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

static FsStatus fail_store(const Reshaper *reshaper, const char *condition, const char *cause, const char *name) {
    return fs_fail(reshaper->analyzer->err, condition, "Cannot write incompatible data for the table %s: `%s` %s.",
                   reshaper->table, name, cause);
}

static FsStatus check_field_count(const Reshaper *reshaper, Part part, const Type *model) {
    if (!reshaper->table || part.field.type->field_count == model->field_count) return FS_OK;
    if (part.field.type->field_count > model->field_count && reshaper->matching != MATCH_LISTED)
        return fail_store(reshaper, "INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_STRUCT_FIELDS", "has extra fields",
                          part.field.name);
    return fail_store(reshaper,
                      reshaper->matching == MATCH_POSITIONS ? "INCOMPATIBLE_DATA_FOR_TABLE.STRUCT_MISSING_FIELDS"
                                                            : "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA",
                      "lacks fields", part.field.name);
}

static FsStatus reshape_struct(Reshaper *reshaper, Part part, const Type *model, const Expr **out) {
    Analyzer *analyzer = reshaper->analyzer;
    Arena *arena = analyzer->arena;
    const Type *type = part.field.type;
    ExprList args = {0};
    int32_t found;
    FS_TRY(check_field_count(reshaper, part, model));
    for (const Field *wanted = model->fields; wanted < model->fields + model->field_count; wanted++) {
        const Expr *value = null_of(arena, wanted->type);
        found = (int32_t)(wanted - model->fields);
        if (!reshaper->table || reshaper->matching == MATCH_NAMES)
            FS_TRY(find_field(analyzer, type, wanted->name, &found));
        if (found < 0 && reshaper->table)
            return fail_store(reshaper, "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA", "is missing", wanted->name);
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

static const Expr *cast_in_mode(Arena *arena, const Expr *value, const Type *type, CastMode mode) {
    Expr *cast = syntax_node(arena, EXPR_CAST, ARGS(value));
    cast->type = type;
    cast->has_cast_mode = true;
    cast->cast_mode = mode;
    return cast;
}

static bool may_overflow(const Type *from, const Type *to) {
    return type_is_numeric(from) && (type_is_integral(to) ? from->kind > to->kind : to->kind == TYPE_DECIMAL);
}

/* A number that does not fit has an error of its own, which names the column. As a decimal, NaN is null. */
static const Expr *cast_or_overflow(Arena *arena, Part part, const Type *model) {
    const Type *type = part.field.type;
    const char *message =
        arena_printf(arena, "Fail to assign a value of \"%s\" type to the \"%s\" type column `%s` due to an overflow.",
                     type_sql_name(arena, type), type_sql_name(arena, model), part.field.name);
    const Expr *failure =
        syntax_call(arena, "_fail_store", ARGS(typed_string(arena, "overflow"), typed_string(arena, message)));
    const Expr *is_value = syntax_call(arena, "isnotnull", ARGS(part.syntax));
    if (type_is_floating(type) && model->kind == TYPE_DECIMAL)
        is_value = syntax_call(arena, "<",
                               ARGS(syntax_call(arena, "abs", ARGS(part.syntax)),
                                    cast_in_mode(arena, typed_string(arena, "Infinity"), type, CAST_ANSI)));
    return syntax_call(
        arena, "coalesce",
        ARGS(cast_in_mode(arena, part.syntax, model, CAST_TRY), syntax_call(arena, "when", ARGS(is_value, failure))));
}

static FsStatus convert(const Reshaper *reshaper, Part part, const Type *model, const Expr **out) {
    Arena *arena = reshaper->analyzer->arena;
    const Type *type = part.field.type;
    if (reshaper->casts_freely || can_store(type, model)) {
        *out = reshaper->table && may_overflow(type, model) ? cast_or_overflow(arena, part, model)
                                                            : cast_in_mode(arena, part.syntax, model, CAST_ANSI);
        return FS_OK;
    }
    const char *from = type_sql_name(arena, type), *to = type_sql_name(arena, model);
    if (reshaper->table)
        return fail_store(reshaper, "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST",
                          arena_printf(arena, "cannot safely be cast from \"%s\" to \"%s\"", from, to),
                          part.field.name);
    return fs_fail(reshaper->analyzer->err, "INVALID_COLUMN_OR_FIELD_DATA_TYPE",
                   "`%s` is of type \"%s\", and the schema wants \"%s\".", part.field.name, from, to);
}

static FsStatus reshape(Reshaper *reshaper, Part part, const Type *model, const Expr **out) {
    Analyzer *analyzer = reshaper->analyzer;
    const Type *type = part.field.type;
    *out = part.syntax;
    /* A union matches the fields inside a map by position. */
    if (reshaper->is_exact ? type_equal(type, model) : type_same(type, model) || type->kind == TYPE_MAP) return FS_OK;
    if (type->kind == model->kind && type->kind >= TYPE_ARRAY) {
        FS_TRY(nesting_check(++reshaper->depth, analyzer->err));
        Reshaper inner = *reshaper;
        if (type->kind != TYPE_STRUCT && inner.matching == MATCH_LISTED) inner.matching = MATCH_NAMES;
        FS_TRY((type->kind == TYPE_STRUCT ? reshape_struct : reshape_entries)(&inner, part, model, out));
        reshaper->depth--;
    } else if (reshaper->is_exact) {
        FS_TRY(convert(reshaper, part, model, out));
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
    named->metadata = metadata_merge(arena, named->metadata, wanted->metadata);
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

/* Nulls are left to the table: files take them whatever was declared, and a Delta table has its own check. */
FsStatus analyze_store(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    Arena *arena = analyzer->arena;
    Reshaper reshaper = {analyzer, true, .table = node->name, .matching = node->store.matching,
                         .casts_freely = node->store.casts_freely};
    const Type *schema = type_as_nullable(arena, node->store.schema);
    ExprList named = {0};
    for (uint32_t i = 0; i < schema->field_count; i++) {
        const Field *wanted = &schema->fields[i];
        const Expr *column = inputs[0]->output.items[i], *value;
        Part part = {syntax_resolved(arena, column), {wanted->name, type_as_nullable(arena, column->type), true}};
        FS_TRY(reshape(&reshaper, part, wanted->type, &value));
        FS_TRY(resolve_own(analyzer, fit_text(arena, value, wanted), &value));
        list_push(arena, &named, expr_alias(arena, value, wanted->name));
    }
    *out = project_of(analyzer, inputs[0], named);
    return FS_OK;
}
