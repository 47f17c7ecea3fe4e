#include "formats/delta/checkpoint.h"

#include "data/builder.h"
#include "formats/delta/protocol.h"
#include "formats/format.h"
#include "io/output.h"
#include "text/json/reader.h"
#include "text/type_text.h"

#define TEXTS "map<string, string>"
#define FILE_FIELDS                                                                                             \
    "path string, partitionValues " TEXTS ", size long, dataChange boolean, deletionVector struct<storageType " \
    "string, pathOrInlineDv string, offset int, sizeInBytes int, cardinality long>"

static FsStatus checkpoint_schema(Arena *arena, const SqlSettings *settings, bool is_v2, const Type **out,
                                  FsError *err) {
    static const char actions[] =
        "txn struct<appId string, version long, lastUpdated long>,"
        "add struct<" FILE_FIELDS ", modificationTime long, tags " TEXTS ", stats string>,"
        "remove struct<" FILE_FIELDS ", deletionTimestamp long, extendedFileMetadata boolean>,"
        "metaData struct<id string, name string, description string, format struct<provider string, options " TEXTS
        ">, schemaString string, partitionColumns array<string>, configuration " TEXTS ", createdTime long>,"
        "protocol struct<minReaderVersion int, minWriterVersion int, readerFeatures array<string>, writerFeatures "
        "array<string>>,"
        "domainMetadata struct<domain string, configuration string, removed boolean>";
    static const char v2_actions[] =
        ", checkpointMetadata struct<version long, tags " TEXTS ">,"
        "sidecar struct<path string, sizeInBytes long, modificationTime long, tags " TEXTS ">";
    return type_parse_ddl(arena, bytes_of(arena_printf(arena, "%s%s", actions, is_v2 ? v2_actions : "")), settings, out,
                          err);
}

static json_t *json_of_value(const Type *type, const Vector *vector, uint32_t row);

static json_t *json_of_elements(const Type *type, const Vector *flat, Span span) {
    json_t *container = type->kind == TYPE_MAP ? json_object() : json_array();
    for (uint32_t row = span.offset; row < span.offset + span.length; row++) {
        json_t *value = json_of_value(&type_string, flat->children[type->field_count - 1], row);
        Bytes key = vector_bytes_at(flat->children[0], row);
        if (type->kind == TYPE_MAP)
            json_object_setn_new(container, key.data, key.size, value);
        else
            json_array_append_new(container, value);
    }
    return container;
}

/* Serves the types of `checkpoint_schema`. A struct leaves its nulls out. */
static json_t *json_of_value(const Type *type, const Vector *vector, uint32_t row) {
    if (vector_is_null(vector, row)) return json_null();
    vector = vector_locate(vector, &row);
    if (type->kind == TYPE_BOOLEAN) return json_boolean(vector_integer_at(vector, row));
    if (type_is_integral(type)) return json_integer((json_int_t)vector_integer_at(vector, row));
    if (type->layout == LAYOUT_LIST) return json_of_elements(type, vector, ((const Span *)vector->values)[row]);
    if (type->kind == TYPE_STRING) {
        Bytes text = vector_bytes_at(vector, row);
        return json_stringn(text.data, text.size);
    }
    json_t *object = json_object();
    for (uint32_t i = 0; i < type->field_count; i++)
        if (!vector_is_null(vector->children[i], row))
            json_object_set_new_nocheck(object, type->fields[i].name,
                                        json_of_value(type->fields[i].type, vector->children[i], row));
    return object;
}

typedef struct CheckpointReader {
    Arena *arena;
    const QueryContext *query;
    const SqlSettings *settings;
    const Type *schema;
    const char *sidecar_folder;
    FileInfoList sidecars;
    ActionVisitor *visit;
    void *context;
} CheckpointReader;

static FsStatus visit_action(void *context, const char *kind, json_t *action, FsError *err) {
    CheckpointReader *reader = context;
    if (strcmp(kind, "sidecar") != 0) return reader->visit(reader->context, kind, action, err);
    FileInfo sidecar = {0};
    const char *uri = member_text(action, "path");
    if (!uri) return log_fail(err, "A sidecar has no path.");
    FS_TRY(logged_path_resolve(reader->arena, reader->sidecar_folder, uri, &sidecar.path, err));
    FS_TRY(file_stat(reader->query, sidecar.path, &sidecar, err));
    if (sidecar.size_bytes == 0) return log_fail(err, "The sidecar %s is empty.", uri);
    list_push(reader->arena, &reader->sidecars, sidecar);
    return FS_OK;
}

