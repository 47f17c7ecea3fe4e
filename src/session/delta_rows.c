/* DELETE, UPDATE and MERGE. One query counts the rows that each clause acts on in each file, a second writes those
 * files anew, and a third writes the rows that are inserted. All are analysed before any runs, over one source of files
 * that is narrowed in between. */
#include "plan/expr_print.h"
#include "session/delta_transaction.h"

#define FILE_COLUMN "__delta_file"
#define ROW_COLUMN "__delta_row"
#define PRESENCE_COLUMN "__delta_source_present"

enum { SURVEY_FILE, SURVEY_ACTION, SURVEY_ROWS, SURVEY_MATCHES };

typedef struct RowChange {
    Transaction *transaction;
    Arena *arena;
    const DeltaCommand *command;
    Clauses clauses;
    uint32_t clause_counts[WHEN_NOT_MATCHED_BY_SOURCE + 1];
    DeltaSource *files;
    Plan *source;          /* analysed; its rows take its place once they have been computed */
    const Expr *condition; /* analysed, or NULL */
    const Plan *survey, *rewritten, *inserted;
} RowChange;

static Plan *join_of(const RowChange *change, JoinType type, Plan *left, Plan *right) {
    Plan *join = plan_new(change->arena, PLAN_JOIN, left);
    list_push(change->arena, &join->inputs, right);
    join->join.type = type;
    join->condition = change->command->condition;
    return join;
}

static Plan *union_of(Arena *arena, Plan *first, Plan *second) {
    Plan *both = plan_new(arena, PLAN_SET, first);
    list_push(arena, &both->inputs, second);
    both->set.all = true;
    return both;
}

static Plan *target_of(const RowChange *change) { return plan_resolved(change->arena, change->clauses.target); }
static Plan *source_of(const RowChange *change) { return plan_resolved(change->arena, change->source); }

/* Then it does not matter how many source rows match a target row. */
static bool deletes_all_matched(const RowChange *change) {
    LIST_EACH (clause, change->command->clauses)
        if (clause->match == WHEN_MATCHED) return clause->deletes && !clause->condition;
    return false;
}

static bool only_inserts(const RowChange *change) {
    return change->clause_counts[WHEN_NOT_MATCHED] == change->command->clauses.count;
}

static Plan *count_by_action(Arena *arena, Plan *chosen, const Expr *matches) {
    const Expr *one = typed_integer(arena, &type_long, 1);
    return grouped(
        arena, chosen, ARGS(syntax_name(arena, FILE_COLUMN), syntax_name(arena, ACTION_COLUMN)),
        ARGS(syntax_call(arena, "count", ARGS(one)), syntax_call(arena, "max", ARGS(matches ? matches : one))));
}

static FsStatus survey_matched(const RowChange *change, Plan *numbered, Plan **out) {
    Arena *arena = change->arena;
    const Expr *condition = change->command->clauses.items[0].condition;
    bool counts_matches = change->source && !deletes_all_matched(change) && !only_inserts(change);
    Plan *matched = change->source
                        ? join_of(change, counts_matches ? JOIN_INNER : JOIN_SEMI, numbered, source_of(change))
                    : condition ? filtered(arena, numbered, condition)
                                : numbered;
    FS_TRY(clauses_choose(&change->clauses, WHEN_MATCHED, matched, NULL, out));
    if (counts_matches)
        *out = grouped(
            arena, *out, ARGS(syntax_name(arena, FILE_COLUMN), syntax_name(arena, ROW_COLUMN)),
            ARGS(
                syntax_alias(arena, syntax_call(arena, "max", ARGS(syntax_name(arena, ACTION_COLUMN))), ACTION_COLUMN),
                syntax_alias(arena, syntax_call(arena, "count", ARGS(typed_integer(arena, &type_int, 1))), "matches")));
    *out = count_by_action(arena, *out, counts_matches ? syntax_name(arena, "matches") : NULL);
    return FS_OK;
}

static FsStatus plan_survey(RowChange *change) {
    Arena *arena = change->arena;
    Plan *numbered = with_columns(arena, target_of(change),
                                  ARGS(syntax_alias(arena, no_argument_call(arena, "_file_partition"), FILE_COLUMN),
                                       syntax_alias(arena, no_argument_call(arena, "_file_row_index"), ROW_COLUMN))),
         *survey, *unmatched;
    FS_TRY(survey_matched(change, numbered, &survey));
    if (change->clause_counts[WHEN_NOT_MATCHED_BY_SOURCE] > 0) {
        FS_TRY(clauses_choose(&change->clauses, WHEN_NOT_MATCHED_BY_SOURCE,
                              join_of(change, JOIN_ANTI, numbered, source_of(change)), NULL, &unmatched));
        const Expr *acts =
            syntax_call(arena, ">", ARGS(syntax_name(arena, ACTION_COLUMN), typed_integer(arena, &type_int, 0)));
        survey = union_of(arena, survey, count_by_action(arena, filtered(arena, unmatched, acts), NULL));
    }
    FS_TRY(resolve_plan(change->transaction, survey, &change->survey));
    return note_reads(change->transaction, change->survey);
}

