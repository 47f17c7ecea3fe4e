/* Shorthands for a CASE. */
#include "functions/families.h"

static FsStatus bind_nanvl(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type **types = bound->arg_types;
    if (args[1].type->kind == TYPE_NULL) types[1] = types[0];
    if (types[0]->kind != types[1]->kind) types[0] = types[1] = &type_double;
    return FS_OK;
}

/* clang-format off */
const FunctionDef conditional_functions[] = {
    {"nullif", "any, any -> ?", .expansion = "if($1 = $2, NULL, $1)",
     .summary = "The first value, or null if it equals the second."},
    {"nullifzero", "any -> ?", .expansion = "if($1 = 0, NULL, $1)", .summary = "The value, or null for zero."},
    {"zeroifnull", "any -> ?", .expansion = "coalesce($1, 0)", .summary = "The value, or zero for null."},
    {"nvl2", "any, any, any -> ?", .expansion = "if($1 IS NOT NULL, $2, $3)",
     .summary = "The second value if the first is not null, otherwise the third."},
    {"nanvl", "double|float, double|float -> ?", .bind = bind_nanvl, .expansion = "if(isnan($1), $2, $1)",
     .summary = "The first value, or the second if the first is NaN."},
    {0},
};
/* clang-format on */
