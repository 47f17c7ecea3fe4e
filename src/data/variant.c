#include "data/variant.h"

enum { LENGTH_BYTES = 4, MAX_SCANNED_FIELDS = 32 };

static FsStatus fail_malformed(FsError *err) {
    return fs_fail(err, "MALFORMED_VARIANT", "Variant binary is malformed. Please check the data source is valid.");
}

static uint32_t load_unsigned(const char *data, size_t index, size_t width) {
    uint32_t value = 0;
    for (size_t i = 0; i < width; i++) value |= (uint32_t)(uint8_t)data[index * width + i] << 8 * i;
    return value;
}

static Int128 load_signed(const char *data, size_t width) {
    UInt128 value = data[width - 1] & 0x80 ? ~(UInt128)0 : 0;
    memcpy(&value, data, width);
    return (Int128)value;
}

/* The payload starts at `start` and ends the value. */
static bool set_payload(VariantNode *node, uint64_t start, uint64_t size) {
    if (start + size > node->whole.value.size) return false;
    node->payload = (Bytes){node->whole.value.data + start, size};
    node->whole.value.size = start + size;
    return true;
}

static bool read_primitive(VariantNode *node, uint8_t code) {
    static const struct {
        TypeKind kind;
        uint8_t size;
    } primitives[] = {{TYPE_NULL, 0},
                      {TYPE_BOOLEAN, 0},
                      {TYPE_BOOLEAN, 0},
                      {TYPE_LONG, 1},
                      {TYPE_LONG, 2},
                      {TYPE_LONG, 4},
                      {TYPE_LONG, 8},
                      {TYPE_DOUBLE, 8},
                      {TYPE_DECIMAL, 5},
                      {TYPE_DECIMAL, 9},
                      {TYPE_DECIMAL, 17},
                      {TYPE_DATE, 4},
                      {TYPE_TIMESTAMP, 8},
                      {TYPE_TIMESTAMP_NTZ, 8},
                      {TYPE_FLOAT, 4},
                      {TYPE_BINARY, LENGTH_BYTES},
                      {TYPE_STRING, LENGTH_BYTES}};
    if (code >= FS_COUNT_OF(primitives) || 1U + primitives[code].size > node->whole.value.size) return false;
    const char *data = node->whole.value.data + 1;
    node->kind = primitives[code].kind;
    if (code >= PRIMITIVE_BINARY) return set_payload(node, 1 + LENGTH_BYTES, load_unsigned(data, 0, LENGTH_BYTES));
    if (node->kind == TYPE_DECIMAL &&
        ((uint8_t)data[0] > DECIMAL_MAX_PRECISION ||
         !decimal_fits(load_signed(data + 1, primitives[code].size - 1U), DECIMAL_MAX_PRECISION)))
        return false;
    return set_payload(node, 1, primitives[code].size);
}

static bool read_container(VariantNode *node, bool is_object, uint8_t header) {
    Bytes value = node->whole.value;
    size_t count_bytes = header >> (is_object ? 4 : 2) & 1 ? LENGTH_BYTES : 1;
    if (1 + count_bytes > value.size) return false;
    node->kind = is_object ? TYPE_STRUCT : TYPE_ARRAY;
    node->count = load_unsigned(value.data + 1, 0, count_bytes);
    node->offset_bytes = (header & 3) + 1;
    node->key_number_bytes = is_object ? (header >> 2 & 3) + 1 : 0;
    uint64_t offsets = 1 + count_bytes + (uint64_t)node->count * node->key_number_bytes;
    uint64_t start = offsets + ((uint64_t)node->count + 1) * node->offset_bytes;
    if (start > value.size) return false;
    node->key_numbers = value.data + 1 + count_bytes;
    node->offsets = value.data + offsets;
    return set_payload(node, start, load_unsigned(node->offsets, node->count, node->offset_bytes));
}

FsStatus variant_read(Variant variant, VariantNode *out, FsError *err) {
    if (variant.value.size == 0) return fail_malformed(err);
    *out = (VariantNode){TYPE_STRING, variant};
    VariantForm form = (VariantForm)(variant.value.data[0] & 3);
    uint8_t header = (uint8_t)variant.value.data[0] >> 2;
    bool is_valid = form == FORM_PRIMITIVE      ? read_primitive(out, header)
                    : form == FORM_SHORT_STRING ? set_payload(out, 1, header)
                                                : read_container(out, form == FORM_OBJECT, header);
    return is_valid ? FS_OK : fail_malformed(err);
}

