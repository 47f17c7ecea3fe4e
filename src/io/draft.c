/* A draft is a hidden folder beside its target, so a whole folder is published by one rename or exchange. Otherwise the
 * draft gets a list of what it replaces, and is renamed to COMMIT_NAME in the target. From then on it counts as
 * published: whoever next locks the target carries out what is left. */
#include "io/draft.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/nesting.h"
#include "io/remote/folders.h"
#include "io/remote/publish.h"

#define DRAFT_PREFIX ".firesteel-draft-"
#define COMMIT_NAME ".firesteel-commit"
#define REPLACED_NAME ".replaced"

enum { LOCK_RETRY_MICROS = 1000 };

static void close_descriptor(void *descriptor) { close((int)(intptr_t)descriptor); }

static bool is_same_file(int descriptor, const char *path) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 && stat(path, &named) == 0 && opened.st_ino == named.st_ino &&
           opened.st_dev == named.st_dev;
}

/* False if another holds the lock, or the folder was exchanged meanwhile. A folder that is missing, or on a file system
 * without locks, counts as locked. */
static bool try_lock(Arena *arena, const char *path, int operation) {
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) return true;
    if ((flock(descriptor, operation | LOCK_NB) != 0 && errno == EWOULDBLOCK) || !is_same_file(descriptor, path)) {
        close(descriptor);
        return false;
    }
    arena_defer(arena, close_descriptor, (void *)(intptr_t)descriptor);
    return true;
}

static FsStatus lock_folder(Arena *arena, const QueryContext *query, const char *path, int operation, FsError *err) {
    while (!try_lock(arena, path, operation)) {
        FS_TRY(query_check_cancelled(query, err));
        pool_release_core(query->pool);
        usleep(LOCK_RETRY_MICROS);
        pool_acquire_core(query->pool);
    }
    return FS_OK;
}

static bool exists(const char *path) { return access(path, F_OK) == 0; }
static bool has_prefix(const char *name, const char *prefix) { return strncmp(name, prefix, strlen(prefix)) == 0; }

static FsStatus move_contents(Arena *arena, const QueryContext *query, const char *from, const char *to, FsError *err) {
    FileInfoList entries;
    FS_TRY(nesting_check(0, err));
    FS_TRY(folder_list(arena, query, from, &entries, err));
    LIST_EACH (entry, entries) {
        const char *name = path_name(entry->path), *path = path_join(arena, to, name);
        if (strcmp(name, REPLACED_NAME) == 0) continue;
        if (entry->is_folder && exists(path))
            FS_TRY(move_contents(arena, query, entry->path, path, err));
        else if (rename(entry->path, path) != 0)
            return output_fail("create", path, err);
    }
    return path_sync(to, err);
}

static bool stays_inside(const char *relative_path) {
    return *relative_path && !has_prefix(relative_path, "../") && !strstr(relative_path, "/../");
}

/* Can be repeated from any point. New files come before old ones go, so another engine's reader misses no row. */
static FsStatus complete_commit(Arena *arena, const QueryContext *query, const char *target, FsError *err) {
    const char *commit = path_join(arena, target, COMMIT_NAME), *list = path_join(arena, commit, REPLACED_NAME);
    if (!exists(commit)) return FS_OK;
    FS_TRY(move_contents(arena, query, commit, target, err));
    Bytes replaced = {"", 0};
    if (exists(list)) FS_TRY(file_read_all(arena, query, list, &replaced, err));
    for (const char *name = replaced.data, *end;
         (end = memchr(name, 0, (size_t)(replaced.data + replaced.size - name))); name = end + 1) {
        const char *path = path_join(arena, target, name);
        if (stays_inside(name) && remove(path) != 0 && errno != ENOENT && errno != ENOTEMPTY)
            return output_fail("remove", path, err);
    }
    return path_remove(query, commit, err);
}

FsStatus folder_hold(Arena *arena, const QueryContext *query, const char *path, FsError *err) {
    if (!path_is_local(path)) return remote_hold(arena, query, path_join(arena, path, ""), err);
    ArenaMark mark = arena_mark(arena);
    FS_TRY(lock_folder(arena, query, path, LOCK_SH, err));
    if (!exists(path_join(arena, path, COMMIT_NAME))) return FS_OK;
    arena_rewind(arena, mark);
    FS_TRY(lock_folder(arena, query, path, LOCK_EX, err));
    return complete_commit(arena, query, path, err);
}

/* A live draft is locked, so one that can be locked was left by a killed process. */
static void remove_dead_drafts(Arena *arena, const QueryContext *query, const char *folder) {
    ArenaMark mark = arena_mark(arena);
    FileInfoList entries = {0};
    FsError ignored;
    if (folder_list(arena, query, folder, &entries, &ignored) != FS_OK) entries.count = 0;
    LIST_EACH (entry, entries) {
        if (!has_prefix(path_name(entry->path), DRAFT_PREFIX)) continue;
        int descriptor = open(entry->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (descriptor < 0) continue;
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) (void)!path_remove(query, entry->path, &ignored);
        close(descriptor);
    }
    arena_rewind(arena, mark);
}

static void remove_draft(void *resource) {
    const Draft *draft = resource;
    (void)!path_remove(draft->query, draft->folder, &(FsError){0});
}

/* Not if the target is a mount point, or the only place that can be written. */
static bool can_draft_beside(const char *target, const char *parent) {
    struct statx status;
    if (statx(AT_FDCWD, target, 0, STATX_TYPE, &status) != 0 || !S_ISDIR(status.stx_mode)) return true;
    return !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT) && access(parent, W_OK) == 0;
}

