#include "formats/parquet/convert.h"

#include <math.h>

#include "base/cpu.h"
#include "data/calendar.h"
#include "data/decimal.h"
#include "text/binary_text.h"

enum {
    NANOS_PER_MICRO = 1000,
    FIRST_GREGORIAN_DAY = -141427,
    FIRST_DAY_OF_1900 = -25567,
    JULIAN_DAY_OF_EPOCH = 2440588
};

static bool is_signed_integer(const ValueFormat *from) {
    return (from->physical == PHYSICAL_INT32 || from->physical == PHYSICAL_INT64) &&
           (from->annotation == ANNOTATION_NONE || (from->annotation == ANNOTATION_INTEGER && !from->is_unsigned));
}

/* Spark reads a decimal or an integer as any decimal that loses no digit. */
static bool fits_decimal(const ValueFormat *from, const Type *to) {
    int64_t whole_digits = to->precision - to->scale;
    if (from->annotation == ANNOTATION_DECIMAL)
        return to->scale >= from->scale && whole_digits >= (int64_t)from->precision - from->scale;
    if (from->physical == PHYSICAL_INT64 && from->is_unsigned) return to->precision == 20 && to->scale == 0;
    return is_signed_integer(from) && whole_digits >= (from->bit_width == 8               ? 3
                                                       : from->bit_width == 16            ? 5
                                                       : from->physical == PHYSICAL_INT32 ? 10
                                                                                          : 20);
}

static bool choose_for_int32(const ValueFormat *from, const Type *to, ConversionKind *kind) {
    bool is_date = to->kind == TYPE_DATE || (to->kind == TYPE_TIMESTAMP_NTZ && from->annotation == ANNOTATION_DATE);
    *kind = is_date ? CONVERT_DATE : to->layout == LAYOUT_INT32 ? CONVERT_NONE : CONVERT_INTEGER;
    return is_date || type_is_integral(to) || to->kind == TYPE_DOUBLE || to->kind == TYPE_YEAR_MONTH;
}

/* Formats that Spark has no type for. */
static ConversionKind foreign_kind(const ValueFormat *from, const Type *to) {
    if (is_time_of_day(from) && to->kind == TYPE_DAY_TIME) return CONVERT_TIME_OF_DAY;
    if (is_half_float(from) && to->kind == TYPE_FLOAT) return CONVERT_HALF_FLOAT;
    return is_uuid(from) && to->kind == TYPE_STRING ? CONVERT_UUID : CONVERT_NONE;
}

static bool choose_kind(const ValueFormat *from, const Type *to, ConversionKind *kind) {
    if ((*kind = foreign_kind(from, to)) != CONVERT_NONE) return true;
    bool to_timestamp = to->kind == TYPE_TIMESTAMP || to->kind == TYPE_TIMESTAMP_NTZ;
    *kind = to->kind == TYPE_NULL      ? CONVERT_TO_NULL
            : to->kind == TYPE_DECIMAL ? CONVERT_DECIMAL
            : to_timestamp             ? CONVERT_TIMESTAMP
                                       : CONVERT_NONE;
    if (to->kind == TYPE_NULL) return true;
    bool to_decimal = to->kind == TYPE_DECIMAL && fits_decimal(from, to);
    switch (from->physical) {
    case PHYSICAL_BOOLEAN: return to->kind == TYPE_BOOLEAN;
    case PHYSICAL_INT32: return to_decimal || choose_for_int32(from, to, kind);
    case PHYSICAL_INT64:
        if (to_timestamp) return from->annotation == ANNOTATION_TIMESTAMP && from->unit;
        return to_decimal || to->kind == TYPE_LONG || to->kind == TYPE_DAY_TIME;
    case PHYSICAL_INT96: return to_timestamp;
    case PHYSICAL_FLOAT:
        if (to->kind == TYPE_DOUBLE) *kind = CONVERT_FLOAT;
        return type_is_floating(to);
    case PHYSICAL_DOUBLE: return to->kind == TYPE_DOUBLE;
    case PHYSICAL_BYTE_ARRAY: return to_decimal || to->kind == TYPE_STRING || to->kind == TYPE_BINARY;
    case PHYSICAL_FIXED_BYTES: return to_decimal || to->kind == TYPE_BINARY;
    case PHYSICAL_GROUP: break;
    }
    return false;
}

