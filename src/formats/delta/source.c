#include "formats/delta/source.h"

#include <inttypes.h>

#include "data/builder.h"
#include "formats/delta/deletion_vector.h"
#include "formats/delta/skipping.h"
#include "functions/cast.h"
#include "io/output.h"
#include "text/number_text.h"

static FsStatus find_deleted(Arena *arena, Arena *scratch, const FileRequest *request, const DataFile *file,
                             DeletedRows *out, FsError *err) {
    const DeltaSource *source = (const DeltaSource *)request->source;
    const DeletionVector *vector = &source->entries.items[file->partition].deleted;
    return vector->storage
               ? deletion_vector_load(arena, scratch, request->query, source->snapshot->path, vector, out, err)
               : FS_OK;
}

static const FileLog delta_log = {skip_by_statistics, find_deleted};

const DeltaSource *as_delta_source(const Source *source) {
    return ((const FileSource *)source)->log == &delta_log ? (const DeltaSource *)source : NULL;
}

/* An empty value is null, whatever the type. */
static FsStatus read_partition_column(Arena *arena, const DeltaSource *source, const Field *stored, const Vector **out,
                                      FsError *err) {
    VectorBuilder *texts = builder_new(arena, &type_string);
    LIST_EACH (file, source->entries) {
        const char *value = option_text(file->partition_values, stored->name, NULL);
        FS_TRY(value && *value ? builder_append_bytes(texts, bytes_of(value), err)
                               : builder_append_nulls(texts, 1, err));
    }
    SqlSettings *strict = arena_copy(arena, &source->files.settings, sizeof(SqlSettings));
    strict->ansi = true;
    *out = &texts->vector;
    if (stored->type->kind == TYPE_STRING || cast_vector(arena, *out, stored->type, strict, out, err) == FS_OK)
        return FS_OK;
    if (!error_is_fatal(err))
        error_wrap(err, "DELTA_PARTITION_COLUMN_CAST_FAILED", "The log of %s has a bad value for the partition `%s`.",
                   path_uri(arena, source->snapshot->path), stored->name);
    return FS_FAILED;
}

static FsStatus divide_columns(Arena *arena, const TableMetadata *wanted, DeltaSource *source, FsError *err) {
    const TableMetadata *current = &source->snapshot->metadata;
    FileSource *files = &source->files;
    const Type *stored = wanted->stored_schema;
    ColumnOrigin *origins = arena_array(arena, ColumnOrigin, stored->field_count);
    FieldList data = {0}, partitions = {0};
    files->partitions.columns = arena_array(arena, const Vector *, stored->field_count);
    for (uint32_t i = 0; i < stored->field_count; i++) {
        const Field *field = &stored->fields[i];
        bool is_partition = false;
        LIST_EACH (partition, current->partition_fields)
            is_partition |= strcmp(current->stored_schema->fields[*partition].name, field->name) == 0;
        origins[i] = (ColumnOrigin){is_partition, is_partition ? partitions.count : data.count};
        if (is_partition)
            FS_TRY(read_partition_column(arena, source, field, &files->partitions.columns[partitions.count], err));
        list_push(arena, is_partition ? &partitions : &data, *field);
    }
    files->origins = origins;
    files->data_schema = type_struct(arena, data.items, data.count);
    files->partitions.schema = type_struct(arena, partitions.items, partitions.count);
    files->partitions.count = source->entries.count;
    files->source.schema = type_without_notes(arena, wanted->schema, "delta.");
    return FS_OK;
}

static FsStatus open_entries(Arena *arena, const QueryContext *query, const TableMetadata *wanted, DeltaSource *source,
                             FsError *err) {
    const Snapshot *snapshot = source->snapshot;
    FileSource *files = &source->files;
    source->columns = wanted;
    DataFileList listed = {0};
    uint64_t row_count = 0;
    bool knows_rows = true;
    LIST_EACH (entry, source->entries) {
        list_push(arena, &listed, (DataFile){entry->info, .partition = listed.count, .ignored = files->ignored});
        knows_rows &= delta_file_live_rows(entry) >= 0;
        row_count += (uint64_t)delta_file_live_rows(entry);
    }
    FS_TRY(divide_columns(arena, wanted, source, err));
    FS_TRY(source_open_parquet(arena, query, listed, files, err));
    files->log = &delta_log;
    if (knows_rows) files->source.estimated_rows = row_count;
    files->source.format_name = "Delta";
    files->source.location = snapshot->path;
    list_push(arena, &files->source.paths, snapshot->path);
    /* A cache of the latest version is dropped by each write, so it need only have the same columns. */
    files->source.identity =
        arena_printf(arena, "delta %" PRId64 " %s %s", source->follows_log ? NO_VERSION : snapshot->version,
                     member_text(wanted->action, "schemaString"), snapshot->path);
    return arena_check(arena, err);
}

FsStatus delta_source_of_files(Arena *arena, const QueryContext *query, const Snapshot *snapshot, DeltaFileList files,
                               const SqlSettings *settings, DeltaSource *out, FsError *err) {
    *out = (DeltaSource){{.settings = *settings}, snapshot, files};
    FS_TRY(open_entries(arena, query, &snapshot->metadata, out, err));
    out->files.source.identity = unique_name(arena);
    out->files.source.paths = (NameList){0};
    return FS_OK;
}

