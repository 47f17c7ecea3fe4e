/* Room on disk for what does not fit in memory. The file has no name, so nobody else can open it, and the system takes
 * it back however the process ends. Any number of threads may use it at once. */
#pragma once

#include "base/arena.h"

typedef struct SpillFile {
    const char *folder;
    int descriptor;
    _Atomic uint64_t size_bytes;
} SpillFile;

/* It lasts as long as `arena`. `folders` is Spark's `spark.local.dir`, or NULL. */
FS_MUST_CHECK FsStatus spill_file_create(Arena *arena, const char *folders, SpillFile **out, FsError *err);
FS_MUST_CHECK FsStatus spill_file_append(SpillFile *file, Bytes bytes, uint64_t *offset, FsError *err);
FS_MUST_CHECK FsStatus spill_file_read(const SpillFile *file, uint64_t offset, void *buffer, size_t size_bytes,
                                       FsError *err);

/* Reports a failed system call. */
FS_MUST_CHECK FsStatus spill_file_fail(const SpillFile *file, int error_number, FsError *err);
