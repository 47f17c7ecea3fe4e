#include "session/delta_transaction.h"

#include <inttypes.h>
#include <stdlib.h>
#include <strings.h>

#include "formats/delta/checkpoint.h"
#include "formats/delta/protocol.h"
#include "io/output.h"
#include "text/number_text.h"

enum { DEFAULT_CHECKPOINT_INTERVAL = 10 };

const char *delta_setting(const Statement *statement, const char *name) {
    Arena *arena = statement->access.arena;
    return config_get(statement->query->session->config, arena, arena_printf(arena, "spark.databricks.delta.%s", name));
}

bool delta_setting_is(const Statement *statement, const char *name, const char *value) {
    const char *set = delta_setting(statement, name);
    return set && strcasecmp(set, value) == 0;
}

void set_parameter(Transaction *transaction, const char *key, json_t *value) {
    json_keep(transaction->arena, value);
    if (!value) return;
    const char *text = json_is_string(value) ? json_string_value(value) : json_to_text(transaction->arena, value);
    json_object_set_new(transaction->parameters, key, json_string(text));
}

void set_metric(Transaction *transaction, const char *key, uint64_t value) {
    json_object_set_new(transaction->metrics, key, json_sprintf("%" PRIu64, value));
}

FsStatus load_snapshot(Statement *statement, const char *path, OptionList options, const Snapshot **out) {
    const Query *query = statement->query;
    return snapshot_load(statement->arena, &query->context, path, options, query->settings, out, statement->err);
}

/* What stays behind is in no version, and VACUUM removes it. */
static void discard_files(void *context) {
    const Transaction *transaction = context;
    FsError ignored;
    if (!transaction->owns_added) return;
    pool_acquire_core(transaction->query->pool);
    LIST_EACH (file, transaction->added)
        if (path_remove(transaction->query, file->info.path, &ignored) != FS_OK) break;
    pool_release_core(transaction->query->pool);
}

static FsStatus find_application(Transaction *transaction) {
    const Statement *statement = transaction->statement;
    const char *version = option_text(transaction->options, "txnVersion", delta_setting(statement, "write.txnVersion"));
    transaction->app_id = option_text(transaction->options, "txnAppId", delta_setting(statement, "write.txnAppId"));
    if (!version && !transaction->app_id) return FS_OK;
    if (version && transaction->app_id && integer_parse(bytes_of(version), false, &transaction->app_version) &&
        transaction->app_version >= 0)
        return FS_OK;
    return fs_fail(transaction->err, "DELTA_INVALID_IDEMPOTENT_WRITES_OPTIONS",
                   "`txnAppId` and `txnVersion` go together, and the version is a whole number that is not negative.");
}

FsStatus transaction_begin(Statement *statement, const char *path, const Snapshot *known, OptionList options,
                           Transaction **out) {
    Arena *arena = statement->arena;
    Transaction *transaction = *out = arena_new(arena, Transaction);
    *transaction = (Transaction){statement,
                                 arena,
                                 &statement->query->context,
                                 statement->err,
                                 options,
                                 .snapshot = known,
                                 .id = unique_name(arena),
                                 .parameters = json_keep(arena, json_object()),
                                 .metrics = json_keep(arena, json_object())};
    arena_defer(&statement->query->arena, discard_files, transaction);
    bool is_current = false;
    FS_TRY(path_resolve(arena, path, &path, statement->err));
    if (known) FS_TRY(snapshot_is_current(arena, transaction->query, known, &is_current, statement->err));
    if (!is_current) FS_TRY(load_snapshot(statement, path, (OptionList){0}, &transaction->snapshot));
    transaction->protocol = transaction->snapshot->protocol;
    transaction->metadata = transaction->snapshot->metadata;
    if (transaction->protocol)
        FS_TRY(protocol_check_writable(transaction->protocol, &transaction->metadata, statement->err));
    return find_application(transaction);
}

bool transaction_is_repeat(const Transaction *transaction) {
    return transaction->app_id &&
           member_integer(json_object_get(transaction->snapshot->transactions, transaction->app_id), "version", -1) >=
               transaction->app_version;
}

