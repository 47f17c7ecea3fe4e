/* Calls one Python function in the pool's workers. Every wait ends soon after the query is cancelled. */
#pragma once

#include "data/arrow_reader.h"
#include "udf/python_pool.h"

typedef struct PythonCaller PythonCaller;

/* Lets one thread at a time run the analysed EXPR_PYTHON_UDF `call`, until `arena` is freed. */
FS_MUST_CHECK FsStatus python_caller_open(Arena *arena, PythonPool *pool, const QueryContext *query, const Expr *call,
                                          PythonCaller **out, FsError *err);
/* The same function for another thread. It must not outlive `caller`. */
PythonCaller *python_caller_clone(Arena *arena, const PythonCaller *caller);

/* Calls the function for each row. `args` has a column for each argument; the result lives in its arena. */
FS_MUST_CHECK FsStatus python_caller_run(PythonCaller *caller, Batch *args, uint32_t morsel, const Vector **out,
                                         FsError *err);

/* What the two below yield lasts until the caller's next use. The compiler's answer is JSON. */
FS_MUST_CHECK FsStatus python_caller_compile(PythonCaller *caller, Bytes *out, FsError *err);
FS_MUST_CHECK FsStatus python_caller_analyze(PythonCaller *caller, Batch *args, Bytes *out, FsError *err);

/* A partition holds one worker from its start until FRAME_DONE, a failure, the next start, or the caller's end. Waiting
 * fails once `is_wanted(context)` is false. `input_partition` is the morsel's number in the function's own input, which
 * a union above does not shift. */
FS_MUST_CHECK FsStatus python_partition_start(PythonCaller *caller, uint32_t morsel, uint32_t input_partition,
                                              bool (*is_wanted)(const void *), const void *context, FsError *err);
/* Waits for FRAME_WANT, FRAME_DONE, or FRAME_RESULT with `rows` of that schema, which last until the next call. */
FS_MUST_CHECK FsStatus python_partition_wait(PythonCaller *caller, const Type *schema, FrameKind *kind,
                                             ArrowTable *rows, FsError *err);
/* Answers FRAME_WANT with rows from `*row` on, and advances it. NULL `args` ends the partition. */
FS_MUST_CHECK FsStatus python_partition_feed(PythonCaller *caller, Batch *args, uint32_t *row, FsError *err);
