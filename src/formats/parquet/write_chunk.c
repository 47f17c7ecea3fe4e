/* A column chunk: a dictionary if the values repeat enough, and then data pages of version 1. */
#include "data/grouper.h"
#include "data/move.h"
#include "formats/parquet/writer.h"

enum { PAGE_ENTRIES = 1 << 16, PAGE_BYTES = 1 << 20, MAX_DICTIONARY_BYTES = 4 << 20 };

typedef struct Chunk {
    Arena *scratch;
    PageWriter *writer;
    const OutputLeaf *leaf;
    ChunkSummary *summary;
    Extremes extremes;
    const uint32_t *codes; /* of the values still to be written, or NULL without a dictionary */
    uint32_t code_width;
} Chunk;

static uint32_t bit_width(uint32_t largest) { return 32 - (uint32_t)__builtin_clz(largest | 1); }

static size_t plain_bytes(const Vector *values) {
    if (values->type->layout != LAYOUT_STRING) return values->length * layout_width(values->type->layout);
    size_t size = 0;
    for (uint32_t row = 0; row < values->length; row++) size += sizeof(uint32_t) + vector_bytes_at(values, row).size;
    return size;
}

/* Floating values are told apart by their bits, which keeps the sign of a zero. */
static const Vector *as_key(Arena *arena, const Vector *values) {
    if (!type_is_floating(values->type)) return values;
    Vector *bits = arena_copy(arena, values, sizeof(Vector));
    bits->type = values->type->kind == TYPE_FLOAT ? &type_int : &type_long;
    bits->bounds.known = false;
    if (values->dictionary) bits->dictionary = as_key(arena, values->dictionary);
    return bits;
}

/* Leaves `*entries` NULL if a dictionary would not pay. An eighth of the values tells that. */
static FsStatus build_dictionary(Chunk *chunk, const LeafRun *runs, uint32_t run_count, const Vector **entries,
                                 FsError *err) {
    Arena *scratch = chunk->scratch, *passing = arena_child(scratch);
    size_t total = 0, seen = 0;
    for (uint32_t i = 0; i < run_count; i++) total += runs[i].values->length;
    if (total == 0) return FS_OK;
    uint32_t *codes;
    FS_TRY(arena_try_alloc(scratch, total * sizeof(uint32_t), &codes, err));
    const Type *key_type = as_key(scratch, runs->values)->type;
    Grouper *grouper = grouper_new(scratch, &key_type, 1);
    for (const LeafRun *run = runs; run < runs + run_count; run++, arena_reset(passing)) {
        if (run->values->length == 0) continue;
        const Vector *key = as_key(passing, run->values);
        FS_TRY(grouper_assign(grouper, passing, &key, key->length, codes + seen, err));
        seen += key->length;
        if (seen >= total / 8 && grouper->table->count > seen - seen / 4) return FS_OK;
    }
    Vector *distinct = arena_copy(scratch, &grouper->table->keys[0]->vector, sizeof(Vector));
    distinct->type = runs->values->type;
    if (plain_bytes(distinct) > MAX_DICTIONARY_BYTES) return FS_OK;
    *entries = distinct;
    chunk->codes = codes;
    chunk->code_width = bit_width(distinct->length - 1);
    return FS_OK;
}

static FsStatus end_page(Chunk *chunk, PageType type, uint32_t entry_count, FsError *err) {
    PageWriter *writer = chunk->writer;
    Bytes stored;
    if (writer->page.size > MAX_PAGE_BYTES)
        return fs_unsupported(err, "A Parquet page of %zu bytes", writer->page.size);
    FS_TRY(compress_block(&writer->compressor, writer->codec, text_bytes(&writer->page), &stored, err));
    size_t start = writer->block.size;
    ThriftStruct header = {&writer->block};
    field_i32(&header, 1, type);
    field_i32(&header, 2, (int64_t)writer->page.size);
    field_i32(&header, 3, (int64_t)stored.size);
    ThriftStruct details = field_struct(&header, type == PAGE_DATA ? 5 : 7);
    field_i32(&details, 1, entry_count);
    field_i32(&details, 2, chunk->codes ? PAGE_PLAIN_DICTIONARY : PAGE_PLAIN);
    for (int id = 3; type == PAGE_DATA && id <= 4; id++) field_i32(&details, id, PAGE_RLE);
    struct_end(&details);
    struct_end(&header);
    chunk->summary->expanded_bytes += writer->block.size - start + writer->page.size;
    text_append(&writer->block, stored);
    chunk->summary->stored_bytes += writer->block.size - start;
    writer->page.size = 0;
    return arena_check(writer->block.arena, err);
}

