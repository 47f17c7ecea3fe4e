/* Between strings and binaries. */
#include "functions/encodings.h"

#include "base/utf8.h"
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/binary_text.h"
#include "text/charset.h"
#include "text/number_text.h"

static FsStatus hex_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    if (arg_type(call, 0)->kind == TYPE_LONG)
        text_printf(out, "%llX", (unsigned long long)long_at(call, 0, row));
    else
        hex_print(out, text_at(call, 0, row), true);
    return FS_OK;
}
TEXT_KERNEL(hex_kernel, hex_rule)

static FsStatus base64_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    base64_mime_print(out, text_at(call, 0, row));
    return FS_OK;
}
TEXT_KERNEL(base64_kernel, base64_rule)

enum { STRICT = 1 };

static FsStatus fail_conversion(const Call *call, uint32_t row, FsError *err) {
    return fail_unless_try(call, row, err, "CONVERSION_INVALID_INPUT",
                           "The value %s is malformed. Use `try_to_binary` to get NULL instead.",
                           arg_as_sql(call, 0, row));
}

static FsStatus unhex_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    if (hex_parse(out, text_at(call, 0, row))) return FS_OK;
    return call_variant(call) == STRICT ? fail_conversion(call, row, err) : put_null(call, row);
}
TEXT_KERNEL(unhex_kernel, unhex_rule)

static FsStatus unbase64_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    return base64_mime_parse(out, text_at(call, 0, row), call_variant(call) == STRICT)
               ? FS_OK
               : fail_conversion(call, row, err);
}
TEXT_KERNEL(unbase64_kernel, unbase64_rule)

static FsStatus repair_rule(const Call *call, uint32_t row, FsError *err) {
    return put_borrowed(call, row, utf8_repair(call->arena, arg_bytes(call, 0, row)));
}

static FsStatus is_valid_rule(const Call *call, uint32_t row, FsError *err) {
    return put_bool(call, row, utf8_is_valid(arg_bytes(call, 0, row)));
}

static FsStatus validate_rule(const Call *call, uint32_t row, FsError *err) {
    if (utf8_is_valid(arg_bytes(call, 0, row))) return put_borrowed(call, row, arg_bytes(call, 0, row));
    return fail_unless_try(call, row, err, "INVALID_UTF8_STRING", "The string %s is not valid UTF-8.",
                           arg_as_sql(call, 0, row));
}

static FsStatus charset_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    const Charset *charset = charset_find(text_at(call, 1, row));
    if (!charset) {
        error_set(
            err, "INVALID_PARAMETER_VALUE.CHARSET",
            "The character set %s is not one of iso-8859-1, us-ascii, utf-16, utf-16be, utf-16le, utf-32 and utf-8.",
            arg_as_sql(call, 1, row));
        err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
        return FS_FAILED;
    }
    Bytes value = text_at(call, 0, row);
    if (call->result->type->kind == TYPE_BINARY ? charset_encode(charset, utf8_repair(call->arena, value), out)
                                                : charset_decode(charset, value, out))
        return FS_OK;
    return fs_fail(err, "MALFORMED_CHARACTER_CODING", "`%s` met a value that %s cannot code.",
                   call->function->def->name, arg_as_sql(call, 1, row));
}
TEXT_KERNEL(charset_kernel, charset_rule)

static FsStatus bind_to_binary(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Bytes format = bytes_of("hex");
    bound->kernel = all_null;
    if (bound->arg_count > 1 && vector_is_null(args[1].constant, 0)) return FS_OK;
    if (bound->arg_count > 1 && !constant_text(&args[1], &format)) format.size = 0;
    if (text_is_word(format, "hex")) {
        bound->kernel = unhex_kernel;
    } else if (text_is_word(format, "base64")) {
        bound->kernel = unbase64_kernel;
    } else if (text_is_word(format, "utf-8") || text_is_word(format, "utf8")) {
        bound->kernel = run_rule;
        bound->rule = repair_rule;
    } else if (bound->mode != CAST_TRY) {
        return fs_fail(err, "DATATYPE_MISMATCH.INVALID_ARG_VALUE",
                       "The format must be 'hex', 'utf-8', 'utf8' or 'base64'.");
    }
    return FS_OK;
}

