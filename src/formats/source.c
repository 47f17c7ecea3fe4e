#include <stdlib.h>
#include <strings.h>

#include "data/time_zone.h"
#include "formats/delta/source.h"
#include "formats/format.h"
#include "formats/names.h"
#include "formats/table_files.h"
#include "plan/fingerprint.h"
#include "text/datetime_text.h"
#include "text/options.h"

static const Format *const formats[] = {&parquet_format, &csv_format, &json_format, &text_format};

static const MissingOption missing_options[] = {{"paths"}};

static FsStatus find_format(const char *name, const Format **out, FsError *err) {
    for (size_t i = 0; i < FS_COUNT_OF(formats); i++) {
        *out = formats[i];
        if (strcasecmp(name ? name : "parquet", formats[i]->name) == 0) return FS_OK;
    }
    return fs_unsupported(err, "The data source `%s`", name);
}

FsStatus encoder_open(Arena *arena, const char *name, const Type *schema, OptionList options,
                      const SqlSettings *settings, const Encoder **out, FsError *err) {
    const Format *format;
    FS_TRY(find_format(name, &format, err));
    if (!format->open_encoder) return fs_unsupported(err, "Writing %s", format->name);
    if (schema->field_count == 0)
        return fs_fail(err, "EMPTY_SCHEMA_NOT_SUPPORTED_FOR_DATASOURCE",
                       "The %s data source cannot write rows without columns.", format->name);
    return format->open_encoder(arena, schema, options, settings, out, err);
}

static int larger_first(const void *a, const void *b) {
    const DataFile *left = *(const DataFile *const *)a, *right = *(const DataFile *const *)b;
    if (left->info.size_bytes != right->info.size_bytes) return left->info.size_bytes > right->info.size_bytes ? -1 : 1;
    return (left > right) - (left < right);
}

/* Spark reads the largest file first, and files of one size in the order listed. */
static void keep_files_in_row_order(Arena *arena, DataFileList listed, FileSource *source) {
    const DataFile **order = arena_array(arena, const DataFile *, listed.count);
    for (uint32_t i = 0; i < listed.count; i++) order[i] = &listed.items[i];
    qsort((void *)order, listed.count, sizeof(const DataFile *), larger_first);
    for (uint32_t i = 0; i < listed.count; i++) {
        list_push(arena, &source->files, *order[i]);
        source->total_bytes += order[i]->info.size_bytes;
    }
}

static const char *identity_of(Arena *arena, const FileSource *source, NameList paths, OptionList options) {
    TextBuffer text = text_make(arena);
    text_printf(&text, "%s %s", source->format->name, time_zone_name(source->settings.zone));
    if (source->request.guesses_layout) text_puts(&text, " guessed");
    if (source->request.table) text_printf(&text, " %s", source->request.table->name);
    LIST_EACH (path, paths) text_printf(&text, " %zu:%s", strlen(*path), *path);
    LIST_EACH (option, options) text_printf(&text, " %s=%zu:%s", option->key, strlen(option->value), option->value);
    return text_string(&text);
}

static FsStatus parse_moment(const FileSource *source, const char *key, int64_t *micros, FsError *err) {
    const char *text = option_text(source->request.options, key, NULL);
    if (!text || timestamp_parse(bytes_of(text), source->settings.zone, micros)) return FS_OK;
    return fs_fail(err, "_LEGACY_ERROR_TEMP_1143",
                   "The timestamp provided for the '%s' option is invalid. The expected format is "
                   "'YYYY-MM-DDTHH:mm:ss', but the provided timestamp: %s.",
                   key, text);
}

