/* Numbers to and from text in a format. */
#include "functions/encodings.h"
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/number_layout.h"
#include "text/number_template.h"
#include "text/value_text.h"

static FsStatus compile_pattern(const Call *call, Arena *arena, Bytes pattern, void **out, FsError *err) {
    return decimal_format_compile(arena, pattern, *out = arena_new(arena, DecimalFormat), err);
}

static FsStatus format_number_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    DecimalFormat fixed;
    const DecimalFormat *format = &fixed;
    if (arg_type(call, 1)->kind == TYPE_STRING) {
        FS_TRY(call_pattern(call, arg_bytes(call, 1, row), compile_pattern, &format, err));
    } else {
        if (arg_int(call, 1, row) < 0) return put_null(call, row);
        fixed = decimal_format_fixed(arg_int(call, 1, row));
        FS_TRY(reserve_text(call, out, (size_t)fixed.max_fraction, err));
    }
    if (type_is_floating(arg_type(call, 0)))
        decimal_format_print_double(out, format, arg_floating(call, 0, row));
    else
        decimal_format_print(out, format, arg_decimal(call, 0, row));
    return FS_OK;
}
TEXT_KERNEL(format_number_kernel, format_number_rule)

static FsStatus to_number_rule(const Call *call, uint32_t row, FsError *err) {
    Int128 value;
    if (number_template_parse(call->function->data, text_at(call, 0, row), &value))
        return put_integer(call, row, value);
    if (call->function->mode == CAST_TRY) return put_null(call, row);
    error_set(err, "INVALID_FORMAT.MISMATCH_INPUT", "The text %s does not fit the number format %s.",
              arg_as_sql(call, 0, row), arg_as_sql(call, 1, row));
    err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
    return FS_FAILED;
}

static FsStatus to_char_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    number_template_print(out, call->function->data, arg_decimal(call, 0, stored_row(call, 0, row)));
    return FS_OK;
}
TEXT_KERNEL(to_char_kernel, to_char_rule)

static FsStatus bind_template(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (!args[1].constant)
        return fs_fail(err, "DATATYPE_MISMATCH.NON_FOLDABLE_INPUT", "The format of `%s` must be a constant.",
                       bound->def->name);
    TextBuffer text = text_make(arena);
    if (vector_is_null(args[1].constant, 0)) return FS_OK;
    value_print(&text, args[1].constant, 0, VALUE_AS_CAST, bound->settings.zone);
    NumberTemplate *template = arena_new(arena, NumberTemplate);
    bound->data = template;
    FS_TRY(number_template_compile(arena, text_bytes(&text), template, err));
    if (bound->result_type->kind != TYPE_DECIMAL) return FS_OK;
    if (template->precision > DECIMAL_MAX_PRECISION)
        return fs_fail(err, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "The format has more than 38 digits.");
    bound->result_type = type_decimal(arena, template->precision, template->scale);
    return FS_OK;
}

#define TO_NUMBER "string, string -> decimal(10,0)"
#define OF_NUMBER \
    "decimal, string -> string", STRING_TOTAL, .kernel = to_char_kernel, .bind = bind_template, .display = "to_char($*)"
#define OF_TIME \
    "exact date|any_timestamp, string -> string", .expansion = "date_format($1, $2)", .display = "date_format($*)"
#define OF_BINARY "exact binary, string -> string", FN_TAKES_CONSTANTS, .bind = bind_binary_to_char

/* clang-format off */
const FunctionDef number_format_functions[] = {
    {"format_number", "exact numeric, exact int|string -> string", FN_ALWAYS_NULLABLE, .kernel = format_number_kernel,
     .summary = "Writes a number with commas and so many decimals, or in a pattern such as '#,##0.0#'."},
    {"to_number", TO_NUMBER, FN_TAKES_CONSTANTS, .rule = to_number_rule, .bind = bind_template,
     .summary = "Reads a number in a format such as 'S$9,999.99'."},
    {"try_to_number", TO_NUMBER, STRING_TOTAL | FN_TRY, .rule = to_number_rule, .bind = bind_template,
     .summary = "As `to_number`, or null."},
    {"to_char", OF_NUMBER, .summary = "Writes a number, a time or a binary in a format."},
    {"to_char", OF_TIME},
    {"to_char", OF_BINARY},
    {"to_varchar", OF_NUMBER, .summary = "The same as `to_char`."},
    {"to_varchar", OF_TIME},
    {"to_varchar", OF_BINARY},
    {0},
};
/* clang-format on */
