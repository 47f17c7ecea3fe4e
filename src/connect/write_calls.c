/* `df.write` and `df.writeTo`. */
#include "connect/service.h"
#include "plan/table.h"
#include "sql/sql.h"

static FsStatus decode_target(Decoder *decoder, const Pb__WriteOperation *write, SaveRequest *save, FsError *err) {
    if (write->save_type_case == PB__WRITE_OPERATION__SAVE_TYPE_PATH) save->path = decode_name(decoder, write->path);
    if (write->save_type_case != PB__WRITE_OPERATION__SAVE_TYPE_TABLE) return FS_OK;
    save->inserts =
        write->table->save_method == PB__WRITE_OPERATION__SAVE_TABLE__TABLE_SAVE_METHOD__TABLE_SAVE_METHOD_INSERT_INTO;
    SqlContext context = {decoder->arena, decoder->settings, .err = err};
    return sql_parse_name(&context, bytes_of(decode_name(decoder, write->table->table_name)), &save->table);
}

FsStatus request_write(Request *request, const Pb__WriteOperation *write, Pb__ExecutePlanResponse *response,
                       FsError *err) {
    static const SaveMode modes[] = {SAVE_ERROR_IF_EXISTS, SAVE_APPEND, SAVE_OVERWRITE, SAVE_ERROR_IF_EXISTS,
                                     SAVE_IGNORE};
    FS_TRY(proto_refuse_unknown_fields(&write->base, err));
    if ((size_t)write->mode >= FS_COUNT_OF(modes)) return fs_unsupported(err, "Save mode number %d", (int)write->mode);
    if (write->with_schema_evolution) return fs_unsupported(err, "`withSchemaEvolution`");
    Decoder decoder = request_decoder(request);
    SaveRequest save = {.format = write->source.len > 0 ? decode_name(&decoder, write->source) : NULL,
                        .mode = modes[write->mode],
                        .partition_names =
                            decode_names(&decoder, write->partitioning_columns, write->n_partitioning_columns),
                        .cluster_names = decode_names(&decoder, write->clustering_columns, write->n_clustering_columns),
                        .sort_names = decode_names(&decoder, write->sort_column_names, write->n_sort_column_names)};
    for (size_t i = 0; i < write->n_options; i++)
        list_push(decoder.arena, &save.options,
                  decode_option(&decoder, write->options[i]->key, write->options[i]->value));
    if (write->bucket_by) {
        save.bucket_count = write->bucket_by->num_buckets;
        save.bucket_names =
            decode_names(&decoder, write->bucket_by->bucket_column_names, write->bucket_by->n_bucket_column_names);
    }
    FS_TRY(decode_target(&decoder, write, &save, err));
    FS_TRY(decoder_check_names(&decoder, err));
    const Plan *rows;
    FS_TRY(request_analyze(request, write->input, &rows, err));
    FS_TRY(request_observe(request, rows, response, err)); /* first, since the write may replace what it reads */
    return query_save(request->query, rows, &save, err);
}

static FsStatus decode_partitioning(Decoder *decoder, const Pb__WriteOperationV2 *write, NameList *out, FsError *err) {
    for (size_t i = 0; i < write->n_partitioning_columns; i++) {
        const Expr *column;
        FS_TRY(decode_expr(decoder, write->partitioning_columns[i], &column, err));
        if (column->kind != EXPR_NAME || column->parts.count != 1)
            return fs_unsupported(err, "Partitioning by a transform");
        list_push(decoder->arena, out, column->parts.items[0]);
    }
    return FS_OK;
}

static FsStatus decode_definition(Decoder *decoder, const Pb__WriteOperationV2 *write, Table *table, FsError *err) {
    if (write->provider.len > 0) table->provider = decode_name(decoder, write->provider);
    for (size_t i = 0; i < write->n_table_properties; i++) {
        Option property = decode_option(decoder, write->table_properties[i]->key, write->table_properties[i]->value);
        if (strcmp(property.key, "location") == 0)
            table->location = property.value;
        else if (strcmp(property.key, "comment") == 0)
            table->comment = property.value;
        else
            list_push(decoder->arena, &table->properties, property);
    }
    return decode_partitioning(decoder, write, &table->partition_names, err);
}

static FsStatus decode_mode(Decoder *decoder, const Pb__WriteOperationV2 *write, Command *command, TableCommand *table,
                            FsError *err) {
    switch (write->mode) {
    case PB__WRITE_OPERATION_V2__MODE__MODE_CREATE: table->mode = SAVE_ERROR_IF_EXISTS; return FS_OK;
    case PB__WRITE_OPERATION_V2__MODE__MODE_REPLACE: table->must_exist = true; return FS_OK;
    case PB__WRITE_OPERATION_V2__MODE__MODE_CREATE_OR_REPLACE: return FS_OK;
    case PB__WRITE_OPERATION_V2__MODE__MODE_APPEND: table->mode = SAVE_APPEND; break;
    case PB__WRITE_OPERATION_V2__MODE__MODE_OVERWRITE_PARTITIONS: table->is_dynamic = true; break;
    case PB__WRITE_OPERATION_V2__MODE__MODE_OVERWRITE:
        FS_TRY(decode_expr(decoder, write->overwrite_condition, &table->condition, err));
        break;
    default: return fs_unsupported(err, "Write mode number %d", (int)write->mode);
    }
    command->kind = COMMAND_INSERT;
    return FS_OK;
}

FsStatus request_write_to(Request *request, const Pb__WriteOperationV2 *write, Pb__ExecutePlanResponse *response,
                          FsError *err) {
    FS_TRY(proto_refuse_unknown_fields(&write->base, err));
    if (write->with_schema_evolution) return fs_unsupported(err, "`withSchemaEvolution`");
    if (write->n_clustering_columns > 0) return fs_unsupported(err, "`clusterBy`");
    Decoder decoder = request_decoder(request);
    TableCommand table = {.mode = SAVE_OVERWRITE, .by_name = true};
    Command command = {COMMAND_CREATE_TABLE, .table = &table};
    for (size_t i = 0; i < write->n_options; i++)
        list_push(decoder.arena, &table.write_options,
                  decode_option(&decoder, write->options[i]->key, write->options[i]->value));
    table.given.options = table.write_options;
    FS_TRY(decode_definition(&decoder, write, &table.given, err));
    FS_TRY(decode_mode(&decoder, write, &command, &table, err));
    FS_TRY(sql_parse_name(&(SqlContext){decoder.arena, decoder.settings, .err = err},
                          bytes_of(decode_name(&decoder, write->table_name)), &command.name));
    const Plan *rows;
    FS_TRY(request_analyze(request, write->input, &rows, err));
    FS_TRY(request_observe(request, rows, response, err));
    command.query = plan_resolved(decoder.arena, rows);
    return query_analyze(request->query, plan_of_command(decoder.arena, command), &rows, err);
}
