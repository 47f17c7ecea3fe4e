#include "udf/python_scope.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "io/output.h"

void python_files_init(PythonFiles *files) { *files = (PythonFiles){.lock = PTHREAD_MUTEX_INITIALIZER}; }

void python_files_destroy(PythonFiles *files, PythonPool *pool) {
    if (files->folder) {
        python_pool_retire(pool, files->folder);
        FsError error;
        if (path_remove(&(QueryContext){0}, files->folder, &error) != FS_OK) fprintf(stderr, "%s\n", error.message);
    }
    arena_free(&files->arena);
    pthread_mutex_destroy(&files->lock);
}

/* With its slash; 0 if the name has none of them. */
static size_t kind_size(Bytes name) {
    static const char *const kinds[] = {"pyfiles/", "files/", "archives/"};
    for (size_t i = 0; i < FS_COUNT_OF(kinds); i++)
        if (name.size >= strlen(kinds[i]) && memcmp(name.data, kinds[i], strlen(kinds[i])) == 0)
            return strlen(kinds[i]);
    return 0;
}

bool is_python_artifact(Bytes name) { return kind_size(name) > 0; }

static bool names_an_entry(const char *name) { return name[strspn(name, ".")] != '\0'; }

/* An archive is unpacked under the name that follows its `#`. */
static bool is_plain_name(Bytes name, const char *text) {
    const char *file = text + kind_size(name), *alias = strrchr(file, '#');
    return is_python_artifact(name) && strlen(text) == name.size && utf8_is_valid(name) && !strchr(file, '/') &&
           names_an_entry(file) && (!alias || *text != 'a' || names_an_entry(alias + 1));
}

static FsStatus make_folder(PythonFiles *files, FsError *err) {
    const char *parent = getenv("TMPDIR");
    char *folder = arena_printf(&files->arena, "%s/firesteel-files-XXXXXX", parent && *parent == '/' ? parent : "/tmp");
    if (!mkdtemp(folder)) return output_fail("make", folder, err);
    files->folder = folder;
    return FS_OK;
}

static FsStatus add(PythonFiles *files, Arena *scratch, const QueryContext *query, Bytes name, Bytes contents,
                    FsError *err) {
    const char *text = arena_string(scratch, name);
    if (!is_plain_name(name, text))
        return fail_requirement(err, "The artifact `%.256s` must have the plain name of a file.", text);
    if (!files->folder) FS_TRY(make_folder(files, err));
    const char *path = path_join(scratch, files->folder, text);
    bool was_taken;
    FS_TRY(file_put(query, path, contents, &was_taken, err));
    if (!was_taken) {
        list_push(&files->arena, &files->names, arena_string(&files->arena, name));
        return FS_OK;
    }
    Bytes old;
    FS_TRY(file_read_all(scratch, query, path, &old, err));
    if (bytes_equal(old, contents)) return FS_OK;
    return fs_fail(err, "ARTIFACT_ALREADY_EXISTS", "The artifact %s already exists, with other contents.", text);
}

FsStatus python_files_add(PythonFiles *files, const QueryContext *query, Bytes name, Bytes contents, FsError *err) {
    Arena scratch = arena_make(query->budget);
    pthread_mutex_lock(&files->lock);
    FsStatus status = add(files, &scratch, query, name, contents, err);
    pthread_mutex_unlock(&files->lock);
    arena_free(&scratch);
    return status;
}

PythonScope *python_scope_new(Arena *arena, PythonFiles *files, Config *config) {
    PythonScope *scope = arena_new(arena, PythonScope);
    *scope = (PythonScope){files, config, PTHREAD_MUTEX_INITIALIZER, arena_child(arena)};
    return scope;
}

FsStatus python_scope_add_update(PythonScope *scope, Bytes update, FsError *err) {
    pthread_mutex_lock(&scope->lock);
    list_push(scope->arena, &scope->updates, (Bytes){arena_copy(scope->arena, update.data, update.size), update.size});
    FsStatus status = arena_check(scope->arena, err);
    pthread_mutex_unlock(&scope->lock);
    return status;
}
