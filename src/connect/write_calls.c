/* `df.write`. */
#include "connect/service.h"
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
