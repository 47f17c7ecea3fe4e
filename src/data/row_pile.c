#include "data/row_pile.h"

#include "data/move.h"

/* A dictionary is copied once for many batches, so it may be somewhat longer than the rows that first bring it. */
enum { OWN_BATCH_ROWS = 128, MAX_ENTRIES_PER_ROW = 32 };

typedef struct KeptDictionary {
    uint64_t source_id;
    const Vector *copy;
} KeptDictionary;

static FsStatus append(VectorBuilder *builder, const Vector *source, const uint32_t *rows, uint32_t count,
                       FsError *err) {
    return rows ? builder_append_rows(builder, source, rows, count, err)
                : builder_append_range(builder, source, 0, count, err);
}

static FsStatus copy_column(RowPile *pile, KeptDictionary *kept, const Vector *source, const uint32_t *rows,
                            uint32_t count, const Vector **out, FsError *err) {
    uint64_t id = source->encoding == ENCODING_DICTIONARY ? source->dictionary->dictionary_id : 0;
    if (id && id != kept->source_id && source->dictionary->length / MAX_ENTRIES_PER_ROW <= count) {
        FS_TRY(vector_copy(pile->arena, source->dictionary, &kept->copy, err));
        ((Vector *)kept->copy)->dictionary_id = vector_new_dictionary_id();
        kept->source_id = id;
    }
    if (id && id == kept->source_id) {
        uint32_t *codes = arena_array(pile->arena, uint32_t, count);
        if (rows)
            values_gather(codes, source->codes, sizeof(*codes), rows, count);
        else
            memcpy(codes, source->codes, count * sizeof(*codes));
        *out = vector_dictionary(pile->arena, kept->copy, codes, count);
        return FS_OK;
    }
    bool is_constant = source->encoding == ENCODING_CONSTANT;
    VectorBuilder *builder = builder_new(pile->arena, source->type);
    FS_TRY(append(builder, source, rows, is_constant ? 1 : count, err));
    builder->vector.bounds = source->bounds;
    *out = is_constant ? vector_constant(pile->arena, &builder->vector, 0, count) : &builder->vector;
    return FS_OK;
}

static Batch *push_batch(RowPile *pile) {
    list_push(pile->arena, &pile->batches, batch_new(pile->arena, 0, pile->schema->field_count));
    return pile->batches.items[pile->batches.count - 1];
}

static FsStatus pack(RowPile *pile, Batch *batch, const uint32_t *rows, uint32_t count, FsError *err) {
    uint32_t width = pile->schema->field_count;
    Batch *last = pile->builders ? pile->batches.items[pile->batches.count - 1] : NULL;
    if (!last || last->row_count + count > BATCH_ROWS) {
        last = push_batch(pile);
        pile->builders = arena_array(pile->arena, VectorBuilder *, width);
        for (uint32_t i = 0; i < width; i++) {
            pile->builders[i] = builder_new(pile->arena, pile->schema->fields[i].type);
            last->columns[i] = &pile->builders[i]->vector;
        }
    }
    last->row_count += count;
    for (uint32_t i = 0; i < width; i++) FS_TRY(append(pile->builders[i], batch_column(batch, i), rows, count, err));
    return FS_OK;
}

FsStatus row_pile_add(RowPile *pile, Batch *batch, const uint32_t *rows, uint32_t count, FsError *err) {
    pile->row_count += count;
    if (count < OWN_BATCH_ROWS) return pack(pile, batch, rows, count, err);
    Batch *copy = push_batch(pile);
    copy->row_count = count;
    pile->builders = NULL;
    if (!pile->dictionaries) pile->dictionaries = arena_new_array(pile->arena, KeptDictionary, copy->column_count);
    for (uint32_t i = 0; i < copy->column_count; i++)
        FS_TRY(copy_column(pile, &pile->dictionaries[i], batch_column(batch, i), rows, count, &copy->columns[i], err));
    return arena_check(pile->arena, err);
}

void row_pile_borrow(RowPile *pile, const RowPile *later) {
    LIST_EACH (batch, later->batches) list_push(pile->arena, &pile->batches, *batch);
    pile->row_count += later->row_count;
    pile->builders = NULL;
}
