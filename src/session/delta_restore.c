/* RESTORE: a new version with the files and the metadata of an old one. */
#include <inttypes.h>

#include "formats/delta/deletion_vector.h"
#include "session/delta_transaction.h"

static DeltaFileList files_not_in(Arena *arena, DeltaFileList files, DeltaFileList others) {
    json_t *keys = json_keep(arena, json_object());
    DeltaFileList rest = {0};
    LIST_EACH (other, others) json_object_set_new_nocheck(keys, delta_file_key(arena, other), json_true());
    LIST_EACH (file, files)
        if (!json_object_get(keys, delta_file_key(arena, file))) list_push(arena, &rest, *file);
    return rest;
}

static FsStatus check_exists(const Transaction *transaction, const char *path, int64_t version) {
    if (!path || file_stat(transaction->query, path, &(FileInfo){0}, transaction->err) == FS_OK) return FS_OK;
    if (!error_is(transaction->err, "PATH_NOT_FOUND")) return FS_FAILED;
    return fail_requirement(transaction->err,
                            "Not all files from version %" PRId64 " are available in file system. Missing files: %s.",
                            version, path_uri(transaction->arena, path));
}

/* Ids of columns are never used again, and the times of commits stay as they are kept now. */
static FsStatus restore_metadata(Transaction *transaction, const TableMetadata *old) {
    static const char *const kept_keys[] = {MAPPING_LAST_ID, "delta.enableInCommitTimestamps",
                                            "delta.inCommitTimestampEnablementVersion",
                                            "delta.inCommitTimestampEnablementTimestamp"};
    json_t *action = json_keep(transaction->arena, json_deep_copy(old->action));
    for (size_t i = 0; i < FS_COUNT_OF(kept_keys); i++) {
        const char *value = metadata_property(&transaction->metadata, kept_keys[i], NULL);
        if (value) json_object_set_new(metadata_properties(action), kept_keys[i], json_string(value));
    }
    if (json_equal(action, transaction->metadata.action)) return FS_OK;
    return metadata_parse(transaction->arena, action, &transaction->metadata, transaction->err);
}

FsStatus run_restore(Transaction *transaction, const DeltaCommand *command) {
    Arena *arena = transaction->arena;
    const Snapshot *old, *current = transaction->snapshot;
    FS_TRY(load_snapshot(transaction->statement, current->path, command->options, &old));
    transaction->added = files_not_in(arena, old->files, current->files);
    transaction->removed = files_not_in(arena, current->files, old->files);
    LIST_EACH (file, transaction->added) {
        const char *vector;
        FS_TRY(deletion_vector_path(arena, current->path, &file->deleted, &vector, transaction->err));
        FS_TRY(check_exists(transaction, file->info.path, old->version));
        FS_TRY(check_exists(transaction, vector, old->version));
    }
    FS_TRY(restore_metadata(transaction, &old->metadata));
    const struct {
        const char *metric, *column;
        uint64_t value;
    } figures[] = {{"tableSizeAfterRestore", "table_size_after_restore", delta_files_size(old->files)},
                   {"numOfFilesAfterRestore", "num_of_files_after_restore", old->files.count},
                   {"numRemovedFiles", "num_removed_files", transaction->removed.count},
                   {"numRestoredFiles", "num_restored_files", transaction->added.count},
                   {"removedFilesSize", "removed_files_size", delta_files_size(transaction->removed)},
                   {"restoredFilesSize", "restored_files_size", delta_files_size(transaction->added)}};
    TextBuffer columns = text_make(arena);
    json_t *row = json_keep(arena, json_object());
    for (size_t i = 0; i < FS_COUNT_OF(figures); i++) {
        set_metric(transaction, figures[i].metric, figures[i].value);
        text_printf(&columns, "%s%s long", i > 0 ? ", " : "", figures[i].column);
        json_object_set_new(row, figures[i].column, json_integer((json_int_t)figures[i].value));
    }
    transaction->operation = "RESTORE";
    transaction->is_always_logged = transaction->read.is_whole_table = true;
    set_parameter(transaction, "version", json_integer(old->version));
    set_parameter(transaction, "timestamp", json_string(option_text(command->options, "timestampAsOf", NULL)));
    FS_TRY(transaction_commit(transaction));
    return answer_json(transaction->statement, text_string(&columns), json_pack("[O]", row));
}
