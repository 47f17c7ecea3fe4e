#include "exec/show.h"

#include <unicode/utf8.h>

#include "text/value_text.h"

enum { MIN_COLUMN_WIDTH = 3 };

typedef struct Cell {
    Bytes text;
    size_t width;
} Cell;

typedef struct Grid {
    uint32_t row_count, column_count; /* row 0 is the header */
    Cell *cells;
} Grid;

static Cell *cell_at(const Grid *grid, size_t row, size_t column) {
    return &grid->cells[row * grid->column_count + column];
}

/* Spark counts UTF-16 units, and East Asian full-width characters twice. */
static size_t character_width(UChar32 character) {
    static const UChar32 wide[][2] = {{0x1100, 0x115F}, {0x2E80, 0xA4CF}, {0xAC00, 0xD7A3}, {0xF900, 0xFAFF},
                                      {0xFE10, 0xFE19}, {0xFE30, 0xFE6F}, {0xFF00, 0xFF60}, {0xFFE0, 0xFFE6}};
    for (size_t i = 0; i < FS_COUNT_OF(wide); i++)
        if (character >= wide[i][0] && character <= wide[i][1]) return 2;
    return character > 0xFFFF ? 2 : 1;
}

/* The longest prefix of at most `max_units` UTF-16 units. */
static Cell measure(Bytes text, size_t max_units, size_t *units) {
    Cell cell = {{text.data, 0}};
    for (*units = 0; cell.text.size < text.size;) {
        size_t next = cell.text.size;
        UChar32 character;
        U8_NEXT_OR_FFFD((const uint8_t *)text.data, next, text.size, character);
        if (*units + (character > 0xFFFF ? 2 : 1) > max_units) break;
        *units += character > 0xFFFF ? 2 : 1;
        cell.width += character_width(character);
        cell.text.size = next;
    }
    return cell;
}

static Cell make_cell(Arena *arena, Bytes raw, int32_t truncate) {
    static const char controls[] = "\n\r\t\f\b\v\a", letters[] = "nrtfbva";
    TextBuffer text = text_make(arena);
    for (size_t i = 0; i < raw.size; i++) {
        const char *control = memchr(controls, raw.data[i], sizeof(controls) - 1);
        if (control) text_putc(&text, '\\');
        text_putc(&text, *(control ? &letters[control - controls] : &raw.data[i]));
    }
    size_t units;
    Cell whole = measure(text_bytes(&text), SIZE_MAX, &units);
    if (truncate <= 0 || units <= (size_t)truncate) return whole;
    size_t kept_units = (size_t)(truncate < 4 ? truncate : truncate - 3);
    text.size = measure(whole.text, kept_units, &units).text.size;
    if (units < kept_units) text_putc(&text, '?'); /* how Java prints half a surrogate pair */
    if (truncate >= 4) text_puts(&text, "...");
    return measure(text_bytes(&text), SIZE_MAX, &units);
}

static void put_padded(TextBuffer *out, const Cell *cell, size_t width, bool align_right) {
    if (align_right) text_repeat(out, ' ', width - cell->width);
    text_append(out, cell->text);
    if (!align_right) text_repeat(out, ' ', width - cell->width);
}

static void put_rule(TextBuffer *out, const size_t *widths, uint32_t count) {
    text_putc(out, '+');
    for (uint32_t column = 0; column < count; column++) {
        text_repeat(out, '-', widths[column]);
        if (column + 1 < count) text_putc(out, '+');
    }
    text_puts(out, "+\n");
}

