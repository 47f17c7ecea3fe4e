/* `sequence` over integers, dates and timestamps. */
#include "data/builder.h"
#include "functions/collections/collection.h"
#include "functions/families.h"
#include "functions/operators.h"

enum { DAYS_PER_SHORTEST_MONTH = 28, CHECK_INTERVAL = 1 << 16 };

static FsStatus count_steps(const Call *call, int64_t start, int64_t stop, Int128 step, uint32_t *out, FsError *err) {
    if (start != stop && (step == 0 || (step > 0) != (stop > start)))
        return fs_fail(err, "_LEGACY_ERROR_TEMP_3243", "Illegal sequence boundaries: %lld to %lld by %lld.",
                       (long long)start, (long long)stop, (long long)step);
    Int128 count = start == stop ? 1 : ((Int128)stop - start) / step + 1;
    *out = (uint32_t)count;
    return check_array_length(call, count, "count", err);
}

static FS_ALWAYS_INLINE void fill(Layout layout, Vector *out, uint64_t start, uint64_t step, uint32_t count) {
    for (size_t i = 0, first = out->length; i < count; i++)
        integer_store(layout, out->values, first + i, (int64_t)(start + i * step));
    out->length += count;
}

static FsStatus add_evenly(const Call *call, uint32_t row, int64_t step, VectorBuilder *out, FsError *err) {
    int64_t start = arg_integer(call, 0, row);
    uint32_t count;
    FS_TRY(count_steps(call, start, arg_integer(call, 1, row), step, &count, err));
    FS_TRY(builder_reserve(out, count, err));
    Layout layout = out->vector.type->layout;
    if (layout == LAYOUT_INT32)
        fill(LAYOUT_INT32, &out->vector, (uint64_t)start, (uint64_t)step, count);
    else
        fill(layout, &out->vector, (uint64_t)start, (uint64_t)step, count);
    return FS_OK;
}

static bool instant_of(const Call *call, ZoneCursor *cursor, uint32_t index, uint32_t row, int64_t *out) {
    *out = arg_integer(call, index, row);
    return arg_type(call, index)->kind != TYPE_DATE || zone_start_of_day(cursor, *out, out);
}

/* Each element is the start plus a multiple of the step, so the end of a short month does not carry over. */
static FsStatus add_by_calendar(const Call *call, uint32_t row, Steps step, VectorBuilder *out, FsError *err) {
    ZoneCursor *cursor = call_cursor(call, arg_type(call, 0));
    int64_t start, stop;
    if (!instant_of(call, cursor, 0, row, &start) || !instant_of(call, cursor, 1, row, &stop))
        return fail_time_overflow(call, row, err);
    Int128 rough_step = step.micros + (step.months * DAYS_PER_SHORTEST_MONTH + step.days) * MICROS_PER_DAY;
    uint32_t estimate;
    FS_TRY(count_steps(call, start, stop, rough_step, &estimate, err));
    for (int64_t i = 1, next = start; rough_step > 0 ? next <= stop : next >= stop; i++) {
        FS_TRY(builder_reserve(out, 1, err));
        bool is_date = out->vector.type->kind == TYPE_DATE;
        vector_set_integer(&out->vector, out->vector.length++, is_date ? zone_wall_clock(cursor, next).days : next);
        if (rough_step == 0) break;
        next = start;
        if (!add_steps(cursor, (Steps){step.months * i, step.days * i, step.micros * i}, &next))
            return fail_time_overflow(call, row, err);
        if (i % CHECK_INTERVAL == 0) FS_TRY(query_check_cancelled(call->query, err));
    }
    return FS_OK;
}

static int direction_of(const Call *call, uint32_t row) {
    return arg_integer(call, 0, row) <= arg_integer(call, 1, row) ? 1 : -1;
}

static int64_t integer_step(const Call *call, uint32_t row) {
    return call->arg_count > 2 ? arg_integer(call, 2, row) : direction_of(call, row);
}

/* So that a batch that is too large fails before any of it is written. */
static FsStatus reserve_integers(const Call *call, VectorBuilder *out, FsError *err) {
    size_t total = 0;
    for (uint32_t row = 0, count = 0; row < call->row_count; row++, total += count)
        FS_TRY(count_steps(call, arg_integer(call, 0, row), arg_integer(call, 1, row), integer_step(call, row), &count,
                           err));
    return builder_reserve(out, total, err);
}

static FsStatus add_row(const Call *call, uint32_t row, VectorBuilder *out, FsError *err) {
    const Type *type = arg_type(call, 0);
    if (type_is_integral(type)) return add_evenly(call, row, integer_step(call, row), out, err);
    Steps step = call->arg_count > 2 ? steps_at(call, 2, row, false) : (Steps){.days = direction_of(call, row)};
    bool is_date = type->kind == TYPE_DATE, is_only_time = step.months == 0 && step.days == 0;
    if (is_date && is_only_time)
        return fs_fail(err, "_LEGACY_ERROR_TEMP_3242", "The step of a sequence of dates must be at least a day.");
    if (is_only_time) return add_evenly(call, row, (int64_t)step.micros, out, err);
    if (is_date && step.months == 0 && step.micros == 0) return add_evenly(call, row, (int64_t)step.days, out, err);
    return add_by_calendar(call, row, step, out, err);
}

static FsStatus sequence_kernel(const Call *call, FsError *err) {
    VectorBuilder *elements = builder_new(call->arena, element_of(call->result->type)->type);
    if (type_is_integral(arg_type(call, 0))) FS_TRY(reserve_integers(call, elements, err));
    for (uint32_t row = 0; row < call->row_count; row++) {
        uint32_t start = elements->vector.length;
        FS_TRY(add_row(call, row, elements, err));
        put_span(call, row, (Span){start, elements->vector.length - start});
    }
    call->result->children[0] = &elements->vector;
    return FS_OK;
}

static FsStatus bind_sequence(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bool has_interval = bound->arg_count > 2 && type_is_interval(args[2].type);
    uint32_t unified = bound->arg_count - has_interval;
    const Type *type = coerce_common_type_of(arena, bound->arg_types, unified, &bound->settings);
    if (!type || !(type_is_integral(type) ? !has_interval : type_is_datetime(type) && unified == 2))
        return fs_fail(err, "DATATYPE_MISMATCH.SEQUENCE_WRONG_INPUT_TYPES",
                       "`sequence` takes integers, or dates or timestamps with an interval as the step.");
    for (uint32_t i = 0; i < unified; i++) bound->arg_types[i] = type;
    bound->result_type = type_array(arena, type, false);
    return FS_OK;
}

/* clang-format off */
const FunctionDef sequence_functions[] = {
    {"sequence", "any, any, [any] -> ?", .kernel = sequence_kernel, .bind = bind_sequence,
     .summary = "The integers, dates or timestamps from a start to an end, by a step."},
    {0},
};
/* clang-format on */