/* Applies the options that choose among the files. */
static FsStatus choose_files(FileSource *source, DataFileList *files, FsError *err) {
    int64_t after = INT64_MIN, before = INT64_MAX;
    source->ignored = (IgnoredFiles){source->settings.ignores_missing_files, source->settings.ignores_corrupt_files};
    FS_TRY(option_flag(source->request.options, "ignoreMissingFiles", &source->ignored.missing, err));
    FS_TRY(option_flag(source->request.options, "ignoreCorruptFiles", &source->ignored.corrupt, err));
    FS_TRY(parse_moment(source, "modifiedAfter", &after, err));
    FS_TRY(parse_moment(source, "modifiedBefore", &before, err));
    uint32_t kept = 0;
    LIST_EACH (file, *files) {
        int64_t whole_millis = file->info.modified_nanos / 1000000 * 1000;
        file->ignored = source->ignored;
        if (whole_millis > after && whole_millis < before) files->items[kept++] = *file;
    }
    files->count = kept;
    return FS_OK;
}

static FsStatus find_files(Arena *arena, const QueryContext *query, const ReadRequest *request, FileSource *source,
                           FsError *err) {
    Listing listing;
    bool recursive = false;
    FS_TRY(option_flag(request->options, "recursiveFileLookup", &recursive, err));
    source->table_changes = tables_change_count();
    FS_TRY(request->table ? list_table_files(arena, query, request->table, request->options, &listing, err)
                          : list_files(arena, query, request, &listing, err));
    FS_TRY(choose_files(source, &listing.files, err));
    source->partitions.schema = type_struct(arena, NULL, 0);
    if (!recursive)
        FS_TRY(
            partitions_discover(arena, query, &listing, request->schema, &source->settings, &source->partitions, err));
    if (request->table && listing.files.count == 0)
        FS_TRY(partitions_of_empty_table(arena, request->table, request->schema, &source->partitions, err));
    keep_files_in_row_order(arena, listing.files, source);
    NameList paths = source->source.paths = listing.paths;
    source->source.identity = identity_of(arena, source, paths, request->options);
    source->source.location = paths.count == 0 ? ""
                              : paths.count == 1
                                  ? paths.items[0]
                                  : arena_printf(arena, "%s and %u more", paths.items[0], paths.count - 1);
    return FS_OK;
}

/* The user's schema without its partition columns. */
static const Type *given_data_schema(Arena *arena, const Type *given, const NameIndex *partition_names) {
    FieldList fields = {0};
    for (uint32_t i = 0; i < given->field_count; i++)
        if (name_index_find(partition_names, given->fields[i].name) == NAME_MISSING)
            list_push(arena, &fields, given->fields[i]);
    return type_struct(arena, fields.items, fields.count);
}

static FsStatus check_distinct_names(Arena *arena, const Type *schema, bool case_sensitive, FsError *err) {
    NameIndex names = name_index_of_fields(arena, schema, case_sensitive);
    for (uint32_t i = 0; i < schema->field_count; i++)
        if (name_index_find(&names, schema->fields[i].name) == NAME_AMBIGUOUS)
            return fs_fail(err, "COLUMN_ALREADY_EXISTS",
                           "The column `%s` already exists. Choose another name or rename the existing column.",
                           schema->fields[i].name);
    return FS_OK;
}

/* Partition columns come last, but one that the files hold too takes that column's place. */
static void join_schemas(Arena *arena, const NameIndex *partition_names, FileSource *source) {
    const Type *data = source->data_schema, *partitions = source->partitions.schema;
    ColumnOrigin *origins = arena_array(arena, ColumnOrigin, data->field_count + partitions->field_count);
    bool *placed = arena_new_array(arena, bool, partitions->field_count);
    uint32_t count = 0;
    for (uint32_t i = 0; i < data->field_count; i++) {
        int32_t partition = name_index_find(partition_names, data->fields[i].name);
        origins[count++] = (ColumnOrigin){partition >= 0, partition >= 0 ? (uint32_t)partition : i};
        if (partition >= 0) placed[partition] = true;
    }
    for (uint32_t i = 0; i < partitions->field_count; i++)
        if (!placed[i]) origins[count++] = (ColumnOrigin){true, i};
    Field *fields = arena_array(arena, Field, count);
    for (uint32_t i = 0; i < count; i++)
        fields[i] = (origins[i].is_partition ? partitions : data)->fields[origins[i].field];
    source->origins = origins;
    source->source.schema = type_struct(arena, fields, count);
}