FsStatus bind_binary_to_char(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Bytes format;
    if (!constant_text(&args[1], &format))
        return fs_fail(err, "NON_FOLDABLE_ARGUMENT", "The format of `%s` must be a constant string.", bound->def->name);
    format = text_trim(format);
    if (text_is_word(format, "hex")) {
        bound->kernel = hex_kernel;
        bound->display = "hex($1)";
    } else if (text_is_word(format, "base64")) {
        bound->kernel = base64_kernel;
        bound->display = "base64($1)";
    } else if (text_is_word(format, "utf-8")) {
        bound->kernel = charset_kernel;
        bound->display = "decode($1, $2)";
        bound->flags |= FN_ALWAYS_NULLABLE;
    } else {
        error_set(err, "INVALID_PARAMETER_VALUE.BINARY_FORMAT", "The format must be 'base64', 'hex' or 'utf-8'.");
        err->exception = EXCEPTION_ANALYSIS;
        return FS_FAILED;
    }
    if (strcmp(bound->def->name, "to_varchar") == 0)
        bound->display = bound->kernel == charset_kernel ? NULL : "to_varchar($1)";
    return FS_OK;
}

#define NULLABLE_TOTAL (FN_NEVER_FAILS | FN_ALWAYS_NULLABLE)

/* clang-format off */
const FunctionDef encoding_functions[] = {
    {"hex", "bigint|binary|string -> string", FN_NEVER_FAILS, .kernel = hex_kernel,
     .summary = "A number, or the bytes of a value, in hexadecimal."},
    {"unhex", "string -> binary", NULLABLE_TOTAL, .kernel = unhex_kernel,
     .summary = "The bytes that hexadecimal text stands for, or null."},
    {"base64", "binary -> string", FN_NEVER_FAILS, .kernel = base64_kernel, .summary = "Bytes as Base64 text."},
    {"unbase64", "string -> binary", .kernel = unbase64_kernel, .summary = "The bytes that Base64 text stands for."},
    {"to_binary", "string, [const string] -> binary", FN_ALWAYS_NULLABLE, .bind = bind_to_binary, .variant = STRICT,
     .summary = "Reads text as 'hex', the default, 'base64' or 'utf-8'."},
    {"try_to_binary", "string, [const string] -> binary", FN_TRY, .bind = bind_to_binary, .variant = STRICT,
     .summary = "As `to_binary`, or null."},
    {"encode", "string, string -> binary", FN_TAKES_CONSTANTS | FN_ALWAYS_NULLABLE, .kernel = charset_kernel,
     .summary = "A string's bytes in a character set."},
    {"decode", "binary, string -> string", FN_TAKES_CONSTANTS | FN_ALWAYS_NULLABLE, .kernel = charset_kernel,
     .summary = "Reads bytes in a character set. With more arguments, the result that follows the first equal value."},
    {"is_valid_utf8", "string -> boolean", NULLABLE_TOTAL, .rule = is_valid_rule,
     .summary = "Whether a string is valid UTF-8."},
    {"make_valid_utf8", "string -> string", NULLABLE_TOTAL, .rule = repair_rule,
     .summary = "Replaces what is not valid UTF-8 with U+FFFD."},
    {"validate_utf8", "string -> string", FN_ALWAYS_NULLABLE, .rule = validate_rule,
     .summary = "The string, which must be valid UTF-8."},
    {"try_validate_utf8", "string -> string", FN_TRY | FN_NEVER_FAILS, .rule = validate_rule,
     .summary = "The string if it is valid UTF-8, or null."},
    {0},
};
/* clang-format on */