/* Whether the order that the writer gave its statistics is the order of the converted values. */
static bool keeps_order(const ValueFormat *from, const Type *to, RebaseMode rebase) {
    if (from->physical == PHYSICAL_INT96 || to->kind == TYPE_NULL || is_half_float(from)) return false;
    if (to->layout == LAYOUT_STRING)
        return from->annotation == ANNOTATION_NONE || from->annotation == ANNOTATION_STRING;
    if (to->kind == TYPE_DECIMAL) return from->physical != PHYSICAL_BYTE_ARRAY; /* often ordered as text */
    if (to->kind == TYPE_BYTE || to->kind == TYPE_SHORT)
        return from->annotation == ANNOTATION_INTEGER &&
               from->bit_width + from->is_unsigned <= 8 * layout_width(to->layout);
    if (from->is_unsigned) return from->bit_width < 32 || (from->physical == PHYSICAL_INT32 && to->kind == TYPE_LONG);
    return rebase == REBASE_CORRECTED || type_is_numeric(to);
}

bool conversion_choose(const ValueFormat *from, const Type *to, Calendars calendars, Conversion *out) {
    RebaseMode rebase = from->physical == PHYSICAL_INT96 ? calendars.int96 : calendars.datetime;
    if (to->kind == TYPE_TIMESTAMP_NTZ && from->physical != PHYSICAL_INT32) rebase = REBASE_CORRECTED;
    *out = (Conversion){.from = *from,
                        .to = to,
                        .rebase = rebase,
                        .written_in_utc = calendars.written_in_utc,
                        .keeps_order = keeps_order(from, to, rebase)};
    if (!choose_kind(from, to, &out->kind)) return false;
    bool same_date = to->kind == TYPE_DATE,
         same_time = out->kind == CONVERT_TIMESTAMP && from->physical == PHYSICAL_INT64 && from->unit == TIME_MICROS;
    bool same_decimal = out->kind == CONVERT_DECIMAL && from->physical == PHYSICAL_INT64 &&
                        to->layout == LAYOUT_INT64 && from->scale == to->scale;
    if (same_decimal || (rebase == REBASE_CORRECTED && (same_date || same_time))) out->kind = CONVERT_NONE;
    return true;
}

FS_KERNEL(void, convert_integers, (void *restrict out, const int32_t *in, size_t count, Layout to, bool is_unsigned),
          (out, in, count, to, is_unsigned)) {
    if (to == LAYOUT_INT8)
        for (size_t i = 0; i < count; i++) ((int8_t *)out)[i] = (int8_t)in[i];
    else if (to == LAYOUT_INT16)
        for (size_t i = 0; i < count; i++) ((int16_t *)out)[i] = (int16_t)in[i];
    else if (to == LAYOUT_DOUBLE)
        for (size_t i = 0; i < count; i++) ((double *)out)[i] = in[i];
    else if (is_unsigned)
        for (size_t i = 0; i < count; i++) ((int64_t *)out)[i] = (uint32_t)in[i];
    else
        for (size_t i = 0; i < count; i++) ((int64_t *)out)[i] = in[i];
}

/* Two's complement, most significant byte first. */
static bool read_big_endian(const StringView *view, Int128 *out) {
    const uint8_t *bytes = (const uint8_t *)string_data(view);
    uint8_t sign = view->size > 0 && bytes[0] >= 0x80 ? 0xFF : 0;
    UInt128 value = sign ? ~(UInt128)0 : 0;
    for (uint32_t i = 0; i < view->size; i++) {
        if (view->size - i > sizeof(value) && bytes[i] != sign) return false;
        value = value << 8 | bytes[i];
    }
    *out = (Int128)value;
    return true;
}