FsStatus transaction_check_removal(const Transaction *transaction) {
    if (transaction->only_rearranges || !metadata_flag(&transaction->snapshot->metadata, "delta.appendOnly"))
        return FS_OK;
    return fs_fail(transaction->err, "DELTA_CANNOT_MODIFY_APPEND_ONLY",
                   "The table %s only allows appends. To change or delete rows, set `delta.appendOnly` to false.",
                   path_uri(transaction->arena, transaction->snapshot->path));
}

/* Takes the reference, which is NULL if Jansson refused a string. */
static FsStatus add_line(TextBuffer *text, json_t *action, FsError *err) {
    if (!action) return fs_unsupported(err, "Text in a Delta log that is not UTF-8");
    text_puts(text, json_to_text(text->arena, action));
    text_putc(text, '\n');
    json_decref(action);
    return arena_check(text->arena, err);
}

static FsStatus describe_changes(const Transaction *transaction, TextBuffer *text) {
    const Snapshot *snapshot = transaction->snapshot;
    FsError *err = transaction->err;
    bool changes_data = !transaction->only_rearranges;
    json_int_t now = now_millis();
    if (transaction->protocol != snapshot->protocol)
        FS_TRY(add_line(text, json_pack("{s:O}", "protocol", transaction->protocol), err));
    if (transaction->metadata.action != snapshot->metadata.action)
        FS_TRY(add_line(text, json_pack("{s:O}", "metaData", transaction->metadata.action), err));
    if (transaction->app_id)
        FS_TRY(add_line(text,
                        json_pack("{s:{s:s, s:I, s:I}}", "txn", "appId", transaction->app_id, "version",
                                  (json_int_t)transaction->app_version, "lastUpdated", now),
                        err));
    LIST_EACH (file, transaction->removed) FS_TRY(add_line(text, remove_action(file, now, changes_data), err));
    LIST_EACH (file, transaction->added) FS_TRY(add_line(text, add_action(file, changes_data), err));
    return FS_OK;
}

static FsStatus describe_commit(const Transaction *transaction, int64_t version, TextBuffer *text) {
    const Snapshot *snapshot = transaction->snapshot;
    const ReadSet *read = &transaction->read;
    Arena *arena = text->arena;
    int64_t now = now_millis();
    bool states_time = version > 0 && metadata_flag(&transaction->metadata, "delta.enableInCommitTimestamps");
    if (states_time) {
        json_t *previous;
        FS_TRY(log_read_commit_info(arena, transaction->query,
                                    log_file_path(arena, snapshot->path, version - 1, ".json"), &previous,
                                    transaction->err));
        now = FS_MAX(now - 1, FS_MIN(member_integer(previous, "inCommitTimestamp", 0), INT64_MAX - 1)) + 1;
    }
    bool is_blind = !read->is_whole_table && !read->partitions && !read->probe && transaction->removed.count == 0;
    const char *note = option_text(transaction->options, "userMetadata",
                                   delta_setting(transaction->statement, "commitInfo.userMetadata"));
    return add_line(text,
                    json_pack("{s:{s:o*, s:I, s:s, s:O, s:o*, s:s, s:b, s:O, s:s*, s:s, s:s}}", "commitInfo",
                              "inCommitTimestamp", states_time ? json_integer(now) : NULL, "timestamp", (json_int_t)now,
                              "operation", transaction->operation, "operationParameters", transaction->parameters,
                              "readVersion", snapshot->version == NO_VERSION ? NULL : json_integer(snapshot->version),
                              "isolationLevel", transaction->only_rearranges ? "SnapshotIsolation" : "Serializable",
                              "isBlindAppend", is_blind, "operationMetrics", transaction->metrics, "userMetadata", note,
                              "engineInfo", "Firesteel/" FIRESTEEL_VERSION, "txnId", transaction->id),
                    transaction->err);
}