static void write_levels(Chunk *chunk, const LeafRun *runs, const LeafRun *end, uint32_t count, bool repetitions) {
    TextBuffer *page = &chunk->writer->page;
    uint32_t highest = repetitions ? chunk->leaf->repetition_level : chunk->leaf->definition_level;
    if (highest == 0) return;
    text_extend(page, sizeof(uint32_t));
    size_t start = page->size;
    bool is_full = !repetitions;
    for (const LeafRun *run = runs; run < end; run++) is_full &= !run->definitions;
    if (is_full) {
        hybrid_write_repeats(page, highest, count, bit_width(highest));
    } else {
        uint32_t *levels = arena_array(chunk->scratch, uint32_t, count), *next = levels;
        for (const LeafRun *run = runs; run < end; next += run++->entry_count) {
            const uint32_t *own = repetitions ? run->repetitions : run->definitions;
            if (own)
                memcpy(next, own, run->entry_count * sizeof(uint32_t));
            else
                values_fill(next, &highest, sizeof(highest), run->entry_count);
        }
        hybrid_write(page, levels, count, bit_width(highest));
    }
    memcpy(page->data + start - sizeof(uint32_t), &(uint32_t){(uint32_t)(page->size - start)}, sizeof(uint32_t));
}

static FsStatus write_plain(Chunk *chunk, const Vector *values, FsError *err) {
    values = vector_flatten(chunk->scratch, values);
    extremes_include(chunk->scratch, &chunk->extremes, values);
    return plain_write(&chunk->writer->page, &chunk->leaf->format, values, err);
}

static void pack_booleans(Chunk *chunk, uint32_t count) {
    TextBuffer *page = &chunk->writer->page;
    uint64_t *bits = arena_new_array(chunk->scratch, uint64_t, bitmap_words(count));
    page->size -= count;
    bitmap_from_bytes(bits, (const uint8_t *)page->data + page->size, count);
    text_append(page, (Bytes){(const char *)bits, (count + 7) / 8});
}

static FsStatus write_data_page(Chunk *chunk, const LeafRun *runs, const LeafRun *end, FsError *err) {
    uint32_t entry_count = 0, value_count = 0;
    for (const LeafRun *run = runs; run < end; run++) {
        entry_count += run->entry_count;
        value_count += run->values->length;
    }
    chunk->summary->entry_count += entry_count;
    chunk->summary->statistics.null_count += entry_count - value_count;
    write_levels(chunk, runs, end, entry_count, true);
    write_levels(chunk, runs, end, entry_count, false);
    if (chunk->codes) {
        text_putc(&chunk->writer->page, (char)chunk->code_width);
        hybrid_write(&chunk->writer->page, chunk->codes, value_count, chunk->code_width);
        chunk->codes += value_count;
    } else {
        for (const LeafRun *run = runs; run < end; run++) FS_TRY(write_plain(chunk, run->values, err));
        if (chunk->leaf->format.physical == PHYSICAL_BOOLEAN && value_count > 0) pack_booleans(chunk, value_count);
    }
    return end_page(chunk, PAGE_DATA, entry_count, err);
}

/* A page takes whole batches, so it begins with a row. */
static const LeafRun *find_page_end(const Chunk *chunk, const LeafRun *run, const LeafRun *end) {
    size_t entry_count = 0, size = 0;
    for (; run < end && entry_count < PAGE_ENTRIES && size < PAGE_BYTES; run++) {
        entry_count += run->entry_count;
        size += chunk->codes ? 0 : plain_bytes(run->values);
    }
    return run;
}

FsStatus chunk_write(const ParquetEncoder *encoder, EncoderWorker *worker, const OutputLeaf *leaf, const LeafRun *runs,
                     uint32_t run_count, ChunkSummary *out, FsError *err) {
    Chunk chunk = {worker->scratch, worker->state, leaf, out};
    *out = (ChunkSummary){chunk.writer->block.size};
    const Vector *entries = NULL;
    if (encoder->uses_dictionaries && leaf->format.physical != PHYSICAL_BOOLEAN)
        FS_TRY(build_dictionary(&chunk, runs, run_count, &entries, err));
    if (entries) {
        FS_TRY(write_plain(&chunk, entries, err));
        FS_TRY(end_page(&chunk, PAGE_DICTIONARY, entries->length, err));
        out->dictionary_bytes = out->stored_bytes;
    }
    for (const LeafRun *first = runs, *end; first < runs + run_count; first = end)
        FS_TRY(write_data_page(&chunk, first, end = find_page_end(&chunk, first, runs + run_count), err));
    return extremes_write(worker->kept, &chunk.extremes, &leaf->format, &out->statistics, err);
}
