#include "formats/csv/values.h"

#include <math.h>

#include "base/utf8.h"
#include "formats/inference.h"
#include "formats/padded_string.h"
#include "text/datetime_text.h"
#include "text/number_text.h"

bool csv_can_read(const Type *type) { return type->kind > TYPE_NULL && type->kind <= TYPE_DAY_TIME; }

bool csv_boolean_parse(Bytes text, bool *out) {
    *out = text_is_word(text, "true");
    return *out || text_is_word(text, "false");
}

bool csv_special_double(const CsvOptions *options, Bytes text, double *out) {
    if (bytes_equal(text, options->nan_value))
        *out = NAN;
    else if (bytes_equal(text, options->negative_infinity))
        *out = -INFINITY;
    else if (bytes_equal(text, options->positive_infinity))
        *out = INFINITY;
    else
        return false;
    return true;
}

static bool parse_float(const CsvOptions *options, Bytes text, float *out) {
    double wide;
    if (!csv_special_double(options, text, &wide))
        return java_double_parse(text, &wide) && float_parse(text_trim(text), out);
    *out = (float)wide;
    return true;
}

/* Commas are dropped wherever they stand. */
static bool parse_decimal(Arena *arena, Bytes text, const Type *type, Int128 *out) {
    if (memchr(text.data, ',', text.size)) {
        char *digits = arena_alloc(arena, text.size);
        size_t size = 0;
        for (size_t i = 0; i < text.size; i++)
            if (text.data[i] != ',') digits[size++] = text.data[i];
        text = (Bytes){digits, size};
    }
    return decimal_parse(text, type->precision, type->scale, out);
}

/* Spark refuses a zone here, where a cast would ignore it. */
static bool parse_wall_clock(Bytes text, int64_t *out) {
    TimestampText scanned;
    return timestamp_scan(text, &scanned) && !scanned.zone && timestamp_ntz_parse(text, out);
}

/* Any type with an integer layout. */
static FS_ALWAYS_INLINE bool parse_integer(Arena *arena, const CsvOptions *options, const Type *type, Bytes text,
                                           int64_t *out) {
    bool parsed, flag;
    int32_t days = 0;
    Int128 unscaled = 0;
    switch (type->kind) {
    case TYPE_BYTE: return integer_parse(text, false, out) && *out == (int8_t)*out;
    case TYPE_SHORT: return integer_parse(text, false, out) && *out == (int16_t)*out;
    case TYPE_INT: return integer_parse(text, false, out) && *out == (int32_t)*out;
    case TYPE_LONG: return integer_parse(text, false, out);
    case TYPE_TIMESTAMP: return timestamp_parse(text, options->settings->zone, out);
    case TYPE_TIMESTAMP_NTZ: return parse_wall_clock(text, out);
    case TYPE_BOOLEAN:
        parsed = csv_boolean_parse(text, &flag);
        *out = flag;
        return parsed;
    case TYPE_DATE:
        parsed = date_parse(text, &days);
        *out = days;
        return parsed;
    case TYPE_DECIMAL:
        parsed = parse_decimal(arena, text, type, &unscaled);
        *out = (int64_t)unscaled;
        return parsed;
    default: return interval_parse(text, type, out);
    }
}

static FS_ALWAYS_INLINE bool parse_value(Arena *arena, const CsvOptions *options, const Type *type, Layout layout,
                                         Bytes text, void *out) {
    if (layout == LAYOUT_DOUBLE) return csv_special_double(options, text, out) || java_double_parse(text, out);
    if (layout == LAYOUT_FLOAT) return parse_float(options, text, out);
    if (layout == LAYOUT_INT128) return parse_decimal(arena, text, type, out);
    int64_t value = 0;
    bool parsed = parse_integer(arena, options, type, text, &value);
    memcpy(out, &value, layout_width(layout));
    return parsed;
}

static FS_ALWAYS_INLINE void convert_loop(Arena *arena, const CsvOptions *options, Layout layout, FieldColumn fields,
                                          Vector *vector, bool *malformed) {
    for (uint32_t row = 0; row < fields.count; row++) {
        Bytes text = csv_field_text(options, fields.first[row * fields.stride]);
        char *value = (char *)vector->values + row * layout_width(layout);
        if (text.data && layout == LAYOUT_STRING) {
            if (!fields.is_ascii) text = utf8_repair(arena, text);
            *(StringView *)value = string_borrow_padded(text.data, (uint32_t)text.size);
        } else if (!text.data || !parse_value(arena, options, vector->type, layout, text, value)) {
            memset(value, 0, layout_width(layout));
            vector_set_null(arena, vector, row);
            malformed[row] |= text.data != NULL;
        }
    }
}

const Vector *csv_convert(Arena *arena, const CsvOptions *options, const Type *type, FieldColumn fields,
                          bool *malformed) {
    Vector *vector = vector_new(arena, type, fields.count);
    switch (type->layout) {
    case LAYOUT_INT32: convert_loop(arena, options, LAYOUT_INT32, fields, vector, malformed); break;
    case LAYOUT_INT64: convert_loop(arena, options, LAYOUT_INT64, fields, vector, malformed); break;
    case LAYOUT_DOUBLE: convert_loop(arena, options, LAYOUT_DOUBLE, fields, vector, malformed); break;
    case LAYOUT_STRING: convert_loop(arena, options, LAYOUT_STRING, fields, vector, malformed); break;
    default: convert_loop(arena, options, type->layout, fields, vector, malformed); break;
    }
    return vector;
}
