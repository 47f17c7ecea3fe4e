/* Measuring strings, changing their case, and building them from others. */
#include "functions/coercion.h"
#include "functions/collections/collection.h"
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/letter_case.h"

static FS_ALWAYS_INLINE FsStatus length_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = arg_bytes(call, 0, row);
    return put_int(call, row, (int32_t)(arg_type(call, 0)->kind == TYPE_BINARY ? text.size : character_count(text)));
}
INLINE_KERNEL(length_kernel, length_rule)

static FS_ALWAYS_INLINE FsStatus size_rule(const Call *call, uint32_t row, FsError *err) {
    return put_int(call, row, (int32_t)(view_at(call, 0, row)->size * (uint32_t)call_variant(call)));
}
INLINE_KERNEL(size_kernel, size_rule)

static FS_ALWAYS_INLINE FsStatus case_rule(const Call *call, uint32_t row, FsError *err) {
    StringView view = *view_at(call, 0, row);
    LetterCase to = call_variant(call);
    if (view.size <= STRING_INLINE_BYTES && to != CASE_TITLE &&
        !((view.words[0] | view.words[1]) & UINT64_C(0x8080808080808080))) {
        /* The size, being at most 12, is no letter. */
        for (int i = 0; i < 2; i++) view.words[i] = ascii_word_to_case(view.words[i], to == CASE_UPPER);
        ((StringView *)call->result->values)[row] = view;
        return FS_OK;
    }
    Bytes mapped;
    FS_TRY(letter_case_map(call->arena, string_bytes(&view), to, &mapped, err));
    return put_borrowed(call, row, mapped);
}
INLINE_KERNEL(case_kernel, case_rule)

static FsStatus reverse_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = arg_bytes(call, 0, row);
    char *reversed = arena_alloc(call->arena, text.size);
    for (size_t at = 0; at < text.size;) {
        Bytes character = character_at(text, at);
        at += character.size;
        if (character.size == 1)
            reversed[text.size - at] = character.data[0];
        else
            bytes_write(reversed + text.size - at, character);
    }
    return put_borrowed(call, row, (Bytes){reversed, text.size});
}

static FsStatus ascii_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = arg_bytes(call, 0, row);
    return put_int(call, row, text.size ? code_point_next(text, &(size_t){0}) : 0);
}

static FsStatus chr_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t code = arg_long(call, 0, row);
    char text[STRING_INLINE_BYTES];
    return put_bytes(call, row, (Bytes){text, code < 0 ? 0 : code_point_print(text, (int32_t)(code & 0xFF))});
}

static FsStatus concat_kernel(const Call *call, FsError *err) {
    Bytes *parts = arena_array(call->arena, Bytes, call->arg_count);
    for (uint32_t row = 0; row < call->row_count; row++) {
        for (uint32_t i = 0; i < call->arg_count; i++) parts[i] = text_at(call, i, row);
        FS_TRY(put_joined(call, row, parts, call->arg_count, err));
    }
    return FS_OK;
}

static FsStatus bind_concat(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = bind_strings_or_binaries(args, 0, bound->arg_count, bound);
    return FS_OK;
}

typedef LIST_OF(Bytes) PartList;

static void add_separated(const Call *call, PartList *parts, Bytes separator, const Vector *strings, uint32_t row) {
    if (vector_is_null(strings, row)) return;
    if (parts->count > 0) list_push(call->arena, parts, separator);
    list_push(call->arena, parts, vector_bytes_at(strings, row));
}

static FsStatus concat_ws_kernel(const Call *call, FsError *err) {
    PartList parts = {0};
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (vector_is_null(call->args[0], row)) {
            put_null(call, row);
            continue;
        }
        Bytes separator = text_at(call, 0, row);
        parts.count = 0;
        for (uint32_t i = 1; i < call->arg_count; i++) {
            const Vector *arg = call->args[i];
            if (arg->type->kind != TYPE_ARRAY) {
                add_separated(call, &parts, separator, arg, row);
            } else if (!vector_is_null(arg, row)) {
                Span span = ((const Span *)arg->values)[stored_row(call, i, row)];
                for (uint32_t k = 0; k < span.length; k++)
                    add_separated(call, &parts, separator, arg->children[0], span.offset + k);
            }
        }
        FS_TRY(put_joined(call, row, parts.items, parts.count, err));
    }
    return FS_OK;
}

static FsStatus bind_concat_ws(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (!args[0].nullable) bound->flags |= FN_NEVER_NULL;
    return FS_OK;
}

static FsStatus elt_rule(const Call *call, uint32_t row, FsError *err) {
    if (vector_is_null(call->args[0], row)) return put_null(call, row);
    int32_t index = int_at(call, 0, row);
    if (index < 1 || (uint32_t)index >= call->arg_count)
        return fail_if_ansi(call, row, err, "INVALID_ARRAY_INDEX",
                            "The index %d is out of bounds: `elt` has %u values.", index, call->arg_count - 1);
    if (vector_is_null(call->args[index], row)) return put_null(call, row);
    return put_borrowed(call, row, text_at(call, (uint32_t)index, row));
}

static FsStatus bind_elt(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = bind_strings_or_binaries(args, 1, bound->arg_count, bound);
    return FS_OK;
}

/* Fills `size` bytes with copies of `unit`, the last of which may be cut. */
static char *write_repeated(char *out, Bytes unit, size_t size) {
    size_t done = FS_MIN(unit.size, size);
    bytes_write(out, bytes_before(unit, done));
    for (; done < size; done *= 2) memcpy(out + done, out, FS_MIN(done, size - done));
    return out + size;
}

