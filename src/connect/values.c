/* Single values as literals, which is how observed metrics travel. */
#include "base/utf8.h"
#include "connect/types.h"
#include "text/value_text.h"

typedef Pb__Expression__Literal Literal;

#define KIND(name) PB__EXPRESSION__LITERAL__LITERAL_TYPE_##name

/* Of one child of an array or a map, or of all the children of a struct. */
static FsStatus parts_to_proto(Arena *arena, const Vector *vector, uint32_t row, uint32_t child, Literal ***parts,
                               size_t *count, FsError *err) {
    bool is_struct = vector->type->kind == TYPE_STRUCT;
    Span span = is_struct ? (Span){row, vector->type->field_count} : ((const Span *)vector->values)[row];
    *parts = arena_array(arena, Literal *, *count = span.length);
    for (uint32_t i = 0; i < span.length; i++)
        FS_TRY(value_to_proto(arena, vector->children[is_struct ? i : child], is_struct ? row : span.offset + i,
                              &(*parts)[i], err));
    return FS_OK;
}

static FsStatus nested_to_proto(Arena *arena, const Vector *vector, uint32_t row, Literal *literal, FsError *err) {
    const Type *type = vector->type;
    if (type->kind == TYPE_STRUCT) {
        Pb__Expression__Literal__Struct *fields = proto_choose(arena, &literal->base, KIND(STRUCT));
        fields->struct_type = type_to_proto(arena, type);
        return parts_to_proto(arena, vector, row, 0, &fields->elements, &fields->n_elements, err);
    }
    if (type->kind == TYPE_ARRAY) {
        Pb__Expression__Literal__Array *array = proto_choose(arena, &literal->base, KIND(ARRAY));
        array->element_type = type_to_proto(arena, type->fields[0].type);
        return parts_to_proto(arena, vector, row, 0, &array->elements, &array->n_elements, err);
    }
    Pb__Expression__Literal__Map *map = proto_choose(arena, &literal->base, KIND(MAP));
    map->key_type = type_to_proto(arena, type->fields[0].type);
    map->value_type = type_to_proto(arena, type->fields[1].type);
    FS_TRY(parts_to_proto(arena, vector, row, 0, &map->keys, &map->n_keys, err));
    return parts_to_proto(arena, vector, row, 1, &map->values, &map->n_values, err);
}

FsStatus value_to_proto(Arena *arena, const Vector *vector, uint32_t row, Literal **out, FsError *err) {
    static const Pb__Expression__Literal__LiteralTypeCase kinds[TYPE_STRUCT + 1] = {
        [TYPE_BOOLEAN] = KIND(BOOLEAN),
        [TYPE_BYTE] = KIND(BYTE),
        [TYPE_SHORT] = KIND(SHORT),
        [TYPE_INT] = KIND(INTEGER),
        [TYPE_LONG] = KIND(LONG),
        [TYPE_FLOAT] = KIND(FLOAT),
        [TYPE_DOUBLE] = KIND(DOUBLE),
        [TYPE_STRING] = KIND(STRING),
        [TYPE_BINARY] = KIND(BINARY),
        [TYPE_DATE] = KIND(DATE),
        [TYPE_TIMESTAMP] = KIND(TIMESTAMP),
        [TYPE_TIMESTAMP_NTZ] = KIND(TIMESTAMP_NTZ),
        [TYPE_YEAR_MONTH] = KIND(YEAR_MONTH_INTERVAL),
        [TYPE_DAY_TIME] = KIND(DAY_TIME_INTERVAL)};
    vector = vector_locate(vector, &row);
    const Type *type = vector->type;
    Literal *literal = *out = proto_new(arena, &pb__expression__literal__descriptor);
    literal->literal_type_case = kinds[type->kind];
    /* Kinds of one width share their place in the message. */
    if (vector_is_null(vector, row)) {
        literal->literal_type_case = PB__EXPRESSION__LITERAL__LITERAL_TYPE_NULL;
        literal->null = type_to_proto(arena, type);
    } else if (type->kind >= TYPE_ARRAY) {
        return nested_to_proto(arena, vector, row, literal, err);
    } else if (type->kind == TYPE_DECIMAL) {
        TextBuffer digits = text_make(arena);
        value_print(&digits, vector, row, VALUE_AS_CAST, NULL);
        Pb__Expression__Literal__Decimal *decimal = proto_choose(arena, &literal->base, KIND(DECIMAL));
        decimal->value = to_proto(text_bytes(&digits));
    } else if (!literal->literal_type_case) {
        return fs_unsupported(err, "An observed metric of the type %s", type_sql_name(arena, type));
    } else if (type->layout == LAYOUT_STRING) {
        Bytes bytes = vector_bytes_at(vector, row);
        literal->binary = to_proto(type->kind == TYPE_STRING ? utf8_repair(arena, bytes) : bytes);
    } else if (type->layout <= LAYOUT_INT32) {
        literal->integer = (int32_t)vector_integer_at(vector, row);
    } else {
        memcpy(&literal->long_, (const char *)vector->values + row * layout_width(type->layout),
               layout_width(type->layout));
    }
    return FS_OK;
}
