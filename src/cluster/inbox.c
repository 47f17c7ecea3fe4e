#include <inttypes.h>
#include <stdlib.h>

#include "cluster/parcel.h"
#include "data/packed.h"
#include "io/compression.h"
#include "io/spill_file.h"

typedef struct Stored {
    ParcelHeader header;
    uint64_t offset, size_bytes;
} Stored;

typedef LIST_OF(Stored) StoredList;

struct Inbox {
    Arena *arena;
    const QueryContext *query;
    SpillFile *file; /* made for the first parcel */
    StoredList parcels;
};

Inbox *inbox_new(Arena *arena, const QueryContext *query) {
    return arena_copy(arena, &(Inbox){arena, query}, sizeof(Inbox));
}

FsStatus inbox_add(Inbox *inbox, Bytes parcel, FsError *err) {
    if (!inbox->file) FS_TRY(spill_file_create(inbox->arena, inbox->query->spill_folders, &inbox->file, err));
    Stored stored = {.size_bytes = parcel.size - sizeof(ParcelHeader)};
    memcpy(&stored.header, parcel.data, sizeof(ParcelHeader));
    Bytes contents = {parcel.data + sizeof(ParcelHeader), stored.size_bytes};
    FS_TRY(spill_file_append(inbox->file, contents, &stored.offset, err));
    list_push(inbox->arena, &inbox->parcels, stored);
    return arena_check(inbox->arena, err);
}

typedef struct ParcelScan {
    Scan scan;
    const SpillFile *file;
    ExprList columns;
    StoredList parcels;
    IndexList ends; /* of each morsel's parcels */
} ParcelScan;

typedef struct Cursor {
    const ParcelScan *scan;
    Arena *arena; /* of the current parcel */
    uint32_t next, end;
    Batch *rows;
    uint32_t next_row;
} Cursor;

static FsStatus open_cursor(Scan *scan, Arena *arena, void **out, FsError *err) {
    *out = arena_copy(arena, &(Cursor){(ParcelScan *)scan, arena_child(arena)}, sizeof(Cursor));
    return FS_OK;
}

static FsStatus start_morsel(void *state, uint32_t morsel, FsError *err) {
    Cursor *cursor = state;
    const uint32_t *ends = cursor->scan->ends.items;
    *cursor = (Cursor){cursor->scan, cursor->arena, morsel > 0 ? ends[morsel - 1] : 0, ends[morsel]};
    return FS_OK;
}

static FsStatus open_parcel(Cursor *cursor, const Stored *stored, FsError *err) {
    Arena *arena = cursor->arena;
    ExprList columns = cursor->scan->columns;
    char *compressed, *plain;
    arena_reset(arena);
    FS_TRY(arena_try_alloc(arena, stored->size_bytes, (void *)&compressed, err));
    FS_TRY(arena_try_alloc(arena, stored->header.plain_bytes, (void *)&plain, err));
    FS_TRY(spill_file_read(cursor->scan->file, stored->offset, compressed, stored->size_bytes, err));
    if (stored->header.plain_bytes > 0)
        FS_TRY(decompress_block(&(Decompressor){arena}, CODEC_LZ4, (Bytes){compressed, stored->size_bytes}, plain,
                                stored->header.plain_bytes, err));
    cursor->rows = batch_new(arena, stored->header.row_count, columns.count);
    cursor->next_row = 0;
    for (uint32_t i = 0; i < columns.count; i++)
        cursor->rows->columns[i] = vector_unpack(arena, columns.items[i]->type, stored->header.row_count, &plain);
    return FS_OK;
}

static FsStatus next_batch(void *state, Arena *scratch, Batch **out, FsError *err) {
    Cursor *cursor = state;
    *out = NULL;
    if (!cursor->rows || cursor->next_row == cursor->rows->row_count) {
        if (cursor->next == cursor->end) return FS_OK;
        FS_TRY(open_parcel(cursor, &cursor->scan->parcels.items[cursor->next++], err));
    }
    uint32_t count = FS_MIN(cursor->rows->row_count - cursor->next_row, (uint32_t)BATCH_ROWS);
    *out = batch_slice(scratch, cursor->rows, cursor->next_row, count);
    cursor->next_row += count;
    return FS_OK;
}

static bool is_selected(const Selection *selection, const ParcelHeader *header) {
    return header->stage == selection->stage && numbers_hold(selection->buckets, header->bucket) &&
           (header->is_in_own_slot ? numbers_hold(selection->own_slots, header->task) : selection->has_bucket_slots);
}

static int compare_parcels(const void *left, const void *right) {
    const ParcelHeader *a = left, *b = right;
    if (a->bucket != b->bucket) return a->bucket < b->bucket ? -1 : 1;
    if (a->task != b->task) return a->task < b->task ? -1 : 1;
    return (a->sequence > b->sequence) - (a->sequence < b->sequence);
}

static void cut_by_bucket(Arena *arena, ParcelScan *scan, Numbers buckets) {
    for (uint32_t bucket = buckets.first, end = 0; bucket < buckets.end; bucket++) {
        while (end < scan->parcels.count && scan->parcels.items[end].header.bucket == bucket) end++;
        list_push(arena, &scan->ends, end);
    }
}

static void cut_by_size(Arena *arena, ParcelScan *scan) {
    for (uint32_t end = 1, row_count = 0; end <= scan->parcels.count; end++) {
        row_count += scan->parcels.items[end - 1].header.row_count;
        if (row_count < MORSEL_ROWS && end < scan->parcels.count) continue;
        list_push(arena, &scan->ends, end);
        row_count = 0;
    }
}

FsStatus inbox_scan(Inbox *inbox, const Selection *selection, ExprList columns, Scan **out, FsError *err) {
    static const ScanOps ops = {open_cursor, start_morsel, next_batch};
    Arena *arena = inbox->arena;
    ParcelScan *scan = arena_new(arena, ParcelScan);
    *scan = (ParcelScan){{&ops}, inbox->file, columns};
    LIST_EACH (stored, inbox->parcels) {
        if (!is_selected(selection, &stored->header)) continue;
        list_push(arena, &scan->parcels, *stored);
        scan->scan.row_count += stored->header.row_count;
    }
    if (scan->scan.row_count != selection->row_count)
        return fs_fail(err, "CLUSTER_JOB_FAILED",
                       "A task that Spark ran again gave other rows: %" PRIu64 " arrived in place of %" PRIu64
                       ". Its input has changed, or it calls a function that does not repeat its results.",
                       scan->scan.row_count, selection->row_count);
    if (scan->parcels.count > 0) qsort(scan->parcels.items, scan->parcels.count, sizeof(Stored), compare_parcels);
    if (selection->is_partitioned)
        cut_by_bucket(arena, scan, selection->buckets);
    else
        cut_by_size(arena, scan);
    scan->scan.morsel_count = scan->ends.count;
    *out = &scan->scan;
    return FS_OK;
}
