/* The folders of tables. */
#include "formats/table_files.h"
#include "io/glob.h"
#include "io/remote.h"
#include "session/save.h"
#include "session/tables.h"

void note_table_change(Statement *statement, const Table *table) {
    tables_note_change();
    if (table->location) cache_note_write(statement->query->session->engine, table->location);
}

FsStatus path_exists(Statement *statement, const char *path, bool *out) {
    FileInfo info;
    *out = ON_CORE(statement, file_stat(&statement->query->context, path, &info, statement->err)) == FS_OK;
    return *out || error_is(statement->err, "PATH_NOT_FOUND") ? FS_OK : FS_FAILED;
}

FsStatus holds_nothing(Statement *statement, const char *path, bool *out) {
    const QueryContext *query = &statement->query->context;
    FileInfo info;
    FileInfoList entries = {0};
    *out = ON_CORE(statement, file_stat(query, path, &info, statement->err)) != FS_OK;
    if (*out) return error_is(statement->err, "PATH_NOT_FOUND") ? FS_OK : FS_FAILED;
    if (!info.is_folder) return FS_OK;
    FS_TRY(ON_CORE(statement, folder_list(statement->access.arena, query, path, &entries, statement->err)));
    *out = entries.count == 0;
    return FS_OK;
}

FsStatus resolve_location(Statement *statement, const char *base, const char *text, bool adopts, const char **out) {
    Arena *arena = statement->arena;
    if (!*text) return fs_fail(statement->err, "INVALID_EMPTY_LOCATION", "The location cannot be an empty string.");
    bool is_final = *text == '/' || text[strcspn(text, ":/")] == ':';
    FS_TRY(path_resolve(arena, text, out, statement->err));
    if (!is_final && adopts) FS_TRY(path_exists(statement, *out, &is_final));
    return is_final ? FS_OK : path_resolve(arena, path_join(arena, base, text), out, statement->err);
}

FsStatus read_external_files(Statement *statement, const Table *table, const FileSource **out) {
    Plan read = {PLAN_READ, .read = {table->provider, .options = table->options, .schema = table->schema}};
    const Plan *scan;
    *out = NULL;
    if (table->kind != TABLE_EXTERNAL) return FS_OK;
    list_push(statement->arena, &read.read.paths, table->location);
    if (query_resolve(statement->query, &read, NULL, &scan, statement->err) != FS_OK)
        return error_is(statement->err, "PATH_NOT_FOUND") ? FS_OK : FS_FAILED;
    *out = (const FileSource *)scan->scan.source;
    return FS_OK;
}

FsStatus remove_leftover(Statement *statement, const char *location) {
    FS_TRY(ON_CORE(statement, path_remove(&statement->query->context, location, statement->err)));
    return catalog_note_leftover(&statement->access, location, false);
}

FsStatus claim_location(Statement *statement, const Table *table) {
    bool is_empty, is_leftover;
    FS_TRY(holds_nothing(statement, table->location, &is_empty));
    if (is_empty) return FS_OK;
    FS_TRY(catalog_is_leftover(&statement->access, table->location, &is_leftover));
    if (is_leftover) return remove_leftover(statement, table->location);
    return fs_fail(statement->err, "LOCATION_ALREADY_EXISTS",
                   "Cannot name the managed table %s, as its location '%s' already exists. Choose another name, or "
                   "remove the location.",
                   table_full_name(statement->arena, table), path_uri(statement->arena, table->location));
}

FsStatus plan_successor(Statement *statement, const Table *table, const Table *successor, const char **marker) {
    Arena *arena = statement->arena;
    *marker = arena_printf(arena, "%s/.firesteel-marker-%s", table->location, unique_name(arena));
    FS_TRY(ON_CORE(statement, file_put(&statement->query->context, *marker, bytes_of(""), NULL, statement->err)));
    return catalog_plan_successor(&statement->access, table, successor, *marker);
}

FsStatus drop_stored(Statement *statement, const Table *table) {
    const char *parts[] = {table->database, table->name};
    const char *leftover = table->kind == TABLE_MANAGED ? table->location : NULL;
    FS_TRY(uncache_name(statement, (NameList){parts, 2}, NULL));
    FS_TRY(catalog_remove_table(&statement->access, table, leftover));
    note_table_change(statement, table);
    return leftover ? remove_leftover(statement, leftover) : FS_OK;
}

static FsStatus write_draft(Statement *statement, const Table *table, TableWrite *write, const Draft *draft,
                            NameList *files) {
    Arena *arena = statement->arena;
    FileWrite made = {.folder = draft->folder,
                      .id = draft->id,
                      .partition_names = table->partition_names,
                      .wants_empty_file = write->mode != PUBLISH_ADD};
    OptionList options = options_join(arena, table->options, write->options);
    const FileSource *found = NULL; /* a file beside folders that nobody declared would never be read */
    if (write->mode == PUBLISH_ADD && table->partition_names.count == 0)
        FS_TRY(read_external_files(statement, table, &found));
    if (found) made.partition_names = field_names(statement, found->partitions.schema);
    if (write->rows) FS_TRY(write_rows(statement, write->rows, table->provider, options, &made));
    LIST_EACH (file, made.files) {
        const char *path = file->relative_path, *slash = strrchr(path, '/');
        list_push(arena, files, path);
        if (slash) list_push(arena, &write->partitions, arena_string(arena, (Bytes){path, (size_t)(slash - path)}));
    }
    if (!write->notes_partitions || found) return FS_OK;
    return catalog_change_partitions(&statement->access, table, (NameList){0}, write->partitions);
}

static FsStatus draft_and_publish(Statement *statement, Arena *arena, const Table *table, TableWrite *write) {
    Draft *draft;
    NameList files = {0};
    FS_TRY(ON_CORE(statement, draft_begin(arena, &statement->query->context, table->location, &draft, statement->err)));
    FS_TRY(write_draft(statement, table, write, draft, &files));
    draft->emptied = write->emptied;
    return ON_CORE(statement, draft_publish(draft, write->mode, files, statement->err));
}

/* A folder of that very name would hide the files that the pattern finds. */
static FsStatus refuse_pattern(Statement *statement, const char *location) {
    bool is_plain = !glob_is_pattern(location);
    FileInfoList found = {0};
    if (!is_plain) FS_TRY(path_exists(statement, location, &is_plain));
    if (is_plain) return FS_OK;
    FS_TRY(ON_CORE(statement,
                   glob_find(statement->access.arena, &statement->query->context, location, &found, statement->err)));
    return found.count > 0 ? fs_unsupported(statement->err, "Writing to a table whose location is a pattern") : FS_OK;
}

FsStatus write_table_files(Statement *statement, const Table *table, TableWrite *write) {
    FS_TRY(refuse_pattern(statement, table->location));
    FS_TRY(refuse_storage_options(table->location, write->options, statement->err));
    Arena arena = arena_make(query_budget(statement->query));
    FsStatus status = draft_and_publish(statement, &arena, table, write);
    note_table_change(statement, table);
    status = ON_CORE(statement, (arena_free(&arena), status));
    if (status != FS_OK || !table->statistics) return status;
    return catalog_put_statistics(&statement->access, table, NULL);
}
