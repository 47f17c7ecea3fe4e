/* The spans of time that `window` puts a row in. The analyzer turns its durations into microseconds. */
#include "data/builder.h"
#include "data/calendar.h"
#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/kernel.h"

enum { TIME, DURATION, SLIDE, OFFSET };

/* Appends a span if it holds the row's time. `earlier` counts slides back from the latest that does. */
static FsStatus append_span(const Call *call, uint32_t row, int64_t earlier, VectorBuilder *spans, FsError *err) {
    int64_t time = arg_long(call, TIME, row), slide = arg_long(call, SLIDE, row);
    int64_t into = floor_mod(floor_mod(time, slide) - floor_mod(arg_long(call, OFFSET, row), slide), slide);
    Int128 start = (Int128)time - into - (Int128)earlier * slide, end = start + arg_long(call, DURATION, row);
    if (end <= time) return FS_OK;
    if (start < INT64_MIN || end > INT64_MAX) return fail_time_overflow(call, row, err);
    FS_TRY(builder_append_value(&spans->children[0], &(int64_t){(int64_t)start}, err));
    FS_TRY(builder_append_value(&spans->children[1], &(int64_t){(int64_t)end}, err));
    return builder_close_row(spans, err);
}

static FsStatus tumbling_kernel(const Call *call, FsError *err) {
    VectorBuilder *spans = builder_new(call->arena, call->result->type);
    for (uint32_t row = 0; row < call->row_count; row++) FS_TRY(append_span(call, row, 0, spans, err));
    *call->result = spans->vector;
    return FS_OK;
}

static FsStatus sliding_kernel(const Call *call, FsError *err) {
    VectorBuilder *arrays = builder_new(call->arena, call->result->type), *elements = &arrays->children[0];
    VectorBuilder *spans = &elements->children[0];
    for (uint32_t row = 0; row < call->row_count; row++) {
        int64_t most = (arg_long(call, DURATION, row) - 1) / arg_long(call, SLIDE, row) + 1;
        FS_TRY(builder_reserve(spans, (size_t)most, err));
        for (int64_t earlier = 0; earlier < most; earlier++) FS_TRY(append_span(call, row, earlier, spans, err));
        while (elements->vector.length < spans->vector.length) FS_TRY(builder_close_row(elements, err));
        FS_TRY(builder_close_row(arrays, err));
    }
    *call->result = arrays->vector;
    return FS_OK;
}

static const Type *struct_of(Arena *arena, const Field *fields, uint32_t count) {
    return type_struct(arena, arena_copy(arena, fields, count * sizeof(Field)), count);
}

static FsStatus bind_window(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    int64_t duration = (int64_t)vector_integer_at(args[DURATION].constant, 0);
    int64_t slide = (int64_t)vector_integer_at(args[SLIDE].constant, 0);
    if (duration <= 0 || slide <= 0)
        return fs_fail(err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "The duration and the slide must be positive.");
    if (slide > duration || int128_magnitude(vector_integer_at(args[OFFSET].constant, 0)) >= (UInt128)slide)
        return fs_fail(err, "DATATYPE_MISMATCH.PARAMETER_CONSTRAINT_VIOLATION",
                       "The slide must be at most the duration, and the start time less than the slide.");
    const Type *time = bound->arg_types[TIME];
    bound->result_type = struct_of(arena, (Field[]){{"start", time, true}, {"end", time, true}}, 2);
    if (slide == duration) return FS_OK;
    bound->result_type = type_array(arena, struct_of(arena, &(Field){"window", bound->result_type, true}, 1), false);
    bound->kernel = sliding_kernel;
    bound->flags |= FN_GENERATOR;
    return FS_OK;
}

static FsStatus bind_window_time(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *span = args[0].type;
    if (span->field_count == 2 && strcmp(span->fields[1].name, "end") == 0 && type_is_timestamp(span->fields[1].type))
        return FS_OK;
    return fs_fail(err, "_LEGACY_ERROR_TEMP_3101", "The argument of `window_time` is not a window column.");
}

/* clang-format off */
const FunctionDef time_window_functions[] = {
    {"window", "any_timestamp, const exact bigint, const exact bigint, const exact bigint -> ?",
     .kernel = tumbling_kernel, .bind = bind_window,
     .summary = "Each span of a duration, such as '10 minutes', that holds the time. A slide and a start may follow."},
    {"session_window", "any_timestamp, interval -> ?",
     .expansion = "named_struct('start', if($1 IS NULL, NULL, $1), 'end', if($1 IS NULL, NULL, $1 + $2))",
     .summary = "In GROUP BY, the span of a run of rows that follow one another within a gap."},
    {"window_time", "struct -> ?", .bind = bind_window_time, .expansion = "$1.end - INTERVAL 1 MICROSECOND",
     .summary = "The last instant of a window."},
    {0},
};
/* clang-format on */