static void put_table(TextBuffer *out, const Grid *grid, bool align_right) {
    size_t *widths = arena_array(out->arena, size_t, grid->column_count);
    for (uint32_t column = 0; column < grid->column_count; column++) {
        widths[column] = MIN_COLUMN_WIDTH;
        for (uint32_t row = 0; row < grid->row_count; row++)
            widths[column] = FS_MAX(widths[column], cell_at(grid, row, column)->width);
    }
    put_rule(out, widths, grid->column_count);
    for (uint32_t row = 0; row < grid->row_count; row++) {
        text_putc(out, '|');
        for (uint32_t column = 0; column < grid->column_count; column++) {
            if (column > 0) text_putc(out, '|');
            put_padded(out, cell_at(grid, row, column), widths[column], align_right);
        }
        text_puts(out, "|\n");
        if (row == 0) put_rule(out, widths, grid->column_count);
    }
    put_rule(out, widths, grid->column_count);
}

static void put_records(TextBuffer *out, const Grid *grid) {
    size_t name_width = MIN_COLUMN_WIDTH, value_width = MIN_COLUMN_WIDTH;
    for (size_t i = 0; i < (size_t)grid->row_count * grid->column_count; i++) {
        size_t *width = i < grid->column_count ? &name_width : &value_width;
        *width = FS_MAX(*width, grid->cells[i].width);
    }
    for (uint32_t row = 1; row < grid->row_count; row++) {
        size_t line_end = out->size + name_width + value_width + 5;
        text_printf(out, "-RECORD %u", row - 1);
        text_repeat(out, '-', line_end - FS_MIN(line_end, out->size));
        text_putc(out, '\n');
        for (uint32_t column = 0; column < grid->column_count; column++) {
            text_putc(out, ' ');
            put_padded(out, cell_at(grid, 0, column), name_width, false);
            text_puts(out, " | ");
            put_padded(out, cell_at(grid, row, column), value_width, false);
            text_puts(out, " \n");
        }
    }
    if (grid->row_count == 1) text_puts(out, "(0 rows)");
}

static void put_html_escaped(TextBuffer *out, Bytes text) {
    static const char special[] = "&<>\"", *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;"};
    for (size_t i = 0; i < text.size; i++) {
        const char *found = memchr(special, text.data[i], sizeof(special) - 1);
        text_append(out, found ? bytes_of(entities[found - special]) : (Bytes){&text.data[i], 1});
    }
}

static void put_html(TextBuffer *out, const Grid *grid) {
    text_puts(out, "<table border='1'>\n");
    for (uint32_t row = 0; row < grid->row_count; row++) {
        text_puts(out, "<tr>");
        for (uint32_t column = 0; column < grid->column_count; column++) {
            text_puts(out, row ? "<td>" : "<th>");
            put_html_escaped(out, cell_at(grid, row, column)->text);
            text_puts(out, row ? "</td>" : "</th>");
        }
        text_puts(out, "</tr>\n");
    }
    text_puts(out, "</table>\n");
}

const Vector *show_format(Arena *arena, const Plan *plan, Batch *rows) {
    uint32_t wanted = (uint32_t)plan->show.row_count, shown = FS_MIN(rows->row_count, wanted);
    Grid grid = {shown + 1, plan->names.count, arena_array(arena, Cell, ((size_t)shown + 1) * plan->names.count)};
    TextBuffer value = text_make(arena);
    for (uint32_t column = 0; column < grid.column_count; column++) {
        *cell_at(&grid, 0, column) = make_cell(arena, bytes_of(plan->names.items[column]), 0);
        for (uint32_t row = 0; row < shown; row++) {
            value.size = 0;
            value_print(&value, batch_column(rows, column), row, VALUE_AS_CELL, plan->show.zone);
            *cell_at(&grid, row + 1, column) = make_cell(arena, text_bytes(&value), plan->show.truncate);
        }
    }
    TextBuffer out = text_make(arena);
    if (plan->show.html)
        put_html(&out, &grid);
    else if (plan->show.vertical)
        put_records(&out, &grid);
    else
        put_table(&out, &grid, plan->show.truncate > 0);
    if (rows->row_count > shown && !(plan->show.vertical && shown == 0))
        text_printf(&out, "only showing top %u %s%s", wanted, wanted == 1 ? "row" : "rows",
                    plan->show.html ? "\n" : "");
    return vector_of_bytes(arena, &type_string, text_bytes(&out));
}
