/* What the plans that write Delta tables call. */
#include "functions/families.h"
#include "functions/kernel.h"

enum { POSITION_BITS = 63, MAX_COORDINATE_BITS = 32 };

/* Along the Z curve, rows that are near in several columns stay near. It takes a bit of each coordinate in turn, from
 * the highest down. */
static FsStatus z_position_rule(const Call *call, uint32_t row, FsError *err) {
    uint32_t count = FS_MIN(call->arg_count, (uint32_t)POSITION_BITS),
             width = FS_MIN(POSITION_BITS / count, (uint32_t)MAX_COORDINATE_BITS);
    uint64_t position = 0, cell_count = UINT64_C(1) << width;
    for (uint32_t i = 0; i < count; i++) {
        double fraction = arg_double(call, i, row);
        uint64_t cell = fraction >= 1 ? cell_count - 1 : fraction > 0 ? (uint64_t)(fraction * (double)cell_count) : 0;
        for (uint32_t bit = 0; bit < width; bit++) position |= (cell >> bit & 1) << (bit * count + count - 1 - i);
    }
    return put_long(call, row, (int64_t)position);
}

static FsStatus fail_constraint_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes kind = arg_bytes(call, 0, row);
    const char *message = arena_string(call->arena, arg_bytes(call, 1, row));
    if (bytes_equal(kind, bytes_of("null"))) return fs_fail(err, "DELTA_NOT_NULL_CONSTRAINT_VIOLATED", "%s", message);
    if (bytes_equal(kind, bytes_of("replace"))) return fs_fail(err, "DELTA_REPLACE_WHERE_MISMATCH", "%s", message);
    return fs_fail(err, "DELTA_VIOLATE_CONSTRAINT_WITH_VALUES", "%s", message);
}

const FunctionDef delta_write_functions[] = {
    {"_z_position", "double... -> bigint", FN_INTERNAL | FN_NEVER_FAILS, .rule = z_position_rule,
     .summary = "Where a point with coordinates from 0 to 1 lies on the Z curve."},
    {"_fail_constraint", "string, string -> void", FN_INTERNAL | FN_ALWAYS_NULLABLE, .rule = fail_constraint_rule,
     .summary = "Fails for a row that a table must not have."},
    {"_assign", "any, any, boolean -> ?", FN_INTERNAL, .summary = "A value as a column of a table stores it."},
    {0},
};
