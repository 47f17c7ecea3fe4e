#include "io/disk_arena.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/spill_file.h"

enum { PAGE_BYTES = 64 << 10, ADDRESS_SPACE_RATIO = 32, MIN_ADDRESS_BYTES = 1 << 30, SWEEP_MICROS = 5000 };

typedef struct MappedFile {
    ArenaBacking backing;
    SpillFile *file;
    char *base;
    size_t capacity;
    _Atomic uint64_t *spill_bytes;
    atomic_int error_number;
    pthread_t sweeper;
    atomic_bool is_closing;
} MappedFile;

static size_t whole_pages(size_t size_bytes) { return (size_bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES; }

/* The disk space is claimed now, since a write to a mapping can report a full disk only by a signal. */
static void *take(ArenaBacking *backing, size_t size_bytes) {
    MappedFile *mapped = (MappedFile *)backing;
    size_t size = whole_pages(size_bytes), offset = atomic_fetch_add(&mapped->file->size_bytes, size);
    int error_number = offset + size > mapped->capacity
                           ? ENOMEM
                           : posix_fallocate(mapped->file->descriptor, (off_t)offset, (off_t)size);
    if (error_number) mapped->error_number = error_number;
    *mapped->spill_bytes += size;
    return error_number ? NULL : mapped->base + offset;
}

static void give_back(ArenaBacking *backing, void *block, size_t size_bytes) {
    const MappedFile *mapped = (MappedFile *)backing;
    /* Where this fails, the space comes back with the whole file. */
    fallocate(mapped->file->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (char *)block - mapped->base,
              (off_t)whole_pages(size_bytes));
}

static FsStatus explain_failure(ArenaBacking *backing, FsError *err) {
    const MappedFile *mapped = (MappedFile *)backing;
    return mapped->error_number ? spill_file_fail(mapped->file, mapped->error_number, err) : FS_OK;
}

/* Hands the pages over to the system's cache, or they would count as the process's own. No contents are lost. */
static void *sweep(void *context) {
    const MappedFile *mapped = context;
    for (; !mapped->is_closing; usleep(SWEEP_MICROS))
        madvise(mapped->base, FS_MIN(mapped->file->size_bytes, mapped->capacity), MADV_DONTNEED);
    return NULL;
}

static void unmap(void *context) { munmap(((MappedFile *)context)->base, ((MappedFile *)context)->capacity); }

static void stop_sweeping(void *context) {
    MappedFile *mapped = context;
    mapped->is_closing = true;
    pthread_join(mapped->sweeper, NULL);
}

FsStatus disk_arena_new(Arena *parent, const QueryContext *query, uint64_t expected_bytes,
                        _Atomic uint64_t *spill_bytes, Arena **out, FsError *err) {
    MappedFile *mapped = arena_new(parent, MappedFile);
    *mapped = (MappedFile){{take, give_back, explain_failure},
                           .capacity = whole_pages(expected_bytes * ADDRESS_SPACE_RATIO + MIN_ADDRESS_BYTES),
                           .spill_bytes = spill_bytes};
    FS_TRY(spill_file_create(parent, query->spill_folders, &mapped->file, err));
    mapped->base = mmap(NULL, mapped->capacity, PROT_READ | PROT_WRITE, MAP_SHARED, mapped->file->descriptor, 0);
    if (mapped->base == MAP_FAILED) return spill_file_fail(mapped->file, errno, err);
    arena_defer(parent, unmap, mapped);
    FS_TRY(thread_start(&mapped->sweeper, sweep, mapped, err));
    arena_defer(parent, stop_sweeping, mapped);
    *out = arena_child(parent);
    (*out)->backing = &mapped->backing;
    return FS_OK;
}
