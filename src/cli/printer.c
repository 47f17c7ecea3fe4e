#include "cli/printer.h"

#include "text/value_text.h"

Bytes printer_cell_text(Printer *printer, Batch *batch, uint32_t column, uint32_t row) {
    printer->cell.size = 0;
    value_print(&printer->cell, batch_column(batch, column), row, VALUE_AS_CELL, printer->zone);
    return (Bytes){text_string(&printer->cell), printer->cell.size};
}

/* As RFC 4180 has it. An empty string has quotes, which tell it from a null. */
static void put_csv_field(TextBuffer *out, Bytes text) {
    bool needs_quotes = text.size == 0;
    for (const char *next = text.data; next < text.data + text.size; next++)
        needs_quotes |= *next == ',' || *next == '"' || *next == '\n' || *next == '\r';
    if (!needs_quotes) {
        text_append(out, text);
        return;
    }
    text_putc(out, '"');
    for (size_t i = 0; i < text.size; i++) text_repeat(out, text.data[i], text.data[i] == '"' ? 2 : 1);
    text_putc(out, '"');
}

static void start_csv(Printer *printer) {
    for (uint32_t column = 0; column < printer->schema->field_count; column++) {
        put_csv_field(&printer->out, bytes_of(printer->schema->fields[column].name));
        text_putc(&printer->out, column + 1 < printer->schema->field_count ? ',' : '\n');
    }
}

static void add_csv(Printer *printer, Batch *batch) {
    for (uint32_t row = 0; row < batch->row_count; row++) {
        for (uint32_t column = 0; column < batch->column_count; column++) {
            if (!vector_is_null(batch_column(batch, column), row))
                put_csv_field(&printer->out, printer_cell_text(printer, batch, column, row));
            text_putc(&printer->out, column + 1 < batch->column_count ? ',' : '\n');
        }
    }
}

/* As `to_json` writes, but with every field and every microsecond. */
static FsStatus start_json(Printer *printer, const SqlSettings *settings, FsError *err) {
    Option options[] = {{"ignoreNullFields", "false"},
                        {"timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXXXX"},
                        {"timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"}};
    FS_TRY(json_options_parse(printer->out.arena, (OptionList){options, FS_COUNT_OF(options)}, PATTERN_FOR_PRINTING,
                              settings, &printer->json_options, err));
    printer->json = json_writer_make(&printer->out, &printer->json_options);
    return FS_OK;
}

static FsStatus add_json(Printer *printer, Batch *batch, FsError *err) {
    arena_reset(printer->scratch);
    Vector *records = vector_new(printer->scratch, printer->schema, batch->row_count);
    for (uint32_t column = 0; column < batch->column_count; column++)
        records->children[column] = vector_flatten(printer->scratch, batch_column(batch, column));
    for (uint32_t row = 0; row < batch->row_count; row++) {
        FS_TRY(json_write(&printer->json, printer->schema, records, row, err));
        text_putc(&printer->out, '\n');
    }
    return FS_OK;
}

FsStatus printer_start(Arena *arena, OutputFormat format, const Type *schema, const SqlSettings *settings, Printer *out,
                       FsError *err) {
    *out = (Printer){format, schema, settings->zone, text_make(arena), text_make(arena), arena_child(arena)};
    if (format == OUTPUT_TABLE) table_start(out);
    if (format == OUTPUT_CSV) start_csv(out);
    return format == OUTPUT_JSON ? start_json(out, settings, err) : FS_OK;
}

FsStatus printer_add(Printer *printer, Batch *batch, FsError *err) {
    printer->row_count += batch->row_count;
    switch (printer->format) {
    case OUTPUT_TABLE: table_add(printer, batch); break;
    case OUTPUT_CSV: add_csv(printer, batch); break;
    case OUTPUT_JSON: FS_TRY(add_json(printer, batch, err)); break;
    }
    FS_TRY(arena_check(printer->scratch, err));
    return arena_check(printer->out.arena, err);
}

void printer_finish(Printer *printer) {
    if (printer->format == OUTPUT_TABLE) table_finish(printer);
}
