/* As much of FlatBuffers as Arrow's metadata needs. Objects are named by their position in the buffer. */
#pragma once

#include "base/text_buffer.h"

/* Writing goes front to back: an object is appended after the slot that refers to it, which is then filled in. */

#define FLAT_ABSENT INT64_MIN
/* The value of a slot that will refer to an object. */
#define FLAT_LATER 0

/* Starts a buffer at a multiple of 8 bytes, and returns the slot for its root table. */
size_t flat_put_root(TextBuffer *out);
size_t flat_put_table(TextBuffer *out, size_t referrer, const int64_t *slots, size_t slot_count);
static inline size_t flat_slot(size_t table, size_t index) { return table + 4 + 8 * index; }

void flat_put_string(TextBuffer *out, size_t referrer, const char *text);
/* Items of 8-byte fields. */
void flat_put_structs(TextBuffer *out, size_t referrer, const void *items, size_t count, size_t item_bytes);
/* A vector of tables, to be written later. */
size_t flat_put_tables(TextBuffer *out, size_t referrer, size_t count);
static inline size_t flat_item(size_t vector, size_t index) { return vector + 4 + 4 * index; }

/* Reading never leaves the buffer. A read that would sets `broken` and yields zero, which stands for an absent object,
 * so a caller may check once at the end. */
typedef struct FlatReader {
    Bytes bytes;
    bool broken;
} FlatReader;

size_t flat_root(FlatReader *reader);
/* A signed integer of `width` bytes. */
int64_t flat_integer(FlatReader *reader, size_t table, size_t slot, size_t width, int64_t fallback);
size_t flat_object(FlatReader *reader, size_t table, size_t slot);
Bytes flat_string(FlatReader *reader, size_t table, size_t slot);
/* The bytes of all the items of a vector. */
Bytes flat_items(FlatReader *reader, size_t vector, size_t item_bytes);
uint32_t flat_table_count(FlatReader *reader, size_t vector);
size_t flat_table_at(FlatReader *reader, size_t vector, uint32_t index);
