#include "formats/parquet/thrift.h"

enum { MAX_DEPTH = 32 };

static uint32_t checked_length(Thrift *in, uint64_t length) {
    if (length <= thrift_remaining(in) && length <= INT32_MAX) return (uint32_t)length;
    thrift_fail(in);
    return 0;
}

static uint32_t list_header(Thrift *in, ThriftType *element) {
    uint8_t header = thrift_byte(in);
    *element = header & 0xF;
    return checked_length(in, header >> 4 == 0xF ? thrift_varint(in) : header >> 4);
}

/* Inside a collection, a boolean takes a byte. */
static ThriftType as_element(ThriftType type) {
    return type == THRIFT_TRUE || type == THRIFT_FALSE ? THRIFT_BYTE : type;
}

uint32_t thrift_list(Thrift *in, ThriftField field, ThriftType expected) {
    if (!thrift_expect(in, field, THRIFT_LIST)) return 0;
    ThriftType element;
    uint32_t length = list_header(in, &element);
    if (length > 0 && as_element(element) != expected) thrift_fail(in);
    return in->failed ? 0 : length;
}

static void skip_container(Thrift *in, ThriftType type, int depth);

static FS_ALWAYS_INLINE void skip_value(Thrift *in, ThriftType type, int depth) {
    if (type >= THRIFT_I16 && type <= THRIFT_I64) {
        while (thrift_byte(in) >= 0x80) continue;
    } else if (type == THRIFT_BINARY) {
        thrift_take(in, thrift_varint(in));
    } else if (type == THRIFT_BYTE || type == THRIFT_DOUBLE || type == THRIFT_UUID) {
        thrift_take(in, type == THRIFT_BYTE ? 1 : type == THRIFT_DOUBLE ? 8 : 16);
    } else if (type != THRIFT_TRUE && type != THRIFT_FALSE) {
        skip_container(in, type, depth + 1);
    }
}

static void skip_container(Thrift *in, ThriftType type, int depth) {
    if (depth > MAX_DEPTH || type < THRIFT_LIST || type > THRIFT_STRUCT) {
        thrift_fail(in);
    } else if (type == THRIFT_STRUCT) {
        for (ThriftField field = {0}; thrift_next_field(in, &field);) skip_value(in, field.type, depth);
    } else if (type == THRIFT_MAP) {
        uint32_t length = checked_length(in, thrift_varint(in));
        uint8_t types = length ? thrift_byte(in) : 0;
        for (; length > 0 && !in->failed; length--) {
            skip_value(in, as_element(types >> 4), depth);
            skip_value(in, as_element(types & 0xF), depth);
        }
    } else {
        ThriftType element;
        for (uint32_t length = list_header(in, &element); length > 0 && !in->failed; length--)
            skip_value(in, as_element(element), depth);
    }
}

void thrift_skip(Thrift *in, ThriftType type) { skip_value(in, type, 0); }

uint32_t thrift_choice(Thrift *in) {
    uint32_t choice = 0;
    for (ThriftField field = {0}; thrift_next_field(in, &field); choice = field.id) thrift_skip(in, field.type);
    return choice;
}
