#include "exec/sources.h"

#include "base/cpu.h"

enum { MAX_RANGE_MORSELS = 1 << 16 };

/* Consecutive positions in one batch or in a range. */
typedef struct Piece {
    Batch *batch;
    uint64_t next, end;
} Piece;

typedef struct MemoryScan {
    Scan scan;
    LIST_OF(Piece) pieces; /* one for each morsel */
    const uint32_t *rows;
    int64_t start, step;
} MemoryScan;

typedef struct Cursor {
    const MemoryScan *scan;
    Piece piece;
} Cursor;

static FsStatus open_cursor(Scan *scan, Arena *arena, void **out, FsError *err) {
    Cursor *cursor = *out = arena_new(arena, Cursor);
    cursor->scan = (MemoryScan *)scan;
    return FS_OK;
}

static FsStatus start_morsel(void *state, uint32_t morsel, FsError *err) {
    Cursor *cursor = state;
    cursor->piece = cursor->scan->pieces.items[morsel];
    return FS_OK;
}

FS_KERNEL(void, fill_steps, (uint64_t *restrict out, uint64_t first, uint64_t step, size_t count),
          (out, first, step, count)) {
    for (size_t i = 0; i < count; i++, first += step) out[i] = first;
}

static Batch *range_batch(const MemoryScan *scan, Arena *scratch, uint64_t position, uint32_t count) {
    Vector *ids = vector_new(scratch, &type_long, count);
    fill_steps(ids->values, (uint64_t)scan->start + position * (uint64_t)scan->step, (uint64_t)scan->step, count);
    int64_t first = *(int64_t *)ids->values, last = ((int64_t *)ids->values)[count - 1];
    ids->bounds = (Bounds){true, FS_MIN(first, last), FS_MAX(first, last)};
    Batch *batch = batch_new(scratch, count, 1);
    batch->columns[0] = ids;
    return batch;
}

static FsStatus next_batch(void *state, Arena *scratch, Batch **out, FsError *err) {
    Cursor *cursor = state;
    Piece *piece = &cursor->piece;
    uint32_t count = (uint32_t)FS_MIN(piece->end - piece->next, BATCH_ROWS);
    if (count == 0) {
        *out = NULL;
    } else if (!piece->batch) {
        *out = range_batch(cursor->scan, scratch, piece->next, count);
    } else if (cursor->scan->rows) {
        *out = batch_select(batch_slice(scratch, piece->batch, 0, piece->batch->row_count),
                            cursor->scan->rows + piece->next, count);
    } else {
        *out = batch_slice(scratch, piece->batch, (uint32_t)piece->next, count);
    }
    piece->next += count;
    return FS_OK;
}

static MemoryScan *scan_new(Arena *arena) {
    static const ScanOps ops = {open_cursor, start_morsel, next_batch};
    MemoryScan *scan = arena_new(arena, MemoryScan);
    scan->scan.ops = &ops;
    return scan;
}

static Scan *add_morsels(Arena *arena, MemoryScan *scan, Batch *batch, uint64_t row_count, uint64_t morsel_rows) {
    for (uint64_t next = 0, size; next < row_count; next += size) {
        size = FS_MIN(row_count - next, morsel_rows);
        list_push(arena, &scan->pieces, (Piece){batch, next, next + size});
    }
    scan->scan.morsel_count = scan->pieces.count;
    scan->scan.row_count += row_count;
    return &scan->scan;
}

Scan *scan_batches(Arena *arena, BatchList batches) {
    MemoryScan *scan = scan_new(arena);
    LIST_EACH (batch, batches) add_morsels(arena, scan, *batch, (*batch)->row_count, MORSEL_ROWS);
    return &scan->scan;
}

Scan *scan_rows(Arena *arena, Batch *batch, const uint32_t *rows, uint32_t count) {
    MemoryScan *scan = scan_new(arena);
    scan->rows = rows;
    return add_morsels(arena, scan, batch, count, MORSEL_ROWS);
}

Scan *scan_partitions(Arena *arena, Batch *batch, const uint32_t *rows, const uint32_t *starts, uint32_t count) {
    MemoryScan *scan = scan_new(arena);
    scan->rows = rows;
    for (uint32_t i = 0; i < count; i++) list_push(arena, &scan->pieces, (Piece){batch, starts[i], starts[i + 1]});
    scan->scan.morsel_count = count;
    scan->scan.row_count = starts[count];
    return &scan->scan;
}

Scan *scan_range(Arena *arena, int64_t start, int64_t end, int64_t step, uint32_t partition_count) {
    MemoryScan *scan = scan_new(arena);
    scan->start = start;
    scan->step = step;
    uint64_t count = range_row_count(start, end, step);
    if (partition_count == 0)
        return add_morsels(arena, scan, NULL, count, FS_MAX(MORSEL_ROWS, count / MAX_RANGE_MORSELS));
    for (UInt128 i = 0; i < partition_count; i++)
        list_push(
            arena, &scan->pieces,
            (Piece){NULL, (uint64_t)(i * count / partition_count), (uint64_t)((i + 1) * count / partition_count)});
    scan->scan.morsel_count = partition_count;
    scan->scan.row_count = count;
    return &scan->scan;
}
