/* Collations, and the functions that eval/collated.c turns calls on collated strings into. */
#include <unicode/uchar.h>
#include <unicode/ucol.h>
#include <unicode/ustring.h>

#include "base/utf8.h"
#include "data/collation.h"
#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/number_text.h"

enum { DOTTED_CAPITAL_I = 0x130, FINAL_SIGMA = 0x3C2, SIGMA = 0x3C3 };

/* Writes the character at `*at` as UTF8_LCASE sees it, and returns the length. */
static size_t fold_next(Bytes text, size_t *at, char *out) {
    if (!(text.data[*at] & 0x80)) {
        *out = ascii_lower(text.data[(*at)++]);
        return 1;
    }
    int32_t character = code_point_next(text, at);
    if (character == DOTTED_CAPITAL_I) return (size_t)(bytes_write(out, bytes_of("i\u0307")) - out);
    return code_point_print(out, character == FINAL_SIGMA ? SIGMA : u_tolower(character));
}

static void append_folded(TextBuffer *out, Bytes text) {
    char *next = text_extend(out, text.size * CHARACTER_MAX_BYTES);
    for (size_t at = 0; at < text.size;) next += fold_next(text, &at, next);
    out->size = (size_t)(next - out->data);
}

static void close_collator(void *collator) { ucol_close(collator); }

static UCollator *open_collator(Arena *arena, Collation collation) {
    UErrorCode status = U_ZERO_ERROR;
    UCollator *collator = ucol_open(collation_locale(collation), &status);
    if (U_FAILURE(status)) return NULL;
    arena_defer(arena, close_collator, collator);
    ucol_setStrength(collator, collation & COLLATION_AI   ? UCOL_PRIMARY
                               : collation & COLLATION_CI ? UCOL_SECONDARY
                                                          : UCOL_TERTIARY);
    if (collation & COLLATION_AI && !(collation & COLLATION_CI))
        ucol_setAttribute(collator, UCOL_CASE_LEVEL, UCOL_ON, &status);
    return collator;
}

static FsStatus append_sort_key(const Call *call, TextBuffer *out, Bytes text, FsError *err) {
    if (!*call->state) *call->state = open_collator(call->state_arena, arg_type(call, 0)->collation);
    if (!*call->state) return fs_unsupported(err, "A collation that ICU cannot open");
    UChar *units = arena_array(call->arena, UChar, text.size + 1);
    int32_t count = 0;
    u_strFromUTF8WithSub(units, (int32_t)text.size, &count, text.data, (int32_t)text.size, REPLACEMENT_CHARACTER, NULL,
                         &(UErrorCode){U_ZERO_ERROR});
    for (;;) {
        size_t room = out->capacity,
               size = (size_t)ucol_getSortKey(*call->state, units, count, (uint8_t *)out->data, (int32_t)room);
        if (size < room) {
            out->size = size;
            return FS_OK;
        }
        FS_TRY(reserve_text(call, out, size + 1, err));
    }
}

/* Keys compare by their bytes as the strings do by their collation. */
static FsStatus key_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    Collation collation = arg_type(call, 0)->collation;
    Bytes text = arg_bytes(call, 0, row);
    while (collation & COLLATION_RTRIM && text.size > 0 && text.data[text.size - 1] == ' ') text.size--;
    if (collation_family(collation) >= FAMILY_UNICODE) return append_sort_key(call, out, text, err);
    (collation_family(collation) == FAMILY_LCASE ? append_folded : text_append)(out, text);
    return FS_OK;
}
TEXT_KERNEL(key_kernel, key_rule)

/* LIKE ignores case as Java's regular expressions do, one character for one. */
static FsStatus like_fold_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    Bytes text = arg_bytes(call, 0, row);
    for (size_t at = 0; at < text.size;) code_point_append(out, u_tolower(u_toupper(code_point_next(text, &at))));
    return FS_OK;
}
TEXT_KERNEL(like_fold_kernel, like_fold_rule)

/* Where whole characters from `at` on end up spelling `folded`, or NOT_FOUND. */
static size_t match_folded(Bytes text, size_t at, Bytes folded) {
    while (folded.size > 0 && at < text.size) {
        char character[CHARACTER_MAX_BYTES];
        size_t size = fold_next(text, &at, character);
        if (!bytes_start_with(folded, (Bytes){character, size})) return NOT_FOUND;
        folded = bytes_from(folded, size);
    }
    return folded.size == 0 ? at : NOT_FOUND;
}

enum { CONTAINS, STARTS_WITH, ENDS_WITH, POSITION };

