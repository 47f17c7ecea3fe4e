/* Session variables, and EXECUTE IMMEDIATE. */
#include "data/builder.h"
#include "session/commands.h"

/* Runs a query for its only row, as literals. They are null if it has none. */
static FsStatus evaluate_row(Statement *statement, const Plan *unresolved, ExprList *out) {
    Arena *arena = statement->arena;
    Plan *limit = plan_new(arena, PLAN_LIMIT, (Plan *)unresolved);
    limit->limit = 2;
    const Plan *plan;
    BatchList batches;
    FS_TRY(query_resolve(statement->query, limit, NULL, &plan, statement->err));
    FS_TRY(query_collect(statement->query, plan, &batches, statement->err));
    Batch *row = NULL;
    LIST_EACH (batch, batches) {
        if ((*batch)->row_count + (row != NULL) > 1)
            return fs_fail(statement->err, "ROW_SUBQUERY_TOO_MANY_ROWS",
                           "A query that sets variables has more than one row.");
        if ((*batch)->row_count == 1) row = *batch;
    }
    *out = (ExprList){0};
    for (uint32_t i = 0; i < plan->output.count; i++) {
        const Type *type = plan->output.items[i]->type;
        list_push(arena, out,
                  row ? expr_literal(arena, vector_retype(arena, batch_column(row, i), type))
                      : typed_null(arena, type));
    }
    return FS_OK;
}

/* One literal for each value. */
static FsStatus evaluate(Statement *statement, ExprList values, ExprList *out) {
    FS_TRY(evaluate_row(statement, select_of(statement, values, NULL), out));
    if (out->count == values.count) return FS_OK;
    return fs_fail(statement->err, "INVALID_USAGE_OF_STAR_OR_REGEX", "Expected single values.");
}

static FsStatus copy_into(Frame *frame, Variable variable, Variable **out, FsError *err) {
    Arena *arena = &frame->arena;
    VectorBuilder *builder = builder_new(arena, type_copy(arena, variable.value->type));
    FS_TRY(builder_append_range(builder, variable.value, 0, 1, err));
    *out = arena_new(arena, Variable);
    **out =
        (Variable){&builder->vector, variable.default_sql ? arena_string(arena, bytes_of(variable.default_sql)) : NULL};
    return FS_OK;
}

/* A variable has a frame of its own, or each value would keep alive the one that it was computed from. */
static FsStatus store_variable(Statement *statement, Place place, Variable variable, bool replace) {
    Frame *frame;
    Variable *copy;
    FS_TRY(frame_create(query_budget(statement->query), &frame, statement->err));
    FsStatus status = copy_into(frame, variable, &copy, statement->err);
    if (status == FS_OK)
        status = catalog_check_stored(shelf_put(place.shelf, place.key, frame, copy, replace), place.key,
                                      "VARIABLE_ALREADY_EXISTS", statement->err);
    frame_release(frame);
    return status;
}

typedef struct Target {
    Place place;
    const Variable *variable;
} Target;

typedef LIST_OF(Target) TargetList;

/* `missing_condition` is NULL if the variables need not exist. */
static FsStatus find_targets(Statement *statement, const char *missing_condition, TargetList *out) {
    FieldList keys = {0};
    LIST_EACH (name, statement->command->variables) {
        Target target;
        FS_TRY(catalog_variable_place(&statement->access, *name, &target.place));
        target.variable = catalog_get(&statement->access, target.place);
        if (missing_condition ? !target.variable : !target.place.shelf)
            return fs_fail(statement->err, missing_condition ? missing_condition : "UNRESOLVED_VARIABLE",
                           "Cannot resolve the variable %s.", dotted_name_text(statement->arena, *name));
        list_push(statement->arena, out, target);
        list_push(statement->arena, &keys, (Field){target.place.key, &type_null});
    }
    const char *repeated = repeated_name(statement, type_struct(statement->arena, keys.items, keys.count));
    if (!repeated) return FS_OK;
    return fs_fail(statement->err,
                   missing_condition ? "DUPLICATE_ASSIGNMENTS" : "DUPLICATE_VARIABLE_NAME_INSIDE_DECLARE",
                   "The variable `%s` is named twice.", repeated);
}

FsStatus run_declare(Statement *statement) {
    const Command *command = statement->command;
    TargetList targets = {0};
    ExprList values;
    FS_TRY(find_targets(statement, NULL, &targets));
    const Expr *start = command->body ? command->body : typed_null(statement->arena, &type_null);
    if (expr_contains(start, EXPR_SUBQUERY))
        return fs_fail(statement->err, "INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION",
                       "A variable's default cannot hold a subquery.");
    FS_TRY(evaluate(statement, ARGS(cast_to(statement, start, command->type)), &values));
    LIST_EACH (target, targets)
        FS_TRY(store_variable(statement, target->place, (Variable){values.items[0]->value, command->text},
                              command->replaces));
    return FS_OK;
}

/* Casts as ANSI mode does, whatever the setting. */
static FsStatus assign(Statement *statement, TargetList targets, ExprList values) {
    if (targets.count != values.count)
        return fs_fail(statement->err, "ASSIGNMENT_ARITY_MISMATCH", "There are %u variables and %u values.",
                       targets.count, values.count);
    for (uint32_t i = 0; i < values.count; i++) {
        Expr *cast = (Expr *)cast_to(statement, values.items[i], targets.items[i].variable->value->type);
        cast->has_cast_mode = true;
        cast->cast_mode = CAST_ANSI;
        values.items[i] = cast;
    }
    FS_TRY(evaluate(statement, values, &values));
    for (uint32_t i = 0; i < values.count; i++) {
        Variable variable = {values.items[i]->value, targets.items[i].variable->default_sql};
        FS_TRY(store_variable(statement, targets.items[i].place, variable, true));
    }
    return FS_OK;
}

