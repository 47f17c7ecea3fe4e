#include "formats/parquet/nested.h"

#include "base/nesting.h"
#include "data/batch.h"
#include "data/builder.h"
#include "formats/parquet/shredding.h"

static FsStatus fail_levels(FsError *err) { return read_fail(err, "Its levels do not describe the rows."); }

void leaf_start(LeafReader *reader, const Leaf *leaf, const ColumnChunk *chunk) {
    column_start(&reader->column, leaf, chunk);
    reader->next_row = reader->next_entry = 0;
    reader->repetition_position = reader->repetition_count = 0;
}

static FsStatus read_ahead(LeafReader *reader, FsError *err) {
    ColumnReader *column = &reader->column;
    uint32_t available;
    FS_TRY(column_seek(column, reader->next_entry, &available, err));
    if (!reader->repetitions) reader->repetitions = arena_array(column->loader->arena, uint32_t, BATCH_ROWS);
    reader->repetition_position = 0;
    reader->repetition_count = FS_MIN(available, (uint32_t)BATCH_ROWS);
    if (column->leaf->repetition_level > 0)
        return column_read_repetitions(column, reader->repetitions, reader->repetition_count, err);
    memset(reader->repetitions, 0, reader->repetition_count * sizeof(uint32_t));
    return FS_OK;
}

/* Passes entries of one page that belong to rows before `end_row`. There are none once those rows are whole. */
static FsStatus pass_entries(LeafReader *reader, uint64_t end_row, const uint32_t **levels, uint32_t *count,
                             FsError *err) {
    *count = 0;
    if (reader->next_entry == reader->column.chunk->entry_count)
        return reader->next_row == end_row ? FS_OK : fail_levels(err);
    if (reader->repetition_position == reader->repetition_count) FS_TRY(read_ahead(reader, err));
    const uint32_t *next = reader->repetitions + reader->repetition_position;
    if (reader->next_entry == 0 && next[0] != 0) return fail_levels(err);
    uint32_t passed = 0, available = reader->repetition_count - reader->repetition_position;
    uint64_t row = reader->next_row;
    for (; passed < available && (row < end_row || next[passed] != 0); passed++) row += next[passed] == 0;
    reader->next_row = row;
    reader->next_entry += passed;
    reader->repetition_position += passed;
    *levels = next;
    *count = passed;
    return FS_OK;
}

FsStatus leaf_read_rows(LeafReader *reader, Arena *scratch, uint64_t first_row, uint32_t row_count, LeafEntries *out,
                        FsError *err) {
    const Leaf *leaf = reader->column.leaf;
    if (leaf->repetition_level == 0 && reader->next_row < first_row) {
        reader->next_row = reader->next_entry = first_row;
        reader->repetition_position = reader->repetition_count;
    }
    const uint32_t *levels;
    uint32_t count;
    do FS_TRY(pass_entries(reader, first_row, &levels, &count, err));
    while (count > 0);

    VectorBuilder *values = builder_new(scratch, leaf->conversion.to);
    Buffer definitions = {0}, repetitions = {0};
    for (size_t total = 0;; total += count) {
        FS_TRY(pass_entries(reader, first_row + row_count, &levels, &count, err));
        if (count == 0) break;
        FS_TRY(buffer_reserve(scratch, &definitions, total + count, err));
        FS_TRY(buffer_reserve(scratch, &repetitions, total + count, err));
        for (size_t i = 0; i < count; i++) repetitions.data[total + i] = (char)levels[i];
        const Vector *piece;
        FS_TRY(column_read(&reader->column, scratch, reader->next_entry - count, count,
                           (uint8_t *)definitions.data + total, &piece, err));
        FS_TRY(builder_append_range(values, piece, 0, count, err));
    }
    *out = (LeafEntries){&values->vector, (const uint8_t *)definitions.data, (const uint8_t *)repetitions.data};
    return FS_OK;
}

