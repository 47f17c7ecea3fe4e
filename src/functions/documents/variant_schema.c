/* `schema_of_variant`, of one value or of a group. */
#include "data/variant.h"
#include "functions/aggregate.h"
#include "functions/families.h"
#include "text/json/schema.h"
#include "text/type_text.h"

static FsStatus infer(Arena *arena, Variant variant, const Type **out, FsError *err) {
    VariantNode node;
    FS_TRY(variant_read(variant, &node, err));
    Field *fields = arena_array(arena, Field, node.kind == TYPE_STRUCT ? node.count : 0);
    const Type *element = &type_null, *inner;
    for (uint32_t i = 0; i < node.count; i++) {
        Bytes key;
        FS_TRY(variant_child(&node, i, &variant, err));
        FS_TRY(infer(arena, variant, &inner, err));
        if (node.kind == TYPE_ARRAY) {
            element = json_merge_types(arena, element, inner, &type_variant);
        } else {
            FS_TRY(variant_key(&node, i, &key, err));
            fields[i] = (Field){arena_string(arena, key), inner, true};
        }
        FS_TRY(arena_check(arena, err));
    }
    Decimal decimal = node.kind == TYPE_DECIMAL ? variant_decimal(&node) : (Decimal){0};
    *out = node.kind == TYPE_STRUCT  ? type_struct(arena, fields, node.count)
           : node.kind == TYPE_ARRAY ? type_array(arena, element, true)
           : node.kind == TYPE_DECIMAL
               ? decimal_type_holding(arena, decimal_digit_count(decimal.unscaled), decimal.scale)
               : variant_scalar_type(node.kind);
    return FS_OK;
}

static FsStatus type_of_variant(Arena *arena, Variant variant, const Type **out, FsError *err) {
    FS_TRY(variant_check(variant, err));
    return infer(arena, variant, out, err);
}

static void print_type(TextBuffer *out, const Type *type) {
    if (type->kind != TYPE_STRUCT && type->kind != TYPE_ARRAY) {
        text_puts(out, type_sql_name(out->arena, type));
        return;
    }
    text_puts(out, type->kind == TYPE_ARRAY ? "ARRAY<" : "OBJECT<");
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (i > 0) text_puts(out, ", ");
        if (type->kind == TYPE_STRUCT) {
            identifier_print(out, type->fields[i].name, false);
            text_puts(out, ": ");
        }
        print_type(out, type->fields[i].type);
    }
    text_putc(out, '>');
}

static FsStatus put_type(const Call *call, uint32_t row, const Type *type) {
    TextBuffer text = text_make(call->arena);
    print_type(&text, type);
    return put_borrowed(call, row, text_bytes(&text));
}

static FsStatus schema_rule(const Call *call, uint32_t row, FsError *err) {
    const Type *type;
    FS_TRY(type_of_variant(call->arena, variant_at(call->args[0], row), &type, err));
    return put_type(call, row, type);
}

static const Type *type_in(const void *state) {
    const Type *type = *(const Type *const *)state;
    return type ? type : &type_null;
}

/* Most rows add nothing, so a type is made again in the states' arena only if it changes the state. */
static FsStatus absorb(const AggregateCall *call, bool is_saved, FsError *err) {
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (vector_is_null(call->args[0], row)) continue;
        const Type **state = aggregate_state(call, row), *type = NULL;
        ArenaMark mark = arena_mark(call->state_arena);
        FS_TRY(is_saved ? type_parse_ddl(call->state_arena, vector_bytes_at(call->args[0], row), NULL, &type, err)
                        : type_of_variant(call->state_arena, variant_at(call->args[0], row), &type, err));
        type = json_merge_types(call->state_arena, type_in(state), type, &type_variant);
        if (type == type_in(state))
            arena_rewind(call->state_arena, mark);
        else
            *state = type;
    }
    return FS_OK;
}

static FsStatus update_schemas(const AggregateCall *call, FsError *err) { return absorb(call, false, err); }
static FsStatus merge_schemas(const AggregateCall *call, FsError *err) { return absorb(call, true, err); }

static FsStatus save_rule(const Call *call, uint32_t row, const void *state, FsError *err) {
    return put_borrowed(call, row, bytes_of(type_sql_name(call->arena, type_in(state))));
}

static FsStatus save_schemas(const AggregateCall *call, const Vector **out, FsError *err) {
    return finish_each(call, save_rule, out, err);
}

static FsStatus finish_rule(const Call *call, uint32_t row, const void *state, FsError *err) {
    return put_type(call, row, type_in(state));
}

static FsStatus finish_schemas(const AggregateCall *call, const Vector **out, FsError *err) {
    return finish_each(call, finish_rule, out, err);
}

static const AggregateOps schema_ops = {sizeof(const Type *), .update = update_schemas, .save = save_schemas,
                                        .merge = merge_schemas, .finish = finish_schemas};

/* clang-format off */
const FunctionDef variant_schema_functions[] = {
    {"schema_of_variant", "variant -> string", .rule = schema_rule, .summary = "The type of what a variant holds."},
    {"schema_of_variant_agg", "variant -> string", FN_NEVER_NULL, .aggregate = &schema_ops, .is_aggregate = true,
     .summary = "The type that holds all the variants."},
    {0},
};
/* clang-format on */