static const Expr *default_of(Statement *statement, const Variable *variable) {
    if (!variable->default_sql) return typed_null(statement->arena, &type_null);
    Expr *text = expr_new(statement->arena, EXPR_SQL);
    text->text = bytes_of(variable->default_sql);
    return text;
}

FsStatus run_set_variables(Statement *statement) {
    const Command *command = statement->command;
    TargetList targets = {0};
    ExprList values = {0};
    FS_TRY(find_targets(statement, "UNRESOLVED_VARIABLE", &targets));
    /* Each value is named after its variable, so that a later one reads it. */
    for (uint32_t i = 0; i < command->values.count; i++) {
        const Expr *value =
            command->values.items[i] ? command->values.items[i] : default_of(statement, targets.items[i].variable);
        list_push(statement->arena, &values, syntax_alias(statement->arena, value, targets.items[i].place.key));
    }
    FS_TRY(evaluate_row(statement, command->query ? command->query : select_of(statement, values, NULL), &values));
    return assign(statement, targets, values);
}

FsStatus run_drop_variable(Statement *statement) {
    Place place;
    FS_TRY(catalog_variable_place(&statement->access, statement->command->name, &place));
    if (catalog_remove(place) || statement->command->if_exists) return FS_OK;
    return fs_fail(statement->err, "VARIABLE_NOT_FOUND", "The variable %s cannot be found.",
                   dotted_name_text(statement->arena, statement->command->name));
}

static FsStatus evaluate_statement_text(Statement *statement, Bytes *out) {
    ExprList values;
    FS_TRY(evaluate(statement, ARGS(statement->command->body), &values));
    const Vector *text = values.items[0]->value;
    if (text->type->kind != TYPE_STRING)
        return fs_fail(statement->err, "INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE",
                       "EXECUTE IMMEDIATE takes a string, not \"%s\".", type_sql_name(statement->arena, text->type));
    if (vector_is_null(text, 0))
        return fs_fail(statement->err, "NULL_QUERY_STRING_EXECUTE_IMMEDIATE", "EXECUTE IMMEDIATE got a null.");
    *out = vector_bytes_at(text, 0);
    return FS_OK;
}

/* A parameter has the name of its alias, or of the variable that it is. */
static FsStatus evaluate_parameters(Statement *statement, SqlParameters *out) {
    LIST_EACH (item, statement->command->values) {
        if (expr_contains(*item, EXPR_SUBQUERY))
            return fs_fail(statement->err, "UNSUPPORTED_EXPR_FOR_PARAMETER", "A parameter cannot hold a subquery.");
        ExprList values;
        FS_TRY(evaluate(statement, ARGS(*item), &values));
        list_push(statement->arena, &out->positional, values.items[0]);
        if ((*item)->kind != EXPR_ALIAS && (*item)->kind != EXPR_NAME) continue;
        list_push(statement->arena, &out->names,
                  (*item)->kind == EXPR_ALIAS ? (*item)->name : last_part((*item)->parts));
        list_push(statement->arena, &out->named, values.items[0]);
    }
    return FS_OK;
}

static FsStatus resolve_executed(Statement *statement, const Plan *sql, const Plan **out) {
    if (query_resolve(statement->query, sql, NULL, out, statement->err) == FS_OK) return FS_OK;
    const SqlParameters *parameters = &sql->sql.parameters;
    bool wants_names =
        error_is(statement->err, "UNBOUND_SQL_PARAMETER") && !memchr(sql->sql.text.data, '?', sql->sql.text.size);
    if (!wants_names || parameters->named.count == parameters->positional.count) return FS_FAILED;
    return fs_fail(statement->err, "ALL_PARAMETERS_MUST_BE_NAMED",
                   "With named parameters, each value after USING needs a name.");
}

FsStatus run_execute(Statement *statement) {
    Plan *sql = plan_new(statement->arena, PLAN_SQL, NULL);
    TargetList targets = {0};
    const Plan *plan;
    FS_TRY(find_targets(statement, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", &targets));
    FS_TRY(evaluate_statement_text(statement, &sql->sql.text));
    FS_TRY(evaluate_parameters(statement, &sql->sql.parameters));
    FS_TRY(resolve_executed(statement, sql, &plan));
    if (plan->kind == PLAN_COMMAND && targets.count > 0)
        return fs_fail(statement->err, "INVALID_STATEMENT_FOR_EXECUTE_INTO",
                       "EXECUTE IMMEDIATE with INTO takes a query.");
    if (plan->kind == PLAN_COMMAND)
        return run_command(statement->query, plan->command, &statement->plan, statement->err);
    if (targets.count > 0) {
        ExprList values;
        FS_TRY(evaluate_row(statement, sql, &values));
        return assign(statement, targets, values);
    }
    BatchList batches;
    FS_TRY(query_collect(statement->query, plan, &batches, statement->err));
    statement->plan = plan_of_rows(statement->arena, plan_schema(statement->arena, plan), batches);
    return FS_OK;
}
