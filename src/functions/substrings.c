/* Finding, cutting and replacing parts of strings. A part borrows its string's bytes. */
#include "functions/families.h"
#include "functions/string_kernels.h"

/* SQL counts from 1, and from the end if `position` is negative. */
static FS_ALWAYS_INLINE Bytes slice(Bytes text, bool is_binary, int64_t position, int64_t length) {
    int64_t start = position - (position > 0);
    if (position < 0) start += (int64_t)(is_binary ? text.size : character_count(text));
    if (start < 0) length += start;
    if (length <= 0) return bytes_before(text, 0);
    if (start > 0)
        text = bytes_from(text, is_binary ? FS_MIN((size_t)start, text.size) : character_offset(text, (size_t)start));
    return bytes_before(text, is_binary ? FS_MIN((size_t)length, text.size) : character_offset(text, (size_t)length));
}

static FS_ALWAYS_INLINE Bytes slice_at(const Call *call, uint32_t row, int64_t position, int64_t length) {
    return slice(text_at(call, 0, row), arg_type(call, 0)->kind == TYPE_BINARY, position, length);
}

static FS_ALWAYS_INLINE FsStatus substring_rule(const Call *call, uint32_t row, FsError *err) {
    return put_borrowed(call, row, slice_at(call, row, int_at(call, 1, row), int_or(call, 2, row, INT32_MAX)));
}
INLINE_KERNEL(substring_kernel, substring_rule)

static FsStatus left_rule(const Call *call, uint32_t row, FsError *err) {
    return put_borrowed(call, row, slice_at(call, row, 1, int_at(call, 1, row)));
}

static FsStatus right_rule(const Call *call, uint32_t row, FsError *err) {
    int64_t length = int_at(call, 1, row);
    return put_borrowed(call, row, slice_at(call, row, -length, length));
}

static FsStatus overlay_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes inserted = text_at(call, 1, row);
    uint32_t position = (uint32_t)int_at(call, 2, row);
    int32_t length = int_or(call, 3, row, -1);
    if (length < 0)
        length = (int32_t)(arg_type(call, 1)->kind == TYPE_BINARY ? inserted.size : character_count(inserted));
    Bytes parts[] = {slice_at(call, row, 1, (int32_t)(position - 1)), inserted,
                     slice_at(call, row, (int32_t)(position + (uint32_t)length), INT32_MAX)};
    return put_joined(call, row, parts, FS_COUNT_OF(parts), err);
}

static FsStatus bind_overlay(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (bound->arg_types[0]->kind == bound->arg_types[1]->kind) return FS_OK;
    return fs_fail(err, "DATATYPE_MISMATCH.DATA_DIFF_TYPES", "`overlay` takes two strings or two binaries.");
}

enum { TRIM_LEADING = 1, TRIM_TRAILING = 2, TRIM_BOTH = 3, TRIM_TEXT_FIRST = 4 };

static bool is_among(Bytes character, Bytes set) {
    for (size_t at = 0; at < set.size; at += character_at(set, at).size)
        if (set.data[at] == character.data[0] && bytes_equal(character_at(set, at), character)) return true;
    return false;
}

static FS_ALWAYS_INLINE FsStatus trim_spaces_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = text_at(call, 0, row);
    if (call_variant(call) & TRIM_LEADING)
        while (text.size > 0 && text.data[0] == ' ') text = bytes_from(text, 1);
    if (call_variant(call) & TRIM_TRAILING)
        while (text.size > 0 && text.data[text.size - 1] == ' ') text.size--;
    return put_borrowed(call, row, text);
}
INLINE_KERNEL(trim_spaces_kernel, trim_spaces_rule)

static FsStatus trim_set_rule(const Call *call, uint32_t row, FsError *err) {
    int sides = call_variant(call);
    bool text_first = sides & TRIM_TEXT_FIRST;
    Bytes text = text_at(call, !text_first, row), set = text_at(call, text_first, row);
    while (sides & TRIM_LEADING && text.size > 0 && is_among(character_at(text, 0), set))
        text = bytes_from(text, character_at(text, 0).size);
    while (sides & TRIM_TRAILING && text.size > 0) {
        size_t last = character_start_before(text, text.size);
        if (!is_among(bytes_from(text, last), set)) break;
        text.size = last;
    }
    return put_borrowed(call, row, text);
}

static FS_ALWAYS_INLINE FsStatus contains_rule(const Call *call, uint32_t row, FsError *err) {
    return put_bool(call, row, bytes_find(text_at(call, 0, row), 0, text_at(call, 1, row)) != NOT_FOUND);
}
INLINE_KERNEL(contains_kernel, contains_rule)

static FS_ALWAYS_INLINE FsStatus startswith_rule(const Call *call, uint32_t row, FsError *err) {
    return put_bool(call, row, string_starts_with(view_at(call, 0, row), text_at(call, 1, row)));
}
INLINE_KERNEL(startswith_kernel, startswith_rule)

