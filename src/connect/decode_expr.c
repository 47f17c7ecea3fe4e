/* A function and a case for each kind of expression. */
#include "base/nesting.h"
#include "connect/decode.h"
#include "text/type_text.h"

static Expr *begin(Decoder *decoder, ExprKind kind, const Expr **out) {
    Expr *expr = expr_new(decoder->arena, kind);
    *out = expr;
    return expr;
}

static FsStatus add_argument(Decoder *decoder, Expr *expr, Pb__Expression *argument, FsError *err) {
    return decode_exprs(decoder, &argument, 1, &expr->args, err);
}

static FsStatus decode_constant(Decoder *decoder, const Pb__Expression__Literal *literal, const Expr **out,
                                FsError *err) {
    const Vector *value;
    FS_TRY(decode_literal(decoder, literal, &value, err));
    *out = expr_literal(decoder->arena, value);
    return FS_OK;
}

FsStatus decode_literals(Decoder *decoder, Pb__Expression__Literal *const *messages, size_t count, ExprList *out,
                         FsError *err) {
    for (size_t i = 0; i < count; i++) {
        const Expr *literal;
        if (!messages[i]) return fail_invalid_plan(err, "A literal is missing.");
        FS_TRY(decode_constant(decoder, messages[i], &literal, err));
        list_push(decoder->arena, out, literal);
    }
    return FS_OK;
}

FsStatus decode_column(Decoder *decoder, ProtoBytes text, FrameTag tag, const Expr **out, FsError *err) {
    Expr *name = begin(decoder, EXPR_NAME, out);
    name->frame_tag = tag;
    return name_split(decoder->arena, bytes_of(decode_name(decoder, text)), &name->parts, err);
}

static FsStatus decode_attribute(Decoder *decoder, const Pb__Expression__UnresolvedAttribute *attribute,
                                 const Expr **out, FsError *err) {
    return decode_column(decoder, attribute->unparsed_identifier,
                         decode_frame_tag(attribute->_plan_id_case, attribute->plan_id), out, err);
}

/* `pattern` or table.`pattern`. Any other text is a plain name. */
static FsStatus decode_regex(Decoder *decoder, const Pb__Expression__UnresolvedRegex *regex, const Expr **out,
                             FsError *err) {
    Bytes text = bytes_of(decode_name(decoder, regex->col_name));
    const char *dot = strstr(text.data, ".`"), *last = text.data + FS_MAX(text.size, 1) - 1;
    const char *open = *text.data == '`' ? text.data : dot && dot > text.data ? dot + 1 : NULL;
    if (!open || *last != '`' || last <= open + 1)
        return decode_column(decoder, regex->col_name, decode_frame_tag(regex->_plan_id_case, regex->plan_id), out,
                             err);
    Expr *star = begin(decoder, EXPR_STAR, out);
    star->name = arena_string(decoder->arena, (Bytes){open + 1, (size_t)(last - open - 1)});
    if (open > text.data)
        list_push(decoder->arena, &star->parts,
                  arena_string(decoder->arena, (Bytes){text.data, (size_t)(dot - text.data)}));
    return FS_OK;
}

static FsStatus decode_named_argument(Decoder *decoder, const Pb__NamedArgumentExpression *message, const Expr **out,
                                      FsError *err) {
    Expr *argument = begin(decoder, EXPR_NAMED_ARGUMENT, out);
    argument->name = decode_name(decoder, message->key);
    return add_argument(decoder, argument, message->value, err);
}

static FsStatus decode_star(Decoder *decoder, const Pb__Expression__UnresolvedStar *message, const Expr **out,
                            FsError *err) {
    Expr *star = begin(decoder, EXPR_STAR, out);
    star->frame_tag = decode_frame_tag(message->_plan_id_case, message->plan_id);
    if (!message->_unparsed_target_case) return FS_OK;
    Bytes target = bytes_of(decode_name(decoder, message->unparsed_target));
    if (target.size < 2 || strcmp(target.data + target.size - 2, ".*") != 0)
        return fail_invalid_plan(err, "The target of a star must end in `.*`, but is `%s`.", target.data);
    return name_split(decoder->arena, (Bytes){target.data, target.size - 2}, &star->parts, err);
}

static FsStatus decode_function(Decoder *decoder, const Pb__Expression__UnresolvedFunction *function, const Expr **out,
                                FsError *err) {
    Expr *call = begin(decoder, EXPR_FUNCTION, out);
    call->name = decode_name(decoder, function->function_name);
    call->is_distinct = function->is_distinct;
    return decode_exprs(decoder, function->arguments, function->n_arguments, &call->args, err);
}

