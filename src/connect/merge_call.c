/* `df.mergeInto`, which `DeltaTable.merge` also sends. */
#include "connect/service.h"
#include "plan/delta_command.h"
#include "sql/sql.h"

static FsStatus decode_assignment(Decoder *decoder, const Pb__MergeAction__Assignment *message, Assignment *out,
                                  FsError *err) {
    const Expr *key;
    FS_TRY(decode_expr(decoder, message->key, &key, err));
    FS_TRY(decode_expr(decoder, message->value, &out->value, err));
    if (key->kind == EXPR_SQL)
        return sql_parse_name(&(SqlContext){decoder->arena, decoder->settings, .err = err}, key->text, &out->column);
    if (key->kind != EXPR_NAME) return fail_invalid_plan(err, "A merge assigns to something that is not a column.");
    out->column = key->parts;
    return FS_OK;
}

static const char *text_of(Arena *arena, const Expr *expr) {
    return expr && expr->kind == EXPR_SQL ? arena_string(arena, expr->text) : NULL;
}

static FsStatus decode_clause(Decoder *decoder, const Pb__Expression *message, RowClause *clause, FsError *err) {
    const Pb__MergeAction *action =
        message->expr_type_case == PB__EXPRESSION__EXPR_TYPE_MERGE_ACTION ? message->merge_action : NULL;
    Pb__MergeAction__ActionType type =
        action ? action->action_type : PB__MERGE_ACTION__ACTION_TYPE__ACTION_TYPE_INVALID;
    bool inserts_all = type == PB__MERGE_ACTION__ACTION_TYPE__ACTION_TYPE_INSERT_STAR,
         updates_all = type == PB__MERGE_ACTION__ACTION_TYPE__ACTION_TYPE_UPDATE_STAR;
    clause->deletes = type == PB__MERGE_ACTION__ACTION_TYPE__ACTION_TYPE_DELETE;
    clause->is_star = inserts_all || updates_all;
    bool fits = clause->match == WHEN_NOT_MATCHED
                    ? inserts_all || type == PB__MERGE_ACTION__ACTION_TYPE__ACTION_TYPE_INSERT
                    : clause->deletes || type == PB__MERGE_ACTION__ACTION_TYPE__ACTION_TYPE_UPDATE ||
                          (updates_all && clause->match == WHEN_MATCHED);
    if (!action || !fits) return fail_invalid_plan(err, "A clause of a merge has an action that does not fit it.");
    if (action->_condition_case) FS_TRY(decode_expr(decoder, action->condition, &clause->condition, err));
    clause->condition_text = text_of(decoder->arena, clause->condition);
    clause->assignments = (AssignmentList){arena_new_array(decoder->arena, Assignment, action->n_assignments),
                                           (uint32_t)action->n_assignments};
    for (size_t i = 0; i < action->n_assignments; i++)
        FS_TRY(decode_assignment(decoder, action->assignments[i], &clause->assignments.items[i], err));
    return FS_OK;
}

static FsStatus decode_clauses(Decoder *decoder, MatchKind match, Pb__Expression *const *messages, size_t count,
                               RowClauseList *out, FsError *err) {
    for (size_t i = 0; i < count; i++) {
        RowClause clause = {match};
        FS_TRY(decode_clause(decoder, messages[i], &clause, err));
        list_push(decoder->arena, out, clause);
    }
    return FS_OK;
}

FsStatus request_merge(Request *request, const Pb__MergeIntoTableCommand *message, const Plan **result, FsError *err) {
    Decoder decoder = request_decoder(request);
    DeltaCommand *merge = arena_new(decoder.arena, DeltaCommand);
    *merge = (DeltaCommand){DELTA_MERGE, .evolves_schema = message->with_schema_evolution};
    FS_TRY(proto_refuse_unknown_fields(&message->base, err));
    FS_TRY(sql_parse_aliased_name(&(SqlContext){decoder.arena, decoder.settings, .err = err},
                                  bytes_of(decode_name(&decoder, message->target_table_name)), &merge->table,
                                  &merge->alias));
    FS_TRY(decode_expr(&decoder, message->merge_condition, &merge->condition, err));
    FS_TRY(
        decode_clauses(&decoder, WHEN_MATCHED, message->match_actions, message->n_match_actions, &merge->clauses, err));
    FS_TRY(decode_clauses(&decoder, WHEN_NOT_MATCHED, message->not_matched_actions, message->n_not_matched_actions,
                          &merge->clauses, err));
    FS_TRY(decode_clauses(&decoder, WHEN_NOT_MATCHED_BY_SOURCE, message->not_matched_by_source_actions,
                          message->n_not_matched_by_source_actions, &merge->clauses, err));
    FS_TRY(merge_check_clauses(merge->clauses, err));
    FS_TRY(decode_plan(&decoder, message->source_table_plan, (Plan **)&merge->source, err));
    return query_analyze(request->query, plan_of_command(decoder.arena, (Command){COMMAND_DELTA, .delta = merge}),
                         result, err);
}