FsStatus variant_child(const VariantNode *node, uint32_t index, Variant *out, FsError *err) {
    uint32_t offset = load_unsigned(node->offsets, index, node->offset_bytes);
    if (offset >= node->payload.size) return fail_malformed(err);
    *out = (Variant){{node->payload.data + offset, node->payload.size - offset}, node->whole.metadata};
    return FS_OK;
}

FsStatus variant_key(const VariantNode *object, uint32_t index, Bytes *out, FsError *err) {
    Bytes metadata = object->whole.metadata;
    size_t width = metadata.size > 0 ? ((uint8_t)metadata.data[0] >> 6) + 1U : 1;
    if (1 + width > metadata.size || (metadata.data[0] & 15) != VARIANT_VERSION) return fail_malformed(err);
    size_t number = load_unsigned(object->key_numbers, index, object->key_number_bytes);
    size_t count = load_unsigned(metadata.data + 1, 0, width), text = 1 + (count + 2) * width;
    if (number >= count || text > metadata.size) return fail_malformed(err);
    size_t start = load_unsigned(metadata.data + 1, number + 1, width);
    size_t end = load_unsigned(metadata.data + 1, number + 2, width);
    if (start > end || text + end > metadata.size) return fail_malformed(err);
    *out = (Bytes){metadata.data + text + start, end - start};
    return FS_OK;
}

int variant_key_compare(Bytes a, Bytes b) {
    for (size_t i = 0; i < FS_MIN(a.size, b.size); i++) {
        int x = (uint8_t)a.data[i], y = (uint8_t)b.data[i];
        /* In UTF-16, U+E000 to U+FFFF come after the characters beyond them. */
        if (x != y) return (x | 1) == 0xEF && y >= 0xF0 ? 1 : (y | 1) == 0xEF && x >= 0xF0 ? -1 : x - y;
    }
    return (a.size > b.size) - (a.size < b.size);
}

FsStatus variant_field(const VariantNode *object, Bytes key, Variant *out, FsError *err) {
    *out = (Variant){0};
    bool bisects = object->count >= MAX_SCANNED_FIELDS;
    for (uint32_t low = 0, high = object->count; low < high;) {
        uint32_t index = bisects ? low + (high - low) / 2 : low;
        Bytes found;
        FS_TRY(variant_key(object, index, &found, err));
        if (bytes_equal(found, key)) return variant_child(object, index, out, err);
        if (bisects && variant_key_compare(found, key) > 0)
            high = index;
        else
            low = index + 1;
    }
    return FS_OK;
}

/* Children that overlapped could make a small variant stand for a huge tree. */
static FsStatus check_level(Variant variant, uint32_t depth, size_t *bytes_left, FsError *err) {
    VariantNode node;
    FS_TRY(variant_read(variant, &node, err));
    if (node.whole.value.size > *bytes_left || depth > VARIANT_MAX_DEPTH) return fail_malformed(err);
    *bytes_left -= node.whole.value.size;
    for (uint32_t i = 0; i < node.count; i++) {
        FS_TRY(variant_child(&node, i, &variant, err));
        FS_TRY(check_level(variant, depth + 1, &node.whole.value.size, err));
    }
    return FS_OK;
}

FsStatus variant_check(Variant variant, FsError *err) {
    size_t bytes_left = variant.value.size;
    return check_level(variant, 0, &bytes_left, err);
}

const Type *variant_scalar_type(TypeKind kind) {
    static const Type *const types[TYPE_STRUCT + 1] = {
        [TYPE_NULL] = &type_null,           [TYPE_BOOLEAN] = &type_boolean,
        [TYPE_LONG] = &type_long,           [TYPE_FLOAT] = &type_float,
        [TYPE_DOUBLE] = &type_double,       [TYPE_STRING] = &type_string,
        [TYPE_BINARY] = &type_binary,       [TYPE_DATE] = &type_date,
        [TYPE_TIMESTAMP] = &type_timestamp, [TYPE_TIMESTAMP_NTZ] = &type_timestamp_ntz};
    return types[kind];
}

int64_t variant_integer(const VariantNode *node) {
    if (node->kind == TYPE_BOOLEAN) return node->whole.value.data[0] >> 2 == PRIMITIVE_TRUE;
    return (int64_t)load_signed(node->payload.data, node->payload.size);
}

double variant_floating(const VariantNode *node) {
    union {
        float narrow;
        double wide;
    } value;
    memcpy(&value, node->payload.data, node->payload.size);
    return node->kind == TYPE_FLOAT ? value.narrow : value.wide;
}

Decimal variant_decimal(const VariantNode *node) {
    Decimal value = {load_signed(node->payload.data + 1, node->payload.size - 1), (uint8_t)node->payload.data[0]};
    for (; value.scale > 0 && value.unscaled % 10 == 0; value.scale--) value.unscaled /= 10;
    return value;
}
