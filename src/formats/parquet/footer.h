/* The metadata at the end of a Parquet file. Numbers and field ids are those of parquet.thrift. */
#pragma once

#include "io/file.h"

typedef enum PhysicalType {
    PHYSICAL_BOOLEAN,
    PHYSICAL_INT32,
    PHYSICAL_INT64,
    PHYSICAL_INT96,
    PHYSICAL_FLOAT,
    PHYSICAL_DOUBLE,
    PHYSICAL_BYTE_ARRAY,
    PHYSICAL_FIXED_BYTES,
    PHYSICAL_GROUP, /* ours: a node with children */
} PhysicalType;

typedef enum Repetition { REPETITION_REQUIRED, REPETITION_OPTIONAL, REPETITION_REPEATED } Repetition;

/* The logical type and its forerunner, the converted type, in one. */
typedef enum Annotation {
    ANNOTATION_NONE,
    ANNOTATION_STRING,
    ANNOTATION_MAP,
    ANNOTATION_LIST,
    ANNOTATION_ENUM,
    ANNOTATION_DECIMAL,
    ANNOTATION_DATE,
    ANNOTATION_TIME,
    ANNOTATION_TIMESTAMP,
    ANNOTATION_INTERVAL,
    ANNOTATION_INTEGER,
    ANNOTATION_NULL,
    ANNOTATION_JSON,
    ANNOTATION_BSON,
    ANNOTATION_UUID,
    ANNOTATION_FLOAT16,
    ANNOTATION_VARIANT,
    ANNOTATION_GEOMETRY,
    ANNOTATION_GEOGRAPHY,
} Annotation;

typedef enum TimeUnit { TIME_MILLIS = 1, TIME_MICROS, TIME_NANOS } TimeUnit;

typedef struct ValueFormat {
    PhysicalType physical;
    uint32_t fixed_bytes;
    Annotation annotation;
    uint32_t precision, scale; /* decimals */
    uint32_t bit_width;        /* integers */
    TimeUnit unit;
    bool is_unsigned, is_utc;
} ValueFormat;

static inline bool is_uuid(const ValueFormat *format) {
    return format->annotation == ANNOTATION_UUID && format->physical == PHYSICAL_FIXED_BYTES &&
           format->fixed_bytes == 16;
}

static inline bool is_half_float(const ValueFormat *format) {
    return format->annotation == ANNOTATION_FLOAT16 && format->physical == PHYSICAL_FIXED_BYTES &&
           format->fixed_bytes == 2;
}

static inline bool is_time_of_day(const ValueFormat *format) {
    return format->annotation == ANNOTATION_TIME && format->unit &&
           format->physical == (format->unit == TIME_MILLIS ? PHYSICAL_INT32 : PHYSICAL_INT64);
}

enum { MAX_SCHEMA_DEPTH = 200 }; /* levels fit a byte */

typedef struct SchemaNode {
    const char *name;
    bool has_id;
    int32_t id;
    ValueFormat format;
    Repetition repetition;
    uint8_t definition_level, repetition_level; /* of a value that is present */
    bool has_sorted_statistics;                 /* `min_value` and `max_value` follow the type's own order */
    uint32_t column;                            /* a leaf's position in each row group */
    uint32_t child_count;
    struct SchemaNode **children;
} SchemaNode;

typedef struct RowGroup {
    uint64_t row_count;
    const char **chunks; /* where each column's metadata starts; it is decoded only if the column is read */
    uint32_t chunk_count;
} RowGroup;

typedef struct Footer {
    Bytes bytes;
    uint64_t data_end; /* the offset at which the footer starts */
    const SchemaNode *root;
    RowGroup *row_groups;
    uint32_t row_group_count;
    uint64_t row_count;
    /* What Spark records. `data` is NULL where the key is absent. */
    Bytes spark_schema, spark_version, spark_zone;
    bool legacy_datetime, legacy_int96;
} Footer;

typedef struct FileSpan {
    uint64_t offset, size_bytes;
} FileSpan;

typedef struct Statistics {
    Bytes min, max;                      /* `data` is NULL unless the bound can be trusted */
    int64_t null_count;                  /* negative: unknown */
    uint64_t bloom_filter;               /* its offset, or 0 */
    FileSpan column_index, offset_index; /* the statistics and the places of the pages */
} Statistics;

typedef struct ColumnChunk {
    uint32_t codec;
    uint64_t first_page, end; /* no page goes past `end` */
    uint64_t entry_count;     /* values, nulls and empty lists */
    uint64_t stated_bytes;    /* only a guide to what to fetch */
} ColumnChunk;

FS_MUST_CHECK FsStatus footer_read(Arena *arena, const File *file, Footer *out, FsError *err);

/* The same from the end of a file, which is in memory. */
FS_MUST_CHECK FsStatus footer_parse(Arena *arena, Bytes end, uint64_t file_bytes, Footer *out, FsError *err);

FS_MUST_CHECK FsStatus footer_chunk(const Footer *footer, const RowGroup *group, const SchemaNode *leaf,
                                    ColumnChunk *chunk, Statistics *statistics, FsError *err);