/* table@v3 and table@yyyyMMddHHmmssSSS, unless something has that name. */
static const char *take_suffix(Arena *arena, const QueryContext *query, const char *path, OptionList *options,
                               FsError *err) {
    enum { TIME_DIGITS = 17 };
    const char *at = strrchr(path_name(path), '@');
    if (!at) return path;
    bool is_version = ascii_lower(at[1]) == 'v';
    const char *digits = at + 1 + is_version;
    size_t count = strspn(digits, "0123456789");
    if (digits[count] || (is_version ? count == 0 : count != TIME_DIGITS) ||
        file_stat(query, path, &(FileInfo){0}, err) == FS_OK)
        return path;
    options->capacity = 0;
    list_push(arena, options,
              is_version ? (Option){"versionAsOf", digits}
                         : (Option){"timestampAsOf",
                                    arena_printf(arena, "%.4s-%.2s-%.2s %.2s:%.2s:%.2s.%.3s", digits, digits + 4,
                                                 digits + 6, digits + 8, digits + 10, digits + 12, digits + 14)});
    return arena_string(arena, (Bytes){path, (size_t)(at - path)});
}

static FsStatus find_path(Arena *arena, const ReadRequest *request, const char **out, FsError *err) {
    static const MissingOption missing[] = {{"readChangeFeed", "false"}, {"readChangeData", "false"}};
    FS_TRY(options_refuse(request->options, missing, FS_COUNT_OF(missing), err));
    if (request->schema)
        return fs_fail(err, "DELTA_UNSUPPORTED_SCHEMA_DURING_READ",
                       "Delta does not support specifying the schema at read time.");
    const char *option = option_text(request->options, "path", NULL);
    if (request->paths.count + (option != NULL) != 1) return option_fail(err, "A Delta table is read from one path.");
    return path_resolve(arena, option ? option : request->paths.items[0], out, err);
}

FsStatus delta_source_open(Arena *arena, const QueryContext *query, const ReadRequest *request,
                           const SqlSettings *settings, const Source **out, FsError *err) {
    const char *path;
    FS_TRY(find_path(arena, request, &path, err));
    DeltaSource *source = arena_new(arena, DeltaSource);
    FileSource *files = &source->files;
    *files = (FileSource){.request = *request,
                          .settings = *settings,
                          .ignored = {settings->ignores_missing_files, settings->ignores_corrupt_files}};
    OptionList *options = &files->request.options;
    FS_TRY(option_flag(*options, "ignoreMissingFiles", &files->ignored.missing, err));
    FS_TRY(option_flag(*options, "ignoreCorruptFiles", &files->ignored.corrupt, err));
    path = take_suffix(arena, query, path, options, err);
    FS_TRY(snapshot_load(arena, query, path, *options, settings, &source->snapshot, err));
    if (source->snapshot->version == NO_VERSION) {
        FS_TRY(file_stat(query, path, &(FileInfo){0}, err));
        return fail_no_delta_table(arena, path, err);
    }
    source->entries = source->snapshot->files;
    source->follows_log = !option_text(*options, "versionAsOf", option_text(*options, "timestampAsOf", NULL));
    *out = &files->source;
    return open_entries(arena, query, &source->snapshot->metadata, source, err);
}

/* A type as the table declares it and as files store it. */
typedef struct Declared {
    const Type *own, *stored;
} Declared;

static Declared declared_field(Declared type, uint32_t field) {
    return (Declared){type.own->fields[field].type, type.stored->fields[field].type};
}

/* Whether all of `old` is still there, with the same stored names and types, and no more nulls. */
static bool is_kept_in(Declared old, Declared current) {
    if (old.own->kind < TYPE_ARRAY || old.own->kind != current.own->kind) return type_equal(old.own, current.own);
    for (uint32_t i = 0, next = 0, count = current.own->field_count; i < old.own->field_count; i++, next++) {
        const char *name = old.stored->fields[i].name;
        if (next >= count || strcmp(current.stored->fields[next].name, name) != 0)
            next = (uint32_t)field_position(current.stored, name);
        if (next >= count || current.own->fields[next].nullable > old.own->fields[i].nullable ||
            !is_kept_in(declared_field(old, i), declared_field(current, next)))
            return false;
    }
    return true;
}

static FsStatus find_latest(Arena *arena, const QueryContext *query, const DeltaSource *source, SnapshotList *latest,
                            const Snapshot **out, FsError *err) {
    const char *path = source->snapshot->path;
    LIST_EACH (found, *latest) {
        *out = *found;
        if (strcmp((*found)->path, path) == 0) return FS_OK;
    }
    bool is_current;
    FS_TRY(snapshot_is_current(arena, query, *out = source->snapshot, &is_current, err));
    if (!is_current) FS_TRY(snapshot_load(arena, query, path, (OptionList){0}, &source->files.settings, out, err));
    if ((*out)->version == NO_VERSION) return fail_no_delta_table(arena, path, err);
    list_push(arena, latest, *out);
    return FS_OK;
}

FsStatus delta_source_update(Arena *arena, const QueryContext *query, SnapshotList *latest, const Source **source,
                             FsError *err) {
    const DeltaSource *old = as_delta_source(*source);
    if (!old || !old->follows_log) return FS_OK;
    const Snapshot *snapshot;
    FS_TRY(find_latest(arena, query, old, latest, &snapshot, err));
    if (snapshot == old->snapshot) return FS_OK;
    if (!is_kept_in((Declared){old->columns->schema, old->columns->stored_schema},
                    (Declared){snapshot->metadata.schema, snapshot->metadata.stored_schema}))
        return fs_fail(err, "DELTA_SCHEMA_CHANGE_SINCE_ANALYSIS",
                       "The schema of the Delta table %s has changed in an incompatible way since this DataFrame or "
                       "view was made. Make it again.",
                       path_uri(arena, snapshot->path));
    DeltaSource *updated = arena_new(arena, DeltaSource);
    *updated =
        (DeltaSource){{.request = old->files.request, .settings = old->files.settings, .ignored = old->files.ignored},
                      snapshot,
                      snapshot->files,
                      .follows_log = true};
    *source = &updated->files.source;
    return open_entries(arena, query, old->columns, updated, err);
}
