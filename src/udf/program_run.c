#include "base/nesting.h"
#include "data/elements.h"
#include "data/move.h"
#include "udf/program.h"

struct ProgramRunner {
    Arena *arena;
    const QueryContext *query;
    const Program *program;
    Evaluator **evaluators; /* for each block, made when a row first reaches it */
};

/* What has become of the rows that entered a tree. */
typedef struct Fates {
    Outcome outcome;
    uint8_t *is_unsure;
} Fates;

ProgramRunner *program_runner_new(Arena *arena, const QueryContext *query, const Program *program) {
    ProgramRunner *runner = arena_new(arena, ProgramRunner);
    *runner = (ProgramRunner){arena, query, program, arena_new_array(arena, Evaluator *, program->block_count)};
    return runner;
}

static FsStatus run_tree(ProgramRunner *runner, const Block *root, Batch *batch, Outcome *out, FsError *err);

/* An array with an unsure element is null. */
static FsStatus run_loop(ProgramRunner *runner, const Block *body, const Type *type, Batch *batch,
                         const Vector **arrays, FsError *err) {
    Arena *arena = batch->arena;
    const Vector *input;
    FS_TRY(vector_compact(arena, *arrays, &input, err));
    uint32_t count = element_count(input), kept_count = 0;
    const uint32_t *owners = element_rows(arena, input);
    Batch earlier = *batch;
    earlier.column_count = body->columns.count - body->steps.count - 1;
    Batch *elements = batch_extend(arena_copy(arena, &earlier, sizeof(earlier)), owners, count, 1);
    elements->columns[earlier.column_count] = input->children[0];
    Outcome outcome = {0};
    if (count > 0) FS_TRY(run_tree(runner, body, elements, &outcome, err));

    uint8_t *is_kept = arena_zalloc(arena, count);
    LIST_EACH (piece, outcome.pieces)
        for (uint32_t i = 0; i < piece->values->length; i++) is_kept[piece->rows[i]] = 1;
    Vector *mapped = vector_new(arena, type, batch->row_count);
    uint32_t *kept = arena_array(arena, uint32_t, count);
    for (uint32_t row = 0, element = 0; row < batch->row_count; row++) {
        uint32_t first = kept_count;
        for (; element < count && owners[element] == row; element++)
            if (is_kept[element]) kept[kept_count++] = element;
        ((Span *)mapped->values)[row] = (Span){first, kept_count - first};
    }
    for (uint32_t i = 0; i < outcome.unsure_count; i++) vector_set_null(arena, mapped, owners[outcome.unsure[i]]);
    const Vector *values;
    FS_TRY(
        vector_assemble(arena, type->fields[0].type, count, outcome.pieces.items, outcome.pieces.count, &values, err));
    values = vector_take(arena, values, kept, kept_count);
    mapped->children = arena_copy(arena, (const void *)&values, sizeof(const Vector *));
    *arrays = mapped;
    return FS_OK;
}

/* `*sure` is NULL if all rows are. */
static FsStatus run_steps(ProgramRunner *runner, const Block *block, Batch *batch, uint64_t **sure, const Vector **last,
                          FsError *err) {
    Evaluator **evaluator = &runner->evaluators[block->number];
    if (!*evaluator) FS_TRY(evaluator_new(runner->arena, runner->query, block->exprs, block->columns, evaluator, err));
    for (uint32_t i = 0; i < block->steps.count; i++) {
        const Step *step = &block->steps.items[i];
        uint32_t position = batch->column_count - block->steps.count + i;
        const Vector *values;
        FS_TRY(evaluator_run(*evaluator, i, batch, &values, err));
        if (step->loop) FS_TRY(run_loop(runner, step->loop, block->columns.items[position]->type, batch, &values, err));
        batch->columns[position] = values;
        if (!step->may_be_null)
            *sure = bitmap_and(batch->arena, *sure, vector_validity(batch->arena, values), batch->row_count);
    }
    return block->exprs.count > block->steps.count ? evaluator_run(*evaluator, block->steps.count, batch, last, err)
                                                   : FS_OK;
}

