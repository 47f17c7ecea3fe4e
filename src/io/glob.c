#include "io/glob.h"

#include <fnmatch.h>

#include "base/nesting.h"
#include "io/remote/folders.h"

enum { MAX_ALTERNATIVES = 100000 };

/* The first of `wanted` that is neither escaped nor inside braces, or the end. */
static const char *find_outside_braces(const char *text, const char *wanted) {
    for (size_t depth = 0; *text && (depth > 0 || !strchr(wanted, *text)); text++) {
        if (*text == '\\' && text[1])
            text++;
        else if (*text == '{')
            depth++;
        else if (*text == '}' && depth > 0)
            depth--;
    }
    return text;
}

FsStatus glob_expand_braces(Arena *arena, const char *pattern, NameList *alternatives, FsError *err) {
    FS_TRY(nesting_check(0, err));
    FS_TRY(arena_check(arena, err));
    const char *open = find_outside_braces(pattern, "{");
    const char *close = *open ? find_outside_braces(open + 1, "}") : open;
    if (!*close) {
        if (alternatives->count == MAX_ALTERNATIVES)
            return fs_unsupported(err, "A path pattern with more than %d alternatives", MAX_ALTERNATIVES);
        list_push(arena, alternatives, pattern);
        return FS_OK;
    }
    for (const char *choice = open + 1; choice <= close;) {
        const char *end = find_outside_braces(choice, ",}");
        const char *expanded =
            arena_printf(arena, "%.*s%.*s%s", (int)(open - pattern), pattern, (int)(end - choice), choice, close + 1);
        FS_TRY(glob_expand_braces(arena, expanded, alternatives, err));
        choice = end + 1;
    }
    return FS_OK;
}

bool glob_matches(NameList alternatives, const char *name) {
    LIST_EACH (pattern, alternatives) {
        if (fnmatch(*pattern, name, 0) == 0) return true;
    }
    return false;
}

static const char *plain_start(Arena *arena, const char *pattern) {
    return arena_string(arena, (Bytes){pattern, strcspn(pattern, GLOB_CHARACTERS)});
}

/* Appends the entries of `folder` that match one part of a pattern. */
static FsStatus match_part(Arena *arena, const QueryContext *query, const char *folder, const char *part,
                           FileInfoList *matches, FsError *err) {
    if (!glob_is_pattern(part)) {
        FileInfo entry;
        if (file_stat(query, path_join(arena, folder, part), &entry, err) != FS_OK)
            return error_is(err, "PATH_NOT_FOUND") ? FS_OK : FS_FAILED;
        list_push(arena, matches, entry);
        return FS_OK;
    }
    FileInfoList entries = {0};
    if (path_is_local(folder))
        FS_TRY(folder_list(arena, query, folder, &entries, err));
    else
        FS_TRY(remote_list(arena, query, folder, plain_start(arena, part), &entries, err));
    LIST_EACH (entry, entries) {
        if (fnmatch(part, path_name(entry->path), 0) == 0) list_push(arena, matches, *entry);
    }
    return arena_check(arena, err);
}

static FsStatus find_alternative(Arena *arena, const QueryContext *query, const char *pattern, FileInfoList *matches,
                                 FsError *err) {
    FileInfoList found = {0};
    /* On S3, the folders above may be closed to us. */
    const char *top =
        path_is_local(pattern) ? "/" : folder_of(arena, arena_printf(arena, "%s*", plain_start(arena, pattern)));
    list_push(arena, &found, (FileInfo){top, .is_folder = true});
    char *rest = NULL;
    for (char *part = strtok_r(arena_string(arena, bytes_of(pattern + strlen(top))), "/", &rest); part;
         part = strtok_r(NULL, "/", &rest)) {
        FileInfoList deeper = {0};
        LIST_EACH (parent, found) {
            if (parent->is_folder) FS_TRY(match_part(arena, query, parent->path, part, &deeper, err));
        }
        found = deeper;
    }
    LIST_EACH (match, found) list_push(arena, matches, *match);
    return FS_OK;
}

FsStatus glob_hold(Arena *arena, const QueryContext *query, const char *pattern, FsError *err) {
    NameList alternatives = {0};
    if (!path_is_local(pattern)) FS_TRY(glob_expand_braces(arena, pattern, &alternatives, err));
    LIST_EACH (choice, alternatives) FS_TRY(remote_hold(arena, query, plain_start(arena, *choice), err));
    return FS_OK;
}

FsStatus glob_find(Arena *arena, const QueryContext *query, const char *pattern, FileInfoList *matches, FsError *err) {
    NameList alternatives = {0};
    FS_TRY(glob_expand_braces(arena, pattern, &alternatives, err));
    FileInfoList found = {0};
    LIST_EACH (alternative, alternatives) FS_TRY(find_alternative(arena, query, *alternative, &found, err));
    files_sort_by_path(found);
    LIST_EACH (match, found) {
        if (match == found.items || strcmp(match[-1].path, match->path) != 0) list_push(arena, matches, *match);
    }
    return FS_OK;
}
