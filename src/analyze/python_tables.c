/* Python table functions. The function is called for each row of its table argument, or of the left side of a lateral
 * join, or else once. */
#include <jansson.h>

#include "analyze/python.h"
#include "data/collation.h"
#include "text/type_text.h"
#include "udf/python_function.h"

enum { KEY_RANGES = 64 }; /* the same on any machine, and enough to share among its cores */

typedef struct TableCall {
    PythonFunction *function;
    ExprList args;
    Plan *input;
    Subquery table;  /* the table argument, if it has a plan */
    const Expr *row; /* of that table, among `args` */
} TableCall;

/* Replaces a table by its row. */
static FsStatus take_table(Analyzer *analyzer, TableCall *call, const Expr **arg) {
    bool is_named = (*arg)->kind == EXPR_NAMED_ARGUMENT;
    const Expr *value = is_named ? (*arg)->args.items[0] : *arg;
    if (value->kind != EXPR_SUBQUERY || value->subquery->kind != SUBQUERY_TABLE) return FS_OK;
    if (call->row)
        return fs_fail(analyzer->err, "TABLE_VALUED_FUNCTION_TOO_MANY_TABLE_ARGUMENTS",
                       "`%s` is given more than one table.", call->function->name);
    if (call->input) return fs_unsupported(analyzer->err, "A table argument in a lateral join");
    call->table = *value->subquery;
    FS_TRY(analyze_plan(analyzer, call->table.plan, &call->input));
    FS_TRY(python_row_of(analyzer, call->input->output, false, &call->row));
    value = syntax_resolved(analyzer->arena, call->row);
    *arg = is_named ? expr_with_args(analyzer->arena, *arg, exprs_of(analyzer->arena, value)) : value;
    return FS_OK;
}

static FsStatus parse_key(Analyzer *analyzer, const json_t *text, const Expr **out) {
    SqlContext context = sql_context(analyzer);
    return sql_parse_expression(&context, bytes_of(json_is_string(text) ? json_string_value(text) : ""), out);
}

static FsStatus take_placement(Analyzer *analyzer, const json_t *answer, TableCall *call) {
    Subquery wanted = {.is_one_partition = json_is_true(json_object_get(answer, "is_one_partition"))};
    const json_t *partition = json_object_get(answer, "partition"), *order = json_object_get(answer, "order");
    const Expr *value;
    for (size_t i = 0; i < json_array_size(partition); i++) {
        FS_TRY(parse_key(analyzer, json_array_get(partition, i), &value));
        list_push(analyzer->arena, &wanted.partition, value);
    }
    for (size_t i = 0; i < json_array_size(order); i++) {
        const json_t *item = json_array_get(order, i);
        FS_TRY(parse_key(analyzer, json_array_get(item, 0), &value));
        Expr *key = syntax_node(analyzer->arena, EXPR_SORT_KEY, ARGS(value));
        key->descending = json_is_true(json_array_get(item, 1));
        key->nulls_first = json_is_true(json_array_get(item, 2));
        list_push(analyzer->arena, &wanted.order, key);
    }
    if (!wanted.is_one_partition && wanted.partition.count + wanted.order.count == 0) return FS_OK;
    if (wanted.is_one_partition == (wanted.partition.count > 0))
        return fs_fail(analyzer->err, "TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INVALID",
                       "`%s` must ask for either `withSinglePartition` or `partitionBy`.", call->function->name);
    if (call->table.is_one_partition || call->table.partition.count > 0)
        return fs_fail(analyzer->err, "TABLE_VALUED_FUNCTION_REQUIRED_METADATA_INCOMPATIBLE_WITH_CALL",
                       "`%s` partitions its table itself, so the call cannot.", call->function->name);
    call->table = wanted;
    return FS_OK;
}

