#include "formats/parquet/page_index.h"

#include "formats/parquet/thrift.h"

enum { MAX_INDEX_BYTES = 4 << 20, MAX_PAGES = 1 << 16 };

typedef LIST_OF(IndexedPage) IndexedPageList;

static bool is_readable(const File *file, FileSpan span) {
    return span.size_bytes > 0 && span.size_bytes <= FS_MIN(MAX_INDEX_BYTES, file->info.size_bytes) &&
           span.offset <= file->info.size_bytes - span.size_bytes;
}

static FsStatus read_span(Arena *arena, const File *file, FileSpan span, Thrift *out, FsError *err) {
    char *bytes;
    FS_TRY(arena_try_alloc(arena, span.size_bytes, &bytes, err));
    *out = thrift_make(bytes, span.size_bytes);
    return file_read_at(file, span.offset, bytes, span.size_bytes, err);
}

static uint64_t parse_first_row(Thrift *in) {
    uint64_t row = UINT64_MAX;
    for (ThriftField field = {0}; thrift_next_field(in, &field);)
        if (field.id == 3)
            row = (uint64_t)thrift_integer(in, field);
        else
            thrift_skip(in, field.type);
    return row;
}

static bool parse_offset_index(Arena *arena, Thrift *in, uint64_t row_count, IndexedPageList *pages) {
    ThriftField field = {0};
    uint32_t count = thrift_next_field(in, &field) && field.id == 1 ? thrift_struct_list(in, field) : 0;
    if (count > MAX_PAGES) return false;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t row = parse_first_row(in);
        if (row >= row_count || (i == 0 ? row != 0 : row <= pages->items[i - 1].first_row)) return false;
        if (i > 0) pages->items[i - 1].end_row = row;
        list_push(arena, pages, (IndexedPage){row, row_count, {.null_count = -1}});
    }
    return count > 0 && !in->failed;
}

static bool parse_column_index(Thrift *in, IndexedPageList pages) {
    enum { NULL_PAGES = 1, MINIMUMS, MAXIMUMS, NULL_COUNTS = 5 };
    Bytes null_pages = {0};
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        if (field.id == 0 || (field.id > MAXIMUMS && field.id != NULL_COUNTS)) {
            thrift_skip(in, field.type);
            continue;
        }
        ThriftType element = field.id == NULL_PAGES    ? THRIFT_BYTE
                             : field.id == NULL_COUNTS ? THRIFT_I64
                                                       : THRIFT_BINARY;
        if (thrift_list(in, field, element) != pages.count) return false;
        if (field.id == NULL_PAGES) null_pages = thrift_take(in, pages.count);
        LIST_EACH (page, pages) {
            if (element == THRIFT_I64) page->statistics.null_count = thrift_zigzag(in);
            if (element == THRIFT_BINARY)
                *(field.id == MINIMUMS ? &page->statistics.min : &page->statistics.max) =
                    thrift_take(in, thrift_varint(in));
        }
    }
    for (size_t i = 0; i < null_pages.size; i++)
        if (null_pages.data[i] == THRIFT_TRUE) pages.items[i].statistics.min.data = NULL;
    return null_pages.data && !in->failed;
}

FsStatus page_index_read(Arena *arena, const File *file, const Statistics *chunk, uint64_t row_count,
                         const IndexedPage **pages, FsError *err) {
    if (!is_readable(file, chunk->offset_index) || !is_readable(file, chunk->column_index)) return FS_OK;
    IndexedPageList found = {0};
    Thrift in;
    FS_TRY(read_span(arena, file, chunk->offset_index, &in, err));
    if (!parse_offset_index(arena, &in, row_count, &found) || found.count == 1) return FS_OK;
    FS_TRY(read_span(arena, file, chunk->column_index, &in, err));
    if (parse_column_index(&in, found)) *pages = found.items;
    return arena_check(arena, err);
}
