/* Functions that look at a string character by character. */
#include <stdlib.h>
#include <unicode/uchar.h>

#include "base/utf8.h"
#include "functions/families.h"
#include "functions/string_kernels.h"

/* Room that lasts from row to row, in `call->state`. */
typedef struct Scratch {
    int32_t *numbers;
    size_t capacity;
} Scratch;

static FsStatus scratch_numbers(const Call *call, size_t count, int32_t **out, FsError *err) {
    if (!*call->state) *call->state = arena_new(call->state_arena, Scratch);
    Scratch *scratch = *call->state;
    if (count > scratch->capacity) {
        FS_TRY(arena_try_alloc(call->state_arena, 2 * count * sizeof(int32_t), &scratch->numbers, err));
        scratch->capacity = 2 * count;
    }
    *out = scratch->numbers;
    return FS_OK;
}

/* Returns the count. */
static int32_t read_code_points(Bytes text, int32_t *out) {
    int32_t count = 0;
    for (size_t at = 0; at < text.size;)
        out[count++] = text.data[at] & 0x80 ? code_point_next(text, &at) : text.data[at++];
    return count;
}

/* A distance within the limit stays that near the table's diagonal, so only that band is filled. */
static FsStatus levenshtein_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes first = text_at(call, 0, row), second = text_at(call, 1, row);
    int32_t *a, limit = int_or(call, 2, row, INT32_MAX);
    FS_TRY(scratch_numbers(call, first.size + 2 * second.size + 1, &a, err));
    int32_t *b = a + first.size, *costs = b + second.size;
    int32_t a_count = read_code_points(first, a), b_count = read_code_points(second, b);
    if (abs(a_count - b_count) > limit) return put_int(call, row, -1);
    for (int32_t j = 0; j <= b_count; j++) costs[j] = j;
    for (int32_t i = 0; i < a_count; i++) {
        if (i % 1024 == 1023) FS_TRY(query_check_cancelled(call->query, err));
        int32_t start = FS_MAX(i - limit, 0), end = (int32_t)FS_MIN((int64_t)i + limit + 1, b_count);
        int32_t diagonal = costs[start];
        costs[start] = i + 1;
        for (int32_t j = start; j < end; j++) {
            int32_t above = costs[j + 1];
            costs[j + 1] = FS_MIN(FS_MIN(above, costs[j]) + 1, diagonal + (a[i] != b[j]));
            diagonal = above;
        }
    }
    return put_int(call, row, costs[b_count] <= limit ? costs[b_count] : -1);
}

static FsStatus soundex_rule(const Call *call, uint32_t row, FsError *err) {
    static const char sounds[] = "0123012-02245501262301-202"; /* a vowel parts two like sounds; H and W do not */
    Bytes text = arg_bytes(call, 0, row);
    if (text.size == 0 || !ascii_is_letter(text.data[0])) return put_borrowed(call, row, text);
    char code[STRING_INLINE_BYTES] = {ascii_upper(text.data[0]), '0', '0', '0'}, last = sounds[code[0] - 'A'];
    for (size_t at = 1, size = 1; at < text.size && size < 4; at++) {
        char sound = (char)(ascii_is_letter(text.data[at]) ? sounds[ascii_upper(text.data[at]) - 'A'] : '0');
        if (sound == '-') continue;
        if (sound != '0' && sound != last) code[size++] = sound;
        last = sound;
    }
    return put_bytes(call, row, (Bytes){code, 4});
}

static FsStatus luhn_check_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = arg_bytes(call, 0, row);
    uint64_t sum = 0;
    for (size_t at = 0, remaining = character_count(text); at < text.size; remaining--) {
        int32_t digit = u_charDigitValue(code_point_next(text, &at));
        if (digit < 0) return put_bool(call, row, false);
        sum += (uint64_t)(remaining % 2 ? digit : 2 * digit % 10 + digit / 5);
    }
    return put_bool(call, row, text.size > 0 && sum % 10 == 0);
}

/* What `translate` does to each character. The first mention counts, and U+0000 stands for deletion. */
typedef struct Translation {
    int32_t ascii[0x80];
    int32_t *from, *to, count;
} Translation;

/* The pattern is the size of the first string, and then the two strings. */
static FsStatus compile_translation(const Call *call, Arena *arena, Bytes pattern, void **out, FsError *err) {
    size_t split;
    memcpy(&split, pattern.data, sizeof(split));
    pattern = bytes_from(pattern, sizeof(split));
    Translation *table = *out = arena_new(arena, Translation);
    table->from = arena_array(arena, int32_t, split);
    table->to = arena_new_array(arena, int32_t, pattern.size);
    table->count = read_code_points(bytes_before(pattern, split), table->from);
    read_code_points(bytes_from(pattern, split), table->to);
    for (int32_t character = 0; character < 0x80; character++) table->ascii[character] = character;
    for (int32_t i = table->count; i-- > 0;) {
        if (table->to[i] == 0) table->to[i] = -1;
        if (table->from[i] < 0x80) table->ascii[table->from[i]] = table->to[i];
    }
    return FS_OK;
}

