/* Finds marks in two passes on all cores: one flags and counts them, the other numbers them. */
#include "data/compare.h"
#include "exec/window_rows.h"

enum { PIECE_ROWS = 2 * BATCH_ROWS };

typedef struct Marking {
    const WindowRows *rows;
    const SortColumn *keys;
    uint32_t key_count;
    const Marks *coarser;
    const Vector *values; /* if set, the keys are not */
    Marks marks;          /* after the first pass, `before` holds the flags */
    uint32_t *totals;     /* for each piece: its marks, then those before it */
} Marking;

static Extent piece_at(const Marking *job, size_t index) {
    uint32_t first = (uint32_t)index * PIECE_ROWS;
    return (Extent){first, FS_MIN(first + PIECE_ROWS, job->rows->sorted.count)};
}

static void flag_changes(const Marking *job, Extent piece) {
    uint32_t *flags = job->marks.before;
    if (piece.first == 0) flags[piece.first++] = true;
    uint32_t count = piece.end - piece.first;
    const uint32_t *rows = job->rows->sorted.order + piece.first, *coarser = job->coarser ? job->coarser->before : NULL;
    uint8_t equal[PIECE_ROWS];
    memset(equal, true, count);
    for (uint32_t i = 0; coarser && i < count; i++) equal[i] = coarser[piece.first + i] == coarser[piece.first + i + 1];
    Arena scratch = arena_make(job->rows->execution->query->budget);
    for (const SortColumn *key = job->keys; key < job->keys + job->key_count; key++)
        vectors_match(&scratch, key->values, rows - 1, key->values, rows, count, equal);
    arena_free(&scratch);
    for (uint32_t i = 0; i < count; i++) flags[piece.first + i] = !equal[i];
}

static FsStatus flag_piece(void *context, size_t index, FsError *err) {
    const Marking *job = context;
    Extent piece = piece_at(job, index);
    uint32_t *flags = job->marks.before, total = 0;
    if (!job->values) flag_changes(job, piece);
    for (uint32_t position = piece.first; job->values && position < piece.end; position++)
        flags[position] = !vector_is_null(job->values, job->rows->sorted.order[position]);
    for (uint32_t position = piece.first; position < piece.end; position++) total += flags[position];
    job->totals[index] = total;
    return FS_OK;
}

static FsStatus number_piece(void *context, size_t index, FsError *err) {
    const Marking *job = context;
    Extent piece = piece_at(job, index);
    for (uint32_t position = piece.first, next = job->totals[index]; position < piece.end; position++) {
        bool is_marked = job->marks.before[position];
        job->marks.before[position] = next;
        if (is_marked) job->marks.positions[next++] = position;
    }
    return FS_OK;
}

static FsStatus find_marks(Marking job, Marks *out, FsError *err) {
    const SortedRows *sorted = &job.rows->sorted;
    const QueryContext *query = job.rows->execution->query;
    size_t piece_count = ((size_t)sorted->count + PIECE_ROWS - 1) / PIECE_ROWS;
    job.totals = arena_array(sorted->arena, uint32_t, piece_count);
    FS_TRY(arena_try_alloc(sorted->arena, (sorted->count + 1) * sizeof(uint32_t), &job.marks.before, err));
    FS_TRY(query_parallel_for(query, piece_count, flag_piece, &job, err));
    for (size_t i = 0; i < piece_count; i++) {
        uint32_t total = job.totals[i];
        job.totals[i] = job.marks.count;
        job.marks.count += total;
    }
    FS_TRY(arena_try_alloc(sorted->arena, (job.marks.count + 1) * sizeof(uint32_t), &job.marks.positions, err));
    job.marks.before[sorted->count] = job.marks.count;
    job.marks.positions[job.marks.count] = sorted->count;
    *out = job.marks;
    return query_parallel_for(query, piece_count, number_piece, &job, err);
}

FsStatus mark_changes(const WindowRows *rows, const SortColumn *keys, uint32_t key_count, const Marks *coarser,
                      Marks *out, FsError *err) {
    return find_marks((Marking){rows, keys, key_count, coarser}, out, err);
}

FsStatus mark_values(const WindowRows *rows, const Vector *values, Marks *out, FsError *err) {
    *out = rows->every_row;
    return vector_may_have_nulls(values) ? find_marks((Marking){rows, .values = values}, out, err) : FS_OK;
}
