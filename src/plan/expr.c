#include "plan/expr.h"

Expr *expr_new(Arena *arena, ExprKind kind) {
    Expr *expr = arena_new(arena, Expr);
    expr->kind = kind;
    return expr;
}

Expr *expr_literal(Arena *arena, const Vector *value) {
    Expr *literal = expr_new(arena, EXPR_LITERAL);
    literal->value = value->encoding == ENCODING_FLAT ? value : vector_flatten(arena, value);
    literal->constant = literal->value;
    literal->type = value->type;
    literal->nullable = vector_is_null(value, 0);
    return literal;
}

static FsStatus fail_name_syntax(Bytes text, FsError *err) {
    return fs_fail(err, "INVALID_ATTRIBUTE_NAME_SYNTAX",
                   "Syntax error in the attribute name: %.*s. Backquotes must come in pairs around a whole part.",
                   (int)text.size, text.data);
}

FsStatus name_split(Arena *arena, Bytes text, NameList *parts, FsError *err) {
    TextBuffer part = text_make(arena);
    bool quoted = false;
    for (size_t i = 0; i < text.size; i++) {
        char character = text.data[i];
        bool at_end = i + 1 == text.size;
        if (quoted && character == '`' && !at_end && text.data[i + 1] == '`') {
            text_putc(&part, text.data[i++]);
        } else if (character == '`') {
            if (quoted ? !at_end && text.data[i + 1] != '.' : part.size > 0) return fail_name_syntax(text, err);
            quoted = !quoted;
        } else if (character == '.' && !quoted) {
            if (i == 0 || at_end || text.data[i - 1] == '.') return fail_name_syntax(text, err);
            list_push(arena, parts, text_string(&part));
            part = text_make(arena);
        } else {
            text_putc(&part, character);
        }
    }
    if (quoted) return fail_name_syntax(text, err);
    list_push(arena, parts, text_string(&part));
    return FS_OK;
}
