/* Takes a column apart into its leaves' values, and the definition and repetition levels that place them. */
#include "base/cpu.h"
#include "data/move.h"
#include "formats/parquet/writer.h"

#define ABSENT UINT32_MAX

/* Each is a row of the vector at this depth, or stands for a null or an empty list above it. */
typedef struct Entries {
    uint32_t *rows, *definitions, *repetitions;
    uint32_t count, repetition_level;
} Entries;

static FsStatus fail_null(const Field *field, FsError *err) {
    return fs_fail(err, "NOT_NULL_ASSERT_VIOLATION", "NULL value appeared in the non-nullable field `%s`.",
                   field->name);
}

static FsStatus mark_nulls(Arena *arena, const Field *field, const Vector *vector, Entries *entries, FsError *err) {
    const uint64_t *validity = vector_validity(arena, vector);
    if (!validity && !field->nullable) return FS_OK;
    entries->rows = arena_copy(arena, entries->rows, entries->count * sizeof(uint32_t));
    entries->definitions = arena_copy(arena, entries->definitions, entries->count * sizeof(uint32_t));
    for (uint32_t i = 0; i < entries->count; i++) {
        if (entries->rows[i] == ABSENT) continue;
        if (!validity || bitmap_get(validity, entries->rows[i]))
            entries->definitions[i] += field->nullable;
        else if (field->nullable)
            entries->rows[i] = ABSENT;
        else
            return fail_null(field, err);
    }
    return FS_OK;
}

static FsStatus enter_lists(Arena *arena, const Span *spans, Entries *entries, FsError *err) {
    Entries lists = *entries;
    uint64_t count = 0;
    for (uint32_t i = 0; i < lists.count; i++)
        count += lists.rows[i] == ABSENT ? 1 : FS_MAX(spans[lists.rows[i]].length, 1);
    if (count > INT32_MAX) return fs_unsupported(err, "Writing a batch of lists with over %d elements", INT32_MAX);
    uint32_t *memory;
    FS_TRY(arena_try_alloc(arena, 3 * count * sizeof(uint32_t), &memory, err));
    *entries = (Entries){memory, memory + count, memory + 2 * count, (uint32_t)count, lists.repetition_level + 1};
    for (uint32_t i = 0, next = 0; i < lists.count; i++) {
        Span span = lists.rows[i] == ABSENT ? (Span){0} : spans[lists.rows[i]];
        for (uint32_t k = 0; k < FS_MAX(span.length, 1); k++, next++) {
            entries->rows[next] = span.length ? span.offset + k : ABSENT;
            entries->definitions[next] = lists.definitions[i] + (span.length > 0);
            entries->repetitions[next] = k == 0 ? lists.repetitions[i] : entries->repetition_level;
        }
    }
    return FS_OK;
}

static FsStatus shred(Arena *arena, const Field *field, const Vector *vector, Entries entries, LeafRun **runs,
                      FsError *err) {
    const Type *type = field->type;
    FS_TRY(mark_nulls(arena, field, vector, &entries, err));
    if (!type_is_nested(type)) {
        uint32_t *present = arena_array(arena, uint32_t, entries.count + 1), count = 0;
        for (uint32_t i = 0; i < entries.count; i++) count += (present[count] = entries.rows[i]) != ABSENT;
        *(*runs)++ = (LeafRun){vector_take(arena, vector, present, count), entries.definitions, entries.repetitions,
                               entries.count};
        return arena_check(arena, err);
    }
    vector = vector_flatten(arena, vector);
    if (type->layout == LAYOUT_LIST) FS_TRY(enter_lists(arena, vector->values, &entries, err));
    for (uint32_t i = 0; i < type->field_count; i++)
        FS_TRY(shred(arena, &type->fields[i], vector->children[i], entries, runs, err));
    return FS_OK;
}

FS_KERNEL(void, widen_flags, (uint32_t *restrict out, const uint8_t *flags, size_t count), (out, flags, count)) {
    for (size_t i = 0; i < count; i++) out[i] = flags[i];
}

static FsStatus shred_flat(Arena *arena, const Field *field, const Vector *column, LeafRun *run, FsError *err) {
    uint32_t count = column->length;
    const uint64_t *validity = vector_validity(arena, column);
    *run = (LeafRun){column, .entry_count = count};
    if (!validity || bitmap_count(validity, count) == count) return FS_OK;
    if (!field->nullable) return fail_null(field, err);
    uint32_t *definitions = arena_array(arena, uint32_t, count), *rows = arena_array(arena, uint32_t, count);
    uint8_t *flags = arena_array(arena, uint8_t, count);
    bitmap_to_bytes(flags, validity, count);
    widen_flags(definitions, flags, count);
    run->definitions = definitions;
    run->values = vector_take(arena, column, rows, bitmap_to_rows(rows, validity, count));
    return FS_OK;
}

FsStatus column_shred(Arena *arena, const Field *field, const Vector *column, LeafRun **runs, FsError *err) {
    if (!type_is_nested(field->type)) return shred_flat(arena, field, column, (*runs)++, err);
    uint32_t *rows = arena_array(arena, uint32_t, column->length),
             *zeros = arena_new_array(arena, uint32_t, column->length);
    rows_fill_sequence(rows, 0, column->length);
    return shred(arena, field, column, (Entries){rows, zeros, zeros, column->length}, runs, err);
}
