/* The clauses of MERGE, UPDATE and DELETE as expressions: one picks a row's clause, and each column is a CASE over
 * that. */
#include <strings.h>

#include "session/delta_transaction.h"

/* An assignment whose value has been checked. */
typedef struct Setting {
    NameList column;
    const Expr *value;
    const Type *star_type; /* of the source's column, if `*` stands for it */
} Setting;

typedef LIST_OF(Setting) SettingList;

static bool is_merge(const Clauses *clauses) { return clauses->command->verb == DELTA_MERGE; }

static const Expr *column_named(const Plan *plan, const char *name) {
    LIST_EACH (column, plan->output)
        if (strcasecmp((*column)->name, name) == 0) return *column;
    return NULL;
}

/* Leaves off the table's name or alias. */
static NameList assigned_path(const Clauses *clauses, NameList parts) {
    const char *qualifier = clauses->target->output.items[0]->qualifier;
    for (uint32_t i = 0; qualifier && i + 1 < parts.count; i++) {
        bool names_column = column_named(clauses->target, parts.items[0]);
        if (strcasecmp(parts.items[i], qualifier) == 0 &&
            (!names_column || column_named(clauses->target, parts.items[i + 1])))
            return (NameList){parts.items + i + 1, parts.count - i - 1};
    }
    return parts;
}

static bool takes_from_source(const Clauses *clauses, const char *name) {
    LIST_EACH (clause, clauses->command->clauses) {
        if (clause->is_star) return true;
        LIST_EACH (assignment, clause->assignments)
            if (clause->match != WHEN_NOT_MATCHED_BY_SOURCE &&
                strcasecmp(assigned_path(clauses, assignment->column).items[0], name) == 0)
                return true;
    }
    return false;
}

FsStatus clauses_evolve_schema(const Clauses *clauses, Transaction *transaction) {
    const Type *source = schema_of_rows(transaction->arena, clauses->source), *merged;
    FieldList taken = {0};
    for (uint32_t i = 0; i < source->field_count; i++)
        if (takes_from_source(clauses, source->fields[i].name))
            list_push(transaction->arena, &taken, source->fields[i]);
    FS_TRY(merged_schema(transaction, type_struct(transaction->arena, taken.items, taken.count), true, &merged));
    return transaction_evolve(transaction, merged);
}

static const Expr *action_number(Arena *arena, const Clauses *clauses, const RowClause *clause) {
    return typed_integer(arena, &type_int, clause ? clause - clauses->command->clauses.items + 1 : 0);
}

static const Expr *action_is(Arena *arena, const Clauses *clauses, const RowClause *clause) {
    return syntax_call(arena, "=", ARGS(syntax_name(arena, ACTION_COLUMN), action_number(arena, clauses, clause)));
}

static FsStatus resolve_in_clause(const Clauses *clauses, const Plan *rows, const Expr *expr, const Expr **out) {
    FsError *err = clauses->transaction->err;
    if (resolve_over(clauses->transaction, rows, expr, out) == FS_OK) return FS_OK;
    if (is_merge(clauses) && error_is(err, "UNRESOLVED_COLUMN"))
        error_wrap(err, "DELTA_MERGE_UNRESOLVED_EXPRESSION", "Cannot resolve a clause of the MERGE.");
    return FS_FAILED;
}

/* A condition is evaluated more than once, and must give the same each time. */
static FsStatus check_condition(const Clauses *clauses, const Plan *rows, const Expr *condition) {
    const Expr *resolved;
    FS_TRY(resolve_in_clause(clauses, rows, condition, &resolved));
    if (expr_is_deterministic(resolved)) return FS_OK;
    if (is_merge(clauses))
        return fs_fail(clauses->transaction->err, "DELTA_NON_DETERMINISTIC_FUNCTION_NOT_SUPPORTED",
                       "The conditions of MERGE must be deterministic.");
    return fs_fail(clauses->transaction->err, "INVALID_NON_DETERMINISTIC_EXPRESSIONS",
                   "The condition must be deterministic.");
}

FsStatus clauses_choose(const Clauses *clauses, MatchKind match, Plan *rows, const Expr *exempt, Plan **out) {
    Arena *arena = clauses->transaction->arena;
    const Plan *analyzed;
    FS_TRY(resolve_plan(clauses->transaction, rows, &analyzed));
    ExprList branches = {0};
    if (exempt) branches = exprs_concatenate(arena, branches, ARGS(exempt, action_number(arena, clauses, NULL)));
    const RowClause *otherwise = NULL;
    LIST_EACH (clause, clauses->command->clauses) {
        if (clause->match != match) continue;
        if (!clause->condition) {
            otherwise = clause;
            break;
        }
        FS_TRY(check_condition(clauses, analyzed, clause->condition));
        list_push(arena, &branches, clause->condition);
        list_push(arena, &branches, action_number(arena, clauses, clause));
    }
    list_push(arena, &branches, action_number(arena, clauses, otherwise));
    const Expr *action = branches.count > 1 ? syntax_call(arena, "when", branches) : branches.items[0];
    *out = with_columns(arena, plan_resolved(arena, analyzed), ARGS(syntax_alias(arena, action, ACTION_COLUMN)));
    return FS_OK;
}

