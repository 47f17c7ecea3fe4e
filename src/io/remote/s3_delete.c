#include <stdlib.h>

#include "io/remote/s3.h"
#include "io/remote/urls.h"

typedef struct Deletion {
    const QueryContext *query;
    NameList paths;
} Deletion;

static FsStatus delete_one(void *context, size_t index, FsError *err) {
    const Deletion *deletion = context;
    S3Request request = {deletion->paths.items[index], {"DELETE", .is_owed = true}};
    if (!*path_key(request.path)) return FS_OK; /* that would delete the bucket */
    Arena arena = arena_make(deletion->query->budget);
    HttpReply reply;
    FsStatus status = s3_send(&arena, deletion->query, &request, &reply, err);
    if (status == FS_OK && reply.status != HTTP_NOT_FOUND)
        status = s3_check(&arena, deletion->query, request.path, &reply, err);
    arena_free(&arena);
    return status;
}

FsStatus s3_delete(const QueryContext *query, NameList paths, FsError *err) {
    return remote_parallel_for(query, paths.count, delete_one, &(Deletion){query, paths}, err);
}

static size_t depth_of(const char *path) {
    size_t depth = 0;
    for (; *path; path++) depth += *path == '/';
    return depth;
}

static int compare_deepest_first(const void *a, const void *b) {
    const char *left = *(const char *const *)a, *right = *(const char *const *)b;
    return depth_of(left) == depth_of(right) ? strcmp(left, right) : depth_of(left) > depth_of(right) ? -1 : 1;
}

/* Each with a slash at its end. Some come more than once. */
static NameList folders_above(Arena *arena, const char *top, NameList paths) {
    NameList folders = {0};
    LIST_EACH (path, paths)
        for (const char *slash = *path + strlen(top); (slash = strchr(slash, '/')); slash++)
            list_push(arena, &folders, arena_string(arena, (Bytes){*path, (size_t)(slash + 1 - *path)}));
    if (folders.count > 1) qsort((void *)folders.items, folders.count, sizeof(const char *), compare_deepest_first);
    return folders;
}

FsStatus s3_delete_folders(Arena *arena, const QueryContext *query, const char *top, NameList deleted, NameList kept,
                           FsError *err) {
    NameList folders = folders_above(arena, top, deleted), in_use = folders_above(arena, top, kept), level = {0};
    for (uint32_t i = 0, next_in_use = 0; i < folders.count; i++) {
        const char *folder = folders.items[i], *next = i + 1 < folders.count ? folders.items[i + 1] : "";
        int order = 1;
        while (next_in_use < in_use.count &&
               (order = compare_deepest_first((const void *)&in_use.items[next_in_use], (const void *)&folder)) < 0)
            next_in_use++;
        if (order != 0 && strcmp(folder, next) != 0) list_push(arena, &level, folder);
        if (depth_of(next) == depth_of(folder)) continue;
        FS_TRY(s3_delete(query, level, err));
        level.count = 0;
    }
    return FS_OK;
}
