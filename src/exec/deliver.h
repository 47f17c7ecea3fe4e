/* The sink that hands rows on in order, as they come. */
#pragma once

#include "exec/pipeline.h"

/* Called by one worker at a time. The batch is valid during the call. */
typedef FsStatus BatchConsumer(void *context, Batch *batch, FsError *err);

/* Skips `offset` rows, and stops reading once `limit` more have been consumed. A slow consumer slows the workers. */
FS_MUST_CHECK FsStatus stream_deliver(Stream *stream, int64_t offset, int64_t limit, BatchConsumer *consume,
                                      void *context, FsError *err);