static FsStatus take_selection(Analyzer *analyzer, const json_t *select, TableCall *call) {
    ExprList written = {0}, named = {0};
    for (size_t i = 0; i < json_array_size(select); i++) {
        const Expr *value;
        const char *alias = json_string_value(json_array_get(json_array_get(select, i), 1));
        FS_TRY(parse_key(analyzer, json_array_get(json_array_get(select, i), 0), &value));
        if (alias && *alias)
            value = syntax_alias(analyzer->arena, value, arena_string(analyzer->arena, bytes_of(alias)));
        list_push(analyzer->arena, &written, value);
    }
    FS_TRY(resolve_named(analyzer, &(Scope){{call->input}}, written, &named));
    LIST_EACH (arg, call->args)
        if (*arg == call->row && named.count > 0) FS_TRY(python_row_of(analyzer, named, false, arg));
    return FS_OK;
}

static FsStatus take_answer(Analyzer *analyzer, const json_t *answer, TableCall *call) {
    const char *schema = json_string_value(json_object_get(answer, "schema"));
    FS_TRY(
        type_parse_json(analyzer->arena, bytes_of(schema ? schema : ""), &call->function->result_type, analyzer->err));
    if (!call->row) return FS_OK;
    FS_TRY(take_placement(analyzer, answer, call));
    return take_selection(analyzer, json_object_get(answer, "select"), call);
}

/* Lets the function's `analyze` method choose its schema. `constants` has a row of arguments. */
static FsStatus ask_for_schema(Analyzer *analyzer, Arena *scratch, Batch *constants, TableCall *call) {
    FsError *err = analyzer->err;
    PythonCaller *caller;
    Bytes reply;
    const Expr *question = python_call_of(analyzer, call->function, call->args, &type_null);
    FS_TRY(python_function_open(scratch, analyzer->typer->query, question, &caller, err));
    if (python_caller_analyze(caller, constants, &reply, err) != FS_OK) {
        if (!error_is(err, "PYTHON_EXCEPTION")) return FS_FAILED;
        const char *cause = arena_string(scratch, bytes_of(err->message));
        return fs_fail(err, "TABLE_VALUED_FUNCTION_FAILED_TO_ANALYZE_IN_PYTHON",
                       "Failed to analyze the Python user defined table function: %s", cause);
    }
    const char *newline = memchr(reply.data, '\n', reply.size);
    size_t line_size = newline ? (size_t)(newline - reply.data) + 1 : reply.size, rest = reply.size - line_size;
    call->function->command = (Bytes){arena_copy(analyzer->arena, reply.data + line_size, rest), rest};
    json_t *answer = json_loadb(reply.data, line_size, 0, NULL);
    FsStatus status = take_answer(analyzer, answer, call);
    json_decref(answer);
    return status;
}

static FsStatus settle_schema(Analyzer *analyzer, TableCall *call) {
    Arena *arena = analyzer->arena;
    Batch *constants = batch_new(arena, 1, call->args.count);
    char *roles = arena_zalloc(arena, call->args.count + 1);
    for (uint32_t i = 0; i < call->args.count; i++) {
        const Expr *arg = call->args.items[i];
        const Vector *value = NULL;
        if (arg != call->row) FS_TRY(constant_value(analyzer, arg, &value));
        roles[i] = (char)(arg == call->row ? ROLE_TABLE : value ? ROLE_CONSTANT : ROLE_VALUE);
        constants->columns[i] = value ? value : vector_new_nulls(arena, arg->type, 1);
    }
    call->function->roles = roles;
    if (call->function->result_type->kind != TYPE_NULL) return FS_OK;
    Arena scratch = arena_make(arena->budget);
    FsStatus status = ask_for_schema(analyzer, &scratch, constants, call);
    arena_free(&scratch);
    return status;
}

