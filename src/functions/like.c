/* LIKE and ILIKE. */
#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/letter_case.h"
#include "text/like_pattern.h"

enum { IGNORES_CASE = 1 };

static FsStatus compile_bound(const BoundFunction *bound, Arena *arena, Bytes pattern, void **out, FsError *err) {
    if (bound->def->variant == IGNORES_CASE) FS_TRY(letter_case_map(arena, pattern, CASE_LOWER, &pattern, err));
    *out = arena_new(arena, LikePattern);
    return like_compile(arena, pattern, *(const Bytes *)bound->data, *out, err);
}

static FsStatus compile(const Call *call, Arena *arena, Bytes pattern, void **out, FsError *err) {
    return compile_bound(call->function, arena, pattern, out, err);
}

static FsStatus like_kernel(const Call *call, FsError *err) {
    bool is_constant = call->args[1]->encoding == ENCODING_CONSTANT, ignores_case = call_variant(call) == IGNORES_CASE;
    const LikePattern *pattern = NULL;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (!pattern || !is_constant) FS_TRY(call_pattern(call, text_at(call, 1, row), compile, &pattern, err));
        const StringView *view = view_at(call, 0, row);
        Bytes text = string_bytes(view);
        if (ignores_case) FS_TRY(letter_case_map(call->arena, text, CASE_LOWER, &text, err));
        bool may_match = ignores_case || pattern->first.has_wildcard || string_starts_with(view, pattern->first.text);
        put_bool(call, row, may_match && like_matches(pattern, text));
    }
    return FS_OK;
}

static FsStatus bind_like(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Bytes escape = bytes_of("\\"), pattern;
    if (bound->arg_count > 2 && (!constant_text(&args[2], &escape) || utf16_length(escape) != 1))
        return fs_fail(err, "INVALID_ESCAPE_CHAR", "The escape must be a string literal of one character.");
    bound->data = arena_copy(arena, &(Bytes){arena_string(arena, escape), escape.size}, sizeof(Bytes));
    if (bound->def->variant != IGNORES_CASE && escape.data[0] != '\\') bound->display = "$1 LIKE $2 ESCAPE '$3'";
    void *compiled;
    if (constant_text(&args[1], &pattern) && compile_bound(bound, arena, pattern, &compiled, err) == FS_OK)
        bound->flags |= FN_CHEAP | FN_NEVER_FAILS;
    return FS_OK;
}

#define LIKE "string, string, [string] -> boolean", FN_TAKES_CONSTANTS, .kernel = like_kernel, .bind = bind_like

/* clang-format off */
const FunctionDef like_functions[] = {
    {"like", LIKE, .display = "$1 LIKE $2",
     .summary = "Whether a string fits a pattern in which `%` is any text and `_` any character."},
    {"ilike", LIKE, .variant = IGNORES_CASE, .display = "ilike($1, $2)", .summary = "As `like`, ignoring case."},
    {0},
};
/* clang-format on */
