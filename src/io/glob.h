/* Hadoop's path patterns: `*`, `?`, `[a-c]`, `[^a]`, `{a,b}` and `\` to escape. */
#pragma once

#include "io/file.h"

#define GLOB_CHARACTERS "*?[]{}\\"

static inline bool glob_is_pattern(const char *path) { return !path_is_http(path) && strpbrk(path, GLOB_CHARACTERS); }

/* Appends a pattern without braces for each alternative. */
FS_MUST_CHECK FsStatus glob_expand_braces(Arena *arena, const char *pattern, NameList *alternatives, FsError *err);
bool glob_matches(NameList alternatives, const char *name);

/* As `folder_hold` does on S3, for all that a resolved pattern can match. Does nothing locally. */
FS_MUST_CHECK FsStatus glob_hold(Arena *arena, const QueryContext *query, const char *pattern, FsError *err);

/* Appends the files and folders that match a resolved path, ordered by path. There may be none. */
FS_MUST_CHECK FsStatus glob_find(Arena *arena, const QueryContext *query, const char *pattern, FileInfoList *matches,
                                 FsError *err);
