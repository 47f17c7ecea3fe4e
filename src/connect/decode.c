#include "connect/decode.h"

#include "text/type_text.h"

Decoder decoder_make(Arena *arena, const SqlSettings *settings, ArtifactStore *artifacts) {
    return (Decoder){arena, arena_copy(arena, settings, sizeof(SqlSettings)), artifacts};
}

Bytes decode_bytes(Decoder *decoder, ProtoBytes bytes) {
    return (Bytes){arena_string(decoder->arena, from_proto(bytes)), bytes.len};
}

const char *decode_name(Decoder *decoder, ProtoBytes name) {
    const char *copy = decode_bytes(decoder, name).data;
    decoder->name_has_nul |= strlen(copy) != name.len;
    return copy;
}

NameList decode_names(Decoder *decoder, const ProtoBytes *names, size_t count) {
    NameList list = {0};
    for (size_t i = 0; i < count; i++) list_push(decoder->arena, &list, decode_name(decoder, names[i]));
    return list;
}

FsStatus decode_schema(Decoder *decoder, ProtoBytes text, const Type **out, FsError *err) {
    *out = NULL;
    return text.len == 0 ? FS_OK : type_parse(decoder->arena, decode_bytes(decoder, text), decoder->settings, out, err);
}

StorageLevel decode_storage_level(const Pb__StorageLevel *level) {
    if (!level) return DEFAULT_STORAGE_LEVEL;
    return (StorageLevel){level->use_disk, level->use_memory, level->use_off_heap, level->deserialized,
                          level->replication};
}

FsStatus decoder_check_names(const Decoder *decoder, FsError *err) {
    return decoder->name_has_nul ? fs_unsupported(err, "A NUL character in a name, path or option") : FS_OK;
}
