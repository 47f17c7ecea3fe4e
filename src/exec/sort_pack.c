#include "exec/sort_pack.h"

#include "exec/partition.h"

enum { MIN_ROWS = 1 << 12, MAX_FIELDS = 16, WORD_BITS = 64, PIECE_ROWS = 1 << 10 };

/* One key's share of the word. Nulls are just below the least value, or just above the greatest. */
typedef struct PackedField {
    SortColumn column;
    _Atomic uint64_t least, greatest;
    int bits, dropped_bits;
} PackedField;

typedef struct Packing {
    PackedField fields[MAX_FIELDS];
    uint32_t field_count;
    uint64_t *packed;
} Packing;

static uint32_t read_piece(const PackedField *field, uint32_t first, uint32_t end, uint64_t *words) {
    Vector piece = *field->column.values;
    piece.length = FS_MIN(end - first, (uint32_t)PIECE_ROWS);
    piece.values = (char *)piece.values + first * layout_width(piece.type->layout);
    piece.validity = NULL;
    sort_leading_words((SortColumn){&piece, field->column.descending}, words);
    return piece.length;
}

static FsStatus measure_chunk(void *context, uint32_t first, uint32_t count, FsError *err) {
    PackedField *field = context;
    const uint64_t *validity = field->column.values->validity;
    uint64_t words[PIECE_ROWS], least = UINT64_MAX, greatest = 0;
    for (uint32_t end = first + count; first < end; first += count) {
        count = read_piece(field, first, end, words);
        for (uint32_t i = 0; i < count; i++) {
            if (validity && !bitmap_get(validity, first + i)) continue;
            least = FS_MIN(least, words[i]);
            greatest = FS_MAX(greatest, words[i]);
        }
    }
    for (uint64_t seen = field->least; least < seen && !atomic_compare_exchange_weak(&field->least, &seen, least);)
        continue;
    for (uint64_t seen = field->greatest;
         greatest > seen && !atomic_compare_exchange_weak(&field->greatest, &seen, greatest);)
        continue;
    return FS_OK;
}

static FsStatus pack_chunk(void *context, uint32_t chunk_first, uint32_t chunk_count, FsError *err) {
    const Packing *packing = context;
    uint64_t words[PIECE_ROWS];
    for (uint32_t first = chunk_first, end = first + chunk_count, count = 0; first < end; first += count) {
        uint64_t *restrict packed =
            memset(packing->packed + first, 0, FS_MIN(end - first, (uint32_t)PIECE_ROWS) * sizeof(uint64_t));
        for (const PackedField *field = packing->fields; field < packing->fields + packing->field_count; field++) {
            const uint64_t *validity = field->column.values->validity;
            uint64_t base = field->least - (validity != NULL),
                     null = field->column.nulls_first ? base : field->greatest + 1;
            int bits = field->bits, dropped_bits = field->dropped_bits;
            count = read_piece(field, first, end, words);
            for (uint32_t i = 0; validity && i < count; i++)
                words[i] = bitmap_get(validity, first + i) ? words[i] : null;
            for (size_t i = 0; i < count; i++) packed[i] = packed[i] << bits | (words[i] - base) >> dropped_bits;
        }
    }
    return FS_OK;
}

/* Others have more than one word. */
static bool is_one_word(SortColumn column) {
    Layout layout = column.values->type->layout;
    return layout <= LAYOUT_DOUBLE && layout != LAYOUT_INT128;
}

FsStatus sort_pack_keys(const QueryContext *query, Arena *arena, uint32_t row_count, const SortColumn **columns,
                        uint32_t *column_count, FsError *err) {
    const SortColumn *keys = *columns;
    if (row_count < MIN_ROWS || *column_count == 0 ||
        (!keys[0].values->validity && (*column_count < 2 || !is_one_word(keys[1]))))
        return FS_OK;
    Packing packing = {0};
    uint32_t whole_count = 0;
    for (int room = WORD_BITS - 1;
         room > 0 && whole_count < FS_MIN(*column_count, (uint32_t)MAX_FIELDS) && is_one_word(keys[whole_count]);) {
        PackedField *field = &packing.fields[packing.field_count];
        *field = (PackedField){keys[whole_count], UINT64_MAX};
        FS_TRY(rows_parallel_for(query, row_count, measure_chunk, field, err));
        if (field->least > field->greatest) field->least = field->greatest;
        uint64_t span = field->greatest - field->least;
        if (field->column.values->validity && __builtin_add_overflow(span, 2, &span)) break;
        int needed = span ? WORD_BITS - __builtin_clzll(span) : 0;
        field->bits = FS_MIN(needed, room);
        field->dropped_bits = needed - field->bits;
        room -= field->bits;
        packing.field_count++;
        whole_count += field->dropped_bits == 0;
    }
    if (whole_count == 0) return FS_OK;
    Vector *words = vector_new(arena, &type_long, 0);
    FS_TRY(arena_try_alloc(arena, row_count * sizeof(uint64_t), &packing.packed, err));
    words->values = packing.packed;
    words->length = row_count;
    SortColumn *fewer =
        arena_copy(arena, keys + whole_count - 1, (*column_count -= whole_count - 1) * sizeof(SortColumn));
    fewer[0] = (SortColumn){words};
    *columns = fewer;
    return rows_parallel_for(query, row_count, pack_chunk, &packing, err);
}
