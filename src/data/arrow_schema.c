#include "data/arrow_schema.h"

#include <stdlib.h>

#include "base/nesting.h"
#include "base/utf8.h"
#include "data/arrow_format.h"

/* Each kind's Arrow type, with its slots. Reading takes the first row that matches. */
static const struct {
    ArrowKind arrow;
    const Type *plain; /* NULL: the type has parameters */
    size_t slot_count;
    int64_t slots[2];
} kinds[] = {
    [TYPE_NULL] = {ARROW_NULL, &type_null},
    [TYPE_BOOLEAN] = {ARROW_BOOL, &type_boolean},
    [TYPE_BYTE] = {ARROW_INT, &type_byte, 2, {8, true}},
    [TYPE_SHORT] = {ARROW_INT, &type_short, 2, {16, true}},
    [TYPE_INT] = {ARROW_INT, &type_int, 2, {32, true}},
    [TYPE_LONG] = {ARROW_INT, &type_long, 2, {64, true}},
    [TYPE_FLOAT] = {ARROW_FLOATING_POINT, &type_float, 1, {ARROW_SINGLE}},
    [TYPE_DOUBLE] = {ARROW_FLOATING_POINT, &type_double, 1, {ARROW_DOUBLE}},
    [TYPE_DECIMAL] = {ARROW_DECIMAL, NULL, 2},
    [TYPE_STRING] = {ARROW_UTF8, &type_string},
    [TYPE_BINARY] = {ARROW_BINARY, &type_binary},
    [TYPE_DATE] = {ARROW_DATE, &type_date, 1, {ARROW_DAY}},
    [TYPE_TIMESTAMP] = {ARROW_TIMESTAMP, &type_timestamp, 2, {ARROW_MICROSECOND, FLAT_LATER}},
    [TYPE_TIMESTAMP_NTZ] = {ARROW_TIMESTAMP, &type_timestamp_ntz, 2, {ARROW_MICROSECOND, FLAT_ABSENT}},
    [TYPE_YEAR_MONTH] = {ARROW_INTERVAL, &type_year_month, 1, {ARROW_YEAR_MONTH}},
    [TYPE_DAY_TIME] = {ARROW_DURATION, &type_day_time, 1, {ARROW_MICROSECOND}},
    [TYPE_CALENDAR_INTERVAL] = {ARROW_INTERVAL, &type_calendar_interval, 1, {ARROW_MONTH_DAY_NANO}},
    [TYPE_VARIANT] = {ARROW_STRUCT},
    [TYPE_ARRAY] = {ARROW_LIST},
    [TYPE_MAP] = {ARROW_MAP},
    [TYPE_STRUCT] = {ARROW_STRUCT},
};

static int compare_names(const void *a, const void *b) {
    const Field *left = *(Field *const *)a, *right = *(Field *const *)b;
    int order = strcmp(left->name, right->name);
    return order ? order : (left > right) - (left < right);
}

/* The client turns a struct into a dict on the way, so it expects repeated names as x_0, x_1. */
static const Field *number_repeated_names(Arena *arena, const Type *type) {
    if (type->field_count < 2) return type->fields;
    Field *fields = arena_copy(arena, type->fields, type->field_count * sizeof(Field));
    Field **sorted = arena_array(arena, Field *, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) sorted[i] = &fields[i];
    qsort((void *)sorted, type->field_count, sizeof(Field *), compare_names);
    for (uint32_t first = 0, end = 0; first < type->field_count; first = end) {
        const char *name = sorted[first]->name;
        while (end < type->field_count && strcmp(sorted[end]->name, name) == 0) end++;
        for (uint32_t i = first; end - first > 1 && i < end; i++)
            sorted[i]->name = arena_printf(arena, "%s_%u", name, i - first);
    }
    return fields;
}

static void write_variant_mark(TextBuffer *out, size_t referrer) {
    size_t pair = flat_put_table(out, flat_item(flat_put_tables(out, referrer, 1), 0), (int64_t[2]){FLAT_LATER}, 2);
    flat_put_string(out, flat_slot(pair, ARROW_PAIR_KEY), ARROW_VARIANT_KEY);
    flat_put_string(out, flat_slot(pair, ARROW_PAIR_VALUE), "true");
}