static FsStatus fail_unknown(const Clauses *clauses, const char *name, const char *place) {
    FsError *err = clauses->transaction->err;
    if (is_merge(clauses))
        return fs_fail(err, "DELTA_MERGE_UNRESOLVED_EXPRESSION", "Cannot resolve %s among the columns of the %s.", name,
                       place);
    return fs_fail(err, "UNRESOLVED_COLUMN.WITH_SUGGESTION", "The table has no column %s.", name);
}

static FsStatus check_path(const Clauses *clauses, NameList path) {
    const Type *type = clauses->transaction->metadata.schema;
    const char *name = dotted_name_text(clauses->transaction->arena, path);
    LIST_EACH (part, path) {
        if (type->kind != TYPE_STRUCT)
            return fs_fail(clauses->transaction->err, "DELTA_UNSUPPORTED_FIELD_UPDATE_NON_STRUCT",
                           "Only the fields of a struct can be set, not %s.", name);
        int32_t position = field_position(type, *part);
        if (position < 0) return fail_unknown(clauses, name, "target");
        type = type->fields[position].type;
    }
    return FS_OK;
}

/* No column of a table that we write has another default than null. */
static bool is_default(const Expr *value) {
    return value->kind == EXPR_NAME && value->parts.count == 1 && strcasecmp(value->parts.items[0], "default") == 0;
}

/* With `*` spelt out, and no qualifier. */
static FsStatus assignments_of(const Clauses *clauses, const RowClause *clause, const Plan *rows, SettingList *out) {
    Arena *arena = clauses->transaction->arena;
    const Type *schema = clauses->transaction->metadata.schema;
    LIST_EACH (assignment, clause->assignments) {
        NameList path = assigned_path(clauses, assignment->column);
        FS_TRY(check_path(clauses, path));
        const Expr *value = assignment->value, *resolved;
        if (resolve_in_clause(clauses, rows, value, &resolved) != FS_OK) {
            if (!is_default(value) || error_is_fatal(clauses->transaction->err)) return FS_FAILED;
            value = typed_null(arena, &type_null);
        }
        list_push(arena, out, (Setting){path, value});
    }
    for (const Field *field = schema->fields; clause->is_star && field < schema->fields + schema->field_count;
         field++) {
        const Expr *column = column_named(clauses->source, field->name);
        if (column)
            list_push(arena, out,
                      (Setting){{(const char **)&field->name, 1}, syntax_resolved(arena, column), column->type});
        else if (!clauses->evolves_schema && !generation_of(arena, field))
            return fail_unknown(clauses, field->name, "source");
    }
    return FS_OK;
}

static const Expr *field_of(Arena *arena, const Expr *value, const char *name) {
    return syntax_node(arena, EXPR_EXTRACT, ARGS(value, typed_string(arena, name)));
}

static bool lacks_fields(const Type *given, const Type *type) {
    if (given->kind != TYPE_STRUCT || type->kind != TYPE_STRUCT) return false;
    for (uint32_t i = 0; i < type->field_count; i++) {
        int32_t position = field_position(given, type->fields[i].name);
        if (position < 0 || lacks_fields(given->fields[position].type, type->fields[i].type)) return true;
    }
    return false;
}

/* Under `*` and schema evolution, the fields that the source's struct lacks keep their old values. */
static const Expr *over_old(Arena *arena, const Expr *value, const Type *given, const Field *field, const Expr *old) {
    const Type *type = field->type;
    if (!lacks_fields(given, type)) return assigned_to(arena, value, field, true);
    ExprList args = {0};
    for (const Field *child = type->fields; child < type->fields + type->field_count; child++) {
        int32_t position = field_position(given, child->name);
        const Expr *kept = field_of(arena, old, child->name);
        list_push(arena, &args, typed_string(arena, child->name));
        list_push(arena, &args,
                  position < 0 ? kept
                               : over_old(arena, field_of(arena, value, given->fields[position].name),
                                          given->fields[position].type, child, kept));
    }
    const Expr *has_any = syntax_call(
        arena, "or", ARGS(syntax_call(arena, "isnotnull", ARGS(value)), syntax_call(arena, "isnotnull", ARGS(old))));
    return syntax_call(arena, "when", ARGS(has_any, syntax_call(arena, "named_struct", args)));
}