static FsStatus apply(const RowChange *change, MatchKind match, Plan *rows, const Expr *exempt, Plan **out) {
    FS_TRY(clauses_choose(&change->clauses, match, rows, exempt, out));
    return clauses_apply(&change->clauses, match, *out, out);
}

static FsStatus finish_plan(const RowChange *change, const Plan *rows, const Plan **out) {
    FS_TRY(resolve_plan(change->transaction, rows, out));
    FS_TRY(note_reads(change->transaction, *out));
    return checked_rows(change->transaction, *out, NULL, out);
}

/* The clauses for target rows without a match must not see the source's columns, so they get a join of their own. */
static FsStatus plan_rewrite(RowChange *change) {
    Arena *arena = change->arena;
    Plan *rows, *unmatched;
    if (!change->source) {
        FS_TRY(apply(change, WHEN_MATCHED, target_of(change), NULL, &rows));
    } else if (change->clause_counts[WHEN_NOT_MATCHED_BY_SOURCE] > 0) {
        FS_TRY(apply(change, WHEN_MATCHED, join_of(change, JOIN_INNER, target_of(change), source_of(change)), NULL,
                     &rows));
        FS_TRY(apply(change, WHEN_NOT_MATCHED_BY_SOURCE,
                     join_of(change, JOIN_ANTI, target_of(change), source_of(change)), NULL, &unmatched));
        rows = union_of(arena, rows, unmatched);
    } else {
        Plan *marked =
            with_columns(arena, source_of(change),
                         ARGS(syntax_alias(arena, typed_integer(arena, &type_boolean, true), PRESENCE_COLUMN)));
        FS_TRY(apply(change, WHEN_MATCHED, join_of(change, JOIN_LEFT, target_of(change), marked),
                     syntax_call(arena, "isnull", ARGS(syntax_name(arena, PRESENCE_COLUMN))), &rows));
    }
    return finish_plan(change, rows, &change->rewritten);
}

static FsStatus open_source(RowChange *change) {
    Transaction *transaction = change->transaction;
    const Plan *rows, *joined;
    FS_TRY(resolve_plan(transaction, change->command->source, &rows));
    if (rows->kind == PLAN_COMMAND) return fs_unsupported(transaction->err, "A command as the source of MERGE");
    change->clauses.source = change->source = plan_new(change->arena, PLAN_ALIAS, (Plan *)rows);
    change->source->output = rows->output;
    change->source->depth = rows->depth + 1;
    Plan *pairs = join_of(change, JOIN_INNER, target_of(change), source_of(change));
    pairs->condition = NULL;
    FS_TRY(resolve_plan(transaction, pairs, &joined));
    FS_TRY(resolve_over(transaction, joined, change->command->condition, &change->condition));
    if (!expr_is_deterministic(change->condition))
        return fs_fail(transaction->err, "DELTA_NON_DETERMINISTIC_FUNCTION_NOT_SUPPORTED",
                       "The conditions of MERGE must be deterministic.");
    change->clauses.evolves_schema =
        change->command->evolves_schema || delta_setting_is(transaction->statement, "schema.autoMerge.enabled", "true");
    return change->clauses.evolves_schema ? clauses_evolve_schema(&change->clauses, transaction) : FS_OK;
}

static FsStatus plan_change(RowChange *change) {
    Transaction *transaction = change->transaction;
    const DeltaCommand *command = change->command;
    Plan *inserted, *target = plan_new(change->arena, PLAN_ALIAS,
                                       plan_resolved(change->arena, scan_of(transaction, change->files)));
    target->name = command->alias ? command->alias : command->table.count > 0 ? last_part(command->table) : NULL;
    FS_TRY(resolve_plan(transaction, target, &change->clauses.target));
    LIST_EACH (column, change->clauses.target->output)
        ((Expr *)*column)->database = command->alias ? NULL : transaction->database;
    const Expr *condition = command->clauses.items[0].condition;
    if (command->source)
        FS_TRY(open_source(change));
    else if (condition)
        FS_TRY(resolve_over(transaction, change->clauses.target, condition, &change->condition));
    FS_TRY(plan_survey(change));
    if (!only_inserts(change)) FS_TRY(plan_rewrite(change));
    if (change->clause_counts[WHEN_NOT_MATCHED] == 0) return FS_OK;
    FS_TRY(apply(change, WHEN_NOT_MATCHED, join_of(change, JOIN_ANTI, source_of(change), target_of(change)), NULL,
                 &inserted));
    return finish_plan(change, inserted, &change->inserted);
}

