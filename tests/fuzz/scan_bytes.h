/* Reads bytes as a file, for the fuzz targets of the formats. Errors are fine; only a crash or a leak is a finding. */
#pragma once

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "data/compare.h"
#include "data/time_zone.h"
#include "formats/source.h"

enum { FUZZ_MEMORY_BYTES = 256 << 20, FUZZ_MORSELS = 3, FUZZ_BATCHES = 4 };

static void touch_values(Batch *batch) {
    for (uint32_t column = 0; column < batch->column_count; column++) {
        const Vector *vector = batch_column(batch, column);
        if (vector->length != batch->row_count) abort();
        for (uint32_t row = 0; row < batch->row_count; row++) (void)value_hash(vector, row);
    }
}

static FsStatus scan_request(Arena *arena, const QueryContext *query, const ReadRequest *request, FsError *err) {
    SqlSettings settings = {.ansi = true, .zone = time_zone_utc()};
    const Source *source;
    FS_TRY(source_open(arena, query, request, &settings, &source, err));
    ScanRequest columns = {0};
    for (uint32_t i = 0; i < source->schema->field_count; i++) list_push(arena, &columns.fields, i);
    Scan *scan;
    void *cursor;
    FS_TRY(source_scan(arena, query, source, &columns, &scan, err));
    FS_TRY(scan->ops->open_cursor(scan, arena, &cursor, err));
    Arena *scratch = arena_child(arena);
    for (uint32_t morsel = FS_MIN(scan->morsel_count, FUZZ_MORSELS); morsel-- > 0;) { /* backwards, so that it jumps */
        FS_TRY(scan->ops->start_morsel(cursor, morsel, err));
        for (int i = 0; i < FUZZ_BATCHES; i++) {
            Batch *batch;
            arena_reset(scratch);
            FS_TRY(scan->ops->next_batch(cursor, scratch, &batch, err));
            if (!batch) break;
            touch_values(batch);
        }
    }
    return FS_OK;
}

static inline void scan_bytes(ReadRequest request, const uint8_t *data, size_t size) {
    static FsError err;
    MemoryBudget budget = {.limit_bytes = FUZZ_MEMORY_BYTES};
    QueryContext query = {.budget = &budget};
    int file = memfd_create("input", MFD_CLOEXEC);
    if (file < 0 || write(file, data, size) != (ssize_t)size || pool_create(1, &query.pool, &err) != FS_OK) abort();
    Arena arena = arena_make(&budget);
    list_push(&arena, &request.paths, arena_printf(&arena, "/proc/self/fd/%d", file));
    pool_acquire_core(query.pool);
    (void)scan_request(&arena, &query, &request, &err);
    pool_release_core(query.pool);
    arena_free(&arena);
    pool_destroy(query.pool);
    close(file);
}

enum { CHOICE_BYTES = 3 };

/* The first bytes choose among the options, with the last bit for guessing the layout. The rest is the file. */
static inline void scan_with_choices(const char *format, const Option *choices, size_t count, const uint8_t *data,
                                     size_t size) {
    if (size < CHOICE_BYTES) return;
    Option options[CHOICE_BYTES * 8];
    ReadRequest request = {.format = format, .options.items = options, .guesses_layout = data[CHOICE_BYTES - 1] >> 7};
    for (size_t i = 0; i < count; i++)
        if (data[i / 8] >> i % 8 & 1) options[request.options.count++] = choices[i];
    scan_bytes(request, data + CHOICE_BYTES, size - CHOICE_BYTES);
}