/* Some of a batch's rows, with their numbers among those that entered the tree. */
typedef struct Share {
    const uint32_t *rows; /* NULL: all */
    const uint32_t *origins;
    uint32_t count;
} Share;

static Share share_of(Arena *arena, Share whole, const uint64_t *chosen) {
    uint32_t count = chosen ? (uint32_t)bitmap_count(chosen, whole.count) : whole.count;
    if (count == whole.count || count == 0) return (Share){NULL, whole.origins, count};
    uint32_t *rows = arena_array(arena, uint32_t, whole.count), *origins = arena_array(arena, uint32_t, count);
    bitmap_to_rows(rows, chosen, whole.count);
    values_gather(origins, whole.origins, sizeof(*origins), rows, count);
    return (Share){rows, origins, count};
}

static uint64_t *bits_except(Arena *arena, const uint64_t *among, const uint64_t *excepted, uint32_t count) {
    uint64_t *bits = arena_array(arena, uint64_t, bitmap_words(count));
    for (size_t i = 0; i < bitmap_words(count); i++) bits[i] = (among ? among[i] : UINT64_MAX) & ~excepted[i];
    return bits;
}

static void mark_unsure(Arena *arena, Fates *fates, Share share, uint32_t total) {
    if (share.count > 0 && !fates->is_unsure) fates->is_unsure = arena_zalloc(arena, total);
    for (uint32_t i = 0; i < share.count; i++) fates->is_unsure[share.origins[i]] = 1;
}

static FsStatus run_block(ProgramRunner *runner, const Block *block, Batch *input, Share share, uint32_t total,
                          Fates *fates, FsError *err) {
    if (share.count == 0) return FS_OK;
    FS_TRY(nesting_check(0, err));
    Arena *arena = input->arena;
    Batch *batch = batch_extend(input, share.rows, share.count, block->steps.count);
    uint64_t *sure = NULL;
    const Vector *last = NULL;
    if (block->end == END_INTERPRET || run_steps(runner, block, batch, &sure, &last, err) != FS_OK) {
        mark_unsure(arena, fates, share, total);
        return block->end != END_INTERPRET && error_is_fatal(err) ? FS_FAILED : FS_OK;
    }
    if (sure) mark_unsure(arena, fates, share_of(arena, share, bits_except(arena, NULL, sure, share.count)), total);
    if (block->end == END_RETURN) {
        Share done = share_of(arena, share, sure);
        if (done.count > 0)
            list_push(arena, &fates->outcome.pieces,
                      (VectorPiece){done.rows ? vector_take(arena, last, done.rows, done.count) : last, done.origins});
    } else if (block->end == END_BRANCH) {
        uint64_t *is_true = arena_array(arena, uint64_t, bitmap_words(share.count));
        bitmap_from_bytes(is_true, vector_flatten(arena, last)->values, share.count);
        const uint64_t *chosen[] = {bits_except(arena, sure, is_true, share.count),
                                    bitmap_and(arena, is_true, sure, share.count)};
        for (int truth = 0; truth < 2; truth++)
            FS_TRY(run_block(runner, block->branches[truth], batch, share_of(arena, share, chosen[truth]), total, fates,
                             err));
    }
    return FS_OK;
}

static FsStatus run_tree(ProgramRunner *runner, const Block *root, Batch *batch, Outcome *out, FsError *err) {
    uint32_t count = batch->row_count, *origins = arena_array(batch->arena, uint32_t, count);
    rows_fill_sequence(origins, 0, count);
    Fates fates = {0};
    FS_TRY(run_block(runner, root, batch, (Share){NULL, origins, count}, count, &fates, err));
    *out = fates.outcome;
    if (fates.is_unsure) out->unsure = arena_array(batch->arena, uint32_t, count);
    for (uint32_t row = 0; fates.is_unsure && row < count; row++)
        if (fates.is_unsure[row]) out->unsure[out->unsure_count++] = row;
    return FS_OK;
}

FsStatus program_run(ProgramRunner *runner, Batch *args, Outcome *out, FsError *err) {
    return run_tree(runner, runner->program->root, args, out, err);
}