/* The table's partitions follow one another within ranges of keys, and their keys join the arguments. */
static FsStatus place_rows(Analyzer *analyzer, TableCall *call) {
    if (!call->table.is_one_partition && call->table.partition.count == 0) return FS_OK;
    ExprList keys = {0};
    Plan sort = {PLAN_SORT, .sort.is_local = true};
    FS_TRY(resolve_all(analyzer, &(Scope){{call->input}}, call->table.partition, &keys));
    LIST_EACH (key, keys) {
        const Expr *value = expr_unaliased(*key);
        if (type_has_collation(value->type))
            return fs_unsupported(analyzer->err, "Partitioning a table argument by a collated string");
        list_push(analyzer->arena, &sort.exprs,
                  syntax_ascending(analyzer->arena, syntax_resolved(analyzer->arena, value)));
        list_push(analyzer->arena, &call->args, value);
        call->function->roles = arena_printf(analyzer->arena, "%s%c", call->function->roles, ROLE_KEY);
    }
    Plan spread = {PLAN_REPARTITION, .exprs = sort.exprs, .partitions = {PARTITION_BY_RANGE, KEY_RANGES}};
    if (keys.count == 0) spread = (Plan){PLAN_REPARTITION, .partitions = {PARTITION_COALESCE, 1}};
    FS_TRY(analyze_repartition(analyzer, &spread, &(Plan *){call->input}, &call->input));
    sort.exprs = exprs_concatenate(analyzer->arena, sort.exprs, call->table.order);
    return sort.exprs.count > 0 ? analyze_sort(analyzer, &sort, &(Plan *){call->input}, &call->input) : FS_OK;
}

/* `left` may be NULL. */
static FsStatus call_table_function(Analyzer *analyzer, const Expr *written, Plan *left, Plan **out) {
    Arena *arena = analyzer->arena;
    *out = NULL;
    FS_TRY(find_python_call(analyzer, written, &written));
    if (!written || !expr_is_python(written, PYTHON_TABLE)) return FS_OK;
    TableCall call = {arena_copy(arena, written->python, sizeof(PythonFunction)), .input = left};
    ExprList args = exprs_concatenate(arena, written->args, (ExprList){0});
    LIST_EACH (arg, args) FS_TRY(take_table(analyzer, &call, arg));
    FS_TRY(resolve_python_arguments(analyzer, &(Scope){{left}}, expr_with_args(arena, written, args), call.function,
                                    &call.args));
    if (!call.input) call.input = plan_one_row(arena);
    FS_TRY(settle_schema(analyzer, &call));
    FS_TRY(check_returns_rows(analyzer, call.function));
    FS_TRY(place_rows(analyzer, &call));
    LIST_EACH (arg, call.args)
        if (needs_groups(*arg) || expr_contains(*arg, EXPR_WINDOW))
            return fs_fail(analyzer->err, "UNSUPPORTED_EXPR_FOR_OPERATOR", "`%s` cannot take \"%s\".",
                           call.function->name, name_of(analyzer, *arg));
    FS_TRY(reach_columns(analyzer, &call.input, call.args, (ExprList){0}));
    *out = python_node_above(analyzer, call.input,
                             python_call_of(analyzer, call.function, call.args, call.function->result_type));
    return FS_OK;
}

FsStatus analyze_python_table(Analyzer *analyzer, const Expr *call, Plan **out) {
    return call_table_function(analyzer, call, NULL, out);
}

FsStatus join_python_table(Analyzer *analyzer, const Plan *view, const Expr *condition, Plan *left, Plan **out) {
    FS_TRY(call_table_function(analyzer, view->exprs.items[0], left, out));
    Plan *node = *out;
    if (!node) return FS_OK;
    if (view->is_outer) return fs_unsupported(analyzer->err, "OUTER with a Python table function");
    if (!node_calls_for_each_row(node))
        return fs_fail(analyzer->err, "LATERAL_JOIN_WITH_ARROW_UDTF_UNSUPPORTED",
                       "An Arrow table function cannot stand in a lateral join. Give it a table argument.");
    if (view->names.count > 0 && view->names.count != node->defined.count)
        return fs_fail(analyzer->err, "UDTF_ALIAS_NUMBER_MISMATCH", "The function has %u columns, but %u aliases.",
                       node->defined.count, view->names.count);
    for (uint32_t i = 0; i < node->defined.count; i++) {
        Expr *column = expr_copy(analyzer->arena, node->defined.items[i]);
        column->qualifier = view->name;
        if (view->names.count > 0) column->name = view->names.items[i];
        node->defined.items[i] = column;
    }
    node->output = exprs_concatenate(analyzer->arena, left->output, node->defined);
    return condition ? analyze_filter(analyzer, &(Plan){PLAN_FILTER, .condition = condition}, &node, out) : FS_OK;
}