FsStatus draft_begin(Arena *arena, const QueryContext *query, const char *target, Draft **out, FsError *err) {
    if (!path_is_local(target)) return remote_draft_begin(arena, query, target, out, err);
    char real[PATH_MAX];
    if (realpath(target, real)) target = arena_string(arena, bytes_of(real)); /* a link stays a link */
    const char *home = folder_of(arena, target), *id = unique_name(arena);
    bool is_beside = can_draft_beside(target, home);
    if (!is_beside) home = target;
    remove_dead_drafts(arena, query, home);
    const char *folder = path_join(arena, home, arena_printf(arena, DRAFT_PREFIX "%s", id));
    *out = arena_copy(arena, &(Draft){arena, query, target, folder, id, is_beside}, sizeof(Draft));
    arena_defer(arena, remove_draft, *out);
    do { /* until it is locked, another writer can take it for dead */
        FS_TRY(folder_make(query, folder, err));
        FS_TRY(lock_folder(arena, query, folder, LOCK_SH, err));
    } while (!exists(folder));
    return FS_OK;
}

/* Appends the paths below a folder of the target, each after those that it holds, and each terminated. */
static FsStatus list_replaced(const Draft *draft, const char *folder, TextBuffer *out, FsError *err) {
    FileInfoList entries;
    FS_TRY(nesting_check(0, err));
    FS_TRY(folder_list(draft->arena, draft->query, folder, &entries, err));
    LIST_EACH (entry, entries) {
        const char *relative_path = entry->path + strlen(draft->target) + 1;
        struct stat status;
        if (has_prefix(relative_path, DRAFT_PREFIX) || strcmp(relative_path, SUCCESS_MARKER) == 0) continue;
        if (lstat(entry->path, &status) == 0 && S_ISDIR(status.st_mode))
            FS_TRY(list_replaced(draft, entry->path, out, err));
        text_append(out, (Bytes){relative_path, strlen(relative_path) + 1});
    }
    return FS_OK;
}

static FsStatus commit_into_target(const Draft *draft, PublishMode mode, NameList folders, FsError *err) {
    Arena *arena = draft->arena;
    TextBuffer replaced = text_make(arena);
    if (mode == PUBLISH_REPLACE_ALL) FS_TRY(list_replaced(draft, draft->target, &replaced, err));
    for (uint32_t i = 0; mode == PUBLISH_REPLACE_FOLDERS && i < folders.count; i++) {
        const char *folder = arena_printf(arena, "%s%s", draft->target, folders.items[i] + strlen(draft->folder));
        if (exists(folder)) FS_TRY(list_replaced(draft, folder, &replaced, err));
    }
    if (replaced.size > 0)
        FS_TRY(
            file_put(draft->query, path_join(arena, draft->folder, REPLACED_NAME), text_bytes(&replaced), NULL, err));
    if (rename(draft->folder, path_join(arena, draft->target, COMMIT_NAME)) != 0)
        return output_fail("add files to", draft->target, err);
    FS_TRY(path_sync(draft->target, err));
    return complete_commit(arena, draft->query, draft->target, err);
}

/* The new folder takes the old one's permissions. Not for the working folder, which processes would be left in. */
static bool try_exchange(const Draft *draft) {
    struct stat old, working;
    if (stat(draft->target, &old) != 0 || (stat(".", &working) == 0 && working.st_ino == old.st_ino)) return false;
    if (S_ISDIR(old.st_mode) &&
        (chown(draft->folder, old.st_uid, old.st_gid) != 0 || chmod(draft->folder, old.st_mode & ALLPERMS) != 0))
        return false;
    return renameat2(AT_FDCWD, draft->folder, AT_FDCWD, draft->target, RENAME_EXCHANGE) == 0;
}

FsStatus fail_path_exists(Arena *arena, const char *path, FsError *err) {
    return fs_fail(err, "PATH_ALREADY_EXISTS",
                   "Path %s already exists. Set mode as \"overwrite\" to overwrite the existing path.",
                   path_uri(arena, path));
}

static FsStatus publish(const Draft *draft, PublishMode mode, NameList folders, FsError *err) {
    const char *parent = folder_of(draft->arena, draft->target);
    if (!exists(draft->target) && rename(draft->folder, draft->target) == 0) return path_sync(parent, err);
    if (mode == PUBLISH_NEW && exists(draft->target)) return fail_path_exists(draft->arena, draft->target, err);
    FS_TRY(lock_folder(draft->arena, draft->query, draft->target, LOCK_EX, err));
    FS_TRY(complete_commit(draft->arena, draft->query, draft->target, err));
    if (mode == PUBLISH_REPLACE_ALL && draft->is_beside_target && try_exchange(draft)) return path_sync(parent, err);
    return commit_into_target(draft, mode, folders, err);
}

FsStatus draft_publish(Draft *draft, PublishMode mode, NameList files, FsError *err) {
    if (draft->pending) return remote_draft_publish(draft, mode, err);
    Arena *arena = draft->arena;
    NameList folders = {0};
    LIST_EACH (file, files) {
        const char *folder = folder_of(arena, path_join(arena, draft->folder, *file));
        if (folders.count == 0 || strcmp(folder, folders.items[folders.count - 1]) != 0)
            list_push(arena, &folders, folder);
    }
    LIST_EACH (folder, folders) FS_TRY(path_sync(*folder, err));
    LIST_EACH (folder, draft->emptied) list_push(arena, &folders, path_join(arena, draft->folder, *folder));
    FS_TRY(file_put(draft->query, path_join(arena, draft->folder, SUCCESS_MARKER), (Bytes){"", 0}, NULL, err));
    FS_TRY(query_check_cancelled(draft->query, err));
    ArenaMark mark = arena_mark(arena);
    FsStatus status = publish(draft, mode, folders, err);
    arena_rewind(arena, mark); /* unlocks */
    return status;
}
