/* Gathers rows of any encoding into Arrow IPC streams of one plain record batch each. Its buffers are reused. */
#pragma once

#include "data/batch.h"

typedef struct ArrowWriter ArrowWriter;

/* Timestamps are labelled with `zone_name`. With `repairs_text`, bytes in a string that are not UTF-8 become U+FFFD. */
ArrowWriter *arrow_writer_new(Arena *arena, const Type *schema, const char *zone_name, bool repairs_text);

/* Appends rows from `*row` on, and advances it: by at least one, and to the end unless the rows are very large. */
FS_MUST_CHECK FsStatus arrow_writer_append(ArrowWriter *writer, Batch *batch, uint32_t *row, FsError *err);

uint32_t arrow_writer_row_count(const ArrowWriter *writer);
/* Roughly the bytes of the rows so far. */
size_t arrow_writer_size(const ArrowWriter *writer);

/* Yields the rows so far as a whole stream, valid until the next flush, and starts afresh. */
FS_MUST_CHECK FsStatus arrow_writer_flush(ArrowWriter *writer, Bytes *stream, FsError *err);
