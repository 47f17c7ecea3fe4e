#include "formats/parquet/column.h"

#include "base/cpu.h"
#include "formats/parquet/spread.h"
#include "formats/scan.h"

void column_init(ColumnReader *reader, PageLoader *loader) {
    *reader = (ColumnReader){
        .loader = loader, .page_arena = arena_child(loader->arena), .dictionary_arena = arena_child(loader->arena)};
}

void column_start(ColumnReader *reader, const Leaf *leaf, const ColumnChunk *chunk) {
    if (reader->chunk != chunk) reader->dictionary = reader->dictionary_with_null = NULL;
    reader->leaf = leaf;
    reader->chunk = chunk;
    reader->next_page_offset = chunk->first_page;
    reader->page_first = reader->page_end = 0;
    reader->has_dictionary = false;
}

FsStatus column_seek(ColumnReader *reader, uint64_t entry, uint32_t *available, FsError *err) {
    while (entry >= reader->page_end) {
        PageHeader header;
        FS_TRY(page_read_header(reader->loader, reader->chunk, reader->next_page_offset, &header, err));
        reader->next_page_offset = header.body_offset + header.stored_bytes;
        if (header.type == PAGE_DICTIONARY) {
            if (reader->has_dictionary || reader->page_end > 0)
                return read_fail(err, "A dictionary page is out of place.");
            reader->has_dictionary = true;
            reader->dictionary_page = header;
        } else if (header.type == PAGE_DATA || header.type == PAGE_DATA_V2) {
            if (header.entry_count > reader->chunk->entry_count - reader->page_end)
                return read_fail(err, "Its pages hold more values than its metadata says.");
            reader->page = header;
            reader->page_first = reader->page_end;
            reader->page_end += header.entry_count;
            reader->is_loaded = false;
        }
    }
    *available = (uint32_t)(reader->page_end - entry);
    return FS_OK;
}

static FsStatus fail_levels(FsError *err) { return read_fail(err, "The levels of a page are corrupt."); }

/* A version 1 page has each kind of levels behind its length, and a version 2 page has the lengths in its header. */
static FsStatus open_levels(const PageHeader *page, Thrift *body, uint32_t max_level, PageEncoding encoding,
                            uint32_t size, Hybrid *out, FsError *err) {
    if (page->type == PAGE_DATA) {
        if (max_level == 0) return FS_OK;
        if (encoding == PAGE_BIT_PACKED) return fs_unsupported(err, "The deprecated BIT_PACKED encoding of levels");
        Bytes length = thrift_take(body, sizeof(size));
        if (encoding != PAGE_RLE || body->failed) return fail_levels(err);
        memcpy(&size, length.data, sizeof(size));
    }
    Bytes runs = thrift_take(body, size);
    if (body->failed) return fail_levels(err);
    *out = hybrid_make(runs, max_level ? 32 - (uint32_t)__builtin_clz(max_level) : 0);
    return FS_OK;
}

static FsStatus load_page(ColumnReader *reader, FsError *err) {
    if (reader->is_loaded) return FS_OK;
    const PageHeader *page = &reader->page;
    const Leaf *leaf = reader->leaf;
    Bytes bytes;
    FS_TRY(page_read_body(reader->loader, reader->chunk, page, &reader->page_buffer, &bytes, err));
    Thrift body = thrift_make(bytes.data, bytes.size);
    FS_TRY(open_levels(page, &body, leaf->repetition_level, page->repetition_encoding, page->repetition_bytes,
                       &reader->repetitions, err));
    FS_TRY(open_levels(page, &body, leaf->definition_level, page->definition_encoding, page->definition_bytes,
                       &reader->definitions, err));
    arena_reset(reader->page_arena);
    FS_TRY(values_open(reader->page_arena, &leaf->conversion.from, page->encoding,
                       thrift_take(&body, thrift_remaining(&body)), page->entry_count, &reader->values, err));
    reader->next_entry = reader->page_first;
    reader->is_loaded = true;
    return FS_OK;
}

FsStatus column_read_repetitions(ColumnReader *reader, uint32_t *levels, uint32_t count, FsError *err) {
    FS_TRY(load_page(reader, err));
    return hybrid_read(&reader->repetitions, levels, count) ? FS_OK : fail_levels(err);
}

static Vector *flat_vector(Arena *arena, const Type *type, const void *values, uint32_t length) {
    Vector *vector = arena_new(arena, Vector);
    *vector = (Vector){.type = type, .length = length, .values = (void *)values};
    return vector;
}

