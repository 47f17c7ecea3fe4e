/* A result as text, a batch at a time. */
#pragma once

#include "data/batch.h"
#include "text/json/writer.h"

typedef enum OutputFormat { OUTPUT_TABLE, OUTPUT_CSV, OUTPUT_JSON } OutputFormat;

typedef struct Printer {
    OutputFormat format;
    const Type *schema;
    const TimeZone *zone;
    TextBuffer out; /* the caller writes this out and empties it */
    TextBuffer cell;
    Arena *scratch;
    uint64_t row_count;

    JsonOptions json_options;
    JsonWriter json;

    LIST_OF(Bytes) waiting_cells; /* of a table, in `scratch` */
    size_t *widths;
    bool has_header;
} Printer;

/* Borrows `schema` and `settings`. */
FS_MUST_CHECK FsStatus printer_start(Arena *arena, OutputFormat format, const Type *schema, const SqlSettings *settings,
                                     Printer *out, FsError *err);
FS_MUST_CHECK FsStatus printer_add(Printer *printer, Batch *batch, FsError *err);
void printer_finish(Printer *printer);

/* For the printer's own files. The text is valid until the next call. */
Bytes printer_cell_text(Printer *printer, Batch *batch, uint32_t column, uint32_t row);
void table_start(Printer *printer);
void table_add(Printer *printer, Batch *batch);
void table_finish(Printer *printer);