static FsStatus decode_call(Decoder *decoder, const Pb__CallFunction *function, const Expr **out, FsError *err) {
    const char *name = decode_name(decoder, function->function_name);
    NameList parts = {0};
    FS_TRY(name_split(decoder->arena, bytes_of(name), &parts, err));
    if (parts.count != 1) return fs_unsupported(err, "The qualified function name `%s`", name);
    Expr *call = begin(decoder, EXPR_FUNCTION, out);
    call->name = parts.items[0];
    return decode_exprs(decoder, function->arguments, function->n_arguments, &call->args, err);
}

static FsStatus decode_extract(Decoder *decoder, const Pb__Expression__UnresolvedExtractValue *message,
                               const Expr **out, FsError *err) {
    Expr *extract = begin(decoder, EXPR_EXTRACT, out);
    FS_TRY(add_argument(decoder, extract, message->child, err));
    return add_argument(decoder, extract, message->extraction, err);
}

FsStatus decode_alias(Decoder *decoder, const Pb__Expression__Alias *message, const Expr **out, FsError *err) {
    if (message->n_name == 0) return fail_invalid_plan(err, "An alias has no name.");
    Expr *alias = begin(decoder, message->n_name == 1 ? EXPR_ALIAS : EXPR_MULTI_ALIAS, out);
    alias->name = decode_name(decoder, message->name[0]);
    if (message->n_name > 1)
        alias->parts = decode_names(decoder, message->name, message->n_name);
    else if (message->metadata.len > 0)
        alias->metadata = decode_name(decoder, message->metadata);
    return add_argument(decoder, alias, message->expr, err);
}

static FsStatus decode_cast(Decoder *decoder, const Pb__Expression__Cast *message, const Expr **out, FsError *err) {
    Expr *cast = begin(decoder, EXPR_CAST, out);
    cast->has_cast_mode = true;
    switch (message->eval_mode) {
    case PB__EXPRESSION__CAST__EVAL_MODE__EVAL_MODE_UNSPECIFIED: cast->has_cast_mode = false; break;
    case PB__EXPRESSION__CAST__EVAL_MODE__EVAL_MODE_LEGACY: cast->cast_mode = CAST_LEGACY; break;
    case PB__EXPRESSION__CAST__EVAL_MODE__EVAL_MODE_ANSI: cast->cast_mode = CAST_ANSI; break;
    case PB__EXPRESSION__CAST__EVAL_MODE__EVAL_MODE_TRY: cast->cast_mode = CAST_TRY; break;
    default: return fs_unsupported(err, "Cast mode number %d", (int)message->eval_mode);
    }
    if (message->cast_to_type_case == PB__EXPRESSION__CAST__CAST_TO_TYPE_TYPE_STR)
        FS_TRY(type_parse_ddl(decoder->arena, decode_bytes(decoder, message->type_str), decoder->settings, &cast->type,
                              err));
    else
        FS_TRY(decode_type(decoder, message->type, &cast->type, err));
    return add_argument(decoder, cast, message->expr, err);
}

FsStatus decode_sort_key(Decoder *decoder, const Pb__Expression__SortOrder *order, const Expr **out, FsError *err) {
    Expr *key = begin(decoder, EXPR_SORT_KEY, out);
    key->descending = order->direction != PB__EXPRESSION__SORT_ORDER__SORT_DIRECTION__SORT_DIRECTION_ASCENDING;
    key->nulls_first = order->null_ordering == PB__EXPRESSION__SORT_ORDER__NULL_ORDERING__SORT_NULLS_FIRST;
    return add_argument(decoder, key, order->child, err);
}

FsStatus decode_python_function(Decoder *decoder, const Pb__CommonInlineUserDefinedFunction *udf,
                                const PythonFunction **out, FsError *err) {
    if (udf->function_case != PB__COMMON_INLINE_USER_DEFINED_FUNCTION__FUNCTION_PYTHON_UDF)
        return fs_unsupported(err, "A function of the kind `%s`", proto_field_name(&udf->base, udf->function_case));
    const Pb__PythonUDF *message = udf->python_udf;
    if (udf->is_distinct) return fs_unsupported(err, "DISTINCT in a Python function");
    if (message->n_additional_includes > 0) return fs_unsupported(err, "`additional_includes` in a Python function");

    PythonFunction *function = arena_new(decoder->arena, PythonFunction);
    *function = (PythonFunction){.name = decode_name(decoder, udf->function_name),
                                 .command = decode_bytes(decoder, message->command),
                                 .python_version = decode_name(decoder, message->python_ver),
                                 .eval_type = message->eval_type,
                                 .deterministic = udf->deterministic};
    *out = function;
    return decode_type(decoder, message->output_type, &function->result_type, err);
}