/* So that each of the queries sees the same rows. */
static FsStatus compute_source(RowChange *change, uint64_t *row_count) {
    Plan *source = change->source;
    BatchList batches;
    FS_TRY(collect_plan(change->transaction, source, &batches));
    *source = (Plan){PLAN_VALUES, .output = source->output, .values = {plan_schema(change->arena, source), batches}};
    LIST_EACH (batch, batches) *row_count += (*batch)->row_count;
    return FS_OK;
}

typedef struct FileChange {
    bool is_read;
    uint64_t updated, deleted;
} FileChange;

static FsStatus run_survey(const RowChange *change, FileChange *files, RowCounts *counts) {
    BatchList batches;
    FS_TRY(collect_plan(change->transaction, change->survey, &batches));
    LIST_EACH (batch, batches) {
        const Vector **columns = (*batch)->columns;
        for (uint32_t row = 0; row < (*batch)->row_count; row++) {
            if (vector_integer_at(columns[SURVEY_MATCHES], row) > 1)
                return fs_fail(
                    change->transaction->err, "DELTA_MULTIPLE_SOURCE_ROW_MATCHING_TARGET_ROW_IN_MERGE",
                    "Cannot perform Merge as multiple source rows matched and attempted to modify the same target "
                    "row in the Delta table in possibly conflicting ways. Leave one source row for each key.");
            FileChange *file = &files[vector_integer_at(columns[SURVEY_FILE], row)];
            int32_t action = (int32_t)vector_integer_at(columns[SURVEY_ACTION], row);
            uint64_t count = (uint64_t)vector_integer_at(columns[SURVEY_ROWS], row);
            file->is_read = true;
            if (action == 0) continue;
            const RowClause *clause = &change->command->clauses.items[action - 1];
            *(clause->deletes ? &file->deleted : &file->updated) += count;
            (clause->deletes ? counts->deleted : counts->updated)[clause->match] += count;
        }
    }
    return FS_OK;
}

/* A file that loses all its rows is only removed. */
static FsStatus find_files(const RowChange *change, DeltaFileList *rewritten, RowCounts *counts) {
    Transaction *transaction = change->transaction;
    DeltaFileList all = transaction->snapshot->files;
    FileChange *files = arena_new_array(change->arena, FileChange, all.count);
    FS_TRY(run_survey(change, files, counts));
    for (uint32_t i = 0; i < all.count; i++) {
        if (files[i].is_read) list_push(change->arena, &transaction->read.files, all.items[i]);
        if (files[i].updated + files[i].deleted == 0) continue;
        list_push(change->arena, &transaction->removed, all.items[i]);
        if ((int64_t)files[i].deleted != delta_file_live_rows(&all.items[i]))
            list_push(change->arena, rewritten, all.items[i]);
    }
    if (transaction->removed.count > 0) FS_TRY(transaction_check_removal(transaction));
    if (rewritten->count > 0 && metadata_flag(&transaction->metadata, "delta.enableChangeDataFeed"))
        return fs_unsupported(transaction->err, "Changing rows of a Delta table with the feature `changeDataFeed`");
    return FS_OK;
}

static uint64_t total(const uint64_t *by_match) {
    return by_match[WHEN_MATCHED] + by_match[WHEN_NOT_MATCHED_BY_SOURCE];
}

FsStatus change_rows(Transaction *transaction, const DeltaCommand *command, RowCounts *out) {
    RowChange change = {transaction,
                        transaction->arena,
                        command,
                        {transaction, command},
                        .files = arena_new(transaction->arena, DeltaSource)};
    DeltaFileList rewritten = {0};
    *out = (RowCounts){0};
    LIST_EACH (clause, command->clauses) change.clause_counts[clause->match]++;
    FS_TRY(point_source(transaction, transaction->snapshot->files, change.files));
    FS_TRY(plan_change(&change));
    if (change.condition)
        out->predicate = expr_name(change.arena, change.condition, transaction->statement->query->settings);
    transaction->read.probe = change.survey;
    transaction->read.probed = change.files;
    if (change.source) FS_TRY(compute_source(&change, &out->source));
    if (only_inserts(&change))
        transaction->read.files = transaction->snapshot->files;
    else
        FS_TRY(find_files(&change, &rewritten, out));
    if (rewritten.count > 0) {
        FS_TRY(point_source(transaction, rewritten, change.files));
        FS_TRY(transaction_write(transaction, change.rewritten, &out->copied));
        out->copied -= FS_MIN(out->copied, total(out->updated));
    }
    if (!change.inserted) return FS_OK;
    FS_TRY(point_source(transaction, transaction->read.files, change.files));
    return transaction_write(transaction, change.inserted, &out->inserted);
}

