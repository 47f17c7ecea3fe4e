/* Lambdas, and edits of a struct. */
#include "connect/decode.h"

FsStatus decode_lambda(Decoder *decoder, const Pb__Expression__LambdaFunction *message, const Expr **out,
                       FsError *err) {
    Expr *lambda = expr_new(decoder->arena, EXPR_LAMBDA);
    for (size_t i = 0; i < message->n_arguments; i++) {
        const Pb__Expression__UnresolvedNamedLambdaVariable *variable = message->arguments[i];
        if (variable->n_name_parts != 1) return fail_invalid_plan(err, "A lambda's argument must have a simple name.");
        list_push(decoder->arena, &lambda->parts, decode_name(decoder, variable->name_parts[0]));
    }
    *out = lambda;
    return decode_exprs(decoder, &message->function, 1, &lambda->args, err);
}

FsStatus decode_variable(Decoder *decoder, const Pb__Expression__UnresolvedNamedLambdaVariable *message,
                         const Expr **out, FsError *err) {
    if (message->n_name_parts == 0) return fail_invalid_plan(err, "A lambda's variable has no name.");
    Expr *name = expr_new(decoder->arena, EXPR_NAME);
    name->parts = decode_names(decoder, message->name_parts, message->n_name_parts);
    *out = name;
    return FS_OK;
}

FsStatus decode_update_fields(Decoder *decoder, const Pb__Expression__UpdateFields *message, const Expr **out,
                              FsError *err) {
    Arena *arena = decoder->arena;
    Expr *call = expr_new(arena, EXPR_FUNCTION);
    call->name = message->value_expression ? "with_field" : "drop_field";
    FS_TRY(decode_exprs(decoder, &message->struct_expression, 1, &call->args, err));
    if (message->value_expression) FS_TRY(decode_exprs(decoder, &message->value_expression, 1, &call->args, err));
    NameList path = {0};
    FS_TRY(name_split(arena, bytes_of(decode_name(decoder, message->field_name)), &path, err));
    LIST_EACH (name, path)
        list_push(arena, &call->args, expr_literal(arena, vector_of_bytes(arena, &type_string, bytes_of(*name))));
    *out = call;
    return FS_OK;
}
