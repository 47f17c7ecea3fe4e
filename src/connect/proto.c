#include "connect/proto.h"

#include <ctype.h>
#include <errno.h>
#include <sys/random.h>

#include "base/nesting.h"
#include "base/utf8.h"

ProtoBytes proto_text(Arena *arena, const char *text) { return to_proto(utf8_repair(arena, bytes_of(text))); }

void *proto_new(Arena *arena, const ProtobufCMessageDescriptor *descriptor) {
    void *message = arena_alloc(arena, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

static void *member(const ProtobufCMessage *message, unsigned offset) { return (char *)message + offset; }

void *proto_choose(Arena *arena, ProtobufCMessage *message, unsigned number) {
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(message->descriptor, number);
    *(uint32_t *)member(message, field->quantifier_offset) = number;
    return *(void **)member(message, field->offset) = proto_new(arena, field->descriptor);
}

void *proto_field(const ProtobufCMessage *message, const char *name) {
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    return field ? member(message, field->offset) : NULL;
}

const char *proto_field_name(const ProtobufCMessage *message, unsigned number) {
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field(message->descriptor, number);
    return field ? field->name : "none";
}

typedef struct Unpacking {
    Arena *arena;
    FsError *err;
    bool stopped;
} Unpacking;

/* The decoder has no depth limit, but it allocates at each level and gives up cleanly when that fails. */
static void *allocate(void *context, size_t size_bytes) {
    Unpacking *unpacking = context;
    void *memory = NULL;
    if (nesting_check(0, unpacking->err) != FS_OK ||
        arena_try_alloc(unpacking->arena, size_bytes, &memory, unpacking->err) != FS_OK)
        unpacking->stopped = true;
    return memory;
}

static void leave_to_arena(void *context, void *memory) {}

FsStatus proto_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Bytes bytes, void *out,
                      FsError *err) {
    Unpacking unpacking = {arena, err};
    ProtobufCAllocator allocator = {allocate, leave_to_arena, &unpacking};
    void *message = protobuf_c_message_unpack(descriptor, &allocator, bytes.size, (const uint8_t *)bytes.data);
    memcpy(out, (void *)&message, sizeof(message));
    if (unpacking.stopped) return FS_FAILED;
    if (message) return FS_OK;
    return fs_fail(err, "CONNECT_INVALID_PLAN.CANNOT_PARSE", "The message is not a valid %s.", descriptor->short_name);
}

Bytes proto_pack(Arena *arena, const ProtobufCMessage *message) {
    uint8_t *packed = arena_alloc(arena, protobuf_c_message_get_packed_size(message));
    return (Bytes){(char *)packed, protobuf_c_message_pack(message, packed)};
}

FsStatus proto_refuse_unknown_fields(const ProtobufCMessage *message, FsError *err) {
    /* An origin only says where in the script a node was made. */
    if (!message || message->descriptor == &pb__origin__descriptor) return FS_OK;
    const ProtobufCMessageDescriptor *descriptor = message->descriptor;
    FS_TRY(nesting_check(0, err));
    if (message->n_unknown_fields > 0)
        return fs_unsupported(err, "Field number %u of the Spark Connect message `%s`", message->unknown_fields[0].tag,
                              descriptor->short_name);

    for (unsigned index = 0; index < descriptor->n_fields; index++) {
        const ProtobufCFieldDescriptor *field = &descriptor->fields[index];
        if (field->type != PROTOBUF_C_TYPE_MESSAGE) continue;
        const void *quantifier = member(message, field->quantifier_offset);
        ProtobufCMessage **children = member(message, field->offset);
        size_t count = !(field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF) || *(const uint32_t *)quantifier == field->id;
        if (field->label == PROTOBUF_C_LABEL_REPEATED) {
            count = *(const size_t *)quantifier;
            children = *(ProtobufCMessage ***)children;
        }
        for (size_t i = 0; i < count; i++) FS_TRY(proto_refuse_unknown_fields(children[i], err));
    }
    return FS_OK;
}

static const char uuid_pattern[UUID_TEXT_BYTES] = "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx";

void uuid_generate(char out[UUID_TEXT_BYTES]) {
    while (getrandom(out, UUID_TEXT_BYTES, 0) < 0 && errno == EINTR) continue;
    for (size_t i = 0; i < UUID_TEXT_BYTES; i++)
        out[i] = (char)(uuid_pattern[i] == 'x' ? "0123456789abcdef"[out[i] & 15] : uuid_pattern[i]);
}

FsStatus uuid_from_proto(ProtoBytes bytes, char out[UUID_TEXT_BYTES], FsError *err) {
    bool valid = bytes.len == UUID_TEXT_BYTES - 1;
    for (size_t i = 0; valid && i < bytes.len; i++)
        valid = uuid_pattern[i] == '-' ? bytes.data[i] == '-' : isxdigit(bytes.data[i]);
    if (!valid)
        return fs_fail(err, "INVALID_HANDLE.FORMAT", "The handle %.*s is not a UUID.", PROTO_PRINTF_ARGUMENTS(bytes));
    memcpy(out, bytes.data, bytes.len);
    out[bytes.len] = '\0';
    return FS_OK;
}
