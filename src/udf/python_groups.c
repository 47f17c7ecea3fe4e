#include "udf/python_groups.h"

#include "data/builder.h"

/* Work is counted in rows, and a call costs as much as many. Messages are cut by the data alone, so results repeat. */
enum { CALL_WORK = 1000, MOST_MESSAGE_WORK = 256 << 10, FEWEST_MESSAGES = 32 };

typedef struct Share {
    Batch *args; /* with an arena of its own */
    const Vector *result;
} Share;

typedef struct Job {
    const PythonCaller *caller;
    uint32_t morsel;
    LIST_OF(Share) shares;
} Job;

static uint64_t work_of(Batch *args, uint32_t group) {
    uint64_t work = CALL_WORK;
    for (uint32_t i = 0; i < args->column_count; i++) {
        uint32_t row = group;
        const Vector *flat = vector_locate(batch_column(args, i), &row);
        if (flat->type->kind == TYPE_ARRAY && !vector_is_null(flat, row))
            work += ((const Span *)flat->values)[row].length;
    }
    return work;
}

static FsStatus run_share(void *context, size_t index, FsError *err) {
    const Job *job = context;
    Share *share = &job->shares.items[index];
    Arena arena = arena_make(share->args->arena->budget);
    FsStatus status =
        python_caller_run(python_caller_clone(&arena, job->caller), share->args, job->morsel, &share->result, err);
    arena_free(&arena);
    return status;
}

FsStatus python_groups_run(PythonCaller *caller, const QueryContext *query, Batch *args, uint32_t morsel,
                           const Vector **out, FsError *err) {
    Job job = {caller, morsel};
    uint64_t total = 0, work = 0;
    for (uint32_t group = 0; group < args->row_count; group++) total += work_of(args, group);
    for (uint32_t first = 0, end = 1; end <= args->row_count; end++) {
        work += work_of(args, end - 1);
        if (work < FS_MIN(total / FEWEST_MESSAGES, MOST_MESSAGE_WORK) && end < args->row_count) continue;
        list_push(args->arena, &job.shares, (Share){batch_slice(arena_child(args->arena), args, first, end - first)});
        first = end;
        work = 0;
    }
    FS_TRY(query_parallel_for(query, job.shares.count, run_share, &job, err));
    VectorBuilder *whole = builder_new(args->arena, job.shares.items[0].result->type);
    LIST_EACH (share, job.shares) {
        FS_TRY(builder_append_range(whole, share->result, 0, share->result->length, err));
        arena_free(share->args->arena);
    }
    *out = &whole->vector;
    return FS_OK;
}
