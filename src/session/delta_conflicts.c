/* Commits are serializable. Delta for Spark compares partitions; here the other writer's rows are read, so two
 * statements conflict only if one changes what the other acts on. */
#include <inttypes.h>

#include "plan/fingerprint.h"
#include "session/delta_transaction.h"

typedef struct Rival {
    const Transaction *transaction;
    int64_t version;
    json_t *used;        /* the path of each file that the transaction read: true if it also removes it */
    DeltaFileList added; /* with new rows */
} Rival;

static FsStatus fail_conflict(const Rival *rival, const char *condition, const char *exception, const char *what) {
    const Transaction *transaction = rival->transaction;
    return fs_fail(transaction->err, condition,
                   "%s: Version %" PRId64 " of %s, which another writer committed meanwhile, %s. Nothing was changed. "
                   "Please try the operation again.",
                   exception, rival->version, path_uri(transaction->arena, transaction->snapshot->path), what);
}

static FsStatus check_file(Rival *rival, bool adds, json_t *action, FsError *err) {
    const Transaction *transaction = rival->transaction;
    DeltaFile file;
    FS_TRY(delta_file_parse(transaction->arena, transaction->snapshot->path, action, &file, err));
    if (adds) {
        if (json_object_get(transaction->read.doomed, file.info.path))
            return fail_conflict(rival, "DELTA_CONCURRENT_APPEND", "ConcurrentAppendException",
                                 "added a file that was to be deleted");
        if (!json_is_false(json_object_get(action, "dataChange"))) list_push(transaction->arena, &rival->added, file);
        return FS_OK;
    }
    const json_t *use = json_object_get(rival->used, file.info.path);
    if (json_is_true(use))
        return fail_conflict(rival, "DELTA_CONCURRENT_DELETE_DELETE", "ConcurrentDeleteDeleteException",
                             "removed a file that this transaction removes too");
    if (!use && !transaction->read.is_whole_table) return FS_OK;
    return fail_conflict(rival, "DELTA_CONCURRENT_DELETE_READ", "ConcurrentDeleteReadException",
                         "removed a file that this transaction read");
}

static FsStatus check_action(void *context, const char *kind, json_t *action, FsError *err) {
    Rival *rival = context;
    const Transaction *transaction = rival->transaction;
    if (strcmp(kind, "protocol") == 0 ||
        (transaction->snapshot->version == NO_VERSION && strcmp(kind, "metaData") == 0))
        return fail_conflict(rival, "DELTA_PROTOCOL_CHANGED", "ProtocolChangedException",
                             "made the table or changed its protocol");
    if (strcmp(kind, "metaData") == 0)
        return fail_conflict(rival, "DELTA_METADATA_CHANGED", "MetadataChangedException",
                             "changed the table's metadata");
    const char *app_id = strcmp(kind, "txn") == 0 ? member_text(action, "appId") : NULL;
    if (app_id && transaction->app_id && strcmp(app_id, transaction->app_id) == 0)
        return fail_conflict(rival, "DELTA_CONCURRENT_TRANSACTION", "ConcurrentTransactionException",
                             "has the same `txnAppId`");
    bool adds = strcmp(kind, "add") == 0;
    return adds || strcmp(kind, "remove") == 0 ? check_file(rival, adds, action, err) : FS_OK;
}

static FsStatus would_have_read(const Transaction *transaction, DeltaFileList added, bool *out) {
    const ReadSet *read = &transaction->read;
    *out = read->is_whole_table;
    if (!*out && read->partitions) {
        DeltaSource source;
        FS_TRY(point_source(transaction, added, &source));
        for (uint32_t i = 0; i < added.count; i++)
            *out |= json_object_get(read->partitions, partition_key(transaction->arena, &source, i)) != NULL;
    }
    if (*out || !read->probe) return FS_OK;
    BatchList batches;
    FS_TRY(point_source(transaction, added, read->probed));
    FS_TRY(collect_plan(transaction, read->probe, &batches));
    LIST_EACH (batch, batches) *out |= (*batch)->row_count > 0;
    return FS_OK;
}

FsStatus check_against_commit(Transaction *transaction, int64_t version) {
    Rival rival = {transaction, version, json_object()};
    LIST_EACH (file, transaction->read.files) json_object_set_new_nocheck(rival.used, file->info.path, json_false());
    LIST_EACH (file, transaction->removed) json_object_set_new_nocheck(rival.used, file->info.path, json_true());
    const char *path = log_file_path(transaction->arena, transaction->snapshot->path, version, ".json");
    FsStatus status = log_read_actions(transaction->query, path, check_action, &rival, transaction->err);
    json_decref(rival.used);
    FS_TRY(status);
    bool conflicts = false;
    if (rival.added.count > 0) FS_TRY(would_have_read(transaction, rival.added, &conflicts));
    return conflicts ? fail_conflict(&rival, "DELTA_CONCURRENT_APPEND", "ConcurrentAppendException",
                                     "added rows that this transaction should have read")
                     : FS_OK;
}

FsStatus note_reads(Transaction *transaction, const Plan *plan) {
    Fingerprinter *fingerprinter = fingerprinter_new(transaction->statement->access.arena);
    FS_TRY(plan_fingerprint(fingerprinter, plan, &(Fingerprint){0}, transaction->err));
    NameList paths = fingerprinter_paths(fingerprinter);
    LIST_EACH (path, paths) transaction->read.is_whole_table |= strcmp(*path, transaction->snapshot->path) == 0;
    return FS_OK;
}
