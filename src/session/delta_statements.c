/* Finds the table that a statement names, and runs the statements that only describe it. */
#include "data/time_zone.h"
#include "formats/delta/protocol.h"
#include "session/delta_transaction.h"
#include "text/datetime_text.h"

/* Whether the node only passes on its input's columns, as a view of a whole table does. A CHAR column is padded on the
 * way. */
static bool is_transparent(const Plan *plan) {
    if (plan->kind != PLAN_PROJECT) return plan->kind == PLAN_ALIAS || plan->kind == PLAN_HINT;
    ExprList input = plan->inputs.items[0]->output;
    for (uint32_t i = 0; i < input.count && input.count == plan->exprs.count; i++) {
        const Expr *named = plan->exprs.items[i], *value = expr_unaliased(named);
        bool is_same = value->kind == EXPR_COLUMN ? value->id == input.items[i]->id
                                                  : named->metadata && named->metadata == input.items[i]->metadata;
        if (!is_same || strcmp(named->name, input.items[i]->name) != 0) return false;
    }
    return input.count == plan->exprs.count;
}

/* `*database` is NULL for a path or a temporary view. */
static FsStatus find_delta_table(Statement *statement, NameList name, const DeltaSource **out, const char **database) {
    const Plan *plan;
    Plan *table = plan_new(statement->arena, PLAN_TABLE, NULL);
    table->names = name;
    FS_TRY(query_resolve(statement->query, table, NULL, &plan, statement->err));
    *database = plan->output.count > 0 ? plan->output.items[0]->database : NULL;
    while (is_transparent(plan)) plan = plan->inputs.items[0];
    *out = plan->kind == PLAN_SCAN ? as_delta_source(plan->scan.source) : NULL;
    if (*out && (*out)->follows_log) return FS_OK;
    const char *text = dotted_name_text(statement->arena, name);
    if (*out)
        return fs_fail(statement->err, "DELTA_OPERATION_NOT_ALLOWED",
                       "%s is an old version of a table, and can only be read.", text);
    return fs_fail(statement->err, "DELTA_NOT_A_DELTA_TABLE",
                   "%s is not a Delta table, and only those support this statement.", text);
}

static json_t *json_of_time(int64_t millis) {
    char text[DATETIME_TEXT_BYTES];
    if (millis < 0 || millis > INT64_MAX / NANOS_PER_MILLI) return json_null();
    size_t size = timestamp_print(text, millis * MICROS_PER_MILLI, time_zone_utc());
    *(char *)memchr(text, ' ', size) = 'T';
    return json_sprintf("%.*sZ", (int)size, text);
}

static FsStatus list_commits(Statement *statement, const char *path, Log *log, const int64_t **times) {
    const QueryContext *query = &statement->query->context;
    FS_TRY(log_list(statement->access.arena, query, path, log, statement->err));
    return log_commit_times(statement->access.arena, query, log, times, statement->err);
}

static FsStatus describe_history(Statement *statement, const char *path, int64_t limit) {
    static const char columns[] =
        "version long, timestamp timestamp, userId string, userName string, operation string, operationParameters "
        "map<string, string>, job struct<jobId string, jobName string, jobRunId string, runId string, jobOwnerId string, "
        "triggerType string>, notebook struct<notebookId string>, clusterId string, readVersion long, isolationLevel string, "
        "isBlindAppend boolean, operationMetrics map<string, string>, userMetadata string, engineInfo string";
    Arena *scratch = statement->access.arena;
    Log log;
    const int64_t *times;
    FS_TRY(list_commits(statement, path, &log, &times));
    json_t *rows = json_keep(scratch, json_array()), *info;
    for (uint32_t i = log.commits.count; i-- > 0 && limit-- > 0;) {
        const LoggedVersion *commit = &log.commits.items[i];
        FS_TRY(log_read_commit_info(scratch, &statement->query->context, commit->files.items->path, &info,
                                    statement->err));
        if (!info) info = json_keep(scratch, json_object());
        json_object_set_new(info, "version", json_integer(commit->version));
        json_object_set_new(info, "timestamp", json_of_time(times[i]));
        json_array_append(rows, info);
    }
    return answer_json(statement, columns, json_incref(rows));
}

static FsStatus describe_detail(Statement *statement, const DeltaSource *source, const char *database) {
    static const char columns[] =
        "format string, id string, name string, description string, location string, createdAt timestamp, lastModified "
        "timestamp, partitionColumns array<string>, clusteringColumns array<string>, numFiles long, sizeInBytes long, "
        "properties map<string, string>, minReaderVersion int, minWriterVersion int, tableFeatures array<string>";
    const Snapshot *snapshot = source->snapshot;
    bool is_current;
    FS_TRY(snapshot_is_current(statement->arena, &statement->query->context, snapshot, &is_current, statement->err));
    if (!is_current) FS_TRY(load_snapshot(statement, snapshot->path, (OptionList){0}, &snapshot));
    if (snapshot->version == NO_VERSION) return fail_no_delta_table(statement->arena, snapshot->path, statement->err);
    json_t *row = json_deep_copy(snapshot->metadata.action);
    json_object_update(row, snapshot->protocol);
    if (database)
        json_object_set_new(row, "name",
                            json_sprintf("spark_catalog.%s.%s", database, last_part(statement->command->delta->table)));
    json_object_update_new(row, json_pack("{s:s, s:s, s:o, s:o, s:[], s:I, s:I, s:O, s:o}", "format", "delta",
                                          "location", path_uri(statement->arena, snapshot->path), "createdAt",
                                          json_of_time(member_integer(row, "createdTime", -1)), "lastModified",
                                          json_of_time(snapshot->last_file.modified_nanos / NANOS_PER_MILLI),
                                          "clusteringColumns", "numFiles", (json_int_t)snapshot->files.count,
                                          "sizeInBytes", (json_int_t)delta_files_size(snapshot->files), "properties",
                                          metadata_properties(row), "tableFeatures",
                                          protocol_feature_names(snapshot->protocol)));
    return answer_json(statement, columns, json_pack("[o]", row));
}

static FsStatus run_on(Statement *statement, const DeltaSource *source, const char *database) {
    static DeltaHandler *const handlers[] = {
        [DELTA_DELETE] = run_row_change, [DELTA_UPDATE] = run_row_change, [DELTA_MERGE] = run_row_change,
        [DELTA_OPTIMIZE] = run_optimize, [DELTA_VACUUM] = run_vacuum,     [DELTA_RESTORE] = run_restore};
    const DeltaCommand *command = statement->command->delta;
    const char *path = source->snapshot->path;
    if (command->verb == DELTA_HISTORY) return describe_history(statement, path, command->limit);
    if (command->verb == DELTA_DETAIL) return describe_detail(statement, source, database);
    Transaction *transaction;
    FS_TRY(transaction_begin(statement, path, source->snapshot, (OptionList){0}, &transaction));
    if (transaction->snapshot->version == NO_VERSION)
        return fail_no_delta_table(statement->arena, path, statement->err);
    if (command->verb > DELTA_MERGE) transaction->app_id = NULL;
    transaction->database = database;
    return handlers[command->verb](transaction, command);
}

FsStatus run_delta(Statement *statement) {
    const DeltaSource *source;
    const char *database;
    FS_TRY(find_delta_table(statement, statement->command->delta->table, &source, &database));
    return ON_CORE(statement, run_on(statement, source, database));
}
