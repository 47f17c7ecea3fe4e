/* A table for people to read. Rows wait in blocks, so that columns fit their values and memory stays bounded. */
#include "cli/printer.h"
#include "cli/terminal.h"

/* A longer line overruns its column, so that one value cannot pad all the others. */
enum { BLOCK_ROWS = 4096, MAX_WIDTH = 400 };

/* Takes a cell's first line off it. */
static Bytes take_line(Bytes *cell) {
    const char *end = cell->size ? memchr(cell->data, '\n', cell->size) : NULL;
    Bytes line = {cell->data, end ? (size_t)(end - cell->data) : cell->size};
    size_t taken = line.size + (end != NULL);
    *cell = (Bytes){cell->data + taken, cell->size - taken};
    return line;
}

static void add_cell(Printer *printer, Bytes text) {
    TextBuffer safe = text_make(printer->scratch);
    terminal_escape(&safe, text);
    list_push(printer->scratch, &printer->waiting_cells, safe.size ? text_bytes(&safe) : bytes_of(""));
}

/* Returns whether any column grew. */
static bool fit_columns(Printer *printer) {
    bool grew = false;
    for (uint32_t i = 0; i < printer->waiting_cells.count; i++) {
        size_t *width = &printer->widths[i % printer->schema->field_count];
        for (Bytes rest = printer->waiting_cells.items[i]; rest.size > 0;) {
            size_t needed = terminal_width(take_line(&rest));
            if (needed <= *width || *width == MAX_WIDTH) continue;
            *width = FS_MIN(needed, MAX_WIDTH);
            grew = true;
        }
    }
    return grew;
}

static void put_rule(Printer *printer) {
    for (uint32_t column = 0; column < printer->schema->field_count; column++) {
        text_putc(&printer->out, '+');
        text_repeat(&printer->out, '-', printer->widths[column] + 2);
    }
    text_puts(&printer->out, "+\n");
}

/* Uses the cells up, a line at a time. */
static void put_row(Printer *printer, Bytes *cells) {
    TextBuffer *out = &printer->out;
    for (bool has_more = true; has_more; text_puts(out, "|\n")) {
        has_more = false;
        for (uint32_t column = 0; column < printer->schema->field_count; column++) {
            Bytes line = take_line(&cells[column]);
            size_t width = terminal_width(line),
                   padding = printer->widths[column] - FS_MIN(width, printer->widths[column]);
            size_t before = type_is_numeric(printer->schema->fields[column].type) ? padding : 0;
            text_putc(out, '|');
            text_repeat(out, ' ', before + 1);
            text_append(out, line);
            text_repeat(out, ' ', padding - before + 1);
            has_more |= cells[column].size > 0;
        }
    }
}

static void put_block(Printer *printer) {
    if (fit_columns(printer) || !printer->has_header) put_rule(printer);
    for (uint32_t i = 0; i < printer->waiting_cells.count; i += printer->schema->field_count) {
        put_row(printer, &printer->waiting_cells.items[i]);
        if (!printer->has_header) put_rule(printer);
        printer->has_header = true;
    }
    memset(&printer->waiting_cells, 0, sizeof(printer->waiting_cells));
    arena_reset(printer->scratch);
}

void table_start(Printer *printer) {
    printer->widths = arena_new_array(printer->out.arena, size_t, printer->schema->field_count);
    for (uint32_t i = 0; i < printer->schema->field_count; i++)
        add_cell(printer, bytes_of(printer->schema->fields[i].name));
}

void table_add(Printer *printer, Batch *batch) {
    for (uint32_t row = 0; row < batch->row_count; row++)
        for (uint32_t column = 0; column < batch->column_count; column++)
            add_cell(printer, printer_cell_text(printer, batch, column, row));
    if (printer->waiting_cells.count / batch->column_count >= BLOCK_ROWS) put_block(printer);
}

void table_finish(Printer *printer) {
    put_block(printer);
    if (printer->row_count > 0) put_rule(printer);
}