static FsStatus decode_udf(Decoder *decoder, const Pb__CommonInlineUserDefinedFunction *udf, const Expr **out,
                           FsError *err) {
    Expr *call = begin(decoder, EXPR_PYTHON_UDF, out);
    FS_TRY(decode_python_function(decoder, udf, &call->python, err));
    return decode_exprs(decoder, udf->arguments, udf->n_arguments, &call->args, err);
}

static FsStatus decode_by_kind(Decoder *decoder, const Pb__Expression *message, const Expr **out, FsError *err) {
    switch (message->expr_type_case) {
    case PB__EXPRESSION__EXPR_TYPE_LITERAL: return decode_constant(decoder, message->literal, out, err);
    case PB__EXPRESSION__EXPR_TYPE_UNRESOLVED_ATTRIBUTE:
        return decode_attribute(decoder, message->unresolved_attribute, out, err);
    case PB__EXPRESSION__EXPR_TYPE_UNRESOLVED_STAR: return decode_star(decoder, message->unresolved_star, out, err);
    case PB__EXPRESSION__EXPR_TYPE_UNRESOLVED_FUNCTION:
        return decode_function(decoder, message->unresolved_function, out, err);
    case PB__EXPRESSION__EXPR_TYPE_CALL_FUNCTION: return decode_call(decoder, message->call_function, out, err);
    case PB__EXPRESSION__EXPR_TYPE_UNRESOLVED_EXTRACT_VALUE:
        return decode_extract(decoder, message->unresolved_extract_value, out, err);
    case PB__EXPRESSION__EXPR_TYPE_LAMBDA_FUNCTION: return decode_lambda(decoder, message->lambda_function, out, err);
    case PB__EXPRESSION__EXPR_TYPE_UNRESOLVED_NAMED_LAMBDA_VARIABLE:
        return decode_variable(decoder, message->unresolved_named_lambda_variable, out, err);
    case PB__EXPRESSION__EXPR_TYPE_UPDATE_FIELDS:
        return decode_update_fields(decoder, message->update_fields, out, err);
    case PB__EXPRESSION__EXPR_TYPE_UNRESOLVED_REGEX: return decode_regex(decoder, message->unresolved_regex, out, err);
    case PB__EXPRESSION__EXPR_TYPE_NAMED_ARGUMENT_EXPRESSION:
        return decode_named_argument(decoder, message->named_argument_expression, out, err);
    case PB__EXPRESSION__EXPR_TYPE_SUBQUERY_EXPRESSION:
        return decode_subquery(decoder, message->subquery_expression, out, err);
    case PB__EXPRESSION__EXPR_TYPE_ALIAS: return decode_alias(decoder, message->alias, out, err);
    case PB__EXPRESSION__EXPR_TYPE_WINDOW: return decode_window(decoder, message->window, out, err);
    case PB__EXPRESSION__EXPR_TYPE_CAST: return decode_cast(decoder, message->cast, out, err);
    case PB__EXPRESSION__EXPR_TYPE_SORT_ORDER: return decode_sort_key(decoder, message->sort_order, out, err);
    case PB__EXPRESSION__EXPR_TYPE_COMMON_INLINE_USER_DEFINED_FUNCTION:
        return decode_udf(decoder, message->common_inline_user_defined_function, out, err);
    case PB__EXPRESSION__EXPR_TYPE_EXPRESSION_STRING:
        begin(decoder, EXPR_SQL, out)->text = decode_bytes(decoder, message->expression_string->expression);
        return FS_OK;
    default:
        return fs_unsupported(err, "The `%s` expression", proto_field_name(&message->base, message->expr_type_case));
    }
}

FsStatus decode_expr(Decoder *decoder, const Pb__Expression *message, const Expr **out, FsError *err) {
    if (!message || !message->expr_type_case) return fail_invalid_plan(err, "An expression is missing.");
    FS_TRY(nesting_check(++decoder->expr_depth, err));
    FS_TRY(decode_by_kind(decoder, message, out, err));
    decoder->expr_depth--;
    return arena_check(decoder->arena, err);
}

FsStatus decode_exprs(Decoder *decoder, Pb__Expression *const *messages, size_t count, ExprList *out, FsError *err) {
    for (size_t i = 0; i < count; i++) {
        const Expr *expr;
        FS_TRY(decode_expr(decoder, messages[i], &expr, err));
        list_push(decoder->arena, out, expr);
    }
    return FS_OK;
}