/* Moves `*start` to the next match and returns its end. */
static size_t find_folded(Bytes text, size_t *start, Bytes folded, int variant) {
    for (;; *start += character_at(text, *start).size) {
        size_t end = match_folded(text, *start, folded);
        if (end != NOT_FOUND && (variant != ENDS_WITH || end == text.size)) return end;
        if (*start == text.size || variant == STARTS_WITH) return NOT_FOUND;
    }
}

static FsStatus compile_folded(const Call *call, Arena *arena, Bytes part, void **out, FsError *err) {
    TextBuffer folded = text_make(arena);
    append_folded(&folded, part);
    *out = arena_copy(arena, &(Bytes){folded.data, folded.size}, sizeof(Bytes));
    return FS_OK;
}

static FsStatus search_rule(const Call *call, uint32_t row, FsError *err) {
    const Bytes *folded;
    FS_TRY(call_pattern(call, text_at(call, 1, row), compile_folded, &folded, err));
    Bytes text = text_at(call, 0, row);
    size_t start = 0;
    bool found = find_folded(text, &start, *folded, call_variant(call)) != NOT_FOUND;
    return put_integer(
        call, row, found && call_variant(call) == POSITION ? character_count(bytes_before(text, start)) + 1 : found);
}

static FsStatus replace_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    const Bytes *folded;
    FS_TRY(call_pattern(call, text_at(call, 1, row), compile_folded, &folded, err));
    Bytes text = text_at(call, 0, row);
    for (size_t start = 0, end; folded->size > 0 && (end = find_folded(text, &start, *folded, CONTAINS)) != NOT_FOUND;
         start = 0) {
        text_append(out, bytes_before(text, start));
        text_append(out, text_or(call, 2, row, ""));
        FS_TRY(check_text_size(call, out, err));
        text = bytes_from(text, end);
    }
    text_append(out, text);
    return FS_OK;
}
TEXT_KERNEL(replace_kernel, replace_rule)

static FsStatus check_string(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    if (args[0].type->kind == TYPE_NULL) bound->arg_types[0] = &type_string;
    return bound->arg_types[0]->kind == TYPE_STRING ? FS_OK : fail_input_type(arena, 0, "STRING", args[0].type, err);
}

static FsStatus bind_collate(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    FS_TRY(check_string(arena, args, bound, err));
    Bytes name;
    if (!constant_text(&args[1], &name))
        return fs_fail(err, "NON_FOLDABLE_ARGUMENT", "The name of a collation must be a constant string.");
    Collation collation;
    FS_TRY(collation_find(arena, name, &collation, err));
    bound->result_type = type_collated(arena, collation);
    return FS_OK;
}

static FsStatus name_rule(const Call *call, uint32_t row, FsError *err) {
    return put_borrowed(call, row, bytes_of(call->function->data));
}

static FsStatus bind_name(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->data = arena_printf(arena, "SYSTEM.BUILTIN.%s", collation_name(arena, args[0].type->collation));
    return check_string(arena, args, bound, err);
}

#define HIDDEN (FN_INTERNAL | STRING_TOTAL)

/* clang-format off */
const FunctionDef collation_functions[] = {
    {"collate", "any, exact string -> ?", STRING_TOTAL | FN_CHEAP, .kernel = pass_through,
     .bind = bind_collate, .summary = "The string under a collation."},
    {"collation", "any -> string", FN_NEVER_FAILS | FN_SEES_NULLS | FN_NEVER_NULL, .rule = name_rule,
     .bind = bind_name, .summary = "The name of a string's collation."},
    {"collation_key", "any -> binary", HIDDEN, .kernel = key_kernel, .bind = check_string,
     .summary = "Bytes that compare as the string does under its collation."},
    {"lcase_fold", "string -> string", HIDDEN, .kernel = like_fold_kernel,
     .summary = "The string as `LIKE` sees it under UTF8_LCASE."},
    {"lcase_contains", "string, string -> boolean", HIDDEN, .rule = search_rule, .variant = CONTAINS,
     .summary = "`contains` under UTF8_LCASE."},
    {"lcase_startswith", "string, string -> boolean", HIDDEN, .rule = search_rule, .variant = STARTS_WITH,
     .summary = "`startswith` under UTF8_LCASE."},
    {"lcase_endswith", "string, string -> boolean", HIDDEN, .rule = search_rule, .variant = ENDS_WITH,
     .summary = "`endswith` under UTF8_LCASE."},
    {"lcase_instr", "string, string -> int", HIDDEN, .rule = search_rule, .variant = POSITION,
     .summary = "`instr` under UTF8_LCASE."},
    {"lcase_replace", "string, string, [string] -> string", HIDDEN, .kernel = replace_kernel,
     .summary = "`replace` under UTF8_LCASE."},
    {0},
};
/* clang-format on */
