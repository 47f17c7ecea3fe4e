#include "formats/listing.h"

#include "base/nesting.h"
#include "io/draft.h"
#include "io/glob.h"
#include "io/remote.h"
#include "text/options.h"

enum { FOLDERS_A_RUN = 16, RUNS_A_CORE = 4 };

typedef struct Lister {
    Arena *arena;
    const QueryContext *query;
    OptionList options;
    NameList name_patterns; /* empty: any name */
    Listing *listing;
} Lister;

static bool is_hidden(const FileInfo *entry) {
    const char *name = path_name(entry->path), *extension = strrchr(name, '.');
    return name[0] == '.' || (name[0] == '_' && !strchr(name, '=')) ||
           (extension && strcmp(extension, "._COPYING_") == 0);
}

static void add_file(const Lister *lister, const FileInfo *file, bool is_nested) {
    if (is_hidden(file)) return;
    if (lister->name_patterns.count > 0 && !glob_matches(lister->name_patterns, path_name(file->path))) return;
    list_push(lister->arena, &lister->listing->files, (DataFile){.info = *file, .is_nested = is_nested});
}

/* Sibling folders, divided into runs that are listed side by side. */
typedef struct FolderRuns {
    NameList paths;
    uint32_t depth, count;
    Lister *listers;
} FolderRuns;

static FsStatus add_folder(const Lister *lister, const char *path, uint32_t depth, FsError *err);

static FsStatus add_run(void *context, size_t run, FsError *err) {
    const FolderRuns *runs = context;
    for (size_t i = run * runs->paths.count / runs->count; i < (run + 1) * runs->paths.count / runs->count; i++)
        FS_TRY(add_folder(&runs->listers[run], runs->paths.items[i], runs->depth, err));
    return FS_OK;
}

static FsStatus add_folders(const Lister *lister, NameList paths, uint32_t depth, FsError *err) {
    uint32_t count = FS_MIN(paths.count / FOLDERS_A_RUN, RUNS_A_CORE * pool_core_count(lister->query->pool));
    /* A remote tree has been listed whole by now. */
    if (count < 2 || !path_is_local(paths.items[0]))
        return add_run(&(FolderRuns){paths, depth, 1, (Lister *)lister}, 0, err);
    FolderRuns runs = {paths, depth, count, arena_array(lister->arena, Lister, count)};
    for (uint32_t i = 0; i < count; i++) {
        runs.listers[i] = *lister;
        runs.listers[i].arena = arena_child(lister->arena);
        runs.listers[i].listing = arena_new(runs.listers[i].arena, Listing);
    }
    FS_TRY(query_parallel_for(lister->query, count, add_run, &runs, err));
    for (uint32_t i = 0; i < count; i++)
        LIST_EACH (file, runs.listers[i].listing->files) list_push(lister->arena, &lister->listing->files, *file);
    return FS_OK;
}

static FsStatus add_folder(const Lister *lister, const char *path, uint32_t depth, FsError *err) {
    FS_TRY(nesting_check(depth, err));
    FS_TRY(query_check_cancelled(lister->query, err));
    FileInfoList entries;
    NameList folders = {0};
    FS_TRY(folder_list(lister->arena, lister->query, path, &entries, err));
    LIST_EACH (entry, entries) {
        if (!entry->is_folder)
            add_file(lister, entry, depth > 0);
        else if (!is_hidden(entry))
            list_push(lister->arena, &folders, entry->path);
    }
    FS_TRY(add_folders(lister, folders, depth + 1, err));
    return arena_check(lister->arena, err);
}

static FsStatus add_root(const Lister *lister, const FileInfo *root, FsError *err) {
    Arena *arena = lister->arena;
    list_push(arena, &lister->listing->base_folders, root->is_folder ? root->path : folder_of(arena, root->path));
    if (!root->is_folder) {
        add_file(lister, root, false);
        return FS_OK;
    }
    Arena hold = arena_make(arena->budget);
    FsStatus status = folder_hold(&hold, lister->query, root->path, err);
    if (status == FS_OK) status = add_folder(lister, root->path, 0, err);
    arena_free(&hold);
    return status;
}

static FsStatus add_matches(const Lister *lister, Arena *hold, const char *pattern, FsError *err) {
    FileInfoList roots = {0};
    FS_TRY(glob_hold(hold, lister->query, pattern, err));
    FS_TRY(glob_find(lister->arena, lister->query, pattern, &roots, err));
    LIST_EACH (root, roots) FS_TRY(add_root(lister, root, err));
    return roots.count > 0 ? FS_OK : fail_path_missing(pattern, err);
}

static FsStatus add_path(const Lister *lister, const char *text, FsError *err) {
    const char *path;
    FS_TRY(path_resolve(lister->arena, text, &path, err));
    FS_TRY(refuse_storage_options(path, lister->options, err));
    list_push(lister->arena, &lister->listing->paths, path);
    if (!glob_is_pattern(text)) {
        FileInfo root;
        FS_TRY(file_stat(lister->query, path, &root, err));
        return add_root(lister, &root, err);
    }
    Arena hold = arena_make(lister->arena->budget);
    FsStatus status = add_matches(lister, &hold, path, err);
    arena_free(&hold);
    return status;
}

static FsStatus use_base_path(Arena *arena, const QueryContext *query, const char *text, Listing *listing,
                              FsError *err) {
    const char *base;
    FileInfo info;
    FS_TRY(path_resolve(arena, text, &base, err));
    FS_TRY(file_stat(query, base, &info, err));
    if (!info.is_folder) return option_fail(err, "Option 'basePath' must be a directory.");
    LIST_EACH (folder, listing->base_folders) {
        if (strncmp(*folder, base, strlen(base)) != 0)
            return option_fail(err, "Wrong basePath %s for the root path: %s", base, path_uri(arena, *folder));
    }
    listing->base_folders = (NameList){0};
    list_push(arena, &listing->base_folders, base);
    return FS_OK;
}

FsStatus list_files(Arena *arena, const QueryContext *query, const ReadRequest *request, Listing *out, FsError *err) {
    *out = (Listing){0};
    Lister lister = {.arena = arena, .query = query, .options = request->options, .listing = out};
    const char *name_pattern = option_text(request->options, "pathGlobFilter", NULL);
    if (name_pattern) FS_TRY(glob_expand_braces(arena, name_pattern, &lister.name_patterns, err));

    const char *path = option_text(request->options, "path", NULL);
    if (path && request->paths.count > 0)
        return option_fail(err, "There is a 'path' option set and load() is called with path parameters.");
    if (path) FS_TRY(add_path(&lister, path, err));
    LIST_EACH (text, request->paths) FS_TRY(add_path(&lister, *text, err));

    const char *base = option_text(request->options, "basePath", NULL);
    return base ? use_base_path(arena, query, base, out, err) : FS_OK;
}