static void write_type(TextBuffer *out, size_t referrer, const Type *type, const char *zone_name) {
    const int64_t *slots =
        type->kind == TYPE_DECIMAL ? (int64_t[]){type->precision, type->scale} : kinds[type->kind].slots;
    size_t table = flat_put_table(out, referrer, slots, kinds[type->kind].slot_count);
    if (type->kind == TYPE_TIMESTAMP) flat_put_string(out, flat_slot(table, 1), zone_name);
}

static void write_fields(TextBuffer *out, size_t referrer, const Field *fields, uint32_t count, bool of_variant,
                         const char *zone_name);

static void write_children(TextBuffer *out, size_t referrer, const Type *type, const char *zone_name) {
    if (type->kind == TYPE_MAP) {
        Field entries = {"entries", type_struct(out->arena, type->fields, 2), false};
        write_fields(out, referrer, &entries, 1, false, zone_name);
    } else {
        const Field *fields = number_repeated_names(out->arena, type);
        write_fields(out, referrer, fields, type->field_count, type->kind == TYPE_VARIANT, zone_name);
    }
}

static void write_fields(TextBuffer *out, size_t referrer, const Field *fields, uint32_t count, bool of_variant,
                         const char *zone_name) {
    size_t vector = flat_put_tables(out, referrer, count);
    for (uint32_t i = 0; i < count; i++) {
        const Type *type = fields[i].type;
        bool marked = of_variant && i == 1;
        bool is_key = count == 2 && i == 0 && strcmp(fields[i].name, "key") == 0; /* which Arrow never lets be null */
        int64_t slots[] = {[ARROW_FIELD_NULLABLE] = fields[i].nullable || (type->kind == TYPE_NULL && !is_key),
                           [ARROW_FIELD_KIND] = kinds[type->kind].arrow,
                           [ARROW_FIELD_DICTIONARY] = FLAT_ABSENT,
                           [ARROW_FIELD_METADATA] = marked ? FLAT_LATER : FLAT_ABSENT};
        size_t field = flat_put_table(out, flat_item(vector, i), slots, FS_COUNT_OF(slots));
        const char *name = arena_string(out->arena, utf8_repair(out->arena, bytes_of(fields[i].name)));
        flat_put_string(out, flat_slot(field, ARROW_FIELD_NAME), name);
        write_type(out, flat_slot(field, ARROW_FIELD_TYPE), type, zone_name);
        write_children(out, flat_slot(field, ARROW_FIELD_CHILDREN), type, zone_name);
        if (marked) write_variant_mark(out, flat_slot(field, ARROW_FIELD_METADATA));
    }
}

void arrow_schema_write(TextBuffer *out, size_t referrer, const Type *schema, const char *zone_name) {
    size_t table = flat_put_table(out, referrer, (int64_t[]){FLAT_ABSENT, FLAT_LATER}, 2);
    write_fields(out, flat_slot(table, ARROW_SCHEMA_FIELDS), schema->fields, schema->field_count, false, zone_name);
}

typedef struct SchemaReader {
    Arena *arena, *scratch;
    FlatReader *flat;
    size_t objects_left; /* tables can be shared, so a small buffer could otherwise describe a vast tree */
    uint32_t depth;
} SchemaReader;

static FsStatus spend(SchemaReader *reader, size_t object_count, FsError *err) {
    if (object_count > reader->objects_left) return arrow_fail(err, "the schema is larger than its encoding");
    reader->objects_left -= object_count;
    return arena_check(reader->arena, err);
}

static FsStatus read_field(SchemaReader *reader, size_t field, const Type *wanted, Field *out, ArrowShape *shape,
                           FsError *err);

/* Reads a vector of fields as those of a type of this kind. */
static FsStatus read_fields(SchemaReader *reader, size_t vector, TypeKind kind, const Type *wanted, Field **out,
                            ArrowShape *shape, FsError *err) {
    uint32_t count = flat_table_count(reader->flat, vector);
    FS_TRY(spend(reader, count, err));
    FS_TRY(nesting_check(++reader->depth, err));
    bool matches = wanted && wanted->kind == kind && wanted->field_count == count;
    Field *fields = *out = arena_new_array(reader->arena, Field, count);
    shape->children = arena_new_array(reader->scratch, ArrowShape, count);
    for (uint32_t i = 0; i < count; i++) {
        const Field *model = matches ? &wanted->fields[i] : NULL;
        FS_TRY(read_field(reader, flat_table_at(reader->flat, vector, i), model ? model->type : NULL, &fields[i],
                          &shape->children[i], err));
        if (model) fields[i] = (Field){model->name, fields[i].type, model->nullable, model->metadata};
    }
    reader->depth--;
    return FS_OK;
}

