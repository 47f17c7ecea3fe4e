/* The relations that call a Python function. */
#include "connect/decode.h"
#include "plan/python_kinds.h"

/* The arguments that the client lists are always all the input's columns. */
static FsStatus decode_call(Decoder *decoder, const Pb__CommonInlineUserDefinedFunction *udf, PythonKind kind,
                            Plan *plan, FsError *err) {
    if (!udf) return fail_invalid_plan(err, "A relation lacks its function.");
    Expr *call = expr_new(decoder->arena, EXPR_PYTHON_UDF);
    FS_TRY(decode_python_function(decoder, udf, &call->python, err));
    if (python_kind(call->python) != kind)
        return fs_unsupported(err, "Mapping with a Python function of eval type %d", call->python->eval_type);
    list_push(decoder->arena, &plan->exprs, call);
    return FS_OK;
}

/* Barrier mode changes nothing but for `BarrierTaskContext`, which workers refuse. */
FsStatus decode_map_partitions(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__MapPartitions *map = relation->map_partitions;
    FS_TRY(decode_above(decoder, PLAN_PYTHON, map->input, out, err));
    return decode_call(decoder, map->func, PYTHON_MAP, *out, err);
}

static FsStatus decode_keys(Decoder *decoder, Pb__Expression *const *keys, size_t count, Plan *plan, FsError *err) {
    Expr *list = syntax_call(decoder->arena, "struct", (ExprList){0});
    list_push(decoder->arena, &plan->exprs, list);
    return decode_exprs(decoder, keys, count, &list->args, err);
}

FsStatus decode_group_map(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__GroupMap *map = relation->group_map;
    if (map->n_sorting_expressions > 0 || map->initial_input)
        return fs_unsupported(err, "A grouped map with an order or a state");
    FS_TRY(decode_above(decoder, PLAN_MAP_GROUPS, map->input, out, err));
    FS_TRY(decode_call(decoder, map->func, PYTHON_GROUPS, *out, err));
    return decode_keys(decoder, map->grouping_expressions, map->n_grouping_expressions, *out, err);
}

FsStatus decode_cogroup_map(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__CoGroupMap *map = relation->co_group_map;
    if (map->n_input_sorting_expressions + map->n_other_sorting_expressions > 0)
        return fs_unsupported(err, "A cogrouped map with an order");
    FS_TRY(decode_above(decoder, PLAN_MAP_GROUPS, map->input, out, err));
    FS_TRY(decode_input(decoder, *out, map->other, err));
    FS_TRY(decode_call(decoder, map->func, PYTHON_COGROUPS, *out, err));
    FS_TRY(decode_keys(decoder, map->input_grouping_expressions, map->n_input_grouping_expressions, *out, err));
    return decode_keys(decoder, map->other_grouping_expressions, map->n_other_grouping_expressions, *out, err);
}

/* Without a schema, its result type is void until its `analyze` method has run. */
FsStatus decode_table_function_alone(Decoder *decoder, const Pb__CommonInlineUserDefinedTableFunction *udtf,
                                     const PythonFunction **out, FsError *err) {
    if (!udtf->function_case) return fail_invalid_plan(err, "A table function is missing.");
    const Pb__PythonUDTF *message = udtf->python_udtf;
    PythonFunction *function = arena_new(decoder->arena, PythonFunction);
    *function = (PythonFunction){decode_name(decoder, udtf->function_name),
                                 decode_bytes(decoder, message->command),
                                 decode_name(decoder, message->python_ver),
                                 message->eval_type,
                                 &type_null,
                                 udtf->deterministic};
    *out = function;
    if (python_kind(function) != PYTHON_TABLE)
        return fs_unsupported(err, "A table function of eval type %d", function->eval_type);
    return message->_return_type_case ? decode_type(decoder, message->return_type, &function->result_type, err) : FS_OK;
}

FsStatus decode_python_table(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const Pb__CommonInlineUserDefinedTableFunction *udtf = relation->common_inline_user_defined_table_function;
    Expr *call = expr_new(decoder->arena, EXPR_PYTHON_UDF);
    FS_TRY(decode_table_function_alone(decoder, udtf, &call->python, err));
    call->name = call->python->name;
    *out = plan_new(decoder->arena, PLAN_TABLE_FUNCTION, NULL);
    (*out)->exprs = exprs_of(decoder->arena, call);
    return decode_exprs(decoder, udtf->arguments, udtf->n_arguments, &call->args, err);
}
