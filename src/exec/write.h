/* The sink that writes rows to files, in order. Where blocks and files begin depends on the input alone. */
#pragma once

#include "exec/pipeline.h"
#include "formats/written.h"

/* The morsels are divided into `part_count` runs, or one for each if there are fewer, and no file spans two. With 0,
 * files end by their size. */
FS_MUST_CHECK FsStatus stream_write(Stream *stream, FileWrite *write, uint32_t part_count, FsError *err);
