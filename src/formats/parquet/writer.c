/* Parquet as an encoder: its options, its row groups and its footer. */
#include "formats/parquet/writer.h"

#include <strings.h>

#include "formats/scan.h"
#include "text/type_text.h"

#define MAGIC "PAR1"

static uint32_t count_leaves(const Type *type) {
    uint32_t count = !type_is_nested(type);
    for (uint32_t i = 0; i < type->field_count; i++) count += count_leaves(type->fields[i].type);
    return count;
}

static FsStatus write_column(const ParquetEncoder *encoder, EncoderWorker *worker, BatchList rows, uint32_t column,
                             uint32_t *next_leaf, ChunkSummary *chunks, FsError *err) {
    Arena *scratch = worker->scratch;
    const Field *field = &encoder->encoder.schema->fields[column];
    uint32_t leaf_count = count_leaves(field->type);
    LeafRun *by_batch = arena_array(scratch, LeafRun, (size_t)rows.count * leaf_count), *next = by_batch;
    LeafRun *runs = arena_array(scratch, LeafRun, rows.count);
    LIST_EACH (batch, rows) FS_TRY(column_shred(scratch, field, batch_column(*batch, column), &next, err));
    for (uint32_t leaf = 0; leaf < leaf_count; leaf++, ++*next_leaf) {
        ArenaMark mark = arena_mark(scratch);
        for (uint32_t i = 0; i < rows.count; i++) runs[i] = by_batch[i * leaf_count + leaf];
        FS_TRY(chunk_write(encoder, worker, &encoder->leaves.items[*next_leaf], runs, rows.count, &chunks[*next_leaf],
                           err));
        arena_rewind(scratch, mark);
    }
    return FS_OK;
}

static FsStatus encode_row_group(const Encoder *base, EncoderWorker *worker, BatchList rows, Bytes *bytes,
                                 const void **summary, FsError *err) {
    const ParquetEncoder *encoder = (const ParquetEncoder *)base;
    PageWriter *writer = worker->state;
    if (!writer) {
        writer = worker->state = arena_new(worker->arena, PageWriter);
        *writer = (PageWriter){
            .compressor.arena = worker->arena, .page = text_make(worker->arena), .block = text_make(worker->arena)};
        FS_TRY(codec_of_id(encoder->codec_id, &writer->codec, err));
    }
    writer->block.size = 0;
    ChunkSummary *chunks = arena_array(worker->kept, ChunkSummary, encoder->leaves.count);
    ArenaMark mark = arena_mark(worker->scratch);
    for (uint32_t column = 0, leaf = 0; column < base->schema->field_count;
         column++, arena_rewind(worker->scratch, mark))
        FS_TRY(write_column(encoder, worker, rows, column, &leaf, chunks, err));
    *bytes = text_bytes(&writer->block);
    *summary = chunks;
    return FS_OK;
}

static void write_statistics(ThriftStruct *chunk, const Statistics *known) {
    ThriftStruct statistics = field_struct(chunk, 12);
    field_i64(&statistics, 3, (uint64_t)known->null_count);
    if (known->max.data) field_bytes(&statistics, 5, known->max);
    if (known->min.data) field_bytes(&statistics, 6, known->min);
    struct_end(&statistics);
}

static void describe_chunk(TextBuffer *out, uint32_t codec_id, const OutputLeaf *leaf, const ChunkSummary *summary,
                           uint64_t block_offset) {
    uint64_t offset = block_offset + summary->offset;
    ThriftStruct chunk = {out};
    field_i64(&chunk, 2, 0);
    ThriftStruct details = field_struct(&chunk, 3);
    field_i32(&details, 1, leaf->format.physical);
    field_list(&details, 2, THRIFT_I32, 2);
    put_zigzag(out, summary->dictionary_bytes ? PAGE_PLAIN_DICTIONARY : PAGE_PLAIN);
    put_zigzag(out, PAGE_RLE);
    field_list(&details, 3, THRIFT_BINARY, leaf->path.count);
    LIST_EACH (name, leaf->path) put_sized(out, bytes_of(*name));
    field_i32(&details, 4, codec_id);
    field_i64(&details, 5, summary->entry_count);
    field_i64(&details, 6, summary->expanded_bytes);
    field_i64(&details, 7, summary->stored_bytes);
    field_i64(&details, 9, offset + summary->dictionary_bytes);
    if (summary->dictionary_bytes) field_i64(&details, 11, offset);
    write_statistics(&details, &summary->statistics);
    struct_end(&details);
    struct_end(&chunk);
}

static void describe_row_group(TextBuffer *out, const ParquetEncoder *encoder, const EncodedBlock *block) {
    const ChunkSummary *chunks = block->summary;
    uint64_t expanded_bytes = 0, stored_bytes = 0;
    ThriftStruct group = {out};
    field_list(&group, 1, THRIFT_STRUCT, encoder->leaves.count);
    for (uint32_t i = 0; i < encoder->leaves.count; i++) {
        describe_chunk(out, encoder->codec_id, &encoder->leaves.items[i], &chunks[i], block->offset);
        expanded_bytes += chunks[i].expanded_bytes;
        stored_bytes += chunks[i].stored_bytes;
    }
    field_i64(&group, 2, expanded_bytes);
    field_i64(&group, 3, block->row_count);
    field_i64(&group, 5, block->offset);
    field_i64(&group, 6, stored_bytes);
    struct_end(&group);
}