static json_t *describe_clauses(const DeltaCommand *command, MatchKind match) {
    json_t *list = json_array();
    LIST_EACH (clause, command->clauses)
        if (clause->match == match)
            json_array_append_new(list, json_pack("{s:s*, s:s}", "predicate", clause->condition_text, "actionType",
                                                  clause->deletes             ? "delete"
                                                  : match == WHEN_NOT_MATCHED ? "insert"
                                                                              : "update"));
    return list;
}

static void describe_merge(Transaction *transaction, const DeltaCommand *command, const RowCounts *counts) {
    set_parameter(transaction, "matchedPredicates", describe_clauses(command, WHEN_MATCHED));
    set_parameter(transaction, "notMatchedPredicates", describe_clauses(command, WHEN_NOT_MATCHED));
    set_parameter(transaction, "notMatchedBySourcePredicates", describe_clauses(command, WHEN_NOT_MATCHED_BY_SOURCE));
    set_metric(transaction, "numSourceRows", counts->source);
    set_metric(transaction, "numOutputRows", counts->copied + total(counts->updated) + counts->inserted);
    set_metric(transaction, "numTargetRowsCopied", counts->copied);
    set_metric(transaction, "numTargetRowsInserted", counts->inserted);
    set_metric(transaction, "numTargetRowsUpdated", total(counts->updated));
    set_metric(transaction, "numTargetRowsMatchedUpdated", counts->updated[WHEN_MATCHED]);
    set_metric(transaction, "numTargetRowsNotMatchedBySourceUpdated", counts->updated[WHEN_NOT_MATCHED_BY_SOURCE]);
    set_metric(transaction, "numTargetRowsDeleted", total(counts->deleted));
    set_metric(transaction, "numTargetRowsMatchedDeleted", counts->deleted[WHEN_MATCHED]);
    set_metric(transaction, "numTargetRowsNotMatchedBySourceDeleted", counts->deleted[WHEN_NOT_MATCHED_BY_SOURCE]);
}

FsStatus run_row_change(Transaction *transaction, const DeltaCommand *command) {
    bool merges = command->verb == DELTA_MERGE, deletes = command->verb == DELTA_DELETE,
         is_repeat = transaction_is_repeat(transaction);
    RowCounts counts = {0};
    if (!is_repeat) FS_TRY(change_rows(transaction, command, &counts));
    uint64_t updated = total(counts.updated), deleted = total(counts.deleted);
    uint64_t affected = updated + deleted + counts.inserted;
    transaction->operation = merges ? "MERGE" : deletes ? "DELETE" : "UPDATE";
    set_parameter(transaction, "predicate", json_of_names((NameList){&counts.predicate, counts.predicate != NULL}));
    set_metric(transaction, merges ? "numTargetFilesAdded" : "numAddedFiles", transaction->added.count);
    set_metric(transaction, merges ? "numTargetFilesRemoved" : "numRemovedFiles", transaction->removed.count);
    set_metric(transaction, merges ? "numTargetBytesAdded" : "numAddedBytes", delta_files_size(transaction->added));
    set_metric(transaction, merges ? "numTargetBytesRemoved" : "numRemovedBytes",
               delta_files_size(transaction->removed));
    set_metric(transaction, "executionTimeMs",
               (uint64_t)FS_MAX(now_millis() - transaction->query->start_micros / 1000, 0));
    if (merges) describe_merge(transaction, command, &counts);
    if (!merges) set_metric(transaction, deletes ? "numDeletedRows" : "numUpdatedRows", updated + deleted);
    if (!merges) set_metric(transaction, "numCopiedRows", counts.copied);
    if (!is_repeat) FS_TRY(transaction_commit(transaction));
    return answer_json(
        transaction->statement,
        merges ? "num_affected_rows long, num_updated_rows long, num_deleted_rows long, num_inserted_rows long"
               : "num_affected_rows long",
        json_pack("[{s:I, s:I, s:I, s:I}]", "num_affected_rows", (json_int_t)affected, "num_updated_rows",
                  (json_int_t)updated, "num_deleted_rows", (json_int_t)deleted, "num_inserted_rows",
                  (json_int_t)counts.inserted));
}
