#include "formats/text/column_cells.h"

#include <math.h>

#include "base/cpu.h"
#include "text/quick_print.h"

enum { MAX_KEPT_ENTRIES = 1 << 16 };

FsStatus cell_print_slowly(SlowPrinter *printer, const CellColumn *column, CellSpace *space, const Vector *values,
                           uint32_t row, Bytes *out, FsError *err) {
    TextBuffer *text = &printer->text;
    text->size = 0;
    text_append(text, column->prefix);
    FS_TRY(printer->style->print(printer->state, text, column->type, values, row, column->is_first, err));
    *out = cell_take(space, mempcpy(cell_room(space, text->size), text_string(text), text->size));
    return FS_OK;
}

typedef uint8_t Sixteen __attribute__((vector_size(16)));

typedef struct Specials {
    Sixteen each[3];
} Specials;

static FS_ALWAYS_INLINE Sixteen find_specials(const Specials *specials, Sixteen bytes) {
    return (Sixteen)((bytes < ' ') | (bytes == specials->each[0]) | (bytes == specials->each[1]) |
                     (bytes == specials->each[2]));
}

/* NULL if the string holds a special character. Nothing is read past its end. */
static FS_ALWAYS_INLINE char *copy_plain(char *out, const StringView *view, const Specials *specials, bool is_raw) {
    static const Sixteen inline_places = {255, 255, 255, 255, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};
    size_t size = view->size;
    Sixteen bytes, found = {0};
    if (size <= STRING_INLINE_BYTES) {
        memcpy(&bytes, view, sizeof(bytes));
        memcpy(out, view->inlined, STRING_INLINE_BYTES);
        found = find_specials(specials, bytes) & (Sixteen)(inline_places < (uint8_t)size);
    } else if (size < sizeof(bytes)) {
        uint64_t halves
            __attribute__((vector_size(16))) = {load_word(view->pointer), load_word(view->pointer + size - 8)};
        memcpy(out, view->pointer, 8);
        memcpy(out + size - 8, view->pointer + size - 8, 8);
        found = find_specials(specials, (Sixteen)halves);
    } else {
        for (size_t next = 0; next < size; next += sizeof(bytes)) {
            size_t at = FS_MIN(next, size - sizeof(bytes));
            memcpy(&bytes, view->pointer + at, sizeof(bytes));
            memcpy(out + at, &bytes, sizeof(bytes));
            found |= find_specials(specials, bytes);
        }
    }
    uint64_t words[2];
    memcpy(words, &found, sizeof(words));
    return is_raw || !(words[0] | words[1]) ? out + size : NULL;
}

typedef struct QuickPrinter {
    Specials specials;
    bool is_raw, minds_ends;
    char special_first;
    unsigned scale;
    ZoneCursor cursor;
    PrintedDay day;
} QuickPrinter;

static FS_ALWAYS_INLINE char *print_string(QuickPrinter *quick, char *out, const StringView *view) {
    const char *text = string_data(view);
    if (quick->minds_ends &&
        (view->size == 0 || text[0] == ' ' || text[0] == quick->special_first || text[view->size - 1] == ' '))
        return NULL;
    return copy_plain(out, view, &quick->specials, quick->is_raw);
}

/* NULL if the value is not quick. */
static FS_ALWAYS_INLINE char *print_quickly(QuickPrinter *quick, TypeKind kind, char *out, const void *values,
                                            size_t row) {
    switch (kind) {
    case TYPE_TIMESTAMP:
    case TYPE_TIMESTAMP_NTZ:
        return quick_print_timestamp(out, integer_load(LAYOUT_INT64, values, row),
                                     kind == TYPE_TIMESTAMP ? &quick->cursor : NULL, &quick->day);
    case TYPE_STRING: return print_string(quick, out, (const StringView *)values + row);
    default: return quick_print_value(out, kind, quick->scale, values, row);
    }
}

typedef struct CellJob {
    SlowPrinter *printer;
    const CellColumn *column;
    CellSpace *space;
    const Vector *flat;
    const uint32_t *rows; /* NULL: all, in order */
    uint32_t count;
    Bytes *cells;
} CellJob;

