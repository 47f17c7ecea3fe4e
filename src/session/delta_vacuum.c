/* VACUUM: removes the files that no version within the retention period has. */
#include "base/nesting.h"
#include "formats/delta/deletion_vector.h"
#include "io/output.h"
#include "session/delta_transaction.h"

enum { MILLIS_PER_HOUR = 3600000 };

typedef struct Vacuum {
    Transaction *transaction;
    Arena *arena;
    int64_t expiry_millis;
    json_t *needed_names; /* of those with an absolute path, which the log and the listing may spell in two ways */
    json_t *needed_paths;
    FileInfoList unneeded;
    uint64_t size_bytes, folder_count;
} Vacuum;

static void keep_path(Vacuum *vacuum, const char *path, bool is_relative) {
    json_object_set_new_nocheck(is_relative ? vacuum->needed_paths : vacuum->needed_names,
                                is_relative ? path : path_name(path), json_true());
}

static FsStatus keep_file(Vacuum *vacuum, const DeltaFile *file) {
    const char *vector;
    keep_path(vacuum, file->info.path, *file->logged_path != '/' && !strstr(file->logged_path, ":/"));
    FS_TRY(deletion_vector_path(vacuum->arena, vacuum->transaction->snapshot->path, &file->deleted, &vector,
                                vacuum->transaction->err));
    if (vector) keep_path(vacuum, vector, false);
    return FS_OK;
}

static bool is_hidden(const FileInfo *entry) {
    const char *name = path_name(entry->path);
    if (entry->is_folder && (strchr(name, '=') || strcmp(name, "_change_data") == 0)) return false;
    return *name == '_' || *name == '.';
}

/* A file that is young may belong to a commit that is under way. Another table within this one is left alone, and
 * so is what a link leads to. */
static FsStatus search(Vacuum *vacuum, const char *folder, uint32_t depth) {
    const Transaction *transaction = vacuum->transaction;
    FileInfoList entries = {0};
    FS_TRY(nesting_check(depth, transaction->err));
    FS_TRY(query_check_cancelled(transaction->query, transaction->err));
    FS_TRY(folder_list(vacuum->arena, transaction->query, folder, &entries, transaction->err));
    LIST_EACH (entry, entries)
        if (depth > 0 && strcmp(path_name(entry->path), "_delta_log") == 0) return FS_OK;
    vacuum->folder_count++;
    LIST_EACH (entry, entries) {
        if (is_hidden(entry) || (entry->is_folder && path_is_link(entry->path))) continue;
        if (entry->is_folder) {
            FS_TRY(search(vacuum, entry->path, depth + 1));
        } else if (entry->modified_nanos / NANOS_PER_MILLI <= vacuum->expiry_millis &&
                   !json_object_get(vacuum->needed_paths, entry->path) &&
                   !json_object_get(vacuum->needed_names, path_name(entry->path))) {
            list_push(vacuum->arena, &vacuum->unneeded, *entry);
            vacuum->size_bytes += entry->size_bytes;
        }
    }
    return arena_check(vacuum->arena, transaction->err);
}

static FsStatus find_retention(Transaction *transaction, const DeltaCommand *command, int64_t *millis) {
    int64_t own = *millis = metadata_retention_millis(&transaction->metadata);
    bool checks = !delta_setting_is(transaction->statement, "retentionDurationCheck.enabled", "false");
    set_parameter(transaction, "retentionCheckEnabled", json_boolean(checks));
    set_parameter(transaction, "defaultRetentionMillis", json_integer(own));
    if (!command->has_retention) return FS_OK;
    *millis = (int64_t)FS_MIN(command->retain_hours * MILLIS_PER_HOUR, (double)(INT64_MAX / 2));
    set_parameter(transaction, "specifiedRetentionMillis", json_integer(*millis));
    if (*millis >= own || !checks) return FS_OK;
    if (*millis > 0) {
        *millis = own;
        return FS_OK;
    }
    return fs_fail(
        transaction->err, "DELTA_VACUUM_RETENTION_PERIOD_TOO_SHORT",
        "Are you sure you would like to vacuum files with such a low retention period? It can corrupt the table if "
        "anything is writing to it. To turn this check off, set "
        "spark.databricks.delta.retentionDurationCheck.enabled = false.");
}

static FsStatus remove_one(void *context, size_t index, FsError *err) {
    const Vacuum *vacuum = context;
    return path_remove(vacuum->transaction->query, vacuum->unneeded.items[index].path, err);
}

static FsStatus log_step(Transaction *transaction, const char *operation) {
    transaction->operation = operation;
    transaction->is_always_logged = transaction->only_rearranges = true;
    return delta_setting_is(transaction->statement, "vacuum.logging.enabled", "false")
               ? FS_OK
               : transaction_commit(transaction);
}

static FsStatus remove_unneeded(Vacuum *vacuum) {
    Transaction *transaction = vacuum->transaction;
    set_metric(transaction, "numFilesToDelete", vacuum->unneeded.count);
    set_metric(transaction, "sizeOfDataToDelete", vacuum->size_bytes);
    transaction->read.doomed = json_keep(vacuum->arena, json_object());
    LIST_EACH (file, vacuum->unneeded) json_object_set_new_nocheck(transaction->read.doomed, file->path, json_true());
    FS_TRY(log_step(transaction, "VACUUM START"));
    FS_TRY(query_parallel_for(transaction->query, vacuum->unneeded.count, remove_one, vacuum, transaction->err));
    FS_TRY(transaction_begin(transaction->statement, transaction->snapshot->path, NULL, (OptionList){0}, &transaction));
    transaction->app_id = NULL;
    set_parameter(transaction, "status", json_string("COMPLETED"));
    set_metric(transaction, "numDeletedFiles", vacuum->unneeded.count);
    set_metric(transaction, "numVacuumedDirectories", vacuum->folder_count);
    return log_step(transaction, "VACUUM END");
}

FsStatus run_vacuum(Transaction *transaction, const DeltaCommand *command) {
    Arena *arena = transaction->arena;
    const Snapshot *snapshot = transaction->snapshot;
    int64_t retention_millis;
    FS_TRY(find_retention(transaction, command, &retention_millis));
    /* From before the snapshot was taken, so that what was committed since is young. */
    Vacuum vacuum = {transaction, arena, transaction->query->start_micros / 1000 - retention_millis,
                     json_keep(arena, json_object()), json_keep(arena, json_object())};
    LIST_EACH (file, snapshot->files) FS_TRY(keep_file(&vacuum, file));
    LIST_EACH (file, snapshot->removed)
        if (file->info.modified_nanos / NANOS_PER_MILLI > vacuum.expiry_millis) FS_TRY(keep_file(&vacuum, file));
    FS_TRY(search(&vacuum, snapshot->path, 0));
    if (!command->is_dry_run) FS_TRY(remove_unneeded(&vacuum));
    TextRows *rows = &transaction->statement->rows;
    *rows = TEXT_ROWS(arena, {"path", &type_string, true});
    if (!command->is_dry_run) ADD_ROW(rows, path_uri(arena, snapshot->path));
    for (uint32_t i = 0; command->is_dry_run && i < vacuum.unneeded.count; i++)
        ADD_ROW(rows, path_uri(arena, vacuum.unneeded.items[i].path));
    return FS_OK;
}
