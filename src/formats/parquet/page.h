/* The pages of a column chunk: a header, then levels and values. */
#pragma once

#include "formats/parquet/footer.h"
#include "io/buffer.h"
#include "io/compression.h"

/* How much is read in the hope that it holds a page's header. */
enum { USUAL_HEADER_BYTES = 256 };

typedef enum PageType { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 } PageType;

typedef enum PageEncoding {
    PAGE_PLAIN = 0,
    PAGE_PLAIN_DICTIONARY = 2,
    PAGE_RLE,
    PAGE_BIT_PACKED,
    PAGE_DELTA_BINARY_PACKED,
    PAGE_DELTA_LENGTH_BYTE_ARRAY,
    PAGE_DELTA_BYTE_ARRAY,
    PAGE_RLE_DICTIONARY,
    PAGE_BYTE_STREAM_SPLIT,
} PageEncoding;

typedef struct PageHeader {
    PageType type;
    PageEncoding encoding, definition_encoding, repetition_encoding;
    uint32_t entry_count;
    uint32_t stored_bytes, expanded_bytes;
    uint32_t repetition_bytes, definition_bytes; /* version 2, where levels are never compressed */
    bool is_compressed;
    uint64_t body_offset;
} PageHeader;

/* What the columns of one worker share. */
typedef struct PageLoader {
    Arena *arena;
    const File *file;
    Decompressor decompressor;
    Buffer stored;
    struct PageCache *cache; /* or NULL */
    _Atomic uint64_t *bytes_cached;
} PageLoader;

FS_MUST_CHECK FsStatus codec_of_id(uint32_t id, Codec *out, FsError *err);

FS_MUST_CHECK FsStatus page_read_header(PageLoader *loader, const ColumnChunk *chunk, uint64_t offset, PageHeader *out,
                                        FsError *err);

/* Reads and decompresses a page into `buffer` or the cache. Its end is aligned, and therefore so are plain values,
 * which come last.
 */
FS_MUST_CHECK FsStatus page_read_body(PageLoader *loader, const ColumnChunk *chunk, const PageHeader *header,
                                      Buffer *buffer, Bytes *out, FsError *err);