static FsStatus convert_decimals(const Conversion *conversion, void *out, const void *in, uint32_t count,
                                 FsError *err) {
    const ValueFormat *from = &conversion->from;
    const Type *to = conversion->to;
    int added_scale = to->scale - (from->annotation == ANNOTATION_DECIMAL ? (int)from->scale : 0);
    if (from->physical == PHYSICAL_INT32 && to->layout == LAYOUT_INT64 && added_scale == 0) {
        convert_integers(out, in, count, LAYOUT_INT64, false);
        return FS_OK;
    }
    for (uint32_t i = 0; i < count; i++) {
        Int128 value = 0;
        bool fits = true;
        if (from->physical == PHYSICAL_INT32)
            value = ((const int32_t *)in)[i];
        else if (from->physical != PHYSICAL_INT64)
            fits = read_big_endian((const StringView *)in + i, &value);
        else
            value = from->is_unsigned ? (Int128)((const uint64_t *)in)[i] : ((const int64_t *)in)[i];
        if (!fits || !decimal_fits(value, to->precision - added_scale))
            return read_fail(err, "A value has more digits than DECIMAL(%d,%d).", to->precision, to->scale);
        value *= powers_of_ten[added_scale];
        if (to->layout == LAYOUT_INT64)
            ((int64_t *)out)[i] = (int64_t)value;
        else
            ((Int128 *)out)[i] = value;
    }
    return FS_OK;
}

/* The day with the same year, month and day of month in the proleptic Gregorian calendar. */
static int64_t rebase_julian_day(int64_t day) {
    enum { JULIAN_MARCH_0000 = -DAYS_FROM_MARCH_0000_TO_EPOCH - 2, DAYS_PER_FOUR_YEARS = 1461 };
    if (day >= FIRST_GREGORIAN_DAY) return day;
    int64_t quarter_days = 4 * (day - JULIAN_MARCH_0000) + 3;
    return calendar_days(floor_div(quarter_days, DAYS_PER_FOUR_YEARS), 3, 1) +
           floor_mod(quarter_days, DAYS_PER_FOUR_YEARS) / 4;
}

static FsStatus fail_ancient(FsError *err) {
    return fs_fail(err, "INCONSISTENT_BEHAVIOR_CROSS_VERSION.READ_ANCIENT_DATETIME",
                   "Dates before 1582-10-15 and timestamps before 1900-01-01 can be ambiguous. Set the options "
                   "`datetimeRebaseMode` and `int96RebaseMode` to LEGACY or CORRECTED.");
}

static FsStatus fail_overflow(FsError *err) { return read_fail(err, "A timestamp is out of range."); }

static FsStatus convert_dates(const Conversion *conversion, void *out, const int32_t *in, uint32_t count,
                              FsError *err) {
    for (uint32_t i = 0; i < count; i++) {
        if (in[i] < FIRST_GREGORIAN_DAY && conversion->rebase == REBASE_EXCEPTION) return fail_ancient(err);
        int64_t day = conversion->rebase == REBASE_LEGACY ? rebase_julian_day(in[i]) : in[i];
        if (conversion->to->kind == TYPE_DATE)
            ((int32_t *)out)[i] = (int32_t)day;
        else if (!calendar_micros(day, 0, (int64_t *)out + i))
            return fail_overflow(err);
    }
    return FS_OK;
}

static FsStatus rebase_timestamps(const Conversion *conversion, int64_t *micros, uint32_t count, FsError *err) {
    for (uint32_t i = 0; i < count; i++) {
        if (FS_LIKELY(micros[i] >= FIRST_DAY_OF_1900 * MICROS_PER_DAY)) continue;
        if (conversion->rebase == REBASE_EXCEPTION) return fail_ancient(err);
        /* Elsewhere the answer depends on how old Java versions saw the zone's history. */
        if (!conversion->written_in_utc)
            return fs_unsupported(err, "A timestamp before 1900, written in the legacy calendar outside UTC,");
        int64_t day = rebase_julian_day(floor_div(micros[i], MICROS_PER_DAY));
        if (!calendar_micros(day, floor_mod(micros[i], MICROS_PER_DAY), &micros[i])) return fail_overflow(err);
    }
    return FS_OK;
}

