/* A cast from variants works a column at a time: it sorts the values by what they hold, and gives each sort to the
 * ordinary cast from that type. */
#include "functions/documents/variant_cast.h"

#include "base/nesting.h"
#include "base/utf8.h"
#include "functions/cast_kernels.h"
#include "functions/collections/collection.h"
#include "functions/string_kernels.h"
#include "text/json/variants.h"

enum { MAX_QUOTED_BYTES = 1000 };

/* A sort is a TypeKind, or FIRST_DECIMAL plus a decimal's scale. */
enum { FIRST_DECIMAL = TYPE_STRUCT + 1, SORT_COUNT = FIRST_DECIMAL + DECIMAL_MAX_PRECISION + 1 };

FsStatus vector_of_variants(Arena *arena, const Variant *variants, uint32_t count, const Vector **out, FsError *err) {
    Vector *vector = vector_new(arena, &type_variant, count);
    for (uint32_t i = 0; i < 2; i++) vector->children[i] = vector_new(arena, &type_binary, count);
    for (uint32_t row = 0; row < count; row++) {
        VariantNode node = {0};
        if (variants[row].value.data)
            FS_TRY(variant_read(variants[row], &node, err));
        else
            vector_set_null(arena, vector, row);
        Bytes parts[] = {node.whole.value, node.whole.metadata};
        for (uint32_t i = 0; i < 2; i++)
            ((StringView *)vector->children[i]->values)[row] = string_borrow(parts[i].data, parts[i].size);
    }
    *out = vector;
    return FS_OK;
}

/* In a `try_` form it only returns, and the caller leaves a null. */
static FsStatus refuse(const Call *call, const VariantNode *node, const Type *to, FsError *err) {
    if (call->function->mode == CAST_TRY) return FS_OK;
    TextBuffer json = text_make(call->arena);
    FS_TRY(variant_to_json(&json, node->whole, call->function->settings.zone, err));
    Bytes quoted = utf8_cut(text_bytes(&json), MAX_QUOTED_BYTES);
    return fs_fail(err, "INVALID_VARIANT_CAST",
                   "The variant value `%.*s` cannot be cast into \"%s\". Use `try_variant_get` to get NULL instead.",
                   (int)quoted.size, quoted.data, type_sql_name(call->arena, to));
}

/* NULL if the sort cannot become `to`. Arrays and objects become strings as their JSON. */
static const Type *type_of_sort(Arena *arena, int sort, const Type *to) {
    const Type *type = sort < FIRST_DECIMAL ? variant_scalar_type((TypeKind)sort)
                                            : type_decimal(arena, DECIMAL_MAX_PRECISION, sort - FIRST_DECIMAL);
    if (!type) return to->kind == TYPE_STRING ? to : NULL;
    return cast_is_allowed(type, to, CAST_ANSI) ? type : NULL;
}

/* Unlike a cast, Spark refuses a number of seconds that no timestamp holds. */
static bool overflows_timestamp(const VariantNode *node) {
    if (node->kind != TYPE_LONG && node->kind != TYPE_DECIMAL) return false;
    Decimal seconds = node->kind == TYPE_LONG ? (Decimal){variant_integer(node)} : variant_decimal(node);
    Int128 micros;
    return !decimal_rescale(seconds, 6, ROUND_DOWN, &micros) || micros != (int64_t)micros;
}

static FsStatus put_node(const Call *call, uint32_t row, const VariantNode *node, FsError *err) {
    if (node->kind == TYPE_ARRAY || node->kind == TYPE_STRUCT) {
        TextBuffer json = text_make(call->arena);
        FS_TRY(variant_to_json(&json, node->whole, call->function->settings.zone, err));
        FS_TRY(check_text_size(call, &json, err));
        return put_borrowed(call, row, text_bytes(&json));
    }
    if (call->result->type->layout == LAYOUT_STRING) return put_borrowed(call, row, node->payload);
    if (type_is_floating(call->result->type)) return put_floating(call, row, variant_floating(node));
    return put_integer(call, row, node->kind == TYPE_DECIMAL ? variant_decimal(node).unscaled : variant_integer(node));
}

static FsStatus cast_sort(const Call *call, const VariantNode *nodes, IndexList rows, int sort, const Type *to,
                          const Vector **out, FsError *err) {
    const Type *from = type_of_sort(call->arena, sort, to);
    if (!from) {
        *out = vector_new_nulls(call->arena, to, rows.count);
        return FS_OK;
    }
    Call gather = *call;
    gather.result = vector_new(call->arena, from, rows.count);
    for (uint32_t i = 0; i < rows.count; i++) {
        const VariantNode *node = &nodes[rows.items[i]];
        bool overflows = to->kind == TYPE_TIMESTAMP && overflows_timestamp(node);
        FS_TRY(overflows ? put_null(&gather, i) : put_node(&gather, i, node, err));
    }
    BoundFunction *cast;
    FS_TRY(cast_bind_allowed(call->arena, from, to, CAST_TRY, &call->function->settings, &cast, err));
    return cast_child(call, cast, gather.result, out, err);
}

static FsStatus cast_to_scalars(const Call *call, const VariantNode *nodes, uint32_t count, const Type *to,
                                const Vector **out, FsError *err) {
    IndexList rows[SORT_COUNT] = {0};
    for (uint32_t row = 0; row < count; row++) {
        const VariantNode *node = &nodes[row];
        int sort = node->kind == TYPE_DECIMAL ? FIRST_DECIMAL + variant_decimal(node).scale : (int)node->kind;
        if (node->kind != TYPE_NULL) list_push(call->arena, &rows[sort], row);
    }
    LIST_OF(VectorPiece) pieces = {0};
    for (int sort = 0; sort < SORT_COUNT; sort++) {
        if (rows[sort].count == 0) continue;
        VectorPiece piece = {.rows = rows[sort].items};
        FS_TRY(cast_sort(call, nodes, rows[sort], sort, to, &piece.values, err));
        list_push(call->arena, &pieces, piece);
    }
    FS_TRY(vector_assemble(call->arena, to, count, pieces.items, pieces.count, out, err));
    for (uint32_t row = 0; (*out)->validity && row < count; row++)
        if (nodes[row].kind != TYPE_NULL && vector_is_null(*out, row)) FS_TRY(refuse(call, &nodes[row], to, err));
    return FS_OK;
}