static FsStatus visit_batch(CheckpointReader *reader, Batch *batch, FsError *err) {
    for (uint32_t column = 0; column < batch->column_count; column++) {
        const Field *field = &reader->schema->fields[column];
        const Vector *actions = batch_column(batch, column);
        for (uint32_t row = 0; row < batch->row_count; row++) {
            if (vector_is_null(actions, row)) continue;
            json_t *action = json_of_value(field->type, actions, row);
            FsStatus status = visit_action(reader, field->name, action, err);
            json_decref(action);
            FS_TRY(status);
        }
    }
    return query_check_cancelled(reader->query, err);
}

static FsStatus visit_rows(CheckpointReader *reader, Arena *arena, FileInfo file, FsError *err) {
    FileSource source = {.settings = *reader->settings, .data_schema = reader->schema};
    ScanRequest request = {0};
    ColumnOrigin *origins = arena_array(arena, ColumnOrigin, reader->schema->field_count);
    for (uint32_t i = 0; i < reader->schema->field_count; i++) {
        list_push(arena, &request.fields, i);
        origins[i] = (ColumnOrigin){false, i};
    }
    source.source.schema = reader->schema;
    source.origins = origins;
    FS_TRY(source_open_parquet(arena, reader->query, (DataFileList){&(DataFile){file}, 1}, &source, err));
    Scan *scan;
    void *cursor;
    Arena *scratch = arena_child(arena);
    FS_TRY(source_scan(arena, reader->query, &source.source, &request, &scan, err));
    FS_TRY(scan->ops->open_cursor(scan, arena, &cursor, err));
    for (uint32_t morsel = 0; morsel < scan->morsel_count; morsel++) {
        FS_TRY(scan->ops->start_morsel(cursor, morsel, err));
        for (Batch *batch;; arena_reset(scratch)) {
            FS_TRY(scan->ops->next_batch(cursor, scratch, &batch, err));
            if (!batch) break;
            FS_TRY(visit_batch(reader, batch, err));
        }
    }
    return FS_OK;
}

static FsStatus read_part(CheckpointReader *reader, FileInfo file, FsError *err) {
    const char *extension = strrchr(path_name(file.path), '.');
    if (extension && strcmp(extension, ".json") == 0)
        return log_read_actions(reader->query, file.path, visit_action, reader, err);
    Arena arena = arena_make(reader->query->budget);
    FsStatus status = visit_rows(reader, &arena, file, err);
    arena_free(&arena);
    return status != FS_OK && error_is(err, "DELTA_STATE_RECOVER_ERROR") ? fail_in_file(file.path, err) : status;
}

FsStatus checkpoint_read(Arena *scratch, const QueryContext *query, FileInfoList parts, const SqlSettings *settings,
                         ActionVisitor *visit, void *context, FsError *err) {
    CheckpointReader reader = {scratch,
                               query,
                               settings,
                               .visit = visit,
                               .context = context,
                               .sidecar_folder =
                                   path_join(scratch, folder_of(scratch, parts.items->path), "_sidecars")};
    FS_TRY(checkpoint_schema(scratch, settings, true, &reader.schema, err));
    LIST_EACH (part, parts) FS_TRY(read_part(&reader, *part, err));
    /* A sidecar has only files. */
    reader.schema = type_struct(scratch, reader.schema->fields + field_position(reader.schema, "add"), 2);
    FileInfoList sidecars = reader.sidecars;
    LIST_EACH (sidecar, sidecars) FS_TRY(read_part(&reader, *sidecar, err));
    return FS_OK;
}

typedef struct CheckpointWriter {
    const Encoder *encoder;
    EncoderWorker worker;
    JsonOptions options;
    const JsonShape *shape;
    VectorBuilder *rows; /* of the next row group, in the worker's scratch memory; or NULL */
    EncodedBlockList blocks;
    TextBuffer file;
    json_int_t row_count;
} CheckpointWriter;

static FsStatus end_row_group(CheckpointWriter *writer, FsError *err) {
    if (!writer->rows) return FS_OK;
    const Vector *rows = &writer->rows->vector;
    Batch *batch = batch_new(writer->worker.scratch, rows->length, rows->type->field_count);
    for (uint32_t i = 0; i < batch->column_count; i++) batch->columns[i] = rows->children[i];
    EncodedBlock block = {rows->length, writer->file.size};
    Bytes bytes;
    FS_TRY(
        writer->encoder->encode(writer->encoder, &writer->worker, (BatchList){&batch, 1}, &bytes, &block.summary, err));
    text_append(&writer->file, bytes);
    list_push(writer->worker.kept, &writer->blocks, block);
    writer->rows = NULL;
    arena_reset(writer->worker.scratch);
    return arena_check(writer->file.arena, err);
}

