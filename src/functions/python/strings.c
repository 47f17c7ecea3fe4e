/* Python's slices of strings, and its methods that cut, search and pad them. */
#include "functions/python/python.h"

static size_t slice_offset(Bytes text, int64_t index) {
    if (index < 0) index = FS_MAX(index + (int64_t)character_count(text), 0);
    return character_offset(text, (size_t)index);
}

static FsStatus slice_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = text_at(call, 0, row);
    size_t start = slice_offset(text, long_at(call, 1, row)), end = slice_offset(text, long_at(call, 2, row));
    return put_borrowed(call, row, bytes_between(text, start, FS_MAX(start, end)));
}

enum { LEFT = 1, RIGHT = 2, AFTER_SIGN = 4 };

/* Whether it is in `set`, or without a set, white space. */
static FS_ALWAYS_INLINE bool is_among(Bytes character, const Bytes *set) {
    if (set) return bytes_find(*set, 0, character) != NOT_FOUND;
    return python_is_space(character.size == 1 ? (uint8_t)character.data[0] : code_point_next(character, &(size_t){0}));
}

static Bytes strip(Bytes text, int sides, const Bytes *set) {
    for (Bytes first; sides & LEFT && text.size > 0 && is_among(first = character_at(text, 0), set);)
        text = bytes_from(text, first.size);
    for (size_t last; sides & RIGHT && text.size > 0 &&
                      is_among(bytes_from(text, last = character_start_before(text, text.size)), set);)
        text.size = last;
    return text;
}

static FsStatus strip_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes set = text_or(call, 1, row, "");
    return put_borrowed(call, row, strip(text_at(call, 0, row), call_variant(call), call->arg_count > 1 ? &set : NULL));
}

static FsStatus find_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = text_at(call, 0, row), part = text_at(call, 1, row);
    if (part.size == 0) return put_null(call, row);
    size_t at = call_variant(call) == LEFT ? bytes_find(text, 0, part) : bytes_find_last(text, part);
    return put_long(call, row, at == NOT_FOUND ? -1 : (int64_t)character_count(bytes_before(text, at)));
}

static FsStatus count_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = text_at(call, 0, row), part = text_at(call, 1, row);
    if (part.size == 0) return put_null(call, row);
    int64_t count = 0;
    for (size_t at = 0; (at = bytes_find(text, at, part)) != NOT_FOUND; at += part.size) count++;
    return put_long(call, row, count);
}

/* A negative number of cuts means any. */
static FsStatus split_words(Bytes text, int64_t cuts, VectorBuilder *words, FsError *err) {
    while ((text = strip(text, LEFT, NULL)).size > 0) {
        size_t end = cuts == 0 ? text.size : 0;
        for (Bytes next; end < text.size && !is_among(next = character_at(text, end), NULL);) end += next.size;
        FS_TRY(add_string(words, bytes_before(text, end), err));
        text = bytes_from(text, end);
        cuts -= cuts > 0;
    }
    return FS_OK;
}

static FsStatus split_rule(const Call *call, uint32_t row, VectorBuilder *parts, FsError *err) {
    Bytes text = text_at(call, 0, row), separator = text_or(call, 2, row, "");
    int64_t cuts = long_at(call, 1, row);
    if (separator.size == 0) return split_words(text, cuts, parts, err);
    bool is_backwards = call_variant(call) == RIGHT;
    uint32_t first = parts->vector.length;
    for (size_t at; cuts != 0 && (at = is_backwards ? bytes_find_last(text, separator)
                                                    : bytes_find(text, 0, separator)) != NOT_FOUND;
         cuts -= cuts > 0) {
        Bytes before = bytes_before(text, at), after = bytes_from(text, at + separator.size);
        FS_TRY(add_string(parts, is_backwards ? after : before, err));
        text = is_backwards ? before : after;
    }
    FS_TRY(add_string(parts, text, err));
    StringView *views = parts->vector.values;
    for (uint32_t last = parts->vector.length - 1; is_backwards && first < last; first++, last--) {
        StringView kept = views[first];
        views[first] = views[last];
        views[last] = kept;
    }
    return FS_OK;
}

static FsStatus split_kernel(const Call *call, FsError *err) { return each_string_array(call, split_rule, err); }

static FsStatus characters_rule(const Call *call, uint32_t row, VectorBuilder *characters, FsError *err) {
    for (Bytes text = arg_bytes(call, 0, row), next; text.size > 0; text = bytes_from(text, next.size))
        FS_TRY(add_string(characters, next = character_at(text, 0), err));
    return FS_OK;
}

static FsStatus characters_kernel(const Call *call, FsError *err) {
    return each_string_array(call, characters_rule, err);
}

static FsStatus pad_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    enum { MAX_WIDTH = 1 << 12 };
    Bytes text = text_at(call, 0, row), fill = text_or(call, 2, row, "0");
    int64_t width = FS_MAX(long_at(call, 1, row), 0), missing = width - (int64_t)character_count(text);
    if (width > MAX_WIDTH || fill.size > CHARACTER_MAX_BYTES) return put_null(call, row);
    size_t kept = call_variant(call) == RIGHT
                      ? text.size
                      : call_variant(call) == AFTER_SIGN && text.size > 0 && ascii_is_one_of(text.data[0], "+-");
    text_append(out, bytes_before(text, kept));
    while (missing-- > 0) text_append(out, fill);
    text_append(out, bytes_from(text, kept));
    return FS_OK;
}
TEXT_KERNEL(pad_kernel, pad_rule)

#define STRIP "string, [string] -> string", PYTHON_STEP, .rule = strip_rule
#define SEARCH "string, string -> bigint", PYTHON_STEP
#define SPLIT "string, bigint, [string] -> array<string>", PYTHON_STEP, .kernel = split_kernel
#define PAD "string, bigint, [string] -> string", PYTHON_STEP, .kernel = pad_kernel

const FunctionDef python_string_functions[] = {
    {"py:slice", "string, bigint, bigint -> string", PYTHON_STEP, .rule = slice_rule},
    {"py:strip", STRIP, .variant = LEFT | RIGHT},
    {"py:lstrip", STRIP, .variant = LEFT},
    {"py:rstrip", STRIP, .variant = RIGHT},
    {"py:find", SEARCH, .rule = find_rule, .variant = LEFT},
    {"py:rfind", SEARCH, .rule = find_rule, .variant = RIGHT},
    {"py:count", SEARCH, .rule = count_rule},
    {"py:split", SPLIT, .variant = LEFT},
    {"py:rsplit", SPLIT, .variant = RIGHT},
    {"py:characters", "string -> array<string>", PYTHON_STEP, .kernel = characters_kernel},
    {"py:rjust", PAD, .variant = LEFT},
    {"py:ljust", PAD, .variant = RIGHT},
    {"py:zfill", PAD, .variant = AFTER_SIGN},
    {0},
};