/* The rows of one vector in the tree: the elements of the nearest enclosing list, or else the rows of the batch. */
typedef struct Slots {
    uint8_t definition, repetition;
    uint32_t count;
} Slots;

static bool starts_slot(const LeafEntries *entries, size_t entry, Slots slots) {
    return (entries->repetitions[entry] <= slots.repetition) & (entries->definitions[entry] >= slots.definition);
}

/* The entry at which each slot starts. Every leaf must agree on how many there are. */
static FsStatus find_slots(Arena *scratch, const LeafEntries *entries, Slots slots, const uint32_t **out,
                           FsError *err) {
    uint32_t length = entries->values->length, *starts = arena_array(scratch, uint32_t, length);
    uint8_t *restrict is_start = arena_alloc(scratch, length);
    uint64_t *bits = arena_array(scratch, uint64_t, bitmap_words(length));
    LeafEntries own = *entries;
    for (size_t entry = 0; entry < length; entry++) is_start[entry] = starts_slot(&own, entry, slots);
    bitmap_from_bytes(bits, is_start, length);
    uint32_t count = bitmap_to_rows(starts, bits, length);
    *out = starts;
    return count == slots.count ? FS_OK : fail_levels(err);
}

/* Sets each list's span, and returns the number of elements. */
static uint32_t measure_lists(Arena *scratch, Vector *lists, const LeafEntries *entries, const uint32_t *starts,
                              Slots elements) {
    uint32_t count = entries->values->length, *before = arena_array(scratch, uint32_t, (size_t)count + 1), total = 0;
    for (uint32_t entry = 0; entry < count; entry++) {
        before[entry] = total;
        total += starts_slot(entries, entry, elements);
    }
    before[count] = total;
    for (uint32_t slot = 0, first = 0, end; slot < lists->length; slot++, first = end) {
        end = before[slot + 1 < lists->length ? starts[slot + 1] : count];
        ((Span *)lists->values)[slot] = (Span){first, end - first};
    }
    return lists->length > 0 ? total : 0;
}

static FsStatus assemble(Arena *scratch, const Binding *binding, const LeafEntries *leaves, Slots slots,
                         const Vector **out, FsError *err) {
    FS_TRY(nesting_check(0, err));
    if (binding->kind == BINDING_MISSING) {
        *out = vector_new_nulls(scratch, binding->type, slots.count);
        return FS_OK;
    }
    const LeafEntries *entries = &leaves[binding->first_leaf];
    const uint32_t *starts;
    FS_TRY(find_slots(scratch, entries, slots, &starts, err));
    if (binding->kind == BINDING_LEAF) {
        const Vector *values = entries->values;
        *out = values->length == slots.count ? values : vector_take(scratch, values, starts, slots.count);
        return FS_OK;
    }
    Vector *vector = vector_new(scratch, binding->type, slots.count);
    for (uint32_t slot = 0; slot < slots.count; slot++)
        if (entries->definitions[starts[slot]] < binding->definition_level) vector_set_null(scratch, vector, slot);
    if (binding->type->layout == LAYOUT_LIST) {
        slots = (Slots){binding->element_definition, binding->element_repetition};
        slots.count = measure_lists(scratch, vector, entries, starts, slots);
    }
    vector->children = arena_array(scratch, const Vector *, binding->type->field_count);
    for (uint32_t i = 0; i < binding->type->field_count; i++)
        FS_TRY(assemble(scratch, &binding->children[i], leaves, slots, &vector->children[i], err));
    *out = vector;
    return binding->is_shredded ? variants_unshred(scratch, vector, out, err) : FS_OK;
}

FsStatus nested_assemble(Arena *scratch, const Binding *binding, const LeafEntries *leaves, uint32_t row_count,
                         const Vector **out, FsError *err) {
    return assemble(scratch, binding, leaves, (Slots){.count = row_count}, out, err);
}
