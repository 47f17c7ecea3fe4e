/* Each worker keeps, for each partition, the `limit` smallest leading words of the sort key that it has seen. A row
 * with a larger word than all of them has that many rows before it. */
#include "exec/rank_filter.h"

#include "data/grouper.h"
#include "eval/typed_window.h"
#include "exec/sort_order.h"
#include "functions/window.h"
#include "plan/expr_tools.h"

enum { MAX_LIMIT = 256, MAX_WORDS = 1 << 20 };

typedef struct RankFilter {
    Operator op;
    ExprList exprs, input; /* the partition's keys, then the first sort key */
    const Expr *sort_key;
    uint32_t limit;
    bool is_dense;
} RankFilter;

typedef struct Leaders {
    Evaluator *evaluator;
    Grouper *grouper;
    uint64_t *words; /* `limit` for each partition, largest first */
    size_t word_count;
} Leaders;

static FsStatus open_filter(Operator *op, void *state, Worker *worker, FsError *err) {
    const RankFilter *filter = (RankFilter *)op;
    Leaders *leaders = state;
    const Type **types = arena_array(worker->arena, const Type *, filter->exprs.count);
    for (uint32_t i = 0; i < filter->exprs.count; i++) types[i] = filter->exprs.items[i]->type;
    leaders->grouper = grouper_new(worker->arena, types, filter->exprs.count - 1);
    return worker_evaluator(worker, filter->exprs, filter->input, &leaders->evaluator, err);
}

static FsStatus make_room(Leaders *leaders, Arena *arena, size_t word_count, FsError *err) {
    if (word_count <= leaders->word_count) return FS_OK;
    size_t old_bytes = leaders->word_count * sizeof(uint64_t);
    leaders->word_count = next_power_of_two(word_count);
    FS_TRY(arena_try_grow(arena, &leaders->words, old_bytes, leaders->word_count * sizeof(uint64_t), err));
    memset((char *)leaders->words + old_bytes, 0xFF, leaders->word_count * sizeof(uint64_t) - old_bytes);
    return FS_OK;
}

/* Puts a word that is below the largest in its place. */
static void admit(const RankFilter *filter, uint64_t *words, uint64_t word) {
    uint32_t place = 0;
    for (uint32_t step = (uint32_t)next_power_of_two(filter->limit) / 2; step > 0; step /= 2)
        if (place + step < filter->limit && words[place + step] >= word) place += step;
    if (filter->is_dense && words[place] == word) return;
    memmove(words, words + 1, place * sizeof(*words));
    words[place] = word;
}

static FsStatus push(Operator *op, void *state, Worker *worker, Batch *batch, FsError *err) {
    const RankFilter *filter = (RankFilter *)op;
    Leaders *leaders = state;
    Arena *scratch = worker->scratch;
    uint32_t count = batch->row_count, key_count = filter->exprs.count - 1;
    if (leaders->word_count > MAX_WORDS / 2)
        return operator_emit(op, worker, batch, err); /* too many partitions to pay */
    const Vector **values = arena_array(scratch, const Vector *, key_count + 1);
    evaluator_start_morsel(leaders->evaluator, worker->partition);
    for (uint32_t i = 0; i <= key_count; i++) FS_TRY(evaluator_run(leaders->evaluator, i, batch, &values[i], err));
    uint32_t *partitions = arena_new_array(scratch, uint32_t, count);
    if (key_count > 0) FS_TRY(grouper_assign(leaders->grouper, scratch, values, count, partitions, err));
    FS_TRY(make_room(leaders, worker->arena, (size_t)FS_MAX(leaders->grouper->table->count, 1) * filter->limit, err));

    uint64_t *words = arena_array(scratch, uint64_t, count);
    sort_leading_words((SortColumn){vector_flatten(scratch, values[key_count]), filter->sort_key->descending,
                                    filter->sort_key->nulls_first},
                       words);
    uint32_t *kept = partitions, kept_count = 0;
    for (uint32_t row = 0; row < count; row++) {
        uint64_t *best = leaders->words + (size_t)partitions[row] * filter->limit;
        if (words[row] > *best) continue;
        if (words[row] < *best) admit(filter, best, words[row]);
        kept[kept_count++] = row;
    }
    return operator_emit(op, worker, batch_select(batch, kept, kept_count), err);
}

void stream_filter_ranks(Stream *stream, const Expr *window, int64_t limit) {
    static const OperatorOps ops = {sizeof(Leaders), open_filter, push};
    Arena *arena = stream->execution->arena;
    ExprList order = window_order(window), partition = window_partition(window), exprs = {0};
    if (limit > MAX_LIMIT || order.count == 0) return;
    LIST_EACH (key, partition) list_push(arena, &exprs, expr_unaliased(*key));
    list_push(arena, &exprs, order.items[0]->args.items[0]);
    LIST_EACH (expr, exprs)
        if (!expr_is_deterministic(*expr)) return;
    RankFilter *filter = arena_new(arena, RankFilter);
    *filter = (RankFilter){.exprs = exprs,
                           .input = stream->columns,
                           .sort_key = order.items[0],
                           .limit = (uint32_t)limit,
                           .is_dense = window->function->window_rule->method == WINDOW_DENSE_RANK};
    stream_append(stream, &filter->op, &ops);
}
