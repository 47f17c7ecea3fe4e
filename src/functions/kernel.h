/* What a function's author needs: a row's arguments, its result, and its errors.
 *
 *     static FsStatus factorial_rule(const Call *call, uint32_t row, FsError *err) {
 *         int32_t n = arg_int(call, 0, row);
 *         return n < 0 || n > 20 ? put_null(call, row) : put_long(call, row, factorials[n]);
 *     }
 *
 * The accessors read flat arguments, which is what a kernel gets without FN_TAKES_CONSTANTS. */
#pragma once

#include "base/cpu.h"
#include "data/decimal.h"
#include "data/time_zone.h"
#include "functions/function.h"

static FS_ALWAYS_INLINE const Type *arg_type(const Call *call, uint32_t index) { return call->args[index]->type; }
static FS_ALWAYS_INLINE int call_variant(const Call *call) { return call->function->def->variant; }

static FS_ALWAYS_INLINE bool arg_bool(const Call *call, uint32_t index, uint32_t row) {
    return ((const uint8_t *)call->args[index]->values)[row];
}

/* Also a date or a year-month interval. */
static FS_ALWAYS_INLINE int32_t arg_int(const Call *call, uint32_t index, uint32_t row) {
    return ((const int32_t *)call->args[index]->values)[row];
}

/* Also a timestamp or a day-time interval. */
static FS_ALWAYS_INLINE int64_t arg_long(const Call *call, uint32_t index, uint32_t row) {
    return ((const int64_t *)call->args[index]->values)[row];
}

/* Any integer layout of up to 64 bits. */
static FS_ALWAYS_INLINE int64_t arg_integer(const Call *call, uint32_t index, uint32_t row) {
    return integer_load(arg_type(call, index)->layout, call->args[index]->values, row);
}

static FS_ALWAYS_INLINE double arg_double(const Call *call, uint32_t index, uint32_t row) {
    return ((const double *)call->args[index]->values)[row];
}

/* A float or a double. */
static FS_ALWAYS_INLINE double floating_load(Layout layout, const void *values, size_t row) {
    return layout == LAYOUT_FLOAT ? ((const float *)values)[row] : ((const double *)values)[row];
}

static FS_ALWAYS_INLINE double arg_floating(const Call *call, uint32_t index, uint32_t row) {
    return floating_load(arg_type(call, index)->layout, call->args[index]->values, row);
}

/* A decimal of any width, or an integer. */
static FS_ALWAYS_INLINE Decimal arg_decimal(const Call *call, uint32_t index, uint32_t row) {
    const Vector *arg = call->args[index];
    bool is_wide = arg->type->layout == LAYOUT_INT128;
    return (Decimal){is_wide ? ((const Int128 *)arg->values)[row] : arg_integer(call, index, row), arg->type->scale};
}

static FS_ALWAYS_INLINE Bytes arg_bytes(const Call *call, uint32_t index, uint32_t row) {
    return string_bytes((const StringView *)call->args[index]->values + row);
}

static FS_ALWAYS_INLINE CalendarInterval arg_calendar_interval(const Call *call, uint32_t index, uint32_t row) {
    return ((const CalendarInterval *)call->args[index]->values)[row];
}

/* Each `put_` stores the row's result and yields FS_OK, so a rule can return it. */

static inline FsStatus put_null(const Call *call, uint32_t row) {
    vector_set_null(call->arena, call->result, row);
    memset((char *)call->result->values + row * layout_width(call->result->type->layout), 0,
           layout_width(call->result->type->layout));
    return FS_OK;
}

static FS_ALWAYS_INLINE FsStatus put_bool(const Call *call, uint32_t row, bool value) {
    ((uint8_t *)call->result->values)[row] = value;
    return FS_OK;
}

static FS_ALWAYS_INLINE FsStatus put_int(const Call *call, uint32_t row, int32_t value) {
    ((int32_t *)call->result->values)[row] = value;
    return FS_OK;
}

static FS_ALWAYS_INLINE FsStatus put_long(const Call *call, uint32_t row, int64_t value) {
    ((int64_t *)call->result->values)[row] = value;
    return FS_OK;
}

/* Keeps the low bits. */
static FS_ALWAYS_INLINE void integer_store(Layout layout, void *values, size_t row, int64_t value) {
    switch (layout) {
    case LAYOUT_INT8: ((int8_t *)values)[row] = (int8_t)value; break;
    case LAYOUT_INT16: ((int16_t *)values)[row] = (int16_t)value; break;
    case LAYOUT_INT32: ((int32_t *)values)[row] = (int32_t)value; break;
    default: ((int64_t *)values)[row] = value; break;
    }
}