/* Takes the reference. */
static FsStatus write_action(CheckpointWriter *writer, json_t *action, FsError *err) {
    Arena *scratch = writer->worker.scratch;
    JsonReader reader = json_reader_make(scratch, &writer->options);
    const char *text = json_to_text(scratch, action);
    json_decref(action);
    if (!writer->rows) writer->rows = builder_new(scratch, writer->encoder->schema);
    FS_TRY(json_read_document(&reader, writer->shape, bytes_of(text), writer->rows, err));
    if (!*text || reader.is_malformed) return log_fail(err, "An action does not fit a checkpoint: %s", text);
    writer->row_count++;
    return writer->rows->vector.length == BATCH_ROWS ? end_row_group(writer, err) : FS_OK;
}

static FsStatus write_each(CheckpointWriter *writer, const char *kind, json_t *actions, FsError *err) {
    const char *key;
    json_t *action;
    json_object_foreach(actions, key, action) {
        if (!json_is_true(json_object_get(action, "removed")))
            FS_TRY(write_action(writer, json_pack("{s:O}", kind, action), err));
    }
    return FS_OK;
}

static FsStatus write_actions(CheckpointWriter *writer, const Snapshot *snapshot, bool is_v2, FsError *err) {
    if (is_v2)
        FS_TRY(write_action(
            writer, json_pack("{s:{s:I}}", "checkpointMetadata", "version", (json_int_t)snapshot->version), err));
    FS_TRY(write_action(writer, json_pack("{s:O}", "protocol", snapshot->protocol), err));
    FS_TRY(write_action(writer, json_pack("{s:O}", "metaData", snapshot->metadata.action), err));
    FS_TRY(write_each(writer, "txn", snapshot->transactions, err));
    FS_TRY(write_each(writer, "domainMetadata", snapshot->domains, err));
    LIST_EACH (file, snapshot->files) FS_TRY(write_action(writer, add_action(file, false), err));
    int64_t expiry = now_millis() - metadata_retention_millis(&snapshot->metadata);
    LIST_EACH (file, snapshot->removed) {
        int64_t removed_millis = file->info.modified_nanos / NANOS_PER_MILLI;
        if (removed_millis > expiry) FS_TRY(write_action(writer, remove_action(file, removed_millis, false), err));
    }
    return end_row_group(writer, err);
}

FsStatus checkpoint_write(Arena *scratch, const QueryContext *query, const Snapshot *snapshot,
                          const SqlSettings *settings, FsError *err) {
    CheckpointWriter writer = {.worker = {scratch, arena_child(scratch), scratch}, .file = text_make(scratch)};
    bool is_v2 = protocol_has_feature(snapshot->protocol, "v2Checkpoint"), was_taken;
    const Type *schema;
    Bytes footer;
    FS_TRY(checkpoint_schema(scratch, settings, is_v2, &schema, err));
    FS_TRY(encoder_open(scratch, "parquet", schema, (OptionList){0}, settings, &writer.encoder, err));
    FS_TRY(json_options_parse(scratch, (OptionList){0}, PATTERN_FOR_PARSING, settings, &writer.options, err));
    FS_TRY(json_shape_new(scratch, schema, &writer.options, &writer.shape, err));
    text_append(&writer.file, writer.encoder->header);
    FS_TRY(write_actions(&writer, snapshot, is_v2, err));
    FS_TRY(writer.encoder->finish(writer.encoder, scratch, writer.blocks, &footer, err));
    text_append(&writer.file, footer);
    const char *path = log_file_path(scratch, snapshot->path, snapshot->version, ".checkpoint.parquet");
    FS_TRY(file_put(query, path, text_bytes(&writer.file), &was_taken, err));
    if (was_taken) return FS_OK;
    const char *pointer = arena_printf(scratch, "{\"version\":%lld,\"size\":%lld}\n", (long long)snapshot->version,
                                       (long long)writer.row_count);
    return file_put(query, path_join(scratch, folder_of(scratch, path), "_last_checkpoint"), bytes_of(pointer), NULL,
                    err);
}
