#include "formats/parquet/page.h"

#include "formats/page_cache.h"
#include "formats/parquet/thrift.h"

enum { MAX_HEADER_BYTES = 16 << 20, CACHE_LINE_BYTES = 64 };

/* The first fields of a version 1 data page and of a dictionary page agree. */
static void parse_details(Thrift *in, bool is_data, PageHeader *header) {
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        if (field.id == 1)
            header->entry_count = thrift_count(in, field);
        else if (field.id == 2)
            header->encoding = thrift_count(in, field);
        else if (field.id == 3 && is_data)
            header->definition_encoding = thrift_count(in, field);
        else if (field.id == 4 && is_data)
            header->repetition_encoding = thrift_count(in, field);
        else
            thrift_skip(in, field.type);
    }
}

static void parse_v2_details(Thrift *in, PageHeader *header) {
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        switch (field.id) {
        case 1: header->entry_count = thrift_count(in, field); break;
        case 4: header->encoding = thrift_count(in, field); break;
        case 5: header->definition_bytes = thrift_count(in, field); break;
        case 6: header->repetition_bytes = thrift_count(in, field); break;
        case 7: header->is_compressed = thrift_flag(in, field); break;
        default: thrift_skip(in, field.type);
        }
    }
}

static void parse_header(Thrift *in, PageHeader *header) {
    *header = (PageHeader){.is_compressed = true};
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        bool is_struct = field.type == THRIFT_STRUCT;
        if (field.id == 1)
            header->type = thrift_count(in, field);
        else if (field.id == 2)
            header->expanded_bytes = thrift_count(in, field);
        else if (field.id == 3)
            header->stored_bytes = thrift_count(in, field);
        else if (is_struct && (field.id == 5 || field.id == 7))
            parse_details(in, field.id == 5, header);
        else if (is_struct && field.id == 8)
            parse_v2_details(in, header);
        else
            thrift_skip(in, field.type);
    }
}

static FsStatus load_header(PageLoader *loader, const ColumnChunk *chunk, uint64_t offset, PageHeader *out,
                            FsError *err) {
    uint64_t available = chunk->end - offset;
    /* A header does not say how long it is, and its statistics can be large. */
    for (uint64_t wanted = USUAL_HEADER_BYTES; wanted <= MAX_HEADER_BYTES; wanted *= 16) {
        size_t size = FS_MIN(wanted, available);
        FS_TRY(buffer_reserve(loader->arena, &loader->stored, size, err));
        FS_TRY(file_read_at(loader->file, offset, loader->stored.data, size, err));
        Thrift in = thrift_make(loader->stored.data, size);
        parse_header(&in, out);
        if (in.failed && size < available) continue;
        out->body_offset = offset + size - thrift_remaining(&in);
        uint64_t level_bytes = (uint64_t)out->repetition_bytes + out->definition_bytes;
        if (in.failed || out->stored_bytes > chunk->end - out->body_offset ||
            level_bytes > FS_MIN(out->stored_bytes, out->expanded_bytes))
            break;
        return FS_OK;
    }
    return read_fail(err, "The page header at byte %llu is corrupt.", (unsigned long long)offset);
}

FsStatus page_read_header(PageLoader *loader, const ColumnChunk *chunk, uint64_t offset, PageHeader *out,
                          FsError *err) {
    if (!loader->cache) return load_header(loader, chunk, offset, out, err);
    Fingerprint key = page_key(&loader->file->info, offset);
    const PageHeader *kept = page_cache_find(loader->cache, key);
    if (kept) {
        *out = *kept;
        return FS_OK;
    }
    FS_TRY(load_header(loader, chunk, offset, out, err));
    void *room = page_cache_reserve(loader->cache, sizeof(*out));
    if (room) page_cache_add(loader->cache, key, memcpy(room, out, sizeof(*out)));
    return FS_OK;
}

FsStatus codec_of_id(uint32_t id, Codec *out, FsError *err) {
    enum { LZO = 3 };
    static const Codec codecs[] = {CODEC_NONE,       CODEC_SNAPPY, CODEC_GZIP, [LZO + 1] = CODEC_BROTLI,
                                   CODEC_LZ4_HADOOP, CODEC_ZSTD,   CODEC_LZ4};
    if (id == LZO) return fs_unsupported(err, "The Parquet codec LZO");
    if (id >= FS_COUNT_OF(codecs)) return read_fail(err, "The codec %u is unknown.", id);
    *out = codecs[id];
    return FS_OK;
}

static FsStatus load_body(PageLoader *loader, Codec codec, const PageHeader *header, char *body, FsError *err) {
    size_t size = header->expanded_bytes, levels = (size_t)header->repetition_bytes + header->definition_bytes;
    if (codec == CODEC_NONE) return file_read_at(loader->file, header->body_offset, body, size, err);
    FS_TRY(buffer_reserve(loader->arena, &loader->stored, header->stored_bytes, err));
    FS_TRY(file_read_at(loader->file, header->body_offset, loader->stored.data, header->stored_bytes, err));
    memcpy(body, loader->stored.data, levels);
    Bytes compressed = {loader->stored.data + levels, header->stored_bytes - levels};
    return decompress_block(&loader->decompressor, codec, compressed, body + levels, size - levels, err);
}

FsStatus page_read_body(PageLoader *loader, const ColumnChunk *chunk, const PageHeader *header, Buffer *buffer,
                        Bytes *out, FsError *err) {
    Codec codec = CODEC_NONE;
    if (header->is_compressed) FS_TRY(codec_of_id(chunk->codec, &codec, err));
    size_t size = header->expanded_bytes;
    if (size > codec_max_output(codec, header->stored_bytes))
        return read_fail(err, "A page of %u bytes cannot hold %zu.", header->stored_bytes, size);
    /* An empty page's body is where the next header is. */
    PageCache *cache = header->stored_bytes > 0 ? loader->cache : NULL;
    Fingerprint key = cache ? page_key(&loader->file->info, header->body_offset) : (Fingerprint){0};
    *out = (Bytes){cache ? page_cache_find(cache, key) : NULL, size};
    if (out->data) {
        *loader->bytes_cached += header->stored_bytes;
        return FS_OK;
    }
    char *room = cache ? page_cache_reserve(cache, size + CACHE_LINE_BYTES) : NULL;
    if (!room) FS_TRY(buffer_reserve(loader->arena, buffer, size + CACHE_LINE_BYTES, err));
    char *body = room ? room : buffer->data;
    out->data = body += -((uintptr_t)body + size) % CACHE_LINE_BYTES;
    FS_TRY(load_body(loader, codec, header, body, err));
    if (room) page_cache_add(cache, key, body);
    return FS_OK;
}
