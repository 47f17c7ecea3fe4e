/* Whatever the Arrow reader accepts, the writer can write and the reader accepts again. */
#include <stdlib.h>

#include "data/arrow_reader.h"
#include "data/arrow_writer.h"

static FsStatus write_back(Arena *arena, const ArrowTable *table, FsError *err) {
    ArrowWriter *writer = arrow_writer_new(arena, table->schema, "UTC", true);
    LIST_EACH (batch, table->batches) {
        uint32_t row = 0;
        Bytes stream;
        ArrowTable copy = {0};
        FS_TRY(arrow_writer_append(writer, *batch, &row, err));
        FS_TRY(arrow_writer_flush(writer, &stream, err));
        if (arrow_read(arena, stream, table->schema, &copy, err) != FS_OK) {
            if (!error_is_fatal(err)) abort();
            return FS_FAILED;
        }
        if (copy.batches.items[0]->row_count != row) abort();
    }
    return FS_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MemoryBudget budget = {.limit_bytes = 16 << 20};
    Arena arena = arena_make(&budget);
    ArrowTable table = {0};
    FsError error;
    if (arrow_read(&arena, (Bytes){(const char *)data, size}, NULL, &table, &error) == FS_OK)
        write_back(&arena, &table, &error);
    arena_free(&arena);
    return 0;
}
