#include "formats/format.h"

/* Files are handled in runs that share an arena, since an arena for each of a million files would be too many. */
enum { RUNS_PER_CORE = 4 };

typedef struct FileRuns {
    const QueryContext *query;
    DataFileList files;
    FileTask *task;
    void *context;
    size_t run_count;
    Arena **arenas;
} FileRuns;

bool is_ignored(IgnoredFiles ignored, const FsError *err) {
    if (error_is(err, "FAILED_READ_FILE.FILE_NOT_EXIST")) return ignored.missing;
    return ignored.corrupt && error_is(err, "FAILED_READ_FILE") && !error_is(err, "FAILED_READ_FILE.STORAGE");
}

FsStatus fail_in_file(const char *path, FsError *err) {
    if (error_is(err, "OPERATION_CANCELED")) return FS_FAILED;
    if (error_is(err, "MALFORMED_RECORD_IN_PARSING"))
        error_wrap(err, "FAILED_READ_FILE.NO_HINT", "[%s]", err->condition);
    ExceptionClass exception = err->exception;
    error_wrap(err, err->condition, "Encountered error while reading file %s%s.", path_is_local(path) ? "file://" : "",
               path);
    err->exception = exception;
    return FS_FAILED;
}

static FsStatus visit_file(const FileRuns *runs, uint32_t index, Arena *arena, Arena *scratch, FsError *err) {
    FS_TRY(query_check_cancelled(runs->query, err));
    const char *path = runs->files.items[index].info.path;
    File file = {0};
    FsStatus status = data_file_open(runs->query, &runs->files.items[index], &file, err);
    if (status == FS_OK) status = runs->task(runs->context, index, &file, arena, scratch, err);
    file_close(&file);
    if (status != FS_OK && is_ignored(runs->files.items[index].ignored, err)) status = FS_OK;
    return status == FS_OK ? arena_check(arena, err) : fail_in_file(path, err);
}

static FsStatus visit_run(void *context, size_t run, FsError *err) {
    const FileRuns *runs = context;
    size_t first = run * runs->files.count / runs->run_count, end = (run + 1) * runs->files.count / runs->run_count;
    Arena scratch = arena_make(runs->query->budget);
    FsStatus status = FS_OK;
    for (size_t index = first; index < end && status == FS_OK; index++) {
        arena_reset(&scratch);
        status = visit_file(runs, (uint32_t)index, runs->arenas[run], &scratch, err);
    }
    arena_free(&scratch);
    return status;
}

FsStatus files_for_each(Arena *arena, const QueryContext *query, DataFileList files, FileTask *task, void *context,
                        FsError *err) {
    if (files.count == 0) return FS_OK;
    const char *path = files.items[0].info.path;
    size_t run_count = FS_MIN(files.count, (size_t)RUNS_PER_CORE * storage_width(query, path));
    FileRuns runs = {query, files, task, context, run_count, &arena};
    if (run_count == 1) return visit_run(&runs, 0, err);
    runs.arenas = arena_array(arena, Arena *, run_count);
    for (size_t run = 0; run < run_count; run++) runs.arenas[run] = arena_child(arena);
    return storage_parallel_for(query, path, run_count, visit_run, &runs, err);
}
