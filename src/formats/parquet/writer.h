/* What the parts of the Parquet writer share. A block of rows becomes one row group. */
#pragma once

#include "formats/encoder.h"
#include "formats/parquet/page.h"
#include "formats/parquet/thrift_writer.h"
#include "io/compressor.h"

enum { MAX_PAGE_BYTES = 1 << 30 };

typedef struct OutputLeaf {
    NameList path;
    ValueFormat format;
    uint32_t definition_level, repetition_level; /* the highest */
} OutputLeaf;

typedef struct ParquetEncoder {
    Encoder encoder;
    uint32_t codec_id;
    bool uses_dictionaries;
    ValueFormat timestamp_format;
    LIST_OF(OutputLeaf) leaves;
    TextBuffer elements; /* the schema, as in the footer */
    uint32_t element_count;
    const char *spark_schema; /* as JSON */
} ParquetEncoder;

/* One leaf's share of a batch. */
typedef struct LeafRun {
    const Vector *values;        /* those that are present, in any encoding */
    const uint32_t *definitions; /* NULL: each entry is a value */
    const uint32_t *repetitions;
    uint32_t entry_count;
} LeafRun;

typedef struct ChunkSummary {
    uint64_t offset; /* in its block */
    uint64_t dictionary_bytes, stored_bytes, expanded_bytes;
    uint64_t entry_count;
    Statistics statistics;
} ChunkSummary;

/* write_schema.c. Sets the leaves and the elements. */
FS_MUST_CHECK FsStatus encoder_describe_schema(Arena *arena, ParquetEncoder *encoder, FsError *err);

/* write_levels.c. Appends a run for each leaf of a top-level column. */
FS_MUST_CHECK FsStatus column_shred(Arena *arena, const Field *field, const Vector *column, LeafRun **runs,
                                    FsError *err);

/* write_values.c */
void hybrid_write(TextBuffer *out, const uint32_t *values, uint32_t count, uint32_t width);
void hybrid_write_repeats(TextBuffer *out, uint32_t value, uint32_t count, uint32_t width);
/* Appends flat values in the plain encoding; booleans take a byte each. */
FS_MUST_CHECK FsStatus plain_write(TextBuffer *out, const ValueFormat *format, const Vector *values, FsError *err);

/* The least and the greatest of the values so far, as single values. */
typedef struct Extremes {
    const Vector *min, *max;
    bool has_nan;
} Extremes;

void extremes_include(Arena *arena, Extremes *extremes, const Vector *flat_values);
FS_MUST_CHECK FsStatus extremes_write(Arena *arena, const Extremes *extremes, const ValueFormat *format,
                                      Statistics *out, FsError *err);

/* What one worker reuses from page to page. */
typedef struct PageWriter {
    Compressor compressor;
    Codec codec;
    TextBuffer page, block;
} PageWriter;

/* write_chunk.c. Appends a column chunk to the writer's block. */
FS_MUST_CHECK FsStatus chunk_write(const ParquetEncoder *encoder, EncoderWorker *worker, const OutputLeaf *leaf,
                                   const LeafRun *runs, uint32_t run_count, ChunkSummary *out, FsError *err);

EncoderOpen parquet_open_encoder;