/* Nanoseconds into the day, then the Julian day. It wraps as in Spark, whose writer relies on that. */
static int64_t int96_micros(const StringView *view) {
    int64_t nanos;
    int32_t day;
    memcpy(&nanos, view->inlined, sizeof(nanos));
    memcpy(&day, view->inlined + sizeof(nanos), sizeof(day));
    return (int64_t)((uint64_t)((int64_t)day - JULIAN_DAY_OF_EPOCH) * MICROS_PER_DAY +
                     (uint64_t)(nanos / NANOS_PER_MICRO));
}

static FsStatus convert_timestamps(const Conversion *conversion, int64_t *out, const void *in, uint32_t count,
                                   FsError *err) {
    if (conversion->from.physical == PHYSICAL_INT96) {
        for (uint32_t i = 0; i < count; i++) out[i] = int96_micros((const StringView *)in + i);
    } else if (conversion->from.unit == TIME_NANOS) {
        for (uint32_t i = 0; i < count; i++) out[i] = floor_div(((const int64_t *)in)[i], NANOS_PER_MICRO);
    } else {
        int64_t factor = conversion->from.unit == TIME_MILLIS ? MICROS_PER_MILLI : 1;
        for (uint32_t i = 0; i < count; i++)
            if (__builtin_mul_overflow(((const int64_t *)in)[i], factor, &out[i])) return fail_overflow(err);
    }
    return conversion->rebase == REBASE_CORRECTED ? FS_OK : rebase_timestamps(conversion, out, count, err);
}

static void convert_times_of_day(TimeUnit unit, int64_t *out, const void *in, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        out[i] = unit == TIME_MILLIS ? (int64_t)((const int32_t *)in)[i] * MICROS_PER_MILLI
                                     : ((const int64_t *)in)[i] / (unit == TIME_NANOS ? NANOS_PER_MICRO : 1);
}

/* A sign, 5 bits of exponent and 10 of fraction. */
static float half_float(const StringView *view) {
    uint16_t bits;
    memcpy(&bits, view->inlined, sizeof(bits));
    int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                                : ldexpf((float)(fraction | (exponent > 0) << 10), FS_MAX(exponent, 1) - 25);
    return bits >> 15 ? -size : size;
}

static StringView uuid_text(Arena *arena, const StringView *view) {
    TextBuffer text = text_make(arena);
    uuid_print(&text, string_data(view));
    return string_borrow(text.data, text.size);
}

FsStatus conversion_apply(const Conversion *conversion, Arena *arena, const void *values, uint32_t count,
                          const void **out, FsError *err) {
    *out = values;
    if (conversion->kind == CONVERT_NONE) return FS_OK;
    void *converted = arena_alloc(arena, count * layout_width(conversion->to->layout));
    *out = converted;
    switch (conversion->kind) {
    case CONVERT_NONE: break;
    case CONVERT_TO_NULL: memset(converted, 0, count); break;
    case CONVERT_INTEGER:
        convert_integers(converted, values, count, conversion->to->layout, conversion->from.is_unsigned);
        break;
    case CONVERT_FLOAT:
        for (size_t i = 0; i < count; i++) ((double *)converted)[i] = ((const float *)values)[i];
        break;
    case CONVERT_TIME_OF_DAY: convert_times_of_day(conversion->from.unit, converted, values, count); break;
    case CONVERT_HALF_FLOAT:
        for (size_t i = 0; i < count; i++) ((float *)converted)[i] = half_float((const StringView *)values + i);
        break;
    case CONVERT_UUID:
        for (size_t i = 0; i < count; i++)
            ((StringView *)converted)[i] = uuid_text(arena, (const StringView *)values + i);
        break;
    case CONVERT_DECIMAL: return convert_decimals(conversion, converted, values, count, err);
    case CONVERT_DATE: return convert_dates(conversion, converted, values, count, err);
    case CONVERT_TIMESTAMP: return convert_timestamps(conversion, converted, values, count, err);
    }
    return FS_OK;
}
