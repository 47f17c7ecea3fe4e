/* Keys are read as a sequence of 64-bit words that compare as integers. Rows are radix-sorted by the first word, and
 * each run of equal words by the next, so a later key or a string's tail is looked at only where it decides something.
 * A large range is first split among the cores by sampled splitters. */
#include "exec/sort_order.h"

#include <stdlib.h>

#include "data/compare.h"
#include "data/move.h"
#include "exec/partition.h"
#include "exec/sort_pack.h"
#include "functions/selection.h"

enum {
    INSERTION_SORT_ROWS = 24,
    PREFETCH_ROWS = 32,
    MAX_DIGIT_BITS = 11,
    SERIAL_SORT_ROWS = 1 << 16,
    SPLITTER_COUNT = MAX_PARTITIONS / 2 - 1,
    SAMPLES_A_SPLITTER = 8,
    STRING_WORD_BYTES = 7, /* the eighth byte counts them, and is 8 if the string goes on */
    MAX_STRING_WORDS = 16, /* past these, comparing whole strings is quicker */
    NULL_FLAG = -1,
};

#define SIGN_BIT (UINT64_C(1) << 63)

/* Which word of which column. */
typedef struct Step {
    uint32_t column;
    int32_t word;
} Step;

/* Rows that are equal in all words before `step`. */
typedef struct Range {
    uint32_t first, count;
    Step step;
} Range;

typedef struct Entry {
    uint64_t word;
    uint32_t row;
} __attribute__((packed, aligned(4))) Entry;

typedef struct Sorter {
    const QueryContext *query;
    const SortColumn *columns;
    uint32_t column_count;
    uint32_t *order;
    Arena *arena;
    LIST_OF(Range) serial_ranges;
} Sorter;

static uint64_t double_word(double value) { return word_of_double(value + 0.0); }

static uint64_t string_word(const StringView *view, size_t index) {
    size_t skipped = index * STRING_WORD_BYTES, left = view->size - FS_MIN(skipped, view->size);
    uint64_t word = 0;
    if (left >= sizeof(word))
        memcpy(&word, string_data(view) + skipped, sizeof(word));
    else if (left > 0)
        memcpy(&word, string_data(view) + skipped, left);
    return (__builtin_bswap64(word) & ~UINT64_C(0xFF)) | FS_MIN(left, STRING_WORD_BYTES + 1);
}

static FS_ALWAYS_INLINE uint64_t word_of(const SortColumn *column, int32_t index, uint32_t row) {
    const Vector *vector = column->values;
    if (index == NULL_FLAG) return bitmap_get(vector->validity, row) == column->nulls_first;
    uint64_t word;
    switch (vector->type->layout) {
    case LAYOUT_INT128:
        word = ((const uint64_t *)vector->values)[2 * (size_t)row + !index] ^ (index ? 0 : SIGN_BIT);
        break;
    case LAYOUT_FLOAT: word = double_word(((const float *)vector->values)[row]); break;
    case LAYOUT_DOUBLE: word = double_word(((const double *)vector->values)[row]); break;
    case LAYOUT_STRING: word = string_word((const StringView *)vector->values + row, (size_t)index); break;
    case LAYOUT_LIST:
    case LAYOUT_STRUCT: word = 0; break;
    default: word = (uint64_t)integer_load(vector->type->layout, vector->values, row) ^ SIGN_BIT; break;
    }
    return column->descending ? ~word : word;
}

void sort_leading_words(SortColumn column, uint64_t *words) {
    const Vector *vector = column.values;
    uint64_t flip = column.descending ? ~SIGN_BIT : SIGN_BIT;
    size_t count = vector->length;
    if (vector->type->layout == LAYOUT_INT64)
        for (size_t row = 0; row < count; row++) words[row] = ((const uint64_t *)vector->values)[row] ^ flip;
    else
        for (uint32_t row = 0; row < count; row++) words[row] = word_of(&column, 0, row);
    for (uint32_t row = 0; vector->validity && row < vector->length; row++)
        if (!bitmap_get(vector->validity, row)) words[row] = column.nulls_first ? 0 : UINT64_MAX;
}

static Step first_step(const Sorter *sorter, uint32_t column) {
    return (Step){column, column < sorter->column_count && sorter->columns[column].values->validity ? NULL_FLAG : 0};
}

/* The step that orders rows that all have this word. */
static Step next_step(const Sorter *sorter, Step step, uint64_t word) {
    const SortColumn *column = &sorter->columns[step.column];
    Layout layout = column->values->type->layout;
    bool goes_on = step.word == NULL_FLAG    ? word == column->nulls_first
                   : layout == LAYOUT_STRING ? (uint8_t)(column->descending ? ~word : word) > STRING_WORD_BYTES
                                             : layout == LAYOUT_INT128 && step.word == 0;
    return goes_on ? (Step){step.column, step.word + 1} : first_step(sorter, step.column + 1);
}

static bool needs_comparisons(const Sorter *sorter, Step step) {
    return step.word >= (type_is_nested(sorter->columns[step.column].values->type) ? 0 : MAX_STRING_WORDS);
}

