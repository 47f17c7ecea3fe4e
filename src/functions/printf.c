/* `format_string`. */
#include "base/utf8.h"
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/printf_format.h"

static FsStatus compile(const Call *call, Arena *arena, Bytes text, void **out, FsError *err) {
    return printf_compile(arena, utf8_repair(arena, text), *out = arena_new(arena, PrintfFormat), err);
}

static FsStatus printf_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    if (vector_is_null(call->args[0], row)) return put_null(call, row);
    const PrintfFormat *format;
    FS_TRY(call_pattern(call, text_at(call, 0, row), compile, &format, err));
    LIST_EACH (piece, *format) {
        if (piece->argument >= call->arg_count) return printf_fail("it needs more arguments", err);
        FS_TRY(reserve_text(call, out, (size_t)FS_MAX(piece->width, 0) + (size_t)FS_MAX(piece->precision, 0), err));
        FS_TRY(printf_print(out, piece, call->args[piece->argument], row, err));
    }
    return FS_OK;
}
TEXT_KERNEL(printf_kernel, printf_rule)

static FsStatus bind_printf(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (!args[0].nullable) bound->flags |= FN_NEVER_NULL;
    Bytes format;
    if (!constant_text(&args[0], &format) || bytes_find(format, 0, bytes_of("%0$")) == NOT_FOUND) return FS_OK;
    error_set(err, "INVALID_PARAMETER_VALUE.ZERO_INDEX", "The arguments of `%s` count from %%1$.", bound->def->name);
    err->exception = EXCEPTION_ANALYSIS;
    return FS_FAILED;
}

#define PRINTF \
    "string, [any]... -> string", FN_TAKES_CONSTANTS | FN_SEES_NULLS, .kernel = printf_kernel, .bind = bind_printf

/* clang-format off */
const FunctionDef printf_functions[] = {
    {"format_string", PRINTF, .summary = "Fills in a format such as '%s: %05d'."},
    {"printf", PRINTF, .summary = "The same as `format_string`."},
    {0},
};
/* clang-format on */
