/* Puts many new files in a folder at once. Until then the folder is untouched, whether the write fails or is killed.
 * Afterwards a listing under `folder_hold` has all of the change or none of it. */
#pragma once

#include "io/output.h"

#define SUCCESS_MARKER "_SUCCESS"

typedef enum PublishMode {
    PUBLISH_NEW,             /* fails if the target has come to exist */
    PUBLISH_ADD,             /* keeps the old files */
    PUBLISH_REPLACE_FOLDERS, /* drops the old files of each folder that gets a new one */
    PUBLISH_REPLACE_ALL,
} PublishMode;

typedef struct Draft {
    Arena *arena;
    const QueryContext *query;
    const char *target;
    const char *folder; /* where the new files are to be written */
    const char *id;     /* must be part of their names */
    bool is_beside_target;
    struct PendingFiles *pending; /* on S3 */
    NameList emptied; /* folders of the target that PUBLISH_REPLACE_FOLDERS replaces even if they get no file */
} Draft;

/* What has not been published is removed when `arena` is freed. */
FS_MUST_CHECK FsStatus draft_begin(Arena *arena, const QueryContext *query, const char *target, Draft **out,
                                   FsError *err);
/* `files` are relative to the draft's folder. Also leaves the marker `_SUCCESS`. */
FS_MUST_CHECK FsStatus draft_publish(Draft *draft, PublishMode mode, NameList files, FsError *err);

/* Keeps drafts from being published to the folder until `arena` is freed. Completes one that was killed half way. On S3
 * it takes one listing instead, which `folder_list` answers from for that long. */
FS_MUST_CHECK FsStatus folder_hold(Arena *arena, const QueryContext *query, const char *path, FsError *err);

FS_MUST_CHECK FsStatus fail_path_exists(Arena *arena, const char *path, FsError *err);
