/* Writes Thrift's compact protocol. */
#pragma once

#include "base/text_buffer.h"
#include "formats/parquet/thrift.h"

/* A struct that is being written. Its fields come in the order of their ids. */
typedef struct ThriftStruct {
    TextBuffer *out;
    int last_id;
} ThriftStruct;

static inline void put_varint(TextBuffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7) text_putc(out, (char)(value | 0x80));
    text_putc(out, (char)value);
}

static inline void put_zigzag(TextBuffer *out, int64_t value) {
    put_varint(out, (uint64_t)value << 1 ^ (uint64_t)(value >> 63));
}

static inline void put_sized(TextBuffer *out, Bytes bytes) {
    put_varint(out, bytes.size);
    text_append(out, bytes);
}

static inline void field_header(ThriftStruct *owner, int id, ThriftType type) {
    bool is_near = id - owner->last_id <= 15;
    text_putc(owner->out, (char)((is_near ? (id - owner->last_id) << 4 : 0) | (int)type));
    if (!is_near) put_zigzag(owner->out, id);
    owner->last_id = id;
}

static inline void field_i32(ThriftStruct *owner, int id, int64_t value) {
    field_header(owner, id, THRIFT_I32);
    put_zigzag(owner->out, value);
}

static inline void field_i64(ThriftStruct *owner, int id, uint64_t value) {
    field_header(owner, id, THRIFT_I64);
    put_zigzag(owner->out, (int64_t)value);
}

static inline void field_byte(ThriftStruct *owner, int id, uint32_t value) {
    field_header(owner, id, THRIFT_BYTE);
    text_putc(owner->out, (char)value);
}

static inline void field_flag(ThriftStruct *owner, int id, bool value) {
    field_header(owner, id, value ? THRIFT_TRUE : THRIFT_FALSE);
}

static inline void field_bytes(ThriftStruct *owner, int id, Bytes value) {
    field_header(owner, id, THRIFT_BINARY);
    put_sized(owner->out, value);
}

static inline ThriftStruct field_struct(ThriftStruct *owner, int id) {
    field_header(owner, id, THRIFT_STRUCT);
    return (ThriftStruct){owner->out};
}

/* The caller writes the items. */
static inline void field_list(ThriftStruct *owner, int id, ThriftType item_type, uint32_t count) {
    field_header(owner, id, THRIFT_LIST);
    text_putc(owner->out, (char)(FS_MIN(count, 15) << 4 | item_type));
    if (count >= 15) put_varint(owner->out, count);
}

static inline void struct_end(const ThriftStruct *done) { text_putc(done->out, THRIFT_STOP); }

static inline void field_empty_struct(ThriftStruct *owner, int id) {
    field_struct(owner, id);
    struct_end(owner);
}