static int compare_rows(const void *a, const void *b, void *context) {
    const Sorter *sorter = context;
    uint32_t a_row = *(const uint32_t *)a, b_row = *(const uint32_t *)b;
    for (const SortColumn *column = sorter->columns; column < sorter->columns + sorter->column_count; column++) {
        int order = value_compare_directed(column->values, a_row, column->values, b_row, column->descending,
                                           column->nulls_first);
        if (order) return order;
    }
    return (a_row > b_row) - (a_row < b_row);
}

static void insert_entries(Entry *entries, uint32_t count) {
    for (uint32_t i = 1; i < count; i++) {
        Entry entry = entries[i];
        uint32_t place = i;
        for (; place > 0 && entries[place - 1].word > entry.word; place--) entries[place] = entries[place - 1];
        entries[place] = entry;
    }
}

/* Most significant digit first, starting at the highest bit in which the words differ. */
static void sort_entries(Entry *entries, Entry *spare, uint32_t count) {
    if (count <= INSERTION_SORT_ROWS) {
        insert_entries(entries, count);
        return;
    }
    uint64_t differing = 0;
    bool sorted = true;
    for (uint32_t i = 1; i < count; i++) {
        differing |= entries[i].word ^ entries[0].word;
        sorted &= entries[i - 1].word <= entries[i].word;
    }
    if (sorted) return;
    /* About a digit for each entry, so that an insertion sort has little left to do. */
    int bits = FS_MIN(32 - __builtin_clz(count), MAX_DIGIT_BITS),
        shift = FS_MAX(64 - bits - __builtin_clzll(differing), 0);
    uint32_t ends[1 << MAX_DIGIT_BITS], mask = (1U << bits) - 1;
    memset(ends, 0, sizeof(*ends) << bits);
    for (uint32_t i = 0; i < count; i++) ends[entries[i].word >> shift & mask]++;
    for (uint32_t digit = 0, position = 0; digit <= mask; digit++) {
        uint32_t size = ends[digit];
        ends[digit] = position;
        position += size;
    }
    for (uint32_t i = 0; i < count; i++) spare[ends[entries[i].word >> shift & mask]++] = entries[i];
    memcpy(entries, spare, count * sizeof(Entry));
    if (shift == 0) return;
    uint32_t unsorted = 0; /* from here on, the entries are in small groups that are in order */
    for (uint32_t digit = 0, first = 0; digit <= mask; first = ends[digit++]) {
        if (ends[digit] - first <= INSERTION_SORT_ROWS) continue;
        insert_entries(entries + unsorted, first - unsorted);
        sort_entries(entries + first, spare, ends[digit] - first);
        unsorted = ends[digit];
    }
    insert_entries(entries + unsorted, count - unsorted);
}

static void sort_serially(const Sorter *sorter, Range range, Entry *entries, Entry *spare) {
    if (range.count <= 1 || range.step.column == sorter->column_count) return;
    uint32_t *rows = sorter->order + range.first;
    if (needs_comparisons(sorter, range.step)) {
        qsort_r(rows, range.count, sizeof(*rows), compare_rows, (void *)sorter);
        return;
    }
    const SortColumn *column = &sorter->columns[range.step.column];
    size_t width = layout_width(column->values->type->layout);
    for (uint32_t i = 0; i < range.count; i++) {
        __builtin_prefetch((char *)column->values->values + width * rows[FS_MIN(i + PREFETCH_ROWS, range.count - 1)]);
        entries[i] = (Entry){word_of(column, range.step.word, rows[i]), rows[i]};
    }
    sort_entries(entries, spare, range.count);
    for (uint32_t i = 0; i < range.count; i++) rows[i] = entries[i].row;
    for (uint32_t first = 0, end; first < range.count; first = end) {
        uint64_t word = entries[first].word;
        for (end = first + 1; end < range.count && entries[end].word == word;) end++;
        if (end - first > 1)
            sort_serially(sorter, (Range){range.first + first, end - first, next_step(sorter, range.step, word)},
                          entries + first, spare);
    }
}

static FsStatus sort_range_task(void *context, size_t index, FsError *err) {
    const Sorter *sorter = context;
    Range range = sorter->serial_ranges.items[index];
    Arena arena = arena_make(sorter->query->budget);
    Entry *entries;
    FsStatus status = arena_try_alloc(&arena, 2 * sizeof(Entry) * range.count, &entries, err);
    if (status == FS_OK) sort_serially(sorter, range, entries, entries + range.count);
    arena_free(&arena);
    return status;
}

/* Partition 2i holds the words below splitter i and above the one before; partition 2i + 1 those equal to it. */
typedef struct Split {
    const Sorter *sorter;
    Range range;
    uint64_t splitters[SPLITTER_COUNT + 1];
    uint8_t *partitions;
    uint32_t *positions;
} Split;