/* A dictionary of numbers pays only if each entry serves several rows of a morsel. */
static bool dictionary_is_kept(const ColumnReader *reader) {
    uint64_t size = reader->dictionary_page.entry_count;
    return reader->leaf->conversion.to->layout == LAYOUT_STRING ||
           (size <= MORSEL_ROWS / 4 && size * 2 <= reader->chunk->entry_count);
}

static FsStatus load_dictionary(ColumnReader *reader, FsError *err) {
    if (!reader->has_dictionary) return read_fail(err, "A page needs a dictionary, and there is none.");
    const PageHeader *page = &reader->dictionary_page;
    if (page->encoding != PAGE_PLAIN && page->encoding != PAGE_PLAIN_DICTIONARY)
        return read_fail(err, "The encoding %u is wrong for a dictionary.", page->encoding);
    const Conversion *conversion = &reader->leaf->conversion;
    Arena *arena = reader->dictionary_arena;
    arena_reset(arena);
    Bytes body;
    ValueDecoder decoder;
    const void *values;
    FS_TRY(page_read_body(reader->loader, reader->chunk, page, &reader->dictionary_buffer, &body, err));
    FS_TRY(values_open(arena, &conversion->from, PAGE_PLAIN, body, page->entry_count, &decoder, err));
    FS_TRY(values_read(&decoder, arena, page->entry_count, &values, err));
    FS_TRY(conversion_apply(conversion, arena, values, page->entry_count, &values, err));
    Vector *dictionary = flat_vector(arena, conversion->to, values, page->entry_count);
    dictionary->dictionary_id = vector_new_dictionary_id();
    /* Bounds come from the values themselves. A footer's could be false, and operators index arrays by them. */
    if (conversion->to->layout <= LAYOUT_INT64 && dictionary_is_kept(reader))
        dictionary->bounds = vector_bounds(dictionary);
    reader->dictionary = dictionary;
    return arena_check(arena, err);
}

static const Vector *dictionary_with_null(ColumnReader *reader) {
    if (reader->dictionary_with_null) return reader->dictionary_with_null;
    const Vector *plain = reader->dictionary;
    size_t width = layout_width(plain->type->layout), size = plain->length * width;
    char *values = arena_alloc(reader->dictionary_arena, size + width);
    memcpy(values, plain->values, size);
    memset(values + size, 0, width);
    Vector *dictionary = flat_vector(reader->dictionary_arena, plain->type, values, plain->length + 1);
    vector_set_null(reader->dictionary_arena, dictionary, plain->length);
    dictionary->bounds = plain->bounds;
    dictionary->dictionary_id = vector_new_dictionary_id();
    return reader->dictionary_with_null = dictionary;
}

FS_KERNEL(uint32_t, largest, (const uint32_t *values, size_t count), (values, count)) {
    uint32_t result = 0;
    for (size_t i = 0; i < count; i++) result = FS_MAX(result, values[i]);
    return result;
}

FS_KERNEL(void, mark_equal, (uint8_t *restrict out, const uint32_t *levels, uint32_t level, size_t count),
          (out, levels, level, count)) {
    for (size_t i = 0; i < count; i++) out[i] = levels[i] == level;
}

/* Which entries have a value. */
typedef struct Presence {
    uint64_t *validity; /* NULL: all */
    uint32_t entry_count, value_count;
} Presence;

static FsStatus read_presence(ColumnReader *reader, Arena *scratch, uint32_t count, uint8_t *definitions, Presence *out,
                              FsError *err) {
    uint8_t present = reader->leaf->definition_level;
    *out = (Presence){NULL, count, count};
    reader->next_entry += count;
    if (present == 0 || hybrid_skip_repeated(&reader->definitions, present, count)) {
        if (definitions) memset(definitions, present, count);
        return FS_OK;
    }
    uint64_t *validity = arena_array(scratch, uint64_t, bitmap_words(count) + 1);
    if (present == 1) {
        if (!hybrid_read_bits(&reader->definitions, validity, count)) return fail_levels(err);
        if (definitions) bitmap_to_bytes(definitions, validity, count);
    } else {
        uint32_t *levels = arena_array(scratch, uint32_t, count);
        if (!hybrid_read(&reader->definitions, levels, count) || largest(levels, count) > present)
            return fail_levels(err);
        for (size_t i = 0; definitions && i < count; i++) definitions[i] = (uint8_t)levels[i];
        uint8_t *flags = arena_array(scratch, uint8_t, count);
        mark_equal(flags, levels, present, count);
        bitmap_from_bytes(validity, flags, count);
    }
    out->value_count = (uint32_t)bitmap_count(validity, count);
    if (out->value_count < count) out->validity = validity;
    return FS_OK;
}

