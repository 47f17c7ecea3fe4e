/* The SQL lexer and both notations for types. */
#include "text/type_text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Arena arena = arena_make(NULL);
    FsError err;
    const Type *type;
    if (type_parse(&arena, (Bytes){(const char *)data, size}, &(SqlSettings){0}, &type, &err) == FS_OK) {
        type_to_json(&arena, type);
        type_to_ddl(&arena, type);
        type_to_tree(&arena, type, 0);
    }
    arena_free(&arena);
    return 0;
}