static int32_t translated(const Translation *table, int32_t character) {
    for (int32_t i = 0; i < table->count; i++)
        if (table->from[i] == character) return table->to[i];
    return character;
}

static FsStatus translate_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    Bytes text = text_at(call, 0, row), from = text_at(call, 1, row);
    const Translation *table;
    text_append(out, (Bytes){(const char *)&from.size, sizeof(from.size)});
    text_append(out, from);
    text_append(out, text_at(call, 2, row));
    FS_TRY(call_pattern(call, text_bytes(out), compile_translation, &table, err));
    out->size = 0;
    char *next = text_extend(out, text.size * CHARACTER_MAX_BYTES);
    for (size_t at = 0; at < text.size;) {
        int32_t character = text.data[at] & 0x80 ? translated(table, code_point_next(text, &at))
                                                 : table->ascii[(uint8_t)text.data[at++]];
        if (character >= 0x80)
            next += code_point_print(next, character);
        else if (character >= 0)
            *next++ = (char)character;
    }
    out->size = (size_t)(next - out->data);
    return FS_OK;
}
TEXT_KERNEL(translate_kernel, translate_rule)

enum { MASK_UPPER, MASK_LOWER, MASK_DIGIT, MASK_OTHER, MASK_KINDS };

static FsStatus mask_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    if (vector_is_null(call->args[0], row)) return put_null(call, row);
    const Bytes *masks = call->function->data;
    Bytes text = utf8_repair(call->arena, text_at(call, 0, row));
    for (size_t at = 0; at < text.size;) {
        size_t start = at;
        int32_t character = code_point_next(text, &at);
        bool is_pair = character > UINT16_MAX; /* Java masks each half */
        Bytes mask = masks[is_pair                     ? MASK_OTHER
                           : u_isUUppercase(character) ? MASK_UPPER
                           : u_isULowercase(character) ? MASK_LOWER
                           : u_isdigit(character)      ? MASK_DIGIT
                                                       : MASK_OTHER];
        text_append(out, mask.size ? mask : bytes_between(text, start, at));
        if (is_pair) text_append(out, mask);
    }
    return FS_OK;
}
TEXT_KERNEL(mask_kernel, mask_rule)

static FsStatus bind_mask(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Bytes masks[MASK_KINDS] = {{"X", 1}, {"x", 1}, {"n", 1}};
    for (uint32_t i = 1; i < bound->arg_count; i++) {
        Bytes mask = {0};
        if (constant_text(&args[i], &mask) && utf16_length(mask) != 1)
            return fs_fail(err, "DATATYPE_MISMATCH.INPUT_SIZE_NOT_ONE", "Argument %u of `mask` must be one character.",
                           i + 1);
        masks[i - 1] = (Bytes){arena_string(arena, mask), mask.size};
    }
    bound->data = arena_copy(arena, masks, sizeof(masks));
    return FS_OK;
}

#define MASK "const exact string"

/* clang-format off */
const FunctionDef spelling_functions[] = {
    {"levenshtein", "string, string, [int] -> int", STRING_TOTAL, .rule = levenshtein_rule,
     .summary = "The edit distance, or -1 if it is above a limit."},
    {"soundex", "exact string -> string", FN_NEVER_FAILS, .rule = soundex_rule, .summary = "The Soundex code."},
    {"luhn_check", "string -> boolean", FN_NEVER_FAILS | FN_ALWAYS_NULLABLE, .rule = luhn_check_rule,
     .summary = "Whether a string of digits has a valid Luhn checksum."},
    {"translate", "string, string, string -> string", STRING_TOTAL, .kernel = translate_kernel,
     .summary = "Replaces each character of the second string by the one in its place in the third."},
    {"mask", "exact string, [" MASK "=X], [" MASK "=x], [" MASK "=n], [" MASK "=NULL] -> string",
     STRING_TOTAL | FN_SEES_NULLS | FN_ALWAYS_NULLABLE, .kernel = mask_kernel, .bind = bind_mask,
     .parameters = "str, upperChar='X', lowerChar='x', digitChar='n', otherChar=NULL",
     .summary = "Hides capitals, small letters, digits and, if asked, other characters."},
    {0},
};
/* clang-format on */
