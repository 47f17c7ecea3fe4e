/* gRPC over an HTTP/2 call: length-prefixed messages, and a status in the trailers. */
#pragma once

#include <protobuf-c/protobuf-c.h>

#include "base/arena.h"
#include "connect/call.h"

/* UNAVAILABLE is missing on purpose: the client retries it for ten minutes. */
typedef enum GrpcCode {
    GRPC_OK = 0,
    GRPC_RESOURCE_EXHAUSTED = 8,
    GRPC_UNIMPLEMENTED = 12,
    GRPC_INTERNAL = 13,
    GRPC_UNAUTHENTICATED = 16,
} GrpcCode;

enum { GRPC_PREFIX_BYTES = 5, GRPC_MAX_MESSAGE_BYTES = 128 << 20 };

const char *grpc_code_text(GrpcCode code);

/* Takes the first message off the front of `body`. */
FS_MUST_CHECK FsStatus grpc_take_message(Bytes *body, Bytes *message, FsError *err);

size_t grpc_frame_size(const ProtobufCMessage *message);
void grpc_frame_write(const ProtobufCMessage *message, char *out);

/* These end the call and free it. `last` may be NULL. */
void grpc_succeed(Call *call, Arena *arena, const ProtobufCMessage *last);
void grpc_fail(Call *call, Arena *arena, GrpcCode code, Bytes message, Bytes details);
