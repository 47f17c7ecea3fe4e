#include "base/cpu.h"
#include "base/nesting.h"
#include "data/elements.h"
#include "formats/text/column_cells.h"
#include "io/buffer.h"

/* So many cells are made at a time, to stay in the cache. */
enum { SLICE_CELLS = 8192, MIN_SLICE_ROWS = 64 };

struct LinePrinter {
    Arena *arena, *scratch;
    SlowPrinter slow;
    CellColumn line;
    Bytes line_end;
    CellSpace space; /* in `scratch` */
    Buffer text;
    size_t size;
};

static Bytes as_cell(Arena *arena, Bytes text) {
    return (Bytes){text.size ? arena_copy(arena, text.data, text.size) : arena_zalloc(arena, 1), text.size};
}

static FsStatus plan_children(LinePrinter *printer, CellColumn *parent, FsError *err) {
    FS_TRY(nesting_check(0, err));
    const LineStyle *style = printer->slow.style;
    Arena *arena = printer->arena;
    const Type *type = parent->type;
    CellSpace space = {arena};
    parent->children = arena_new_array(arena, CellColumn, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        CellColumn *column = &parent->children[i];
        bool is_named = style->is_json && type->kind == TYPE_STRUCT;
        TextBuffer prefix = text_make(arena);
        if (style->is_json || i > 0) text_append(&prefix, style->separator);
        if (is_named) style->print_name(style->options, &prefix, type->fields[i].name);
        *column =
            (CellColumn){type->fields[i].type, as_cell(arena, text_bytes(&prefix)), as_cell(arena, (Bytes){0}), i == 0};
        if (parent == &printer->line) column->entry_space.arena = arena_child(arena);
        if (!is_named || !style->omits_nulls)
            FS_TRY(cell_print_slowly(&printer->slow, column, &space, vector_new_nulls(arena, column->type, 1), 0,
                                     &column->null_cell, err));
        if (style->is_json && (column->type->kind == TYPE_STRUCT || column->type->kind == TYPE_ARRAY))
            FS_TRY(plan_children(printer, column, err));
    }
    return FS_OK;
}

FsStatus line_printer_new(Arena *arena, const LineStyle *style, const Type *schema, Bytes line_end, LinePrinter **out,
                          FsError *err) {
    LinePrinter *printer = *out = arena_new(arena, LinePrinter);
    *printer = (LinePrinter){arena,
                             arena_child(arena),
                             {style, NULL, text_make(arena)},
                             {schema, as_cell(arena, (Bytes){0})},
                             as_cell(arena, line_end)};
    if (style->new_printer) printer->slow.state = style->new_printer(arena, style->options, &printer->slow.text);
    return !style->is_json || style->quick_objects ? plan_children(printer, &printer->line, err) : FS_OK;
}

/* The cells of an object or array lie from `start` to `end`, each behind a comma. The first comma becomes the bracket.
 */
static FS_ALWAYS_INLINE char *put_brackets(char *start, char *end, const char *brackets) {
    *start = brackets[0];
    end += end == start;
    *end = brackets[1];
    return end + 1;
}

static FsStatus print_cells(LinePrinter *printer, CellColumn *column, const Vector *values, Bytes *cells, FsError *err);

/* The cells of field i start at `i * stride`. Without the odd stride they would compete for the same cache lines. */
static size_t stride_of(uint32_t row_count) { return (size_t)row_count + 4; }

static FsStatus print_fields(LinePrinter *printer, const CellColumn *parent, const Vector *const *fields,
                             uint32_t row_count, Bytes **cells, FsError *err) {
    size_t stride = stride_of(row_count);
    FS_TRY(arena_try_alloc(printer->scratch, stride * parent->type->field_count * sizeof(Bytes), cells, err));
    for (uint32_t i = 0; i < parent->type->field_count; i++)
        FS_TRY(print_cells(printer, &parent->children[i], vector_slice(printer->scratch, fields[i], 0, row_count),
                           *cells + i * stride, err));
    return FS_OK;
}