static FsStatus repeat_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes unit = call->arg_count == 2 ? text_at(call, 0, row) : bytes_of(" ");
    size_t size = unit.size * (size_t)FS_MAX(int_at(call, call->arg_count - 1, row), 0);
    char *repeated;
    FS_TRY(string_reserve(call, size, &repeated, err));
    write_repeated(repeated, unit, size);
    return put_borrowed(call, row, (Bytes){repeated, size});
}

enum { PAD_LEFT, PAD_RIGHT };

static FsStatus pad_rule(const Call *call, uint32_t row, FsError *err) {
    bool is_binary = call->result->type->kind == TYPE_BINARY;
    Bytes text = text_at(call, 0, row),
          pad = call->arg_count == 2 && is_binary ? (Bytes){"", 1} : text_or(call, 2, row, " ");
    size_t wanted = (size_t)FS_MAX(int_at(call, 1, row), 0), length = is_binary ? text.size : character_count(text);
    if (wanted <= length || pad.size == 0)
        return put_borrowed(call, row,
                            bytes_before(text, is_binary ? FS_MIN(wanted, length) : character_offset(text, wanted)));
    size_t pad_size = wanted - length, pad_length = is_binary ? pad.size : character_count(pad);
    if (pad_length != pad.size)
        pad_size = pad_size / pad_length * pad.size + character_offset(pad, pad_size % pad_length);
    char *padded;
    FS_TRY(string_reserve(call, text.size + pad_size, &padded, err));
    if (call_variant(call) == PAD_LEFT)
        bytes_write(write_repeated(padded, pad, pad_size), text);
    else
        write_repeated(bytes_write(padded, text), pad, pad_size);
    return put_borrowed(call, row, (Bytes){padded, text.size + pad_size});
}

#define LENGTH "string|binary -> int", FN_CHEAP | FN_NEVER_FAILS
#define MAPPING "string -> string", FN_CHEAP | FN_NEVER_FAILS

/* clang-format off */
const FunctionDef string_functions[] = {
    {"length", LENGTH, .kernel = length_kernel, .summary = "The characters in a string, or the bytes in a binary."},
    {"len", LENGTH, .kernel = length_kernel, .summary = "The same as `length`."},
    {"char_length", LENGTH, .kernel = length_kernel, .summary = "The same as `length`."},
    {"character_length", LENGTH, .kernel = length_kernel, .summary = "The same as `length`."},
    {"octet_length", LENGTH, .kernel = size_kernel, .variant = 1, .summary = "The length in bytes."},
    {"bit_length", LENGTH, .kernel = size_kernel, .variant = 8, .summary = "The length in bits."},
    {"upper", MAPPING, .kernel = case_kernel, .variant = CASE_UPPER, .summary = "The string in capitals."},
    {"ucase", MAPPING, .kernel = case_kernel, .variant = CASE_UPPER, .summary = "The same as `upper`."},
    {"lower", MAPPING, .kernel = case_kernel, .variant = CASE_LOWER, .summary = "The string in small letters."},
    {"lcase", MAPPING, .kernel = case_kernel, .variant = CASE_LOWER, .summary = "The same as `lower`."},
    {"initcap", MAPPING, .kernel = case_kernel, .variant = CASE_TITLE,
     .summary = "Starts each word with a capital, and puts the rest in small letters."},
    {"reverse", MAPPING, .rule = reverse_rule, .summary = "The characters in reverse order."},
    {"reverse", "array -> $1", FN_NEVER_FAILS, .kernel = array_reverse_kernel,
     .summary = "The elements in reverse order."},
    {"ascii", "string -> int", FN_NEVER_FAILS, .rule = ascii_rule, .summary = "The code point of the first character."},
    {"chr", "bigint -> string", FN_NEVER_FAILS, .rule = chr_rule, .summary = "The character with this code modulo 256."},
    {"char", "bigint -> string", FN_NEVER_FAILS, .rule = chr_rule, .summary = "The same as `chr`."},
    {"concat", "[string|binary]... -> ?", STRING_TOTAL, .kernel = concat_kernel, .bind = bind_concat,
     .summary = "Joins strings or binaries."},
    {"concat", "array, [any]... -> ?", FN_NEVER_FAILS, .kernel = concat_lists_kernel, .bind = bind_concat_lists,
     .summary = "Joins arrays."},
    {"concat_ws", "string, [array<string>|string]... -> string", STRING_TOTAL | FN_SEES_NULLS,
     .kernel = concat_ws_kernel, .bind = bind_concat_ws,
     .summary = "Joins strings and arrays of them with a separator, leaving out nulls."},
    {"elt", "int, string|binary... -> ?", FN_TAKES_CONSTANTS | FN_SEES_NULLS | FN_ALWAYS_NULLABLE, .rule = elt_rule,
     .bind = bind_elt, .summary = "The nth of the arguments that follow."},
    {"repeat", "string, int -> string", FN_TAKES_CONSTANTS, .rule = repeat_rule, .summary = "Repeats a string."},
    {"space", "int -> string", .rule = repeat_rule, .summary = "So many spaces."},
    {"lpad", "string, int, [string= ] -> string", FN_TAKES_CONSTANTS, .rule = pad_rule, .variant = PAD_LEFT,
     .summary = "Pads on the left, or cuts, to a length."},
    {"lpad", "exact binary, int, [exact binary=X'00'] -> binary", FN_TAKES_CONSTANTS, .rule = pad_rule,
     .variant = PAD_LEFT},
    {"rpad", "string, int, [string= ] -> string", FN_TAKES_CONSTANTS, .rule = pad_rule, .variant = PAD_RIGHT,
     .summary = "Pads on the right, or cuts, to a length."},
    {"rpad", "exact binary, int, [exact binary=X'00'] -> binary", FN_TAKES_CONSTANTS, .rule = pad_rule,
     .variant = PAD_RIGHT},
    {0},
};
/* clang-format on */
