/* Casts between strings and the usual numbers and times. What the quick parsers and printers decline goes to the cast's
 * rule. */
#include "data/padded_string.h"
#include "functions/cast_kernels.h"
#include "text/quick_print.h"

enum { MAX_QUICK_TEXT_BYTES = 32 };

static FS_ALWAYS_INLINE FsStatus print_loop(TypeKind kind, const Call *call, FsError *err) {
    uint32_t count = call->row_count;
    StringView *views = call->result->values;
    const void *values = call->args[0]->values;
    unsigned scale = arg_type(call, 0)->scale;
    char *text = arena_alloc(call->arena, (size_t)count * MAX_QUICK_TEXT_BYTES + QUICK_PRINT_BYTES), *next = text;
    for (uint32_t row = 0; row < count; row++) {
        char *end = quick_print_value(next, kind, scale, values, row);
        views[row].size = end ? (uint32_t)(end - next) : 0;
        next += views[row].size;
    }
    /* In a pass of its own, since reading bytes that were just written piecemeal stalls. */
    for (uint32_t row = 0; row < count; row++) {
        uint32_t size = views[row].size;
        views[row] = string_borrow_padded(text, size);
        text += size;
        if (FS_UNLIKELY(size == 0)) FS_TRY(call->function->rule(call, row, err));
    }
    return FS_OK;
}

FS_KERNEL(FsStatus, print_kernel, (const Call *call, FsError *err), (call, err)) {
    switch (arg_type(call, 0)->kind) {
    case TYPE_INT: return print_loop(TYPE_INT, call, err);
    case TYPE_LONG: return print_loop(TYPE_LONG, call, err);
    case TYPE_DOUBLE: return print_loop(TYPE_DOUBLE, call, err);
    case TYPE_DECIMAL: return print_loop(TYPE_DECIMAL, call, err);
    default: return print_loop(TYPE_DATE, call, err);
    }
}

static FS_ALWAYS_INLINE bool parse_value(TypeKind kind, const Call *call, uint32_t row, Bytes text,
                                         ZoneCursor *cursor) {
    const char *end = text.data + text.size;
    const Type *type = call->result->type;
    void *values = call->result->values;
    int64_t value = 0;
    QuickNumber number;
    bool is_parsed;
    switch (kind) {
    case TYPE_INT: is_parsed = quick_integer(text.data, &value) == end && value == (int32_t)value; break;
    case TYPE_LONG: is_parsed = quick_integer(text.data, &value) == end; break;
    case TYPE_DOUBLE:
        return quick_number(text.data, &number) == end && quick_number_as_double(number, (double *)values + row);
    case TYPE_DECIMAL:
        is_parsed = quick_number(text.data, &number) == end &&
                    quick_number_as_decimal(number, type->precision, type->scale, &value);
        break;
    case TYPE_DATE: is_parsed = text.size == strlen("2024-01-31") && quick_date(text.data, &value); break;
    default: is_parsed = quick_timestamp(text, cursor, &value);
    }
    integer_store(kind == TYPE_INT || kind == TYPE_DATE ? LAYOUT_INT32 : LAYOUT_INT64, values, row, value);
    return is_parsed;
}

/* The parsers read past a text's end, so each is copied first to a place that allows it. */
typedef struct PaddedText {
    char bytes[2 * MAX_QUICK_TEXT_BYTES];
} PaddedText;

static FS_ALWAYS_INLINE void pad_text(PaddedText *out, const StringView *view) {
    enum { STEP = STRING_INLINE_BYTES };
    *out = (PaddedText){0};
    if (view->size <= STEP) {
        memcpy(out->bytes, view->inlined, STEP);
    } else if (view->size <= MAX_QUICK_TEXT_BYTES) {
        size_t last = view->size - STEP;
        memcpy(out->bytes, view->pointer, STEP);
        memcpy(out->bytes + last / 2, view->pointer + last / 2, STEP);
        memcpy(out->bytes + last, view->pointer + last, STEP);
    }
}

static FS_ALWAYS_INLINE FsStatus parse_loop(TypeKind kind, const Call *call, FsError *err) {
    enum { ROWS_AT_ONCE = 64 };
    const StringView *views = call->args[0]->values;
    ZoneCursor *cursor = call->result->type->kind == TYPE_TIMESTAMP ? call_cursor(call, &type_timestamp) : NULL;
    PaddedText texts[ROWS_AT_ONCE];
    for (uint32_t first = 0; first < call->row_count; first += ROWS_AT_ONCE) {
        uint32_t count = FS_MIN(call->row_count - first, (uint32_t)ROWS_AT_ONCE);
        for (uint32_t i = 0; i < count; i++) pad_text(&texts[i], &views[first + i]);
        for (uint32_t i = 0; i < count; i++) {
            Bytes text = {texts[i].bytes, FS_MIN(views[first + i].size, (uint32_t)MAX_QUICK_TEXT_BYTES)};
            if (FS_UNLIKELY(!parse_value(kind, call, first + i, text, cursor)))
                FS_TRY(call->function->rule(call, first + i, err));
        }
    }
    return FS_OK;
}

FS_KERNEL(FsStatus, parse_kernel, (const Call *call, FsError *err), (call, err)) {
    switch (call->result->type->kind) {
    case TYPE_INT: return parse_loop(TYPE_INT, call, err);
    case TYPE_LONG: return parse_loop(TYPE_LONG, call, err);
    case TYPE_DOUBLE: return parse_loop(TYPE_DOUBLE, call, err);
    case TYPE_DECIMAL: return parse_loop(TYPE_DECIMAL, call, err);
    case TYPE_DATE: return parse_loop(TYPE_DATE, call, err);
    default: return parse_loop(TYPE_TIMESTAMP, call, err);
    }
}

static bool is_quick_both_ways(const Type *type) {
    return type->kind == TYPE_INT || type->kind == TYPE_LONG || type->kind == TYPE_DOUBLE || type->kind == TYPE_DATE ||
           (type->kind == TYPE_DECIMAL && quick_prints_decimal(type));
}

Kernel *cast_quick_text_kernel(const Type *from, const Type *to) {
    if (to->kind == TYPE_STRING) return is_quick_both_ways(from) ? print_kernel : NULL;
    bool is_quick = is_quick_both_ways(to) || to->kind == TYPE_TIMESTAMP || to->kind == TYPE_TIMESTAMP_NTZ;
    return from->kind == TYPE_STRING && is_quick ? parse_kernel : NULL;
}
