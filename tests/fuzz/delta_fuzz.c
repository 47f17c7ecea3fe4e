/* The bytes are a deletion vector, and then the commit that follows a valid first one. */
#include <stdio.h>
#include <sys/stat.h>

#include "eval/typed.h"
#include "formats/delta/deletion_vector.h"
#include "formats/delta/source.h"
#include "io/output.h"
#include "plan/expr_tools.h"
#include "scan_bytes.h"

static const char first_commit[] =
    "{\"protocol\":{\"minReaderVersion\":1,\"minWriterVersion\":2}}\n"
    "{\"metaData\":{\"schemaString\":\"{\\\"type\\\":\\\"struct\\\",\\\"fields\\\":[{\\\"name\\\":\\\"a\\\",\\\"type\\\":"
    "\\\"timestamp\\\"},{\\\"name\\\":\\\"p\\\",\\\"type\\\":\\\"date\\\"}]}\",\"partitionColumns\":[\"p\"]}}\n";

/* With a condition on each column in turn, so that statistics and generated columns are looked at. */
static FsStatus open_table(Arena *arena, const QueryContext *query, const char *table, FsError *err) {
    SqlSettings settings = {.ansi = true, .zone = time_zone_utc()};
    const Source *source;
    FS_TRY(source_open(arena, query, &(ReadRequest){"delta", {&table, 1}}, &settings, &source, err));
    const DeltaSource *delta = as_delta_source(source);
    LIST_EACH (file, delta->entries)
        if (file->deleted.storage && *file->deleted.storage == 'i')
            (void)!deletion_vector_load(arena, arena, query, table, &file->deleted, &(DeletedRows){0}, err);
    ExprList columns = columns_of_schema(arena, source->schema);
    for (uint32_t i = 0; i < columns.count; i++) {
        ColumnOrigin origin = delta->files.origins[i];
        FileRequest request = {query, &delta->files, {&origin.field, 1}, {columns.items + i, 1}};
        DataFileList files = delta->files.files;
        if (origin.is_partition) continue;
        FS_TRY(typed_call(&(Typer){arena, query, &settings, err}, "isnull", request.columns, &request.condition));
        FS_TRY(delta->files.log->skip_files(&request, &files, arena, err));
    }
    return FS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FsError err;
    char table[] = "/tmp/delta_fuzz_XXXXXX";
    MemoryBudget budget = {.limit_bytes = FUZZ_MEMORY_BYTES};
    QueryContext query = {.budget = &budget};
    Arena arena = arena_make(&budget);
    Bytes commits[] = {bytes_of(first_commit), {(const char *)data, size}};
    (void)!deleted_rows_decode(&arena, commits[1], &(DeletedRows){0}, &err);
    if (!mkdtemp(table) || pool_create(1, &query.pool, &err) != FS_OK) abort();
    if (mkdir(path_join(&arena, table, "_delta_log"), S_IRWXU) != 0) abort();
    for (int version = 0; version < 2; version++) { /* not by `file_put`, which waits for the disk */
        FILE *file = fopen(log_file_path(&arena, table, version, ".json"), "w");
        if (!file || fwrite(commits[version].data, 1, commits[version].size, file) != commits[version].size ||
            fclose(file) != 0)
            abort();
    }
    pool_acquire_core(query.pool);
    (void)open_table(&arena, &query, table, &err);
    pool_release_core(query.pool);
    arena_free(&arena);
    if (path_remove(&query, table, &err) != FS_OK) abort();
    pool_destroy(query.pool);
    return 0;
}