static FS_ALWAYS_INLINE FsStatus print_loop(TypeKind kind, CellJob job, FsError *err) {
    const LineStyle *style = job.printer->style;
    QuickPrinter quick = {.is_raw = style->is_raw,
                          .minds_ends = !style->is_raw && !style->is_json,
                          .special_first = style->special_first,
                          .scale = job.flat->type->scale,
                          .cursor = zone_cursor(style->quick_times ? style->quick_times->zone : NULL)};
    for (int i = 0; i < 3; i++) quick.specials.each[i] += (uint8_t)style->specials[i];
    const char quote = (char)(kind >= TYPE_STRING ? style->text_quote : style->number_quote);
    const Bytes prefix = job.column->prefix;
    const uint64_t *validity = job.flat->validity;
    const void *values = job.flat->values;
    CellSpace space = *job.space; /* stays in registers */
    for (uint32_t i = 0; i < job.count; i++) {
        uint32_t row = job.rows ? job.rows[i] : i;
        if (validity && !bitmap_get(validity, row)) {
            job.cells[i] = job.column->null_cell;
            continue;
        }
        size_t room =
            prefix.size + QUICK_PRINT_BYTES + (kind == TYPE_STRING ? ((const StringView *)values)[row].size : 0);
        char *out = cell_copy(cell_room(&space, room), prefix);
        *out = quote;
        out = print_quickly(&quick, kind, out + (quote != 0), values, row);
        if (FS_LIKELY(out)) {
            *out = quote;
            job.cells[i] = cell_take(&space, out + (quote != 0));
        } else {
            *job.space = space;
            FS_TRY(cell_print_slowly(job.printer, job.column, job.space, job.flat, row, &job.cells[i], err));
            space = *job.space;
        }
    }
    *job.space = space;
    return FS_OK;
}

static bool is_quick(const LineStyle *style, const Type *type) {
    if (type->kind == TYPE_DECIMAL && !quick_prints_decimal(type)) return false;
    if (type->kind == TYPE_STRING) return style->quick_strings;
    return type->kind < TYPE_STRING ? style->quick_numbers : style->quick_times != NULL;
}

FS_KERNEL(FsStatus, print_rows, (CellJob job, FsError *err), (job, err)) {
    switch (is_quick(job.printer->style, job.flat->type) ? job.flat->type->kind : TYPE_NULL) {
    case TYPE_BOOLEAN: return print_loop(TYPE_BOOLEAN, job, err);
    case TYPE_BYTE: return print_loop(TYPE_BYTE, job, err);
    case TYPE_SHORT: return print_loop(TYPE_SHORT, job, err);
    case TYPE_INT: return print_loop(TYPE_INT, job, err);
    case TYPE_LONG: return print_loop(TYPE_LONG, job, err);
    case TYPE_DECIMAL: return print_loop(TYPE_DECIMAL, job, err);
    case TYPE_DOUBLE: return print_loop(TYPE_DOUBLE, job, err);
    case TYPE_DATE: return print_loop(TYPE_DATE, job, err);
    case TYPE_TIMESTAMP: return print_loop(TYPE_TIMESTAMP, job, err);
    case TYPE_TIMESTAMP_NTZ: return print_loop(TYPE_TIMESTAMP_NTZ, job, err);
    case TYPE_STRING: return print_loop(TYPE_STRING, job, err);
    default: return print_loop(TYPE_NULL, job, err);
    }
}

/* Prints each entry of a lasting dictionary once, when it is first met. */
static FsStatus print_entries(CellJob job, CellColumn *column, FsError *err) {
    if (column->dictionary_id != job.flat->dictionary_id) {
        Arena *arena = column->entry_space.arena;
        arena_reset(arena);
        column->entry_space = (CellSpace){arena};
        column->entries = arena_new_array(arena, Bytes, job.flat->length);
        column->dictionary_id = job.flat->dictionary_id;
    }
    const Bytes *entries = column->entries;
    for (uint32_t i = 0; i < job.count; i++) {
        const uint32_t *code = &job.rows[i];
        if (FS_UNLIKELY(!entries[*code].data))
            FS_TRY(print_rows(
                (CellJob){job.printer, column, &column->entry_space, job.flat, code, 1, &column->entries[*code]}, err));
        job.cells[i] = entries[*code];
    }
    return FS_OK;
}

FsStatus column_print(SlowPrinter *printer, CellColumn *column, CellSpace *space, const Vector *values, Bytes *cells,
                      FsError *err) {
    CellJob job = {printer, column, space, values, NULL, values->length, cells};
    if (values->encoding == ENCODING_DICTIONARY) {
        job.flat = values->dictionary;
        job.rows = values->codes;
        if (job.flat->dictionary_id && job.flat->length <= MAX_KEPT_ENTRIES && column->entry_space.arena)
            return print_entries(job, column, err);
    }
    if (values->encoding == ENCODING_CONSTANT) job.count = FS_MIN(job.count, 1);
    FS_TRY(print_rows(job, err));
    for (uint32_t i = job.count; i < values->length; i++) cells[i] = cells[0];
    return FS_OK;
}