static FsStatus classify_chunk(void *context, uint32_t first, uint32_t count, FsError *err) {
    const Split *split = context;
    const SortColumn *column = &split->sorter->columns[split->range.step.column];
    const uint32_t *rows = split->sorter->order + split->range.first;
    enum { ABREAST = 8 }; /* searches that do not wait for one another */
    for (uint32_t end = first + count; first < end; first += ABREAST) {
        uint64_t words[ABREAST];
        size_t below[ABREAST] = {0};
        for (uint32_t i = 0; i < ABREAST; i++)
            words[i] = word_of(column, split->range.step.word, rows[FS_MIN(first + i, end - 1)]);
#pragma GCC unroll 8
        for (size_t half = (SPLITTER_COUNT + 1) / 2; half > 0; half /= 2)
#pragma GCC unroll 8
            for (uint32_t i = 0; i < ABREAST; i++)
                below[i] += half & -(size_t)(split->splitters[below[i] + half - 1] < words[i]);
        for (uint32_t i = 0; i < FS_MIN(end - first, (uint32_t)ABREAST); i++)
            split->partitions[first + i] = (uint8_t)(2 * below[i] + (split->splitters[below[i]] == words[i]));
    }
    return FS_OK;
}

static FsStatus positions_to_rows(void *context, uint32_t first, uint32_t count, FsError *err) {
    const Split *split = context;
    const uint32_t *rows = split->sorter->order + split->range.first;
    for (uint32_t i = first; i < first + count; i++) split->positions[i] = rows[split->positions[i]];
    return FS_OK;
}

static void choose_splitters(Split *split) {
    enum { SAMPLE_COUNT = (SPLITTER_COUNT + 1) * SAMPLES_A_SPLITTER };
    const SortColumn *column = &split->sorter->columns[split->range.step.column];
    Entry samples[SAMPLE_COUNT], spare[SAMPLE_COUNT];
    for (uint64_t i = 0; i < SAMPLE_COUNT; i++) {
        uint64_t position = (i * 0x9E3779B97F4A7C15 >> 32) * split->range.count >> 32; /* spread, but not periodic */
        samples[i] =
            (Entry){word_of(column, split->range.step.word, split->sorter->order[split->range.first + position])};
    }
    sort_entries(samples, spare, SAMPLE_COUNT);
    for (size_t i = 0; i < SPLITTER_COUNT; i++) split->splitters[i] = samples[(i + 1) * SAMPLES_A_SPLITTER].word;
    split->splitters[SPLITTER_COUNT] = UINT64_MAX;
}

static FsStatus split_range(Sorter *sorter, Range range, uint32_t serial_rows, FsError *err) {
    if (range.count <= 1 || range.step.column == sorter->column_count) return FS_OK;
    if (range.count <= serial_rows || needs_comparisons(sorter, range.step)) {
        list_push(sorter->arena, &sorter->serial_ranges, range);
        return FS_OK;
    }
    Split split = {sorter, range};
    uint32_t starts[MAX_PARTITIONS + 1];
    choose_splitters(&split);
    ArenaMark mark = arena_mark(sorter->arena);
    FS_TRY(arena_try_alloc(sorter->arena, range.count, &split.partitions, err));
    FS_TRY(arena_try_alloc(sorter->arena, range.count * sizeof(uint32_t), &split.positions, err));
    FS_TRY(rows_parallel_for(sorter->query, range.count, classify_chunk, &split, err));
    FS_TRY(rows_partition(sorter->query, split.partitions, range.count, split.positions, starts, err));
    FS_TRY(rows_parallel_for(sorter->query, range.count, positions_to_rows, &split, err));
    memcpy(sorter->order + range.first, split.positions, range.count * sizeof(uint32_t));
    arena_rewind(sorter->arena, mark);
    for (size_t i = 0; i < MAX_PARTITIONS; i++) {
        Step step = i % 2 ? next_step(sorter, range.step, split.splitters[i / 2]) : range.step;
        FS_TRY(
            split_range(sorter, (Range){range.first + starts[i], starts[i + 1] - starts[i], step}, serial_rows, err));
    }
    return FS_OK;
}

FsStatus sort_order(const QueryContext *query, Arena *arena, const SortColumn *columns, uint32_t column_count,
                    uint32_t row_count, uint32_t **out, FsError *err) {
    FS_TRY(arena_try_alloc(arena, row_count * sizeof(uint32_t), out, err));
    rows_fill_sequence(*out, 0, row_count);
    arena = arena_child(arena);
    FS_TRY(sort_pack_keys(query, arena, row_count, &columns, &column_count, err));
    Sorter sorter = {query, columns, column_count, *out, arena};
    uint32_t serial_rows = FS_MAX(SERIAL_SORT_ROWS, row_count / pool_core_count(query->pool) / 8);
    FS_TRY(split_range(&sorter, (Range){0, row_count, first_step(&sorter, 0)}, serial_rows, err));
    FS_TRY(query_parallel_for(query, sorter.serial_ranges.count, sort_range_task, &sorter, err));
    arena_free(arena);
    return FS_OK;
}