/* `*out` is NULL if no assignment touches the field. `old` has the field's type. */
static FsStatus new_value(const Clauses *clauses, const Field *field, const Expr *old, SettingList all,
                          const Expr **out) {
    Arena *arena = clauses->transaction->arena;
    SettingList inner = {0};
    *out = NULL;
    LIST_EACH (assignment, all) {
        NameList path = assignment->column;
        if (strcasecmp(path.items[0], field->name) != 0) continue;
        if (*out || (path.count == 1 && inner.count > 0))
            return fs_fail(clauses->transaction->err, "DELTA_CONFLICT_SET_COLUMN",
                           "There is a conflict from the SET columns: `%s` is set twice.", field->name);
        if (path.count == 1)
            *out = clauses->evolves_schema && assignment->star_type
                       ? over_old(arena, assignment->value, assignment->star_type, field, old)
                       : assigned_to(arena, assignment->value, field, clauses->evolves_schema);
        else
            list_push(arena, &inner, (Setting){{path.items + 1, path.count - 1}, assignment->value});
    }
    if (inner.count == 0) return FS_OK;
    ExprList args = {0};
    for (const Field *child = field->type->fields; child < field->type->fields + field->type->field_count; child++) {
        const Expr *kept = field_of(arena, old, child->name), *value;
        FS_TRY(new_value(clauses, child, kept, inner, &value));
        list_push(arena, &args, typed_string(arena, child->name));
        list_push(arena, &args, value ? value : kept);
    }
    *out = syntax_call(arena, "named_struct", args);
    return FS_OK;
}

static const Expr *case_or_else(Arena *arena, ExprList branches, const Expr *otherwise) {
    return branches.count > 0 ? syntax_call(arena, "when", exprs_concatenate(arena, branches, ARGS(otherwise)))
                              : otherwise;
}

/* A generated column that a clause leaves alone is computed again, from the row's new values. */
static FsStatus add_column(const Clauses *clauses, MatchKind match, const SettingList *assignments, const Field *field,
                           ExprList *values, ExprList *regenerated) {
    Arena *arena = clauses->transaction->arena;
    const Expr *column = match == WHEN_NOT_MATCHED ? NULL : column_named(clauses->target, field->name);
    const Expr *old =
        assigned_to(arena, column ? syntax_resolved(arena, column) : typed_null(arena, &type_null), field, true);
    const char *sql = generation_of(arena, field);
    ExprList branches = {0}, generating = {0};
    LIST_EACH (clause, clauses->command->clauses) {
        const Expr *value;
        if (clause->match != match || clause->deletes) continue;
        FS_TRY(new_value(clauses, field, old, assignments[clause - clauses->command->clauses.items], &value));
        if (!value && !sql) continue;
        list_push(arena, value ? &branches : &generating, action_is(arena, clauses, clause));
        list_push(arena, value ? &branches : &generating, value ? value : sql_expression(arena, sql));
    }
    list_push(arena, values, syntax_alias(arena, case_or_else(arena, branches, old), field->name));
    list_push(arena, regenerated,
              syntax_alias(arena, case_or_else(arena, generating, syntax_name(arena, field->name)), field->name));
    return FS_OK;
}

FsStatus clauses_apply(const Clauses *clauses, MatchKind match, Plan *chosen, Plan **out) {
    Statement *statement = clauses->transaction->statement;
    Arena *arena = statement->arena;
    RowClauseList all = clauses->command->clauses;
    const Type *schema = clauses->transaction->metadata.schema;
    SettingList *assignments = arena_new_array(arena, SettingList, all.count);
    const Plan *rows = chosen->inputs.items[0]->resolved;
    if (match == WHEN_NOT_MATCHED)
        chosen = filtered(arena, chosen, syntax_call(arena, "not", ARGS(action_is(arena, clauses, NULL))));
    LIST_EACH (clause, all) {
        if (clause->match != match) continue;
        if (clause->deletes)
            chosen = filtered(arena, chosen, syntax_call(arena, "not", ARGS(action_is(arena, clauses, clause))));
        FS_TRY(assignments_of(clauses, clause, rows, &assignments[clause - all.items]));
    }
    ExprList values = {0}, regenerated = {0};
    for (uint32_t i = 0; i < schema->field_count; i++)
        FS_TRY(add_column(clauses, match, assignments, &schema->fields[i], &values, &regenerated));
    list_push(arena, &values, syntax_name(arena, ACTION_COLUMN));
    *out = select_of(statement, regenerated, select_of(statement, values, chosen));
    return FS_OK;
}