static FsStatus has_variant_mark(SchemaReader *reader, size_t field, bool *out, FsError *err) {
    size_t pairs = flat_object(reader->flat, field, ARROW_FIELD_METADATA);
    uint32_t count = flat_table_count(reader->flat, pairs);
    FS_TRY(spend(reader, count, err));
    for (uint32_t i = 0; i < count; i++) {
        Bytes key = flat_string(reader->flat, flat_table_at(reader->flat, pairs, i), ARROW_PAIR_KEY);
        *out |= bytes_equal(key, bytes_of(ARROW_VARIANT_KEY));
    }
    return FS_OK;
}

static FsStatus read_struct(SchemaReader *reader, size_t children, const Type *wanted, const Type **out,
                            ArrowShape *shape, FsError *err) {
    Field *fields;
    uint32_t count = flat_table_count(reader->flat, children);
    FS_TRY(read_fields(reader, children, TYPE_STRUCT, wanted, &fields, shape, err));
    bool is_variant = false;
    if (count == 2 && fields[0].type->kind == TYPE_BINARY && fields[1].type->kind == TYPE_BINARY)
        FS_TRY(has_variant_mark(reader, flat_table_at(reader->flat, children, 1), &is_variant, err));
    *out = is_variant ? &type_variant : type_struct(reader->arena, fields, count);
    return FS_OK;
}

static FsStatus read_list(SchemaReader *reader, size_t children, TypeKind kind, const Type *wanted, const Type **out,
                          ArrowShape *shape, FsError *err) {
    FlatReader *flat = reader->flat;
    if (flat_table_count(flat, children) != 1) return arrow_fail(err, "a list or map needs one child");
    if (kind == TYPE_MAP) {
        children = flat_object(flat, flat_table_at(flat, children, 0), ARROW_FIELD_CHILDREN);
        if (flat_table_count(flat, children) != 2) return arrow_fail(err, "a map needs keys and values");
    }
    Field *fields;
    FS_TRY(read_fields(reader, children, kind, wanted, &fields, shape, err));
    *out = kind == TYPE_MAP ? type_map(reader->arena, fields[0].type, fields[1].type, fields[1].nullable)
                            : type_array(reader->arena, fields[0].type, fields[0].nullable);
    return FS_OK;
}

/* NULL if we have no such type. */
static const Type *read_leaf(SchemaReader *reader, int64_t arrow, size_t table) {
    FlatReader *flat = reader->flat;
    int64_t slots[2] = {0};
    switch (arrow) {
    case ARROW_DECIMAL: {
        int64_t precision = flat_integer(flat, table, 0, 4, 0), scale = flat_integer(flat, table, 1, 4, 0);
        bool fits = precision >= 1 && precision <= DECIMAL_MAX_PRECISION && scale >= 0 && scale <= precision &&
                    flat_integer(flat, table, 2, 4, 128) == 128;
        return fits ? type_decimal(reader->arena, (int)precision, (int)scale) : NULL;
    }
    case ARROW_INT:
        slots[0] = flat_integer(flat, table, 0, 4, 0);
        slots[1] = flat_integer(flat, table, 1, 1, false);
        break;
    case ARROW_TIMESTAMP:
        slots[0] = flat_integer(flat, table, 0, 2, 0);
        slots[1] = flat_string(flat, table, 1).size > 0 ? FLAT_LATER : FLAT_ABSENT;
        break;
    case ARROW_DATE:
    case ARROW_DURATION: slots[0] = flat_integer(flat, table, 0, 2, ARROW_MILLISECOND); break;
    case ARROW_FLOATING_POINT:
    case ARROW_INTERVAL: slots[0] = flat_integer(flat, table, 0, 2, 0); break;
    case ARROW_LARGE_UTF8: return &type_string;
    case ARROW_LARGE_BINARY: return &type_binary;
    default: break;
    }
    for (size_t i = 0; i < FS_COUNT_OF(kinds); i++)
        if (kinds[i].arrow == arrow && memcmp(kinds[i].slots, slots, sizeof(slots)) == 0) return kinds[i].plain;
    return NULL;
}

