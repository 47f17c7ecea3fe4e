/* The sink that keeps all rows. */
#pragma once

#include "exec/pipeline.h"

/* Runs the stream into one flat batch in `arena`, in order. With `null_row`, each column has a null after its last row.
 */
FS_MUST_CHECK FsStatus stream_materialize(Stream *stream, Arena *arena, bool null_row, Batch **out, FsError *err);

/* One flat batch of all the rows. It may borrow string bytes from them. */
FS_MUST_CHECK FsStatus batches_concatenate(Execution *execution, Arena *arena, BatchList batches, ExprList columns,
                                           bool null_row, Batch **out, FsError *err);