/* Any integer layout, or an unscaled decimal. Keeps the low bits. */
static FS_ALWAYS_INLINE FsStatus put_integer(const Call *call, uint32_t row, Int128 value) {
    if (call->result->type->layout == LAYOUT_INT128)
        ((Int128 *)call->result->values)[row] = value;
    else
        integer_store(call->result->type->layout, call->result->values, row, (int64_t)value);
    return FS_OK;
}

static FS_ALWAYS_INLINE FsStatus put_double(const Call *call, uint32_t row, double value) {
    ((double *)call->result->values)[row] = value;
    return FS_OK;
}

static FS_ALWAYS_INLINE FsStatus put_floating(const Call *call, uint32_t row, double value) {
    if (call->result->type->layout == LAYOUT_DOUBLE) return put_double(call, row, value);
    ((float *)call->result->values)[row] = (float)value;
    return FS_OK;
}

static FS_ALWAYS_INLINE FsStatus put_calendar_interval(const Call *call, uint32_t row, CalendarInterval value) {
    ((CalendarInterval *)call->result->values)[row] = value;
    return FS_OK;
}

/* Copies the bytes. */
static inline FsStatus put_bytes(const Call *call, uint32_t row, Bytes value) {
    ((StringView *)call->result->values)[row] = string_copy(call->arena, value.data, value.size);
    return FS_OK;
}

/* For bytes that lie in an argument or in `call->arena`. */
static inline FsStatus put_borrowed(const Call *call, uint32_t row, Bytes value) {
    ((StringView *)call->result->values)[row] = string_borrow(value.data, value.size);
    return FS_OK;
}

/* Room for a string whose size comes from a value. Fill it, then `put_borrowed`. */
FS_MUST_CHECK FsStatus string_reserve(const Call *call, uint64_t size_bytes, char **out, FsError *err);

/* Replaces the whole result with one integer. */
FsStatus put_constant(const Call *call, Int128 value);

/* A bad value: an error in ANSI mode, otherwise null. Takes the arguments of `fs_fail`, and evaluates them only to
 * raise. */
#define fail_if_ansi(call, row, err, ...) \
    ((call)->function->mode == CAST_ANSI ? fs_fail(err, __VA_ARGS__) : put_null(call, row))

/* A value that is an error in both modes, and null only in a `try_` form. */
#define fail_unless_try(call, row, err, ...) \
    ((call)->function->mode != CAST_TRY ? fs_fail(err, __VA_ARGS__) : put_null(call, row))

/* Stores an integer, which wraps in legacy mode if it does not fit, and is otherwise ARITHMETIC_OVERFLOW. */
FS_MUST_CHECK FsStatus put_checked_integer(const Call *call, uint32_t row, Int128 value, FsError *err);
/* A date, timestamp or interval that is out of range. */
FS_MUST_CHECK FsStatus fail_time_overflow(const Call *call, uint32_t row, FsError *err);

/* An argument as an error message shows it: 'text', 5L. */
const char *arg_as_sql(const Call *call, uint32_t index, uint32_t row);

/* The range of an integer layout of up to 64 bits. */
static inline int64_t layout_max(Layout layout) { return INT64_MAX >> (64 - 8 * layout_width(layout)); }
static inline bool layout_holds(Layout layout, Int128 value) {
    return value <= layout_max(layout) && value >= -layout_max(layout) - 1;
}

/* As Java narrows a double: NaN is 0, and the ends of the range take what lies beyond. */
static inline int64_t saturate(double value, Layout layout) {
    int64_t max = layout_max(layout);
    return value != value ? 0 : value >= (double)max ? max : value <= (double)(-max - 1) ? -max - 1 : (int64_t)value;
}

/* The call site's own cursor over the zone in which it reads `type`: UTC for a timestamp without a zone, otherwise the
 * session's. Uses `call->state`. */
static inline ZoneCursor *call_cursor(const Call *call, const Type *type) {
    if (FS_UNLIKELY(!*call->state)) {
        ZoneCursor cursor =
            zone_cursor(type->kind == TYPE_TIMESTAMP_NTZ ? time_zone_utc() : call->function->settings.zone);
        *call->state = arena_copy(call->state_arena, &cursor, sizeof(cursor));
    }
    return *call->state;
}

static FS_ALWAYS_INLINE FsStatus each_row(const Call *call, RowRule *rule, FsError *err) {
    for (uint32_t row = 0, count = call->row_count; row < count; row++) FS_TRY(rule(call, row, err));
    return FS_OK;
}

/* The kernel of a function that has only a rule: one indirect call a row. */
Kernel run_rule;

/* Defines a kernel with an FS_ALWAYS_INLINE rule compiled into its loop, which vectorises if the rule has no branches.
 */
#define ROW_KERNEL(name, rule) \
    FS_KERNEL(FsStatus, name, (const Call *call, FsError *err), (call, err)) { return each_row(call, rule, err); }

/* The first argument's values as the result, for types of one layout. */
Kernel pass_through;
/* Null in every row. */
Kernel all_null;
