/* Each step is a conditional put of the folder's state, so of several writers only one can take it. The write takes
 * effect with the step out of PHASE_ADDING. What a phase leaves to be done, any writer may do, and do again. */
#include "io/remote/publish.h"

#include <stdlib.h>

#include "io/remote/folder_state.h"
#include "io/remote/objects.h"
#include "io/remote/upload.h"

/* A writer that takes longer than this to add its files is taken for dead. If it is not, it fails. */
enum { PATIENCE_SECONDS = 20, FILES_PER_SECOND = 20, MAX_WAIT_DOUBLINGS = 4 };

FsStatus remote_draft_begin(Arena *arena, const QueryContext *query, const char *target, Draft **out, FsError *err) {
    FS_TRY(check_writable(target, err));
    *out = arena_copy(arena, &(Draft){arena, query, target, target, unique_name(arena)}, sizeof(Draft));
    (*out)->pending = pending_begin(arena, query, (*out)->id);
    return FS_OK;
}

/* Does what is left of a write that has been decided. */
static FsStatus settle(const Draft *draft, FolderState *state, FsError *err) {
    if (!state->etag || state->phase == PHASE_SETTLED) return FS_OK;
    bool undoes = state->phase == PHASE_UNDOING;
    if (undoes) /* first, so that no file can appear later */
        FS_TRY(pending_abort(&(PendingFiles){NULL, draft->query, state->id, state->added, state->uploads}, err));
    FS_TRY(s3_delete(draft->query, undoes ? state->added : state->replaced, err));
    if (!undoes)
        FS_TRY(s3_delete_folders(draft->arena, draft->query, state->folder, state->replaced, state->added, err));
    return state_advance(draft->arena, draft->query, state, PHASE_SETTLED, err);
}

static FsStatus undo(const Draft *draft, FolderState *state, FsError *err) {
    FS_TRY(state_advance(draft->arena, draft->query, state, PHASE_UNDOING, err));
    return settle(draft, state, err);
}

static FsStatus await_settled(const Draft *draft, FolderState *state, FsError *err) {
    const char *folder = arena_printf(draft->arena, "%s/", draft->target);
    ArenaMark mark = arena_mark(draft->arena);
    for (uint32_t attempt = 0;; attempt++, arena_rewind(draft->arena, mark)) {
        FS_TRY(state_read(draft->arena, draft->query, folder, false, state, err));
        if (state->phase == PHASE_SETTLED) return FS_OK;
        if (state->phase != PHASE_ADDING)
            FS_TRY(settle(draft, state, err));
        else if (state->age_seconds > PATIENCE_SECONDS + state->added.count / FILES_PER_SECOND)
            FS_TRY(undo(draft, state, err));
        else
            FS_TRY(http_back_off(draft->query, FS_MIN(attempt, (uint32_t)MAX_WAIT_DOUBLINGS), err));
    }
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_inside_any(Arena *arena, const char *path, NameList sorted_folders) {
    for (; sorted_folders.count > 0 && !path_is_local(path); path = folder_of(arena, path))
        if (bsearch((const void *)&path, (const void *)sorted_folders.items, sorted_folders.count, sizeof(path),
                    compare_names))
            return true;
    return false;
}

static FsStatus find_replaced(const Draft *draft, PublishMode mode, FolderState *state, FsError *err) {
    Arena *arena = draft->arena;
    NameList folders = {0};
    if (mode == PUBLISH_ADD) return FS_OK;
    if (mode == PUBLISH_REPLACE_FOLDERS)
        LIST_EACH (path, draft->pending->paths) list_push(arena, &folders, folder_of(arena, *path));
    LIST_EACH (folder, draft->emptied) list_push(arena, &folders, path_join(arena, draft->target, *folder));
    if (folders.count > 1) qsort((void *)folders.items, folders.count, sizeof(const char *), compare_names);
    S3EntryList entries;
    FS_TRY(s3_list(arena, draft->query, state->folder, LIST_ALL, &entries, err));
    LIST_EACH (entry, entries) {
        const char *path = entry->info.path, *name = path + strlen(state->folder);
        if (entry->info.is_folder || strcmp(name, STATE_NAME) == 0) continue;
        if (mode == PUBLISH_NEW) return fail_path_exists(arena, draft->target, err);
        if (strstr(path, "/../")) return storage_fail(err, "The key of %s has `..` in it.", path);
        if (strcmp(name, SUCCESS_MARKER) != 0 && (mode == PUBLISH_REPLACE_ALL || is_inside_any(arena, path, folders)))
            list_push(arena, &state->replaced, path);
    }
    return arena_check(arena, err);
}

static FsStatus begin_adding(const Draft *draft, PublishMode mode, FolderState *state, FsError *err) {
    do {
        FS_TRY(await_settled(draft, state, err));
        *state = (FolderState){state->folder, state->etag, .id = draft->id, .added = draft->pending->paths,
                               .uploads = draft->pending->uploads};
        FS_TRY(find_replaced(draft, mode, state, err));
        FS_TRY(state_advance(draft->arena, draft->query, state, PHASE_ADDING, err));
    } while (!state->etag);
    return FS_OK;
}

/* The state is not ours. Either another writer undid the write, or it went on from our step, whose reply was lost. */
static FsStatus check_not_undone(const Draft *draft, FsError *err) {
    FolderState state;
    RemoteObject *file = NULL;
    FS_TRY(await_settled(draft, &state, err));
    if (draft->pending->paths.count > 0)
        FS_TRY(object_look_up(draft->query, draft->pending->paths.items[0], true, &file, err));
    return file ? FS_OK : storage_fail(err, "Another writer undid or replaced this write, because it took too long.");
}

static FsStatus publish(const Draft *draft, PublishMode mode, FsError *err) {
    Arena *arena = draft->arena;
    RemoteObject *namesake;
    FolderState state;
    FS_TRY(object_look_up(draft->query, draft->target, true, &namesake, err));
    if (namesake && namesake->info.size_bytes > 0 && mode != PUBLISH_REPLACE_ALL)
        return storage_fail(err, "It is a file, not a folder.");
    FS_TRY(begin_adding(draft, mode, &state, err));
    if (pending_complete(draft->pending, err) != FS_OK) {
        (void)!undo(draft, &state, &(FsError){0}); /* or the next writer will */
        return FS_FAILED;
    }
    draft->pending->is_published = true;
    if (state_advance(arena, draft->query, &state, state.replaced.count ? PHASE_REMOVING : PHASE_SETTLED, err) != FS_OK)
        return storage_fail(err, "%s The folder has all of the write or none of it.", err->message);
    if (!state.etag) FS_TRY(check_not_undone(draft, err));
    if (settle(draft, &state, err) != FS_OK)
        return storage_fail(err, "%s The write has taken effect, but other engines still see replaced files.",
                            err->message);
    if (namesake && namesake->info.size_bytes > 0)
        FS_TRY(s3_delete(draft->query, (NameList){(const char *[]){draft->target}, 1}, err));
    S3Request marker = {path_join(arena, draft->target, SUCCESS_MARKER), {"PUT", .is_owed = true}};
    if (s3_call(arena, draft->query, &marker, &(HttpReply){0}, err) == FS_OK) return FS_OK;
    return storage_fail(err, "%s The write has taken effect, but has no " SUCCESS_MARKER " marker.", err->message);
}

FsStatus remote_draft_publish(Draft *draft, PublishMode mode, FsError *err) {
    return publish(draft, mode, err) == FS_OK ? FS_OK : fail_to_write(draft->target, err);
}