/* Once a put has been tried, its outcome may be unknown, so the files stay unless it is known to have lost. */
static FsStatus try_version(Transaction *transaction, Arena *scratch, Bytes changes, int64_t version, bool *was_taken) {
    TextBuffer text = text_make(scratch);
    FS_TRY(describe_commit(transaction, version, &text));
    text_append(&text, changes);
    FS_TRY(query_check_cancelled(transaction->query, transaction->err));
    bool owned = transaction->owns_added;
    transaction->owns_added = false;
    const char *path = log_file_path(scratch, transaction->snapshot->path, version, ".json");
    FS_TRY(file_put(transaction->query, path, text_bytes(&text), was_taken, transaction->err));
    if (!*was_taken) return FS_OK;
    /* A put that was sent twice loses to itself. */
    json_t *winner;
    FS_TRY(log_read_commit_info(scratch, transaction->query, path, &winner, transaction->err));
    const char *id = member_text(winner, "txnId");
    *was_taken = !id || strcmp(id, transaction->id) != 0;
    transaction->owns_added = owned && *was_taken;
    return FS_OK;
}

/* Checks each commit from `*version` on, and leaves there the first that is free. */
static FsStatus catch_up(Transaction *transaction, Arena *scratch, int64_t *version) {
    FileInfo file;
    do FS_TRY(check_against_commit(transaction, (*version)++));
    while (file_stat(transaction->query, log_file_path(scratch, transaction->snapshot->path, *version, ".json"), &file,
                     transaction->err) == FS_OK);
    return error_is(transaction->err, "PATH_NOT_FOUND") ? FS_OK : FS_FAILED;
}

/* A table that was removed meanwhile must not get a log that starts in the middle. */
static FsStatus check_still_there(const Transaction *transaction) {
    const Snapshot *snapshot = transaction->snapshot;
    FileInfo file;
    if (snapshot->version == NO_VERSION) return FS_OK;
    if (file_stat(transaction->query, snapshot->last_file.path, &file, transaction->err) != FS_OK) {
        if (!error_is(transaction->err, "PATH_NOT_FOUND")) return FS_FAILED;
    } else if (is_same_log_file(&file, &snapshot->last_file)) {
        return FS_OK;
    }
    return fs_fail(transaction->err, "DELTA_METADATA_CHANGED",
                   "The table %s was removed or replaced during this write.",
                   path_uri(transaction->arena, snapshot->path));
}

/* The commit stands without it, and the next checkpoint makes up for it. */
static void try_checkpoint(const Transaction *transaction, Arena *scratch, int64_t version) {
    const SqlSettings *settings = transaction->statement->query->settings;
    int64_t interval = strtoll(metadata_property(&transaction->metadata, "delta.checkpointInterval", "0"), NULL, 10);
    if (version == 0 || version % (interval > 0 ? interval : DEFAULT_CHECKPOINT_INTERVAL) != 0) return;
    Option at = {"versionAsOf", arena_printf(scratch, "%" PRId64, version)};
    const Snapshot *snapshot;
    if (snapshot_load(scratch, transaction->query, transaction->snapshot->path, (OptionList){&at, 1}, settings,
                      &snapshot, transaction->err) == FS_OK)
        (void)!checkpoint_write(scratch, transaction->query, snapshot, settings, transaction->err);
}

FsStatus transaction_commit(Transaction *transaction) {
    Query *query = transaction->statement->query;
    TextBuffer changes = text_make(&query->arena);
    if (transaction->removed.count > 0) FS_TRY(transaction_check_removal(transaction));
    FS_TRY(describe_changes(transaction, &changes));
    if (changes.size == 0 && !transaction->is_always_logged) return FS_OK;
    FS_TRY(check_still_there(transaction));
    Arena *scratch = arena_child(&query->arena);
    int64_t version = transaction->snapshot->version + 1;
    for (bool was_taken;; arena_reset(scratch)) {
        FS_TRY(try_version(transaction, scratch, text_bytes(&changes), version, &was_taken));
        if (!was_taken) break;
        FS_TRY(catch_up(transaction, scratch, &version));
    }
    cache_note_write(query->session->engine, transaction->snapshot->path);
    if (transaction->app_id && delta_setting_is(transaction->statement, "write.txnVersion.autoReset.enabled", "true"))
        config_unset(query->session->config, "spark.databricks.delta.write.txnVersion");
    try_checkpoint(transaction, scratch, version);
    arena_free(scratch);
    return FS_OK;
}
