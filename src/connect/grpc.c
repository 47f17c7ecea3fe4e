#include "connect/grpc.h"

#include <endian.h>

#include "base/text_buffer.h"

const char *grpc_code_text(GrpcCode code) {
    static const char *const texts[] = {[GRPC_OK] = "0",
                                        [GRPC_RESOURCE_EXHAUSTED] = "8",
                                        [GRPC_UNIMPLEMENTED] = "12",
                                        [GRPC_INTERNAL] = "13",
                                        [GRPC_UNAUTHENTICATED] = "16"};
    return texts[code];
}

FsStatus grpc_take_message(Bytes *body, Bytes *message, FsError *err) {
    uint32_t size = 0;
    if (body->size >= GRPC_PREFIX_BYTES) memcpy(&size, body->data + 1, sizeof(size));
    size_t end = GRPC_PREFIX_BYTES + (size_t)be32toh(size);
    if (end > body->size) return fs_fail(err, "CONNECT_INVALID_PLAN.CANNOT_PARSE", "The gRPC message is cut short.");
    if (body->data[0] != 0) return fs_unsupported(err, "A compressed gRPC message");
    *message = (Bytes){body->data + GRPC_PREFIX_BYTES, end - GRPC_PREFIX_BYTES};
    *body = (Bytes){body->data + end, body->size - end};
    return FS_OK;
}

size_t grpc_frame_size(const ProtobufCMessage *message) {
    return GRPC_PREFIX_BYTES + protobuf_c_message_get_packed_size(message);
}

void grpc_frame_write(const ProtobufCMessage *message, char *out) {
    uint32_t size = htobe32((uint32_t)protobuf_c_message_pack(message, (uint8_t *)out + GRPC_PREFIX_BYTES));
    out[0] = 0;
    memcpy(out + 1, &size, sizeof(size));
}

void grpc_succeed(Call *call, Arena *arena, const ProtobufCMessage *last) {
    TextBuffer frame = text_make(arena);
    if (last) grpc_frame_write(last, text_extend(&frame, grpc_frame_size(last)));
    call_finish(call, text_bytes(&frame), (Trailer[]){{"grpc-status", grpc_code_text(GRPC_OK)}, {0}});
}

static const char *percent_encode(Arena *arena, Bytes text) {
    TextBuffer out = text_make(arena);
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = (uint8_t)text.data[i];
        bool inner_space = byte == ' ' && i > 0 && i + 1 < text.size;
        if (inner_space || (byte > ' ' && byte <= '~' && byte != '%'))
            text_putc(&out, (char)byte);
        else
            text_printf(&out, "%%%02X", byte);
    }
    return text_string(&out);
}

/* Without padding, as gRPC prefers. */
static const char *base64_encode(Arena *arena, Bytes bytes) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    TextBuffer out = text_make(arena);
    uint32_t bits = 0, bit_count = 0;
    for (size_t i = 0; i < bytes.size; i++) {
        bits = bits << 8 | (uint8_t)bytes.data[i];
        for (bit_count += 8; bit_count >= 6; bit_count -= 6) text_putc(&out, digits[bits >> (bit_count - 6) & 63]);
    }
    if (bit_count > 0) text_putc(&out, digits[bits << (6 - bit_count) & 63]);
    return text_string(&out);
}

void grpc_fail(Call *call, Arena *arena, GrpcCode code, Bytes message, Bytes details) {
    Trailer trailers[CALL_MAX_TRAILERS + 1] = {{"grpc-status", grpc_code_text(code)},
                                               {"grpc-message", percent_encode(arena, message)},
                                               {"grpc-status-details-bin", base64_encode(arena, details)}};
    call_finish(call, (Bytes){0}, trailers);
}
