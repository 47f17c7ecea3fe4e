/* The numbers of Arrow's IPC stream format that we use.
 *
 * A stream is a schema message, record batch messages and an end mark. A message is a continuation mark, the size of
 * its metadata, that metadata as a FlatBuffer, and a body of buffers, each padded to 8 bytes. */
#pragma once

#include "base/common.h"

#define ARROW_CONTINUATION UINT32_MAX
enum { ARROW_VERSION_5 = 4, ARROW_ALIGNMENT = 8 };

typedef enum ArrowHeader { ARROW_SCHEMA = 1, ARROW_RECORD_BATCH = 3 } ArrowHeader;

typedef enum ArrowKind {
    ARROW_NULL = 1,
    ARROW_INT = 2,
    ARROW_FLOATING_POINT = 3,
    ARROW_BINARY = 4,
    ARROW_UTF8 = 5,
    ARROW_BOOL = 6,
    ARROW_DECIMAL = 7,
    ARROW_DATE = 8,
    ARROW_TIME = 9,
    ARROW_TIMESTAMP = 10,
    ARROW_INTERVAL = 11,
    ARROW_LIST = 12,
    ARROW_STRUCT = 13,
    ARROW_MAP = 17,
    ARROW_DURATION = 18,
    ARROW_LARGE_BINARY = 19,
    ARROW_LARGE_UTF8 = 20,
    ARROW_LARGE_LIST = 21,
} ArrowKind;

/* The values of a type's first slot. */
enum { ARROW_SINGLE = 1, ARROW_DOUBLE = 2 };
enum { ARROW_DAY = 0, ARROW_MILLISECOND = 1, ARROW_MICROSECOND = 2 };
enum { ARROW_YEAR_MONTH = 0, ARROW_MONTH_DAY_NANO = 2 };

/* The slots of each table. */
enum { ARROW_MESSAGE_VERSION, ARROW_MESSAGE_HEADER_KIND, ARROW_MESSAGE_HEADER, ARROW_MESSAGE_BODY_SIZE };
enum { ARROW_SCHEMA_ENDIANNESS, ARROW_SCHEMA_FIELDS };
enum {
    ARROW_FIELD_NAME,
    ARROW_FIELD_NULLABLE,
    ARROW_FIELD_KIND,
    ARROW_FIELD_TYPE,
    ARROW_FIELD_DICTIONARY,
    ARROW_FIELD_CHILDREN,
    ARROW_FIELD_METADATA,
};
enum { ARROW_PAIR_KEY, ARROW_PAIR_VALUE };
enum { ARROW_BATCH_LENGTH, ARROW_BATCH_NODES, ARROW_BATCH_BUFFERS, ARROW_BATCH_COMPRESSION };

typedef struct ArrowNode {
    int64_t length, null_count;
} ArrowNode;

typedef struct ArrowBuffer {
    int64_t offset, size;
} ArrowBuffer;

/* Spark marks a variant with this key, set to "true", on the struct's `metadata` field. */
#define ARROW_VARIANT_KEY "variant"
