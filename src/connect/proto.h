/* protobuf-c on arenas. Every string of the protocol is generated as bytes, and an optional field `x` has a
 * `_x_case` that is zero when it is absent. */
#pragma once

#include <protocol.pb-c.h>

#include "base/arena.h"

typedef ProtobufCBinaryData ProtoBytes;

static inline Bytes from_proto(ProtoBytes bytes) { return (Bytes){bytes.len ? (char *)bytes.data : "", bytes.len}; }
static inline ProtoBytes to_proto(Bytes bytes) { return (ProtoBytes){bytes.size, (uint8_t *)bytes.data}; }

/* For "%.*s". Long values are cut, since they only serve messages. */
#define PROTO_PRINTF_ARGUMENTS(bytes) (int)FS_MIN((bytes).len, 256), from_proto(bytes).data

/* For a string field, which clients reject unless it is UTF-8. May borrow `text`. */
ProtoBytes proto_text(Arena *arena, const char *text);

void *proto_new(Arena *arena, const ProtobufCMessageDescriptor *descriptor);

/* Makes the message field with this number the chosen one of its oneof, and returns its new, empty value. */
void *proto_choose(Arena *arena, ProtobufCMessage *message, unsigned number);

/* The address of the field with this name, or NULL if the message has none. */
void *proto_field(const ProtobufCMessage *message, const char *name);

/* The name of the field with this number; "none" for the zero of a oneof that is not set. */
const char *proto_field_name(const ProtobufCMessage *message, unsigned number);

/* `out` is the address of a pointer to the message's struct. */
FS_MUST_CHECK FsStatus proto_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Bytes bytes, void *out,
                                    FsError *err);
Bytes proto_pack(Arena *arena, const ProtobufCMessage *message);

/* Fails if a newer client has set a field that we do not know, at any depth. */
FS_MUST_CHECK FsStatus proto_refuse_unknown_fields(const ProtobufCMessage *message, FsError *err);

enum { UUID_TEXT_BYTES = 37 };
void uuid_generate(char out[UUID_TEXT_BYTES]);
/* Copies an id that a client chose; fails unless it is a UUID. */
FS_MUST_CHECK FsStatus uuid_from_proto(ProtoBytes bytes, char out[UUID_TEXT_BYTES], FsError *err);
