/* NOT, and the tests for null and NaN. */
#include "functions/families.h"
#include "functions/kernel.h"

FS_KERNEL(void, negate, (uint8_t * out, const uint8_t *in, size_t count), (out, in, count)) {
    for (size_t row = 0; row < count; row++) out[row] = !in[row];
}

static FsStatus not_kernel(const Call *call, FsError *err) {
    negate(call->result->values, call->args[0]->values, call->row_count);
    return FS_OK;
}

static FsStatus is_not_null_kernel(const Call *call, FsError *err) {
    if (!call->args[0]->validity) return put_constant(call, true);
    bitmap_to_bytes(call->result->values, call->args[0]->validity, call->row_count);
    return FS_OK;
}

static FsStatus is_null_kernel(const Call *call, FsError *err) {
    if (!call->args[0]->validity) return put_constant(call, false);
    bitmap_to_bytes(call->result->values, call->args[0]->validity, call->row_count);
    negate(call->result->values, call->result->values, call->row_count);
    return FS_OK;
}

static FsStatus is_nan_rule(const Call *call, uint32_t row, FsError *err) {
    double value = arg_floating(call, 0, row);
    return put_bool(call, row, value != value && !vector_is_null(call->args[0], row));
}

#define TEST (FN_SEES_NULLS | FN_NEVER_NULL | FN_NEVER_FAILS)

/* clang-format off */
const FunctionDef predicate_functions[] = {
    {"not", "boolean -> boolean", FN_CHEAP | FN_NEVER_FAILS, .kernel = not_kernel, .display = "(NOT $1)",
     .summary = "Logical negation."},
    {"!", "boolean -> boolean", FN_CHEAP | FN_NEVER_FAILS, .kernel = not_kernel, .display = "(NOT $1)",
     .summary = "The same as `not`."},
    {"isnull", "any -> boolean", TEST, .kernel = is_null_kernel, .display = "($1 IS NULL)",
     .summary = "Whether the value is null."},
    {"isnotnull", "any -> boolean", TEST, .kernel = is_not_null_kernel, .display = "($1 IS NOT NULL)",
     .summary = "Whether the value is not null."},
    {"between", "any, any, any -> boolean", .expansion = "$1 >= $2 AND $1 <= $3", .parameters = "input, lower, upper",
     .summary = "Whether the first argument lies between the others, ends included."},
    {"isnan", "double|float -> boolean", TEST, .rule = is_nan_rule, .summary = "Whether the value is NaN."},
    {0},
};
/* clang-format on */
