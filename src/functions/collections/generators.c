/* Generators over arrays and maps. Each gives an array of structs, which an operator turns into rows. */
#include "functions/collections/collection.h"
#include "functions/families.h"

typedef enum Explosion { ELEMENTS_ONLY, WITH_POSITIONS } Explosion;

static const Type *row_type(const Call *call) { return element_of(call->result->type)->type; }

static FsStatus explode_kernel(const Call *call, FsError *err) {
    const Vector *lists = call->args[0];
    const Vector **columns = arena_array(call->arena, const Vector *, row_type(call)->field_count), **next = columns;
    if (call_variant(call) == WITH_POSITIONS) {
        FS_TRY(vector_compact(call->arena, lists, &lists, err));
        *next++ = element_indexes(call->arena, lists);
    }
    for (uint32_t i = 0; i < lists->type->field_count; i++) *next++ = lists->children[i];
    put_spans_of(call, lists);
    call->result->children[0] = vector_of_fields(call->arena, row_type(call), columns, lists->children[0]->length);
    return FS_OK;
}

static FsStatus bind_explode(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *lists = args[0].type;
    FieldList columns = {0};
    if (bound->def->variant == WITH_POSITIONS) list_push(arena, &columns, (Field){"pos", &type_int});
    for (uint32_t i = 0; i < lists->field_count; i++) list_push(arena, &columns, lists->fields[i]);
    if (lists->kind == TYPE_ARRAY) columns.items[columns.count - 1].name = "col";
    bound->result_type = type_array_of_structs(arena, columns.items, columns.count);
    return FS_OK;
}

static FsStatus inline_kernel(const Call *call, FsError *err) {
    const Vector *arrays = call->args[0];
    if (arrays->children[0]->validity) FS_TRY(vector_compact(call->arena, arrays, &arrays, err));
    const Vector *structs = arrays->children[0];
    const Vector **columns = arena_array(call->arena, const Vector *, structs->type->field_count);
    for (uint32_t i = 0; i < structs->type->field_count; i++) columns[i] = vector_field(call->arena, structs, i);
    put_spans_of(call, arrays);
    call->result->children[0] = vector_of_fields(call->arena, row_type(call), columns, structs->length);
    return FS_OK;
}

static FsStatus bind_inline(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Field *element = element_of(args[0].type);
    if (element->type->kind != TYPE_STRUCT) return fail_input_type(arena, 0, "ARRAY<STRUCT>", args[0].type, err);
    const Type *row = element->nullable ? type_as_nullable(arena, element->type) : element->type;
    bound->result_type = type_array(arena, row, false);
    return FS_OK;
}

static FsStatus stack_kernel(const Call *call, FsError *err) {
    const Type *type = row_type(call);
    uint32_t height = (uint32_t)arg_int(call, 0, 0), width = type->field_count;
    const Vector **columns = arena_array(call->arena, const Vector *, width);
    const Vector **parts = arena_array(call->arena, const Vector *, call->arg_count), *pool;
    Picker picker;
    FS_TRY(picker_start(call, (uint64_t)height * call->row_count, &picker, err));
    for (uint32_t column = 0; column < width; column++) {
        uint32_t count = 0;
        for (uint32_t i = 1 + column; i < call->arg_count; i += width) parts[count++] = call->args[i];
        FS_TRY(vectors_concatenate(call->arena, type->fields[column].type, parts, count, &pool, err));
        picker.count = picker.row_start = 0;
        for (uint32_t row = 0; row < call->row_count; row++) {
            for (uint32_t i = 0; i < height; i++) picker_add(&picker, i < count ? i * call->row_count + row : NO_ROW);
            picker_end_row(&picker, row);
        }
        columns[column] = vector_pick(call->arena, pool, picker.picks, picker.count);
    }
    call->result->children[0] = vector_of_fields(call->arena, type, columns, picker.count);
    return FS_OK;
}

/* A column has the type of its first value that is not a bare NULL, and nothing else is cast. */
static FsStatus stack_column_type(Arena *arena, BoundFunction *bound, uint32_t column, uint32_t width, const Type **out,
                                  FsError *err) {
    const Type *type = &type_null;
    for (uint32_t i = 1 + column; i < bound->arg_count; i += width) {
        const Type *given = bound->arg_types[i];
        if (type->kind != TYPE_NULL && given->kind != TYPE_NULL && !type_same(type, given))
            return fs_fail(err, "DATATYPE_MISMATCH.STACK_COLUMN_DIFF_TYPES",
                           "Column %u has values of the types \"%s\" and \"%s\".", column, type_sql_name(arena, type),
                           type_sql_name(arena, given));
        type = coerce_tightest_type(arena, type, given, &bound->settings);
        if (!type) type = type_as_nullable(arena, given);
    }
    for (uint32_t i = 1 + column; i < bound->arg_count; i += width) bound->arg_types[i] = type;
    *out = type;
    return FS_OK;
}

static FsStatus bind_stack(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (args[0].type->kind != TYPE_INT) return fail_input_type(arena, 0, "INT", args[0].type, err);
    int32_t height = vector_is_null(args[0].constant, 0) ? 0 : (int32_t)vector_integer_at(args[0].constant, 0);
    if (height < 1)
        return fs_fail(err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "The number of rows must be positive, not %d.",
                       height);
    uint32_t width = (bound->arg_count - 2) / (uint32_t)height + 1;
    Field *columns = arena_array(arena, Field, width);
    for (uint32_t i = 0; i < width; i++) {
        columns[i] = (Field){arena_printf(arena, "col%u", i), .nullable = true};
        FS_TRY(stack_column_type(arena, bound, i, width, &columns[i].type, err));
    }
    bound->result_type = type_array_of_structs(arena, columns, width);
    return FS_OK;
}

#define UNNESTS (FN_GENERATOR | FN_SEES_NULLS | FN_NEVER_FAILS)
#define EXPLODE .kernel = explode_kernel, .bind = bind_explode, .parameters = "collection"
#define INLINE .kernel = inline_kernel, .bind = bind_inline, .parameters = "input"

/* clang-format off */
const FunctionDef generator_functions[] = {
    {"explode", "array|map -> ?", UNNESTS, EXPLODE, .summary = "A row for each element."},
    {"explode_outer", "array|map -> ?", UNNESTS | FN_OUTER, EXPLODE,
     .summary = "A row for each element, or one of nulls if there is none."},
    {"posexplode", "array|map -> ?", UNNESTS, EXPLODE, .variant = WITH_POSITIONS,
     .summary = "A row for each element, with its position."},
    {"posexplode_outer", "array|map -> ?", UNNESTS | FN_OUTER, EXPLODE, .variant = WITH_POSITIONS,
     .summary = "A row for each element with its position, or one of nulls if there is none."},
    {"inline", "array -> ?", UNNESTS, INLINE, .summary = "A row for each struct in an array."},
    {"inline_outer", "array -> ?", UNNESTS | FN_OUTER, INLINE,
     .summary = "A row for each struct in an array, or one of nulls if there is none."},
    {"stack", "const exact int, any... -> ?", UNNESTS | FN_NEVER_NULL, .kernel = stack_kernel, .bind = bind_stack,
     .summary = "Spreads the values over a number of rows."},
    {0},
};
/* clang-format on */
