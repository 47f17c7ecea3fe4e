/* The functions that tell grouping sets apart. The analyzer replaces each call that has an aggregate to refer to. */
#include "functions/families.h"

static FsStatus misplaced_kernel(const Call *call, FsError *err) {
    return fs_fail(err, "UNSUPPORTED_GROUPING_EXPRESSION", "`%s` needs GROUPING SETS, CUBE or ROLLUP.",
                   call->function->def->name);
}

#define MARKER (FN_PER_QUERY | FN_SEES_NULLS | FN_NEVER_NULL)

/* clang-format off */
const FunctionDef grouping_functions[] = {
    {"grouping", "any -> tinyint", MARKER, .kernel = misplaced_kernel,
     .summary = "1 if the row's grouping set leaves the key out, else 0."},
    {"grouping_id", "[any]... -> bigint", MARKER, .kernel = misplaced_kernel,
     .summary = "The `grouping` of all keys as the bits of one number."},
    {0},
};
/* clang-format on */
