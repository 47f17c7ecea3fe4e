#include "text/csv_values.h"

#include <math.h>

#include "base/utf8.h"
#include "data/padded_string.h"
#include "text/inference.h"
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

/* Any type with an integer layout. */
static FS_ALWAYS_INLINE bool parse_integer(Arena *arena, const CsvOptions *options, const Type *type, Bytes text,
                                           int64_t *out) {
    bool parsed, flag;
    Int128 unscaled = 0;
    switch (type->kind) {
    case TYPE_BYTE: return integer_parse(text, false, out) && *out == (int8_t)*out;
    case TYPE_SHORT: return integer_parse(text, false, out) && *out == (int16_t)*out;
    case TYPE_INT: return integer_parse(text, false, out) && *out == (int32_t)*out;
    case TYPE_LONG: return integer_parse(text, false, out);
    case TYPE_BOOLEAN:
        parsed = csv_boolean_parse(text, &flag);
        *out = flag;
        return parsed;
    case TYPE_DECIMAL:
        parsed = grouped_decimal_parse(arena, text, type, &unscaled);
        *out = (int64_t)unscaled;
        return parsed;
    default: return time_read(&options->times, type, text, out);
    }
}

static FS_ALWAYS_INLINE bool parse_value(Arena *arena, const CsvOptions *options, const Type *type, Layout layout,
                                         Bytes text, void *out) {
    if (layout == LAYOUT_DOUBLE) return csv_special_double(options, text, out) || java_double_parse(text, out);
    if (layout == LAYOUT_FLOAT) return parse_float(options, text, out);
    if (layout == LAYOUT_INT128) return grouped_decimal_parse(arena, text, type, out);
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

static bool is_date(const CsvOptions *options, Bytes text) {
    int64_t days;
    return (options->times.date || text_has_shape(text, "0000-00-00")) &&
           time_read(&options->times, &type_date, text, &days);
}

const Type *csv_infer_field(Arena *arena, const CsvOptions *options, const Type *so_far, Bytes text) {
    double floating;
    if (so_far->kind == TYPE_DOUBLE && java_double_parse(text, &floating)) return so_far;
    bool may_be_number = so_far->kind == TYPE_NULL || type_is_numeric(so_far);
    const Type *number = may_be_number ? infer_number_type(arena, text) : NULL;
    if (number) return number;
    if (may_be_number && csv_special_double(options, text, &floating)) return &type_double;
    bool may_be_date = options->prefer_date && (so_far->kind == TYPE_NULL || so_far->kind == TYPE_DATE);
    if (may_be_date && is_date(options, text)) return &type_date;
    const Type *timestamp = so_far->kind != TYPE_BOOLEAN ? time_infer(&options->times, options->settings, text) : NULL;
    bool flag;
    return timestamp ? timestamp : csv_boolean_parse(text, &flag) ? &type_boolean : &type_string;
}