static Bytes join_cells(CellSpace *space, Bytes prefix, const Bytes *first, size_t count, size_t stride,
                        const char *brackets) {
    size_t size = prefix.size + 2;
    for (size_t i = 0; i < count; i++) size += first[i * stride].size;
    char *start = cell_copy(cell_room(space, size), prefix), *end = start;
    for (size_t i = 0; i < count; i++) end = cell_copy(end, first[i * stride]);
    return cell_take(space, put_brackets(start, end, brackets));
}

static FsStatus print_cells(LinePrinter *printer, CellColumn *column, const Vector *values, Bytes *cells,
                            FsError *err) {
    if (!column->children) return column_print(&printer->slow, column, &printer->space, values, cells, err);
    bool is_array = column->type->kind == TYPE_ARRAY;
    values = vector_flatten(printer->scratch, values);
    if (is_array) FS_TRY(vector_compact(printer->scratch, values, &values, err));
    Bytes *inner;
    FS_TRY(print_fields(printer, column, values->children, is_array ? element_count(values) : values->length, &inner,
                        err));
    for (uint32_t row = 0; row < values->length; row++) {
        if (vector_is_null(values, row))
            cells[row] = column->null_cell;
        else if (is_array)
            cells[row] = join_cells(&printer->space, column->prefix, inner + span_at(values, row).offset,
                                    span_at(values, row).length, 1, "[]");
        else
            cells[row] = join_cells(&printer->space, column->prefix, inner + row, column->type->field_count,
                                    stride_of(values->length), "{}");
    }
    return FS_OK;
}

FS_KERNEL(FsStatus, join_lines,
          (LinePrinter * printer, const Bytes *cells, uint32_t width, uint32_t row_count, FsError *err),
          (printer, cells, width, row_count, err)) {
    const LineStyle *style = printer->slow.style;
    const Bytes line_end = printer->line_end;
    bool is_object = style->is_json && printer->line.children, keeps_empty = style->is_raw;
    size_t stride = stride_of(row_count), size = printer->size + row_count * (line_end.size + 2) + CELL_STEP;
    for (size_t i = 0; i < width; i++)
        for (size_t row = 0; row < row_count; row++) size += cells[i * stride + row].size;
    FS_TRY(buffer_reserve(printer->arena, &printer->text, size, err));
    char *out = printer->text.data + printer->size;
    for (size_t row = 0; row < row_count; row++) {
        char *start = out;
        for (size_t i = 0; i < width; i++) out = cell_copy(out, cells[i * stride + row]);
        if (is_object) out = put_brackets(start, out, "{}");
        if (out > start || keeps_empty) out = cell_copy(out, line_end);
    }
    printer->size = (size_t)(out - printer->text.data);
    return FS_OK;
}

FsStatus line_printer_add(LinePrinter *printer, const Vector *const *columns, uint32_t row_count, FsError *err) {
    CellColumn *line = &printer->line;
    Arena *scratch = printer->scratch;
    uint32_t width = line->type->field_count, step = (SLICE_CELLS / MIN_SLICE_ROWS / (width + 1) + 1) * MIN_SLICE_ROWS;
    for (uint32_t first = 0; first < row_count; first += step) {
        uint32_t count = FS_MIN(step, row_count - first);
        arena_reset(scratch);
        printer->space = (CellSpace){scratch};
        const Vector **slices = arena_array(scratch, const Vector *, width);
        for (uint32_t i = 0; i < width; i++) slices[i] = vector_slice(scratch, columns[i], first, count);
        Bytes *cells;
        if (line->children) {
            FS_TRY(print_fields(printer, line, slices, count, &cells, err));
        } else {
            for (uint32_t i = 0; i < width; i++) slices[i] = vector_flatten(scratch, slices[i]);
            cells = arena_array(scratch, Bytes, count);
            FS_TRY(print_cells(printer, line, vector_of_fields(scratch, line->type, slices, count), cells, err));
        }
        FS_TRY(join_lines(printer, cells, line->children ? width : 1, count, err));
        FS_TRY(arena_check(scratch, err));
    }
    return FS_OK;
}

void line_printer_clear(LinePrinter *printer) { printer->size = 0; }

Bytes line_printer_text(const LinePrinter *printer) { return (Bytes){printer->text.data, printer->size}; }
