/* What the authors of string functions share. */
#pragma once

#include "data/builder.h"
#include "functions/kernel.h"
#include "text/characters.h"

/* The flags of a function that no value makes fail, and whose rule reads its arguments with the accessors below. */
#define STRING_TOTAL (FN_NEVER_FAILS | FN_TAKES_CONSTANTS)

/* These read a flat or a constant argument. */
static FS_ALWAYS_INLINE uint32_t stored_row(const Call *call, uint32_t index, uint32_t row) {
    return call->args[index]->encoding == ENCODING_CONSTANT ? 0 : row;
}
static FS_ALWAYS_INLINE const StringView *view_at(const Call *call, uint32_t index, uint32_t row) {
    return (const StringView *)call->args[index]->values + stored_row(call, index, row);
}
static FS_ALWAYS_INLINE Bytes text_at(const Call *call, uint32_t index, uint32_t row) {
    return string_bytes(view_at(call, index, row));
}
static FS_ALWAYS_INLINE int32_t int_at(const Call *call, uint32_t index, uint32_t row) {
    return arg_int(call, index, stored_row(call, index, row));
}
static FS_ALWAYS_INLINE int64_t long_at(const Call *call, uint32_t index, uint32_t row) {
    return arg_long(call, index, stored_row(call, index, row));
}

/* For optional arguments. */
static FS_ALWAYS_INLINE Bytes text_or(const Call *call, uint32_t index, uint32_t row, const char *fallback) {
    return index < call->arg_count ? text_at(call, index, row) : bytes_of(fallback);
}
static FS_ALWAYS_INLINE int32_t int_or(const Call *call, uint32_t index, uint32_t row, int32_t fallback) {
    return index < call->arg_count ? int_at(call, index, row) : fallback;
}

/* Defines a kernel with an FS_ALWAYS_INLINE rule compiled into its loop, for rules that gain nothing from vectors. */
#define INLINE_KERNEL(name, rule) \
    static FsStatus name(const Call *call, FsError *err) { return each_row(call, rule, err); }

/* Fails if text that is being built in `call->arena` has outgrown a string or the budget. */
FS_MUST_CHECK FsStatus check_text_size(const Call *call, const TextBuffer *text, FsError *err);
/* Makes room for a number of bytes that comes from a value. */
FS_MUST_CHECK FsStatus reserve_text(const Call *call, TextBuffer *text, size_t extra_bytes, FsError *err);
FS_MUST_CHECK FsStatus put_joined(const Call *call, uint32_t row, const Bytes *parts, size_t count, FsError *err);

/* Writes a row's string to an empty buffer that is used again for the next row, or calls `put_null`. */
typedef FsStatus TextRule(const Call *call, uint32_t row, TextBuffer *out, FsError *err);
FS_MUST_CHECK FsStatus each_text(const Call *call, TextRule *rule, FsError *err);

#define TEXT_KERNEL(name, rule) \
    static FsStatus name(const Call *call, FsError *err) { return each_text(call, rule, err); }

/* Builds what a function needs from a pattern, in an arena that lives until the pattern changes. */
typedef FsStatus PatternCompiler(const Call *call, Arena *arena, Bytes pattern, void **out, FsError *err);

/* The compiled form of a row's pattern, kept for as long as rows repeat it. `out` is the address of a pointer. Uses
 * `call->state`; `call_cursor` gives the session's zone afterwards. */
FS_MUST_CHECK FsStatus call_pattern(const Call *call, Bytes pattern, PatternCompiler *compile, void *out, FsError *err);

/* Appends a row's elements to a result of type array<string>, with `add_string`. */
typedef FsStatus StringArrayRule(const Call *call, uint32_t row, VectorBuilder *elements, FsError *err);
FS_MUST_CHECK FsStatus each_string_array(const Call *call, StringArrayRule *rule, FsError *err);

/* For bytes that lie in an argument or in `call->arena`. */
static inline FsStatus add_string(VectorBuilder *elements, Bytes text, FsError *err) {
    if (elements->vector.length == elements->capacity) FS_TRY(builder_reserve(elements, 1, err));
    ((StringView *)elements->vector.values)[elements->vector.length++] = string_borrow(text.data, text.size);
    return FS_OK;
}

/* The value of a constant string argument, unless it varies or is null. */
bool constant_text(const Argument *arg, Bytes *out);
/* Where a function takes strings or binaries from argument `first` on: binary only if they all are. */
const Type *bind_strings_or_binaries(const Argument *args, uint32_t first, uint32_t end, BoundFunction *bound);
