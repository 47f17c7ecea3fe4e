#include "eval/collated.h"

#include "base/nesting.h"
#include "data/collation.h"
#include "plan/expr_print.h"

/* Each name is between spaces. */
static const char only_moves[] =
    " collate collation collation_key isnull isnotnull count first last first_value last_value any_value"
    " lag lead collect_list array_agg struct named_struct size explode explode_outer ";
static const char compares[] = " = == != <> < <= > >= <=> equal_null ";
static const char searches[] = " contains startswith endswith instr replace like ";
static const char maps_case[] = " upper ucase lower lcase ";
static const char ignores_collation[] =
    " length len char_length character_length octet_length bit_length substr substring left"
    " right concat concat_ws repeat reverse lpad rpad overlay ascii hex base64 md5 sha1 sha2 ";

static bool lists(const Typer *typer, const char *list, const char *name) {
    return strstr(list, arena_printf(typer->arena, " %s ", name));
}

bool exprs_have_collation(ExprList exprs) {
    LIST_EACH (expr, exprs)
        if (type_has_collation((*expr)->type)) return true;
    return false;
}

static FsStatus refuse(const Typer *typer, const char *name) {
    return fs_unsupported(typer->err, "`%s` under this collation", name);
}

/* Where collations meet, COLLATE beats a column's, which beats a literal's. */
typedef enum Strength { STRENGTH_DEFAULT, STRENGTH_IMPLICIT, STRENGTH_EXPLICIT } Strength;

static Strength strength_of(const Expr *expr) {
    if (expr->type->kind != TYPE_STRING || expr->kind == EXPR_LITERAL || stack_is_low()) return STRENGTH_DEFAULT;
    if (expr_calls(expr, "collate")) return STRENGTH_EXPLICIT;
    if (expr->kind == EXPR_CAST && !expr->is_implicit)
        return expr->args.items[0]->type->kind == TYPE_STRING || expr->type->collation ? STRENGTH_IMPLICIT
                                                                                       : STRENGTH_DEFAULT;
    if (expr->kind != EXPR_CALL && expr->kind != EXPR_CAST && expr->kind != EXPR_CASE && expr->kind != EXPR_COALESCE)
        return STRENGTH_IMPLICIT;
    Strength strongest = STRENGTH_DEFAULT;
    LIST_EACH (arg, expr->args) {
        Strength strength = strength_of(*arg);
        strongest = FS_MAX(strongest, strength);
    }
    return strongest;
}

static FsStatus common_string_type(const Typer *typer, const char *name, ExprList args, const Type **out) {
    Strength strongest = STRENGTH_DEFAULT;
    bool clashes = false;
    *out = &type_string;
    LIST_EACH (arg, args) {
        const Type *type = (*arg)->type;
        if (type_is_nested(type)) return refuse(typer, name);
        Strength strength = strength_of(*arg);
        if (type->kind != TYPE_STRING || strength < strongest || (strength == STRENGTH_DEFAULT && !type->collation))
            continue;
        clashes =
            strength == strongest && strength != STRENGTH_DEFAULT && (clashes || type->collation != (*out)->collation);
        strongest = strength;
        *out = type;
    }
    if (!clashes) return FS_OK;
    if (strongest == STRENGTH_EXPLICIT)
        return fs_fail(typer->err, "COLLATION_MISMATCH.EXPLICIT", "`%s` is given two collations.", name);
    return fs_fail(typer->err, "INDETERMINATE_COLLATION_IN_EXPRESSION",
                   "`%s` meets two collations. Choose one with COLLATE.", name);
}

/* Gives that type to the strings, and then passes them to `function`, if there is one. */
static FsStatus convert_strings(const Typer *typer, ExprList *args, const Type *type, const char *function) {
    *args = exprs_concatenate(typer->arena, *args, (ExprList){0});
    LIST_EACH (arg, *args) {
        if ((*arg)->type->kind != TYPE_STRING) continue;
        FS_TRY(typed_coerce(typer, *arg, type, arg));
        if (function) FS_TRY(typed_call(typer, function, ARGS(*arg), arg));
    }
    return FS_OK;
}

/* Beside a value of another type, a string is cast and its collation plays no part. */
static FsStatus convert_to_keys(const Typer *typer, ExprList *args, const Type *type) {
    LIST_EACH (arg, *args)
        if ((*arg)->type->kind != TYPE_STRING && (*arg)->type->kind != TYPE_NULL)
            return convert_strings(typer, args, &type_string, NULL);
    return convert_strings(typer, args, type, "collation_key");
}

static const Expr *named(const Typer *typer, const Expr *expr, const char *name) {
    Expr *copy = expr_copy(typer->arena, expr);
    copy->name = name;
    return copy;
}

FsStatus collated_call(const Typer *typer, const char *name, ExprList *args, const Expr **out) {
    const FunctionDef *def = function_find(name);
    *out = NULL;
    if (!def || lists(typer, only_moves, def->name)) return FS_OK;
    name = def->name;
    const char *text = call_name(typer->arena, name, def->display, *args, typer->settings);
    const Type *type;
    FS_TRY(common_string_type(typer, name, *args, &type));
    if (strcmp(name, "array") == 0) return convert_strings(typer, args, type, NULL);
    int family = collation_family(type->collation);
    if (lists(typer, compares, name)) {
        FS_TRY(convert_to_keys(typer, args, type));
    } else if (lists(typer, searches, name) && type->collation == FAMILY_LCASE << COLLATION_FAMILY_SHIFT) {
        bool is_like = strcmp(name, "like") == 0;
        FS_TRY(convert_strings(typer, args, &type_string, is_like ? "lcase_fold" : NULL));
        if (!is_like) name = arena_printf(typer->arena, "lcase_%s", name);
    } else if (!type->collation || lists(typer, ignores_collation, name) ||
               (lists(typer, maps_case, name) && family <= FAMILY_UNICODE)) {
        if (def->is_aggregate || def->expansion) return refuse(typer, name);
        FS_TRY(convert_strings(typer, args, &type_string, NULL));
    } else {
        return refuse(typer, name);
    }
    FS_TRY(typed_call(typer, name, *args, out));
    if ((*out)->type->kind == TYPE_STRING) FS_TRY(typed_coerce(typer, *out, type, out));
    *out = named(typer, *out, text);
    return FS_OK;
}

FsStatus collated_form(const Typer *typer, ExprKind kind, ExprList *args, const Expr **out) {
    const Type *type;
    *out = NULL;
    FS_TRY(common_string_type(typer, kind == EXPR_IN ? "in" : "case", *args, &type));
    if (kind != EXPR_IN) return convert_strings(typer, args, type, NULL);
    Expr written = {EXPR_IN, *args};
    FS_TRY(convert_to_keys(typer, args, type));
    FS_TRY(typed_form(typer, kind, *args, out));
    *out = named(typer, *out, expr_name(typer->arena, &written, typer->settings));
    return FS_OK;
}

FsStatus collated_key(const Typer *typer, const Expr *value, const Expr **out) {
    *out = value;
    if (value->type->collation) return typed_call(typer, "collation_key", ARGS(value), out);
    return type_has_collation(value->type) ? fs_unsupported(typer->err, "A key that holds a collated string") : FS_OK;
}
