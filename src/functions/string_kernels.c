#include "functions/string_kernels.h"

FsStatus check_text_size(const Call *call, const TextBuffer *text, FsError *err) {
    char *unused;
    return text->size > STRING_MAX_BYTES ? string_reserve(call, text->size, &unused, err)
                                         : arena_check(call->arena, err);
}

FsStatus reserve_text(const Call *call, TextBuffer *text, size_t extra_bytes, FsError *err) {
    if (text->size + extra_bytes < text->capacity || text->size + extra_bytes == 0) return FS_OK;
    char *grown;
    size_t capacity = FS_MAX(text->size + extra_bytes + 1, FS_MIN(2 * text->capacity, STRING_MAX_BYTES));
    FS_TRY(string_reserve(call, capacity, &grown, err));
    bytes_write(grown, text_bytes(text));
    *text = (TextBuffer){text->arena, grown, text->size, capacity};
    return FS_OK;
}

FsStatus each_text(const Call *call, TextRule *rule, FsError *err) {
    TextBuffer text = text_make(call->arena);
    for (uint32_t row = 0; row < call->row_count; row++, text.size = 0) {
        FS_TRY(rule(call, row, &text, err));
        FS_TRY(check_text_size(call, &text, err));
        if (!vector_is_null(call->result, row)) put_bytes(call, row, text_bytes(&text));
    }
    return FS_OK;
}

FsStatus put_joined(const Call *call, uint32_t row, const Bytes *parts, size_t count, FsError *err) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += parts[i].size;
    char inlined[STRING_INLINE_BYTES], *start = inlined;
    if (size > sizeof(inlined)) FS_TRY(string_reserve(call, size, &start, err));
    char *next = start;
    for (size_t i = 0; i < count; i++) next = bytes_write(next, parts[i]);
    return put_borrowed(call, row, (Bytes){start, size});
}

typedef struct PatternState {
    ZoneCursor cursor; /* first, where `call_cursor` expects it */
    Arena *arena;
    Bytes pattern;
    void *compiled;
} PatternState;

FsStatus call_pattern(const Call *call, Bytes pattern, PatternCompiler *compile, void *out, FsError *err) {
    if (!*call->state) {
        PatternState fresh = {zone_cursor(call->function->settings.zone), arena_child(call->state_arena)};
        *call->state = arena_copy(call->state_arena, &fresh, sizeof(fresh));
    }
    PatternState *state = *call->state;
    if (!state->compiled || !bytes_equal(pattern, state->pattern)) {
        void *compiled;
        state->compiled = NULL;
        arena_reset(state->arena);
        state->pattern = (Bytes){arena_string(state->arena, pattern), pattern.size};
        FS_TRY(compile(call, state->arena, state->pattern, &compiled, err));
        state->compiled = compiled;
    }
    memcpy(out, &state->compiled, sizeof(state->compiled));
    return FS_OK;
}

FsStatus each_string_array(const Call *call, StringArrayRule *rule, FsError *err) {
    VectorBuilder *elements = builder_new(call->arena, call->result->type->fields[0].type);
    Span *spans = call->result->values;
    for (uint32_t row = 0; row < call->row_count; row++) {
        uint32_t start = elements->vector.length;
        FS_TRY(rule(call, row, elements, err));
        spans[row] = (Span){start, elements->vector.length - start};
    }
    call->result->children[0] = &elements->vector;
    return FS_OK;
}

bool constant_text(const Argument *arg, Bytes *out) {
    if (!arg->constant || arg->type->layout != LAYOUT_STRING || vector_is_null(arg->constant, 0)) return false;
    *out = vector_bytes_at(arg->constant, 0);
    return true;
}

const Type *bind_strings_or_binaries(const Argument *args, uint32_t first, uint32_t end, BoundFunction *bound) {
    bool all_binary = first < end;
    for (uint32_t i = first; i < end; i++) all_binary &= args[i].type->kind == TYPE_BINARY;
    const Type *type = all_binary ? &type_binary : &type_string;
    for (uint32_t i = first; i < end; i++) bound->arg_types[i] = type;
    return type;
}