static void write_key_value(TextBuffer *out, const char *key, const char *value) {
    ThriftStruct pair = {out};
    field_bytes(&pair, 1, bytes_of(key));
    field_bytes(&pair, 2, bytes_of(value));
    struct_end(&pair);
}

static FsStatus write_footer(const Encoder *base, Arena *arena, EncodedBlockList blocks, Bytes *footer, FsError *err) {
    const ParquetEncoder *encoder = (const ParquetEncoder *)base;
    uint64_t row_count = 0;
    LIST_EACH (block, blocks) row_count += block->row_count;
    TextBuffer out = text_make(arena);
    ThriftStruct file = {&out};
    field_i32(&file, 1, 1);
    field_list(&file, 2, THRIFT_STRUCT, encoder->element_count);
    text_append(&out, text_bytes(&encoder->elements));
    field_i64(&file, 3, row_count);
    field_list(&file, 4, THRIFT_STRUCT, blocks.count);
    LIST_EACH (block, blocks) describe_row_group(&out, encoder, block);
    /* The version tells Spark that the dates are Gregorian. */
    field_list(&file, 5, THRIFT_STRUCT, 2);
    write_key_value(&out, "org.apache.spark.version", SPARK_VERSION);
    write_key_value(&out, "org.apache.spark.sql.parquet.row.metadata", encoder->spark_schema);
    field_bytes(&file, 6, bytes_of("firesteel version " FIRESTEEL_VERSION));
    field_list(&file, 7, THRIFT_STRUCT, encoder->leaves.count);
    for (uint32_t i = 0; i < encoder->leaves.count; i++) {
        ThriftStruct order = {&out};
        field_empty_struct(&order, 1);
        struct_end(&order);
    }
    struct_end(&file);
    uint32_t size = (uint32_t)out.size;
    text_append(&out, (Bytes){(const char *)&size, sizeof(size)});
    text_puts(&out, MAGIC);
    *footer = text_bytes(&out);
    return arena_check(arena, err);
}

static FsStatus choose_codec(OptionList options, ParquetEncoder *encoder, FsError *err) {
    static const struct {
        const char *name, *extension;
        uint32_t id;
    } codecs[] = {{"none", ".parquet", 0},          {"uncompressed", ".parquet", 0}, {"snappy", ".snappy.parquet", 1},
                  {"gzip", ".gz.parquet", 2},       {"lzo", ".lzo.parquet", 3},      {"brotli", ".br.parquet", 4},
                  {"lz4", ".lz4hadoop.parquet", 5}, {"zstd", ".zstd.parquet", 6},    {"lz4_raw", ".lz4raw.parquet", 7}};
    const char *name = option_text(options, "spark.sql.parquet.compression.codec", "snappy");
    name = option_text(options, "compression", option_text(options, "parquet.compression", name));
    for (size_t i = 0; i < FS_COUNT_OF(codecs); i++) {
        if (strcasecmp(name, codecs[i].name) != 0) continue;
        encoder->encoder.extension = codecs[i].extension;
        return codec_of_id(encoder->codec_id = codecs[i].id, &(Codec){0}, err);
    }
    error_set(err, "CODEC_NOT_AVAILABLE.WITH_AVAILABLE_CODECS_SUGGESTION",
              "The codec %s is not available. Available codecs are none, snappy, gzip, zstd, lz4, lz4_raw, brotli.",
              name);
    err->exception = EXCEPTION_ILLEGAL_ARGUMENT;
    return FS_FAILED;
}

static ValueFormat timestamp_format(OptionList options) {
    const char *name = option_text(options, "spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
    if (strcasecmp(name, "INT96") == 0) return (ValueFormat){PHYSICAL_INT96};
    return (ValueFormat){PHYSICAL_INT64, .annotation = ANNOTATION_TIMESTAMP, .is_utc = true,
                         .unit = strcasecmp(name, "TIMESTAMP_MILLIS") == 0 ? TIME_MILLIS : TIME_MICROS};
}

FsStatus parquet_open_encoder(Arena *arena, const Type *schema, OptionList options, const SqlSettings *settings,
                              const Encoder **out, FsError *err) {
    static const MissingOption missing[] = {
        {"parquet.encryption.column.keys"}, {"parquet.encryption.footer.key"}, {"parquet.encryption.uniform.key"}};
    ParquetEncoder *encoder = arena_new(arena, ParquetEncoder);
    *encoder = (ParquetEncoder){{schema, NULL, MORSEL_ROWS * 3 / 4, bytes_of(MAGIC), encode_row_group, write_footer},
                                .uses_dictionaries = true,
                                .timestamp_format = timestamp_format(options),
                                .spark_schema = type_to_json(arena, schema)};
    *out = &encoder->encoder;
    FS_TRY(options_refuse(options, missing, FS_COUNT_OF(missing), err));
    FS_TRY(option_flag(options, "parquet.enable.dictionary", &encoder->uses_dictionaries, err));
    FS_TRY(choose_codec(options, encoder, err));
    return encoder_describe_schema(arena, encoder, err);
}