/* `data_schema` may be NULL. */
static FsStatus open_files(Arena *arena, const QueryContext *query, const ReadRequest *request,
                           const SqlSettings *settings, const Type *data_schema, const Source **out, FsError *err) {
    FileSource *source = arena_new(arena, FileSource);
    source->request = *request;
    source->data_schema = data_schema;
    FS_TRY(find_format(request->format, &source->format, err));
    FS_TRY(options_refuse(request->options, missing_options, FS_COUNT_OF(missing_options), err));
    source->source.format_name = source->format->name;
    source->settings = *settings;
    const char *zone = option_text(request->options, "timeZone", NULL);
    if (zone) FS_TRY(time_zone_find(bytes_of(zone), &source->settings.zone, err));
    FS_TRY(find_files(arena, query, request, source, err));

    NameIndex partition_names = name_index_of_fields(arena, source->partitions.schema, settings->case_sensitive);
    if (request->schema && !data_schema)
        source->data_schema = given_data_schema(arena, request->schema, &partition_names);
    FS_TRY(source->format->open(arena, query, request->options, source, err));
    if (!source->data_schema)
        return fs_fail(err, "UNABLE_TO_INFER_SCHEMA", "Unable to infer schema for %s. It must be specified manually.",
                       source->format->name);
    source->data_schema = type_as_nullable(arena, source->data_schema);
    FS_TRY(check_distinct_names(arena, source->data_schema, settings->case_sensitive, err));
    FS_TRY(check_distinct_names(arena, source->partitions.schema, settings->case_sensitive, err));
    join_schemas(arena, &partition_names, source);
    *out = &source->source;
    return arena_check(arena, err);
}

FsStatus source_open(Arena *arena, const QueryContext *query, const ReadRequest *request, const SqlSettings *settings,
                     const Source **out, FsError *err) {
    if (request->format && strcasecmp(request->format, "delta") == 0)
        return delta_source_open(arena, query, request, settings, out, err);
    return open_files(arena, query, request, settings, NULL, out, err);
}

FsStatus source_open_parquet(Arena *arena, const QueryContext *query, DataFileList files, FileSource *source,
                             FsError *err) {
    source->format = &parquet_format;
    keep_files_in_row_order(arena, files, source);
    return source->format->open(arena, query, source->request.options, source, err);
}

FsStatus source_open_format(Arena *arena, const QueryContext *query, FileSource *source, FsError *err) {
    uint64_t estimated_rows = source->source.estimated_rows;
    FS_TRY(find_format(source->request.format, &source->format, err));
    FS_TRY(source->format->open(arena, query, source->request.options, source, err));
    source->source.estimated_rows = estimated_rows;
    return FS_OK;
}

FsStatus source_reopen(Arena *arena, const QueryContext *query, const Source *source, const Source **out,
                       FsError *err) {
    *out = source;
    if (as_delta_source(source)) return delta_source_update(arena, query, &(SnapshotList){0}, out, err);
    const FileSource *files = (const FileSource *)source;
    ReadRequest request = files->request;
    request.schema = source->schema;
    FS_TRY(open_files(arena, query, &request, &files->settings, files->data_schema, out, err));
    if (type_same((*out)->schema, source->schema)) return FS_OK;
    return fs_fail(err, "INCOMPATIBLE_VIEW_SCHEMA_CHANGE", "The partition columns of %s have changed.",
                   source->location);
}

void source_list_files(Arena *arena, const Source *source, NameList *uris) {
    LIST_EACH (file, ((const FileSource *)source)->files)
        list_push(arena, uris, path_escaped_uri(arena, file->info.path));
}

Fingerprint source_listing(const Source *source) {
    Fingerprint listing = {0};
    LIST_EACH (file, ((const FileSource *)source)->files) {
        uint64_t facts[] = {file->info.size_bytes, (uint64_t)file->info.modified_nanos, file->info.version};
        listing =
            fingerprint_add(fingerprint_add(listing, bytes_of(file->info.path)), (Bytes){(char *)facts, sizeof(facts)});
    }
    return listing;
}

uint64_t source_size_bytes(const Source *source) { return ((const FileSource *)source)->total_bytes; }
