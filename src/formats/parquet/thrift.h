/* Reads Thrift's compact protocol. After bad or missing bytes `failed` stays set and every read gives zero, so a
 * caller checks once at the end. */
#pragma once

#include "base/common.h"

typedef enum ThriftType {
    THRIFT_STOP,
    THRIFT_TRUE,
    THRIFT_FALSE,
    THRIFT_BYTE,
    THRIFT_I16,
    THRIFT_I32,
    THRIFT_I64,
    THRIFT_DOUBLE,
    THRIFT_BINARY,
    THRIFT_LIST,
    THRIFT_SET,
    THRIFT_MAP,
    THRIFT_STRUCT,
    THRIFT_UUID,
} ThriftType;

typedef struct Thrift {
    const uint8_t *next, *end;
    bool failed;
} Thrift;

typedef struct ThriftField {
    uint16_t id;
    ThriftType type;
} ThriftField;

static inline Thrift thrift_make(const void *data, size_t size) { return (Thrift){data, (const uint8_t *)data + size}; }
static inline size_t thrift_remaining(const Thrift *in) { return (size_t)(in->end - in->next); }

static inline void thrift_fail(Thrift *in) {
    in->failed = true;
    in->next = in->end;
}

static inline uint8_t thrift_byte(Thrift *in) {
    if (FS_LIKELY(in->next < in->end)) return *in->next++;
    thrift_fail(in);
    return 0;
}

/* Parquet's page encodings use these two as well. */
static inline uint64_t thrift_varint(Thrift *in) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = thrift_byte(in);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) return value;
    }
    thrift_fail(in);
    return 0;
}

static inline int64_t thrift_zigzag(Thrift *in) {
    uint64_t value = thrift_varint(in);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

static inline Bytes thrift_take(Thrift *in, uint64_t size) {
    if (size > thrift_remaining(in)) {
        thrift_fail(in);
        return (Bytes){0};
    }
    in->next += size;
    return (Bytes){(const char *)in->next - size, size};
}

/* Steps through a struct: `for (ThriftField field = {0}; thrift_next_field(in, &field);)`. The body reads or skips. */
static inline bool thrift_next_field(Thrift *in, ThriftField *field) {
    uint8_t header = thrift_byte(in);
    if (header == THRIFT_STOP) return false;
    field->type = header & 0xF;
    field->id = (uint16_t)(header >> 4 ? field->id + (header >> 4) : thrift_zigzag(in));
    return true;
}

static inline bool thrift_expect(Thrift *in, ThriftField field, ThriftType type) {
    if (field.type != type) thrift_fail(in);
    return !in->failed;
}

static inline int64_t thrift_integer(Thrift *in, ThriftField field) {
    if (field.type == THRIFT_BYTE) return (int8_t)thrift_byte(in);
    if (field.type < THRIFT_I16 || field.type > THRIFT_I64) thrift_fail(in);
    return thrift_zigzag(in);
}

/* An integer from 0 to INT32_MAX. */
static inline uint32_t thrift_count(Thrift *in, ThriftField field) {
    int64_t value = thrift_integer(in, field);
    if (value >= 0 && value <= INT32_MAX) return (uint32_t)value;
    thrift_fail(in);
    return 0;
}

static inline bool thrift_flag(Thrift *in, ThriftField field) {
    if (field.type != THRIFT_TRUE && field.type != THRIFT_FALSE) thrift_fail(in);
    return field.type == THRIFT_TRUE;
}

static inline Bytes thrift_bytes(Thrift *in, ThriftField field) {
    return thrift_expect(in, field, THRIFT_BINARY) ? thrift_take(in, thrift_varint(in)) : (Bytes){0};
}

/* The length of a list, which is at most the number of bytes left. Booleans count as THRIFT_BYTE. */
uint32_t thrift_list(Thrift *in, ThriftField field, ThriftType expected);
static inline uint32_t thrift_struct_list(Thrift *in, ThriftField field) {
    return thrift_list(in, field, THRIFT_STRUCT);
}
void thrift_skip(Thrift *in, ThriftType type);
/* Which member of a union is set, when the member's contents do not matter. */
uint32_t thrift_choice(Thrift *in);
