/* The functions that need OVER. The window operator computes them. */
#include "functions/window.h"

#include "functions/coercion.h"
#include "functions/families.h"

/* 0 for a null or an argument that was left out. */
static int64_t constant_or_zero(const Argument *args, const BoundFunction *bound, uint32_t index) {
    if (index >= bound->arg_count || vector_is_null(args[index].constant, 0)) return 0;
    return (int64_t)vector_integer_at(args[index].constant, 0);
}

static FsStatus bind_ranking(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bind_window_rule(arena, bound, (WindowRule){bound->def->variant});
    return FS_OK;
}

static FsStatus bind_counted(Arena *arena, int64_t number, bool skips_nulls, BoundFunction *bound, FsError *err) {
    if (number <= 0 || number > INT32_MAX)
        return fs_fail(err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE", "The number must be between 1 and %d, but is %lld.",
                       INT32_MAX, (long long)number);
    bind_window_rule(arena, bound, (WindowRule){bound->def->variant, (int32_t)number, skips_nulls});
    return FS_OK;
}

static FsStatus bind_ntile(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (bound->arg_count > 0 && args[0].type->kind != TYPE_INT)
        return fail_input_type(arena, 0, "INT", args[0].type, err);
    return bind_counted(arena, bound->arg_count ? constant_or_zero(args, bound, 0) : 1, false, bound, err);
}

static FsStatus bind_nth_value(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bool skips_nulls = constant_or_zero(args, bound, 2);
    bound->display = skips_nulls ? "nth_value($1, $2) ignore nulls" : "nth_value($1, $2)";
    return bind_counted(arena, constant_or_zero(args, bound, 1), skips_nulls, bound, err);
}

static FsStatus bind_shift(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (bound->arg_count > 1 && vector_is_null(args[1].constant, 0))
        return fail_input_type(arena, 1, "INT", &type_null, err);
    int64_t rows = bound->arg_count > 1 ? constant_or_zero(args, bound, 1) : 1;
    rows = FS_MAX(FS_MIN(rows, INT32_MAX), -INT32_MAX) * bound->def->variant;
    bind_window_rule(arena, bound, (WindowRule){WINDOW_SHIFT, (int32_t)rows, constant_or_zero(args, bound, 3)});
    if (bound->arg_count < 3) bound->flags |= FN_ALWAYS_NULLABLE;
    if (bound->arg_count > 3) bound->display = arena_printf(arena, "%s($1, $2, $3)", bound->def->name);
    return FS_OK;
}

#define RANKING FN_WINDOW | FN_NEVER_NULL, .is_aggregate = true

static const char SHIFT[] = "any, [const exact integral=1], [$1=NULL], [const exact boolean] -> $1";

/* clang-format off */
const FunctionDef window_functions[] = {
    {"row_number", "-> int", RANKING, .bind = bind_ranking, .variant = WINDOW_ROW_NUMBER,
     .summary = "The row's place in its partition, from 1."},
    {"rank", "[any]... -> int", RANKING, .bind = bind_ranking, .variant = WINDOW_RANK, .display = "RANK()",
     .summary = "One more than the number of rows that sort earlier."},
    {"dense_rank", "[any]... -> int", RANKING, .bind = bind_ranking, .variant = WINDOW_DENSE_RANK,
     .display = "DENSE_RANK()", .summary = "The rank without gaps."},
    {"percent_rank", "[any]... -> double", RANKING, .bind = bind_ranking, .variant = WINDOW_PERCENT_RANK,
     .display = "PERCENT_RANK()", .summary = "The rank on a scale from 0 to 1."},
    {"cume_dist", "-> double", RANKING, .bind = bind_ranking, .variant = WINDOW_CUME_DIST,
     .summary = "The share of rows that sort no later."},
    {"ntile", "[const any=1] -> int", RANKING, .bind = bind_ntile, .variant = WINDOW_NTILE,
     .summary = "The row's bucket, when its partition is cut into so many."},
    {"lag", SHIFT, FN_WINDOW, .is_aggregate = true, .bind = bind_shift, .variant = -1,
     .summary = "The value so many rows earlier, or a default."},
    {"lead", SHIFT, FN_WINDOW, .is_aggregate = true, .bind = bind_shift, .variant = 1,
     .summary = "The value so many rows later, or a default."},
    {"nth_value", "any, const exact integral, [const exact boolean] -> $1", FN_WINDOW | FN_ALWAYS_NULLABLE,
     .is_aggregate = true, .bind = bind_nth_value, .variant = WINDOW_NTH,
     .summary = "The value at a place in the frame, from 1."},
    {0},
};
/* clang-format on */