static FsStatus refuse_type(const char *name, int64_t arrow, FsError *err) {
    static const char *const names[] = {[ARROW_INT] = "unsigned integer",
                                        [ARROW_FLOATING_POINT] = "half float",
                                        [ARROW_DECIMAL] = "decimal",
                                        [ARROW_DATE] = "date64",
                                        [ARROW_TIME] = "time",
                                        [ARROW_TIMESTAMP] = "timestamp",
                                        [ARROW_INTERVAL] = "interval",
                                        [ARROW_DURATION] = "duration"};
    const char *type = arrow >= 0 && arrow < (int64_t)FS_COUNT_OF(names) ? names[arrow] : NULL;
    if (type)
        return fs_fail(err, "UNSUPPORTED_ARROWTYPE", "The field `%s` has an unsupported Arrow %s type.", name, type);
    return fs_fail(err, "UNSUPPORTED_ARROWTYPE", "The field `%s` has the unsupported Arrow type number %d.", name,
                   (int)arrow);
}

static FsStatus read_field(SchemaReader *reader, size_t field, const Type *wanted, Field *out, ArrowShape *shape,
                           FsError *err) {
    FlatReader *flat = reader->flat;
    Bytes name = flat_string(flat, field, ARROW_FIELD_NAME);
    int64_t arrow = flat_integer(flat, field, ARROW_FIELD_KIND, 1, 0);
    size_t children = flat_object(flat, field, ARROW_FIELD_CHILDREN);
    if (flat->broken) return arrow_fail(err, "the schema points outside itself");
    FS_TRY(spend(reader, name.size / 64, err));
    if (memchr(name.data, '\0', name.size)) return fs_unsupported(err, "A NUL character in a name");
    out->name = arena_string(reader->arena, name);
    out->nullable = flat_integer(flat, field, ARROW_FIELD_NULLABLE, 1, false);
    if (flat_object(flat, field, ARROW_FIELD_DICTIONARY))
        return fs_fail(err, "UNSUPPORTED_ARROWTYPE", "The field `%s` is an Arrow dictionary.", out->name);

    shape->large = arrow == ARROW_LARGE_BINARY || arrow == ARROW_LARGE_UTF8 || arrow == ARROW_LARGE_LIST;
    if (arrow == ARROW_STRUCT) return read_struct(reader, children, wanted, &out->type, shape, err);
    if (arrow == ARROW_MAP || arrow == ARROW_LIST || arrow == ARROW_LARGE_LIST)
        return read_list(reader, children, arrow == ARROW_MAP ? TYPE_MAP : TYPE_ARRAY, wanted, &out->type, shape, err);
    out->type = read_leaf(reader, arrow, flat_object(flat, field, ARROW_FIELD_TYPE));
    if (!out->type) return refuse_type(out->name, arrow, err);
    /* Arrow does not record an interval's units. */
    if (wanted && wanted->kind == out->type->kind && wanted->kind != TYPE_DECIMAL) out->type = wanted;
    return FS_OK;
}

FsStatus arrow_schema_read(Arena *arena, Arena *scratch, FlatReader *flat, size_t table, const Type *wanted,
                           const Type **schema, ArrowShape *shape, FsError *err) {
    if (flat_integer(flat, table, ARROW_SCHEMA_ENDIANNESS, 2, 0) != 0)
        return fs_unsupported(err, "Big-endian Arrow data");
    SchemaReader reader = {arena, scratch, flat, flat->bytes.size / 4};
    size_t vector = flat_object(flat, table, ARROW_SCHEMA_FIELDS);
    Field *fields;
    FS_TRY(read_fields(&reader, vector, TYPE_STRUCT, wanted, &fields, shape, err));
    *schema = type_struct(arena, fields, flat_table_count(flat, vector));
    return flat->broken ? arrow_fail(err, "the schema points outside itself") : FS_OK;
}