static FS_ALWAYS_INLINE FsStatus endswith_rule(const Call *call, uint32_t row, FsError *err) {
    return put_bool(call, row, bytes_end_with(text_at(call, 0, row), text_at(call, 1, row)));
}
INLINE_KERNEL(endswith_kernel, endswith_rule)

static FsStatus bind_search(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (bind_strings_or_binaries(args, 0, 2, bound) == &type_binary) bound->flags |= FN_ALWAYS_NULLABLE;
    return FS_OK;
}

static int32_t position_of(Bytes part, Bytes text, int32_t start) {
    if (start < 1 || part.size == 0) return start >= 1;
    size_t found = bytes_find(text, character_offset(text, (size_t)start - 1), part);
    return found == NOT_FOUND ? 0 : (int32_t)character_count(bytes_before(text, found)) + 1;
}

static FsStatus instr_rule(const Call *call, uint32_t row, FsError *err) {
    return put_int(call, row, position_of(text_at(call, 1, row), text_at(call, 0, row), 1));
}

static FsStatus locate_rule(const Call *call, uint32_t row, FsError *err) {
    if (call->arg_count > 2 && vector_is_null(call->args[2], row)) return put_int(call, row, 0);
    if (vector_is_null(call->args[0], row) || vector_is_null(call->args[1], row)) return put_null(call, row);
    return put_int(call, row, position_of(text_at(call, 0, row), text_at(call, 1, row), int_or(call, 2, row, 1)));
}

static FsStatus bind_locate(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (!args[0].nullable && !args[1].nullable) bound->flags |= FN_NEVER_NULL;
    return FS_OK;
}

static size_t count_occurrences(Bytes text, Bytes part) {
    size_t count = 0;
    for (size_t at = 0; part.size > 0 && (at = bytes_find(text, at, part)) != NOT_FOUND; at += part.size) count++;
    return count;
}

static FsStatus put_replaced(const Call *call, uint32_t row, Bytes text, Bytes old, Bytes new, FsError *err) {
    size_t count = count_occurrences(text, old), size = text.size - count * old.size + count * new.size;
    if (count == 0) return put_borrowed(call, row, text);
    char *replaced;
    FS_TRY(string_reserve(call, size, &replaced, err));
    char *next = replaced;
    for (; count > 0; count--) {
        size_t found = bytes_find(text, 0, old);
        next = bytes_write(bytes_write(next, bytes_before(text, found)), new);
        text = bytes_from(text, found + old.size);
    }
    bytes_write(next, text);
    return put_borrowed(call, row, (Bytes){replaced, size});
}

static FsStatus replace_rule(const Call *call, uint32_t row, FsError *err) {
    return put_replaced(call, row, text_at(call, 0, row), text_at(call, 1, row), text_or(call, 2, row, ""), err);
}

static FsStatus quote_rule(const Call *call, uint32_t row, FsError *err) {
    FS_TRY(put_replaced(call, row, text_at(call, 0, row), bytes_of("'"), bytes_of("\\'"), err));
    Bytes parts[] = {bytes_of("'"), vector_bytes_at(call->result, row), bytes_of("'")};
    return put_joined(call, row, parts, FS_COUNT_OF(parts), err);
}

/* Delimiters may overlap here, unlike in `split_part`. */
static FsStatus substring_index_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = text_at(call, 0, row), delimiter = text_at(call, 1, row);
    int32_t count = int_at(call, 2, row);
    if (count == 0 || delimiter.size == 0) return put_borrowed(call, row, bytes_of(""));
    size_t found = 0;
    if (count > 0) {
        for (size_t start = 0; count > 0 && found != NOT_FOUND; count--, start = found + 1)
            found = bytes_find(text, start, delimiter);
        return put_borrowed(call, row, found == NOT_FOUND ? text : bytes_before(text, found));
    }
    for (size_t end = text.size; count < 0 && found != NOT_FOUND; count++, end = found + delimiter.size - 1)
        found = bytes_find_last(bytes_before(text, end), delimiter);
    return put_borrowed(call, row, found == NOT_FOUND ? text : bytes_from(text, found + delimiter.size));
}

/* Takes the text up to the next delimiter. False once the last field has been taken. */
static bool next_field(Bytes text, Bytes delimiter, size_t *at, Bytes *field) {
    if (*at == NOT_FOUND) return false;
    size_t end = delimiter.size ? bytes_find(text, *at, delimiter) : NOT_FOUND;
    *field = bytes_between(text, *at, end == NOT_FOUND ? text.size : end);
    *at = end == NOT_FOUND ? end : end + delimiter.size;
    return true;
}