static const void *spread(Arena *scratch, const void *values, const Presence *presence, UInt128 filler, size_t width) {
    if (!presence->validity) return values;
    char *out = arena_alloc(scratch, presence->entry_count * width);
    spread_values(out, values, presence->validity, presence->entry_count, &filler, width);
    return out;
}

static const Vector *spread_flat(Arena *scratch, const Type *type, const void *values, const Presence *presence) {
    Vector *vector = flat_vector(scratch, type, spread(scratch, values, presence, 0, layout_width(type->layout)),
                                 presence->entry_count);
    vector->validity = presence->validity;
    return vector;
}

static FsStatus look_up(ColumnReader *reader, Arena *scratch, const uint32_t *codes, const Presence *presence,
                        const Vector **out, FsError *err) {
    if (!reader->dictionary) FS_TRY(load_dictionary(reader, err));
    const Vector *dictionary = reader->dictionary;
    if (presence->value_count > 0 && largest(codes, presence->value_count) >= dictionary->length)
        return read_fail(err, "A code lies outside the dictionary of %u values.", dictionary->length);
    if (!dictionary_is_kept(reader) && !presence->validity) {
        Vector *deferred = arena_new(scratch, Vector);
        *deferred = (Vector){dictionary->type, ENCODING_DICTIONARY,      presence->value_count,
                             .codes = codes,   .dictionary = dictionary, .is_deferred = true};
        *out = deferred;
        return FS_OK;
    }
    if (!dictionary_is_kept(reader)) {
        const Vector *values = vector_take(scratch, dictionary, codes, presence->value_count);
        *out = spread_flat(scratch, dictionary->type, values->values, presence);
        return FS_OK;
    }
    codes = spread(scratch, codes, presence, dictionary->length, sizeof(uint32_t));
    if (presence->validity) dictionary = dictionary_with_null(reader);
    *out = vector_dictionary(scratch, dictionary, codes, presence->entry_count);
    return FS_OK;
}

static FsStatus skip_to(ColumnReader *reader, Arena *scratch, uint64_t entry, FsError *err) {
    for (ArenaMark mark = arena_mark(scratch); reader->next_entry < entry; arena_rewind(scratch, mark)) {
        Presence presence;
        const void *values;
        uint32_t count = (uint32_t)FS_MIN(entry - reader->next_entry, (uint64_t)BATCH_ROWS);
        FS_TRY(read_presence(reader, scratch, count, NULL, &presence, err));
        if (reader->values.layout != VALUES_CODES)
            FS_TRY(values_read(&reader->values, scratch, presence.value_count, &values, err));
        else if (!hybrid_read(&reader->values.runs, NULL, presence.value_count))
            return read_fail(err, "A page holds fewer values than it should.");
    }
    return FS_OK;
}

FsStatus column_read(ColumnReader *reader, Arena *scratch, uint64_t entry, uint32_t count, uint8_t *definitions,
                     const Vector **out, FsError *err) {
    const Conversion *conversion = &reader->leaf->conversion;
    Presence presence;
    const void *values;
    FS_TRY(load_page(reader, err));
    FS_TRY(skip_to(reader, scratch, entry, err));
    FS_TRY(read_presence(reader, scratch, count, definitions, &presence, err));
    FS_TRY(values_read(&reader->values, scratch, presence.value_count, &values, err));
    if (conversion->kind == CONVERT_TO_NULL) {
        *out = vector_new_nulls(scratch, conversion->to, count);
        return FS_OK;
    }
    if (presence.value_count == 0 && !definitions) {
        *out = vector_constant(scratch, vector_new_nulls(scratch, conversion->to, 1), 0, count);
        return FS_OK;
    }
    if (reader->values.layout == VALUES_CODES) return look_up(reader, scratch, values, &presence, out, err);
    FS_TRY(conversion_apply(conversion, scratch, values, presence.value_count, &values, err));
    *out = spread_flat(scratch, conversion->to, values, &presence);
    return FS_OK;
}
