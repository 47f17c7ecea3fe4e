/* Replays the log from the newest commit back to a checkpoint, so the first action seen about anything is the one that
 * holds. */
#include "formats/delta/snapshot.h"

#include <inttypes.h>

#include "formats/delta/checkpoint.h"
#include "formats/delta/protocol.h"

typedef struct Replay {
    Arena *arena;
    Snapshot *snapshot;
    json_t *metadata;
    json_t *seen;          /* the keys of the files that commits name */
    DeltaFileList removed; /* by the commit at hand */
    bool is_in_checkpoint;
} Replay;

static FsStatus note_file(Replay *replay, const DeltaFile *file, DeltaFileList *list, FsError *err) {
    const char *key = delta_file_key(replay->arena, file);
    if (json_object_get(replay->seen, key)) return FS_OK;
    if (!replay->is_in_checkpoint && json_object_set_new_nocheck(replay->seen, key, json_true()) != 0)
        return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot keep the files of a Delta table.");
    list_push(replay->arena, list, *file);
    return arena_check(replay->arena, err);
}

static FsStatus note_first(json_t *known, const char *key_name, json_t *action, FsError *err) {
    const char *key = member_text(action, key_name);
    if (!key) return log_fail(err, "An action lacks its `%s`.", key_name);
    if (!json_object_get(known, key)) json_object_set(known, key, action);
    return FS_OK;
}

static FsStatus apply(void *context, const char *kind, json_t *action, FsError *err) {
    Replay *replay = context;
    Snapshot *snapshot = replay->snapshot;
    bool adds = strcmp(kind, "add") == 0;
    if (adds || strcmp(kind, "remove") == 0) {
        DeltaFile file;
        FS_TRY(delta_file_parse(replay->arena, snapshot->path, action, &file, err));
        if (adds && file.info.size_bytes == 0) return log_fail(err, "The file %s has no size.", file.logged_path);
        if (adds || replay->is_in_checkpoint)
            return note_file(replay, &file, adds ? &snapshot->files : &snapshot->removed, err);
        list_push(replay->arena, &replay->removed, file);
    }
    if (strcmp(kind, "txn") == 0) return note_first(snapshot->transactions, "appId", action, err);
    if (strcmp(kind, "domainMetadata") == 0) return note_first(snapshot->domains, "domain", action, err);
    if (!snapshot->protocol && strcmp(kind, "protocol") == 0)
        snapshot->protocol = json_keep(replay->arena, json_incref(action));
    if (!replay->metadata && strcmp(kind, "metaData") == 0)
        replay->metadata = json_keep(replay->arena, json_incref(action));
    return FS_OK;
}

/* A file that one commit both adds and removes stays. */
static FsStatus apply_commit(Replay *replay, const QueryContext *query, const char *path, FsError *err) {
    replay->removed.count = 0;
    FS_TRY(log_read_actions(query, path, apply, replay, err));
    LIST_EACH (file, replay->removed) FS_TRY(note_file(replay, file, &replay->snapshot->removed, err));
    return FS_OK;
}

static const LoggedVersion *last_up_to(LoggedVersionList list, int64_t version) {
    while (list.count > 0 && list.items[list.count - 1].version > version) list.count--;
    return list.count > 0 ? &list.items[list.count - 1] : NULL;
}

static FsStatus replay_log(Replay *replay, Arena *scratch, const QueryContext *query, const Log *log,
                           const SqlSettings *settings, FsError *err) {
    Snapshot *snapshot = replay->snapshot;
    const LoggedVersion *checkpoint = last_up_to(log->checkpoints, snapshot->version),
                        *commit = last_up_to(log->commits, snapshot->version);
    if (commit && commit->version == snapshot->version)
        snapshot->last_file = commit->files.items[0];
    else if (checkpoint)
        snapshot->last_file = checkpoint->files.items[0];
    /* By name, since a listing can miss a commit that is made while it runs. */
    for (int64_t version = snapshot->version; version > (checkpoint ? checkpoint->version : NO_VERSION); version--) {
        if (apply_commit(replay, query, log_file_path(scratch, log->table, version, ".json"), err) == FS_OK) continue;
        if (!error_is(err, "FAILED_READ_FILE.FILE_NOT_EXIST")) return FS_FAILED;
        return fs_fail(err, "DELTA_VERSIONS_NOT_CONTIGUOUS",
                       "The log of %s lacks version %" PRId64 ", and has no checkpoint after it.",
                       path_uri(scratch, log->table), version);
    }
    snapshot->last_file.path = arena_string(replay->arena, bytes_of(snapshot->last_file.path));
    replay->is_in_checkpoint = true;
    return checkpoint ? checkpoint_read(scratch, query, checkpoint->files, settings, apply, replay, err) : FS_OK;
}

static FsStatus load(Replay *replay, Arena *scratch, const QueryContext *query, OptionList options,
                     const SqlSettings *settings, FsError *err) {
    Snapshot *snapshot = replay->snapshot;
    Log log;
    FS_TRY(log_list(scratch, query, snapshot->path, &log, err));
    if (log.latest == NO_VERSION) return FS_OK;
    FS_TRY(log_choose_version(scratch, query, &log, options, settings->zone, &snapshot->version, err));
    FS_TRY(replay_log(replay, scratch, query, &log, settings, err));
    const char *uri = path_uri(scratch, log.table);
    if (!snapshot->protocol || !replay->metadata)
        return log_fail(err, "The log of %s has no `%s` action.", uri, replay->metadata ? "protocol" : "metaData");
    FS_TRY(protocol_check_readable(snapshot->protocol, err));
    if (!json_is_object(metadata_properties(replay->metadata)))
        json_object_set_new(replay->metadata, "configuration", json_object());
    if (metadata_parse(replay->arena, replay->metadata, &snapshot->metadata, err) == FS_OK) return FS_OK;
    error_wrap(err, err->condition, "Cannot read the metadata of %s.", uri);
    return FS_FAILED;
}

FsStatus snapshot_load(Arena *arena, const QueryContext *query, const char *path, OptionList options,
                       const SqlSettings *settings, const Snapshot **out, FsError *err) {
    Arena scratch = arena_make(query->budget);
    Replay replay = {arena, arena_new(arena, Snapshot), .seen = json_keep(&scratch, json_object())};
    *replay.snapshot = (Snapshot){path, NO_VERSION, .transactions = json_keep(arena, json_object()),
                                  .domains = json_keep(arena, json_object())};
    *out = replay.snapshot;
    FsStatus status = load(&replay, &scratch, query, options, settings, err);
    arena_free(&scratch);
    return status;
}

/* The table may also have been removed and made anew. */
FsStatus snapshot_is_current(Arena *arena, const QueryContext *query, const Snapshot *snapshot, bool *out,
                             FsError *err) {
    FileInfo file;
    *out = false;
    if (file_stat(query, log_file_path(arena, snapshot->path, snapshot->version + 1, ".json"), &file, err) == FS_OK)
        return FS_OK;
    if (!error_is(err, "PATH_NOT_FOUND")) return FS_FAILED;
    if (file_stat(query, snapshot->last_file.path, &file, err) != FS_OK)
        return error_is(err, "PATH_NOT_FOUND") ? FS_OK : FS_FAILED;
    *out = is_same_log_file(&file, &snapshot->last_file);
    return FS_OK;
}

FsStatus fail_no_delta_table(Arena *arena, const char *path, FsError *err) {
    return fs_fail(err, "DELTA_TABLE_NOT_FOUND", "%s is not a Delta table: it has no commit in `_delta_log`.",
                   path_uri(arena, path));
}