static FsStatus split_part_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = text_at(call, 0, row), delimiter = text_at(call, 1, row), field;
    int64_t number = int_at(call, 2, row);
    if (number == 0)
        return fs_fail(err, "INVALID_INDEX_OF_ZERO", "The index 0 is invalid. Parts count from 1, or back from -1.");
    if (number < 0) number += (int64_t)count_occurrences(text, delimiter) + 2;
    for (size_t at = 0; number > 0 && next_field(text, delimiter, &at, &field); number--)
        if (number == 1) return put_borrowed(call, row, field);
    return put_borrowed(call, row, bytes_of(""));
}

static FsStatus find_in_set_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes wanted = text_at(call, 0, row), set = text_at(call, 1, row), field;
    for (size_t at = 0, number = 1; next_field(set, bytes_of(","), &at, &field); number++)
        if (bytes_equal(field, wanted)) return put_integer(call, row, number);
    return put_int(call, row, 0);
}

#define CUT (STRING_TOTAL | FN_CHEAP)
#define SUBSTRING "string|binary, int, [int=2147483647] -> $1", CUT, .kernel = substring_kernel
#define SEARCH "string|binary, string|binary -> boolean", CUT, .bind = bind_search
#define LOCATE "string, string, [int=1] -> int", STRING_TOTAL | FN_SEES_NULLS, .rule = locate_rule, .bind = bind_locate

/* clang-format off */
const FunctionDef substring_functions[] = {
    {"substring", SUBSTRING, .summary = "The part from a position, counted from 1 or back from -1."},
    {"substr", SUBSTRING, .summary = "The same as `substring`."},
    {"left", "string|binary, int -> $1", CUT, .rule = left_rule, .summary = "The first characters."},
    {"right", "string, int -> string", CUT | FN_ALWAYS_NULLABLE, .rule = right_rule, .summary = "The last characters."},
    {"overlay", "string|binary, string|binary, int, [int=-1] -> $1", STRING_TOTAL, .rule = overlay_rule,
     .bind = bind_overlay, .summary = "Replaces the part at a position."},
    {"trim", "string -> string", CUT, .kernel = trim_spaces_kernel, .variant = TRIM_BOTH,
     .summary = "Removes spaces, or the given characters, from both ends."},
    {"trim", "string, string -> string", CUT, .rule = trim_set_rule, .variant = TRIM_BOTH,
     .display = "TRIM(BOTH $1 FROM $2)"},
    {"ltrim", "string -> string", CUT, .kernel = trim_spaces_kernel, .variant = TRIM_LEADING,
     .summary = "Removes spaces, or the given characters, from the start."},
    {"ltrim", "string, string -> string", CUT, .rule = trim_set_rule, .variant = TRIM_LEADING,
     .display = "TRIM(LEADING $1 FROM $2)"},
    {"rtrim", "string -> string", CUT, .kernel = trim_spaces_kernel, .variant = TRIM_TRAILING,
     .summary = "Removes spaces, or the given characters, from the end."},
    {"rtrim", "string, string -> string", CUT, .rule = trim_set_rule, .variant = TRIM_TRAILING,
     .display = "TRIM(TRAILING $1 FROM $2)"},
    {"btrim", "string -> string", CUT, .kernel = trim_spaces_kernel, .variant = TRIM_BOTH,
     .summary = "As `trim`, with the characters last."},
    {"btrim", "string, string -> string", CUT, .rule = trim_set_rule, .variant = TRIM_BOTH | TRIM_TEXT_FIRST},
    {"contains", SEARCH, .kernel = contains_kernel, .summary = "Whether the first string holds the second."},
    {"startswith", SEARCH, .kernel = startswith_kernel, .summary = "Whether the first string starts with the second."},
    {"endswith", SEARCH, .kernel = endswith_kernel, .summary = "Whether the first string ends with the second."},
    {"instr", "string, string -> int", CUT, .rule = instr_rule,
     .summary = "The position of the second string in the first, or 0."},
    {"locate", LOCATE, .summary = "The position of the first string in the second, or 0."},
    {"position", LOCATE, .summary = "The same as `locate`."},
    {"replace", "string, string, [string=] -> string", STRING_TOTAL, .rule = replace_rule,
     .summary = "Replaces each occurrence of a string."},
    {"quote", "string -> string", STRING_TOTAL | FN_ALWAYS_NULLABLE, .rule = quote_rule,
     .summary = "The string in single quotes, with a backslash before those inside."},
    {"substring_index", "string, string, int -> string", CUT, .rule = substring_index_rule,
     .summary = "The part before the nth delimiter, or after the nth from the end."},
    {"split_part", "string, string, int -> string", FN_TAKES_CONSTANTS | FN_ALWAYS_NULLABLE, .rule = split_part_rule,
     .summary = "The nth of the parts between delimiters."},
    {"find_in_set", "string, string -> int", CUT, .rule = find_in_set_rule,
     .summary = "The position of a string in a comma-separated list, or 0."},
    {0},
};
/* clang-format on */