static FsStatus cast_variants(const Call *call, const Variant *variants, uint32_t count, const Type *to,
                              const Vector **out, FsError *err);

static FsStatus fill_structs(const Call *call, const VariantNode *nodes, Vector *structs, FsError *err) {
    const Type *type = structs->type;
    Variant *values = arena_new_array(call->arena, Variant, structs->length);
    for (uint32_t i = 0; i < type->field_count; i++) {
        Bytes name = bytes_of(type->fields[i].name);
        for (uint32_t row = 0; row < structs->length; row++)
            if (!vector_is_null(structs, row)) FS_TRY(variant_field(&nodes[row], name, &values[row], err));
        FS_TRY(cast_variants(call, values, structs->length, type->fields[i].type, &structs->children[i], err));
    }
    return FS_OK;
}

static FsStatus fill_lists(const Call *call, const VariantNode *nodes, Vector *lists, FsError *err) {
    VariantItems items;
    FS_TRY(variant_items(call->arena, nodes, lists, &items, err));
    uint32_t last = lists->type->field_count - 1;
    lists->children[0] = items.keys;
    return cast_variants(call, items.values, items.keys->length, lists->type->fields[last].type, &lists->children[last],
                         err);
}

FsStatus variant_items(Arena *arena, const VariantNode *nodes, Vector *lists, VariantItems *out, FsError *err) {
    uint64_t total = 0;
    for (uint32_t row = 0; row < lists->length; row++) {
        ((Span *)lists->values)[row] = (Span){(uint32_t)total, vector_is_null(lists, row) ? 0 : nodes[row].count};
        total += span_at(lists, row).length;
    }
    FS_TRY(check_element_count(total, err));
    FS_TRY(arena_try_alloc(arena, (total + 1) * sizeof(Variant), &out->values, err));
    out->keys = vector_new(arena, &type_string, (uint32_t)total);
    for (uint32_t row = 0, at = 0; row < lists->length; row++) {
        for (uint32_t i = 0; i < span_at(lists, row).length; i++, at++) {
            Bytes key = {0};
            if (nodes[row].kind == TYPE_STRUCT)
                FS_TRY(variant_key(&nodes[row], i, &key, err));
            else
                vector_set_null(arena, out->keys, at);
            ((StringView *)out->keys->values)[at] = string_borrow(key.data, key.size);
            FS_TRY(variant_child(&nodes[row], i, &out->values[at], err));
        }
    }
    return FS_OK;
}

FsStatus variants_read(Arena *arena, const Variant *variants, uint32_t count, const VariantNode **out, FsError *err) {
    VariantNode *nodes;
    FS_TRY(arena_try_alloc(arena, ((size_t)count + 1) * sizeof(*nodes), &nodes, err));
    for (uint32_t row = 0; row < count; row++) {
        if (variants[row].value.data)
            FS_TRY(variant_read(variants[row], &nodes[row], err));
        else
            nodes[row] = (VariantNode){TYPE_NULL};
    }
    *out = nodes;
    return FS_OK;
}

static FsStatus cast_variants(const Call *call, const Variant *variants, uint32_t count, const Type *to,
                              const Vector **out, FsError *err) {
    FS_TRY(nesting_check(0, err));
    if (to->kind == TYPE_VARIANT) return vector_of_variants(call->arena, variants, count, out, err);
    const VariantNode *nodes;
    FS_TRY(variants_read(call->arena, variants, count, &nodes, err));
    if (!type_is_nested(to)) return cast_to_scalars(call, nodes, count, to, out, err);
    Vector *nested = vector_new(call->arena, to, count);
    for (uint32_t row = 0; row < count; row++) {
        if (nodes[row].kind == (to->kind == TYPE_ARRAY ? TYPE_ARRAY : TYPE_STRUCT)) continue;
        if (nodes[row].kind != TYPE_NULL) FS_TRY(refuse(call, &nodes[row], to, err));
        vector_set_null(call->arena, nested, row);
    }
    *out = nested;
    return (to->kind == TYPE_STRUCT ? fill_structs : fill_lists)(call, nodes, nested, err);
}

FsStatus put_variants_cast(const Call *call, const Variant *variants, FsError *err) {
    const Vector *values;
    FS_TRY(cast_variants(call, variants, call->row_count, call->result->type, &values, err));
    return put_vector(call, values);
}

Variant *arg_variants(const Call *call) {
    Variant *variants = arena_array(call->arena, Variant, call->row_count);
    for (uint32_t row = 0; row < call->row_count; row++) variants[row] = variant_at(call->args[0], row);
    return variants;
}

FsStatus from_variant_kernel(const Call *call, FsError *err) {
    return put_variants_cast(call, arg_variants(call), err);
}

FsStatus to_variant_kernel(const Call *call, FsError *err) {
    VariantBuilder builder = variant_builder_make(call->arena);
    VectorBuilder *variants = builder_new(call->arena, &type_variant);
    for (uint32_t row = 0; row < call->row_count; row++) {
        FS_TRY(variant_add_value(&builder, call->function->arg_types[0], call->args[0], row, err));
        FS_TRY(variant_builder_finish(&builder, variants, err));
    }
    return put_vector(call, &variants->vector);
}
