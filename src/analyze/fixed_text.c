/* CHAR(n) and VARCHAR(n) in tables. Such a column is a string whose metadata has its declared type. */
#include <stdlib.h>
#include <strings.h>

#include "analyze/analyzer.h"
#include "text/metadata.h"

typedef struct TextType {
    bool is_declared, is_char;
    int32_t length;
} TextType;

static TextType text_type_of(Arena *arena, const Type *type, const char *metadata) {
    bool may_have = type->kind == TYPE_STRING && metadata && strstr(metadata, TEXT_TYPE_KEY);
    const char *text = may_have ? metadata_text(arena, metadata, TEXT_TYPE_KEY) : NULL;
    const char *bracket = text ? strchr(text, '(') : NULL;
    if (!bracket) return (TextType){0};
    return (TextType){true, *text == 'c', (int32_t)strtol(bracket + 1, NULL, 10)};
}

static TextType text_type_of_column(Arena *arena, const Expr *expr) {
    return expr->kind == EXPR_COLUMN ? text_type_of(arena, expr->type, expr->metadata) : (TextType){0};
}

/* Never shortens. */
static FsStatus pad_to(Analyzer *analyzer, const Expr *text, const Expr *length, const Expr **out) {
    return expand_template(analyzer, "CASE WHEN length($1) < $2 THEN rpad($1, $2, ' ') ELSE $1 END", ARGS(text, length),
                           out);
}

FsStatus pad_char(Analyzer *analyzer, const Expr *column, const Expr **out) {
    TextType type = text_type_of_column(analyzer->arena, column);
    *out = column;
    if (!type.is_char) return FS_OK;
    FS_TRY(pad_to(analyzer, column, typed_integer(analyzer->arena, &type_int, type.length), out));
    Expr *alias = expr_alias(analyzer->arena, *out, column->name);
    alias->metadata = column->metadata;
    *out = alias;
    return FS_OK;
}

static bool is_comparison(const char *function) {
    static const char *const names[] = {"=", "==", "!=", "<>", "<=>", "<", "<=", ">", ">=", "in"};
    for (size_t i = 0; i < FS_COUNT_OF(names); i++)
        if (strcasecmp(function, names[i]) == 0) return true;
    return false;
}

FsStatus pad_compared_chars(Analyzer *analyzer, const char *function, ExprList *args) {
    Arena *arena = analyzer->arena;
    bool has_char = false;
    LIST_EACH (arg, *args) has_char |= text_type_of_column(arena, *arg).is_char;
    if (!has_char || !is_comparison(function)) return FS_OK;
    int64_t longest = 0;
    LIST_EACH (arg, *args) {
        TextType type = text_type_of_column(arena, *arg);
        const Expr *length = typed_integer(arena, &type_int, type.length);
        if ((*arg)->type->kind == TYPE_NULL) continue;
        if (!type.is_char && (!(*arg)->constant || (*arg)->type->kind != TYPE_STRING)) return FS_OK;
        if (!type.is_char) FS_TRY(typed_call(analyzer->typer, "length", ARGS(*arg), &length));
        if (length->constant && !vector_is_null(length->constant, 0))
            longest = FS_MAX(longest, (int64_t)vector_integer_at(length->constant, 0));
    }
    *args = exprs_concatenate(arena, *args, (ExprList){0});
    LIST_EACH (arg, *args) {
        if ((*arg)->type->kind == TYPE_NULL || text_type_of_column(arena, *arg).length == longest) continue;
        const char *name = name_of(analyzer, *arg);
        FS_TRY(pad_to(analyzer, *arg, typed_integer(arena, &type_int, longest), arg));
        *arg = shown_as(analyzer, *arg, name);
    }
    return FS_OK;
}

/* Spaces at the end may be cut off. */
const Expr *fit_text(Arena *arena, const Expr *value, const Field *column) {
    TextType type = text_type_of(arena, column->type, column->metadata);
    if (!type.is_declared) return value;
    const Expr *length = typed_integer(arena, &type_int, type.length);
    const Expr *trimmed = syntax_call(arena, "length", ARGS(syntax_call(arena, "rtrim", ARGS(value))));
    const char *message = arena_printf(arena, "Exceeds char/varchar type length limitation: %d.", type.length);
    const Expr *failure =
        syntax_call(arena, "_fail_store", ARGS(typed_string(arena, "length"), typed_string(arena, message)));
    const Expr *fitted = type.is_char ? syntax_call(arena, "rpad", ARGS(value, length, typed_string(arena, " ")))
                                      : syntax_call(arena, "left", ARGS(value, length));
    return syntax_call(arena, "when", ARGS(syntax_call(arena, ">", ARGS(trimmed, length)), failure, fitted));
}
