/* CASE and `coalesce`. Each branch sees only the rows that reach it, so a guarded division cannot fail. */
#include "data/move.h"
#include "eval/node.h"

typedef struct Branching {
    Batch *whole, *rest;       /* all rows, and those that no branch has taken yet */
    const uint32_t *positions; /* of `rest` in `whole` */
    LIST_OF(VectorPiece) pieces;
} Branching;

typedef struct RowSet {
    uint32_t *rows, *positions;
    uint32_t count;
} RowSet;

static RowSet rows_of(const Branching *branching, const uint64_t *bits) {
    Arena *arena = branching->whole->arena;
    RowSet set = {arena_array(arena, uint32_t, branching->rest->row_count)};
    set.count = bitmap_to_rows(set.rows, bits, branching->rest->row_count);
    set.positions = arena_array(arena, uint32_t, set.count);
    values_gather(set.positions, branching->positions, sizeof(uint32_t), set.rows, set.count);
    return set;
}

/* Gives the rows `taken` (NULL: all that remain) the value of `node`, or their part of `computed` if that is set. */
static FsStatus take_rows(Evaluator *evaluator, Branching *branching, const uint64_t *taken, Node *node,
                          const Vector *computed, FsError *err) {
    Arena *arena = branching->whole->arena;
    Batch *rest = branching->rest;
    RowSet set = taken ? rows_of(branching, taken) : (RowSet){.count = rest->row_count};
    if (set.count == 0) return FS_OK;
    bool takes_all = set.count == rest->row_count;
    VectorPiece piece = {computed, takes_all ? branching->positions : set.positions};
    if (!computed)
        FS_TRY(node_evaluate(evaluator, node, takes_all ? rest : batch_select(rest, set.rows, set.count), &piece.values,
                             err));
    else if (!takes_all)
        piece.values = vector_take(arena, computed, set.rows, set.count);
    list_push(arena, &branching->pieces, piece);
    branching->rest = NULL;
    if (takes_all) return FS_OK;

    uint64_t *left = arena_array(arena, uint64_t, bitmap_words(rest->row_count));
    for (size_t word = 0; word < bitmap_words(rest->row_count); word++) left[word] = ~taken[word];
    branching->rest = rest;
    set = rows_of(branching, left);
    branching->rest = batch_select(branching->whole, set.positions, set.count);
    branching->positions = set.positions;
    return FS_OK;
}

FsStatus branches_evaluate(Evaluator *evaluator, Node *node, Batch *batch, const Vector **out, FsError *err) {
    uint32_t *positions = arena_array(batch->arena, uint32_t, batch->row_count);
    rows_fill_sequence(positions, 0, batch->row_count);
    Branching branching = {batch, batch, positions};
    for (uint32_t i = 0; branching.rest && i < node->arg_count; i++) {
        uint64_t *taken = NULL;
        const Vector *computed = NULL;
        bool is_last = i + 1 == node->arg_count;
        if (!is_last && node->expr->kind == EXPR_CASE) {
            FS_TRY(truth_evaluate(evaluator, &node->args[i++], branching.rest, &taken, err));
        } else if (!is_last) {
            FS_TRY(node_evaluate(evaluator, &node->args[i], branching.rest, &computed, err));
            taken = vector_validity(batch->arena, computed);
        }
        FS_TRY(take_rows(evaluator, &branching, taken, &node->args[i], computed, err));
    }
    if (branching.pieces.count == 1 && branching.pieces.items[0].values->length == batch->row_count) {
        *out = branching.pieces.items[0].values;
        return FS_OK;
    }
    return vector_assemble(batch->arena, node->expr->type, batch->row_count, branching.pieces.items,
                           branching.pieces.count, out, err);
}
