/* A row is a null bitmap, a word for each field, and then what does not fit a word. An array starts with its length
 * and packs its elements. A word that stands for more holds their offset and size. All parts are padded to words. */
#include "functions/spark_row.h"

#include "functions/spark_hash.h"

enum { WORD_BYTES = 8, WIDE_BYTES = 16 };

static size_t padded(size_t size) { return (size + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES; }
static size_t bitmap_bytes(size_t count) { return (count + 63) / 64 * WORD_BYTES; }
static bool fits_word(const Type *type) { return layout_width(type->layout) <= WORD_BYTES && !type_is_nested(type); }

static size_t add_zeros(TextBuffer *out, size_t size) {
    text_repeat(out, 0, size);
    return out->size - size;
}

static void write_row(TextBuffer *out, const Vector *const *columns, uint32_t column_count, uint32_t row);
static void write_array(TextBuffer *out, const Vector *elements, Span span);

/* The shortest big-endian two's complement. */
static void write_wide_decimal(TextBuffer *out, Int128 value) {
    int size = 1;
    while (size < WIDE_BYTES && value >> (8 * size - 1) != 0 && value >> (8 * size - 1) != -1) size++;
    while (size-- > 0) text_putc(out, (char)(value >> 8 * size));
}

static void write_long_value(TextBuffer *out, const Vector *values, uint32_t row) {
    size_t start = out->size;
    Span span = values->type->layout == LAYOUT_LIST ? ((const Span *)values->values)[row] : (Span){0};
    switch (values->type->kind) {
    case TYPE_DECIMAL: write_wide_decimal(out, vector_integer_at(values, row)); break;
    case TYPE_CALENDAR_INTERVAL:
        text_append(out, (Bytes){(const char *)values->values + (size_t)row * WIDE_BYTES, WIDE_BYTES});
        break;
    case TYPE_STRUCT: write_row(out, values->children, values->type->field_count, row); break;
    case TYPE_ARRAY: write_array(out, values->children[0], span); break;
    case TYPE_MAP:
        add_zeros(out, WORD_BYTES);
        write_array(out, values->children[0], span);
        memcpy(out->data + start, &(uint64_t){out->size - start - WORD_BYTES}, WORD_BYTES);
        write_array(out, values->children[1], span);
        break;
    case TYPE_VARIANT:
        text_append(out,
                    (Bytes){(const char *)&(uint32_t){(uint32_t)vector_bytes_at(values->children[0], row).size}, 4});
        for (int part = 0; part < 2; part++) text_append(out, vector_bytes_at(values->children[part], row));
        break;
    default: text_append(out, vector_bytes_at(values, row));
    }
}

/* Where one value goes in a row or an array that begins at `start`. */
typedef struct Slot {
    size_t start, bitmap, index, offset;
    bool is_field;
} Slot;

static void write_value(TextBuffer *out, Slot slot, const Vector *values, uint32_t row) {
    bool is_null = vector_is_null(values, row);
    size_t width = layout_width(values->type->layout), begin = out->size;
    if (is_null) out->data[slot.bitmap + slot.index / 8] |= (char)(1 << slot.index % 8);
    if (fits_word(values->type)) {
        if (!is_null) memcpy(out->data + slot.offset, (const char *)values->values + row * width, width);
        return;
    }
    /* A field that could be updated in place keeps room for its largest value. */
    bool keeps_room = slot.is_field && values->type->layout == LAYOUT_INT128;
    if (is_null && !keeps_room) return;
    if (!is_null) write_long_value(out, values, row);
    size_t size = out->size - begin;
    add_zeros(out, (keeps_room ? WIDE_BYTES : padded(size)) - size);
    memcpy(out->data + slot.offset, &(uint64_t){(uint64_t)(begin - slot.start) << 32 | size}, WORD_BYTES);
}

static void write_row(TextBuffer *out, const Vector *const *columns, uint32_t column_count, uint32_t row) {
    size_t start = add_zeros(out, bitmap_bytes(column_count)),
           words = add_zeros(out, (size_t)column_count * WORD_BYTES);
    for (size_t i = 0; i < column_count; i++)
        write_value(out, (Slot){start, start, i, words + i * WORD_BYTES, true}, columns[i], row);
}

static void write_array(TextBuffer *out, const Vector *elements, Span span) {
    bool is_narrow = fits_word(elements->type) && elements->type->kind != TYPE_NULL;
    size_t width = is_narrow ? layout_width(elements->type->layout) : WORD_BYTES;
    size_t start = add_zeros(out, WORD_BYTES + bitmap_bytes(span.length)),
           items = add_zeros(out, padded(span.length * width));
    memcpy(out->data + start, &(uint64_t){span.length}, WORD_BYTES);
    for (uint32_t i = 0; i < span.length; i++)
        write_value(out, (Slot){start, start + WORD_BYTES, i, items + i * width}, elements, span.offset + i);
}

uint32_t spark_row_hash(TextBuffer *scratch, const Vector *const *columns, uint32_t column_count, uint32_t row) {
    scratch->size = 0;
    write_row(scratch, columns, column_count, row);
    return (uint32_t)spark_hash_bytes(HASH_MURMUR3, text_bytes(scratch), SPARK_HASH_SEED);
}
