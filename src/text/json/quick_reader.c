#include "text/json/quick_reader.h"

#include "data/padded_string.h"
#include "text/characters.h"
#include "text/json/quick_scan.h"

enum { STEP_BYTES = 32, OTHER_STEPS = 64, MAX_PROBES = 4, MAX_SKIPPED_NODES = 256 };

/* From the brace or comma before a field to its value, as it was last spelt. */
typedef struct Step {
    char text[STEP_BYTES];
    uint32_t size, mask; /* a bit for each byte of the text; none if it is too long */
    uint32_t hash;       /* of the name, if the shape lacks it */
    struct Step *next;
    struct Node *node; /* of the value */
} Step;

/* A place in the records. One that no column wants has no shape, and its values are only checked. */
typedef struct Node {
    TypeKind kind; /* TYPE_NULL if its values are not read here */
    const JsonShape *shape;
    VectorBuilder *out;
    struct Node *children;
    Step start;   /* its `next` is an object's first field */
    Step *steps;  /* for each field */
    Step *others; /* by a hash of the name, for the fields that the shape lacks */
} Node;

struct QuickReader {
    Arena *arena;
    JsonReader *reader;
    QuickMode mode;
    bool is_exact;
    const char *end;
    uint32_t depth, skipped_nodes;
    ZoneCursor cursor;
    Step no_step;       /* matches nothing */
    Node root, skipped; /* the latter serves once there are too many of its kind */
    FsError err;        /* the full reader meets the same trouble, and reports it */
};

static TypeKind quick_kind(const JsonOptions *options, const Type *type) {
    switch (type->kind) {
    case TYPE_DATE: return options->times.date ? TYPE_NULL : type->kind;
    case TYPE_TIMESTAMP: return options->times.timestamp ? TYPE_NULL : type->kind;
    case TYPE_TIMESTAMP_NTZ: return options->times.timestamp_ntz ? TYPE_NULL : type->kind;
    case TYPE_DECIMAL: return type->layout == LAYOUT_INT64 ? type->kind : TYPE_NULL;
    default: return type->kind;
    }
}

static Step *new_steps(QuickReader *quick, uint32_t count) {
    Step *steps = arena_new_array(quick->arena, Step, count);
    for (uint32_t i = 0; i < count; i++) steps[i].next = &quick->no_step;
    return steps;
}

static void init_node(QuickReader *quick, Node *node, const JsonShape *shape) {
    const Type *type = shape->type;
    *node = (Node){quick_kind(quick->reader->options, type), shape, .start.next = &quick->no_step};
    if (quick->is_exact && type->kind == TYPE_DECIMAL) node->kind = TYPE_NULL;
    if (type->kind != TYPE_STRUCT && type->kind != TYPE_ARRAY) return;
    node->children = arena_array(quick->arena, Node, type->field_count);
    node->steps = new_steps(quick, type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        init_node(quick, &node->children[i], &shape->children[i]);
        node->steps[i].node = &node->children[i];
    }
}

QuickReader *quick_reader_new(Arena *arena, const JsonShape *shape, JsonReader *reader, QuickMode mode, bool is_exact) {
    QuickReader *quick = arena_new(arena, QuickReader);
    *quick = (QuickReader){arena, reader, mode, is_exact, .cursor = zone_cursor(reader->options->times.zone)};
    quick->skipped.start.next = &quick->no_step;
    init_node(quick, &quick->root, shape);
    return quick;
}

static void bind_node(Node *node, VectorBuilder *out) {
    node->out = out;
    for (uint32_t i = 0; node->children && i < node->shape->type->field_count; i++)
        bind_node(&node->children[i], &out->children[i]);
}

void quick_reader_bind(QuickReader *quick, VectorBuilder *out) { bind_node(&quick->root, out); }

static FS_ALWAYS_INLINE const char *skip_spaces(const QuickReader *quick, const char *at) {
    while (FS_UNLIKELY((uint8_t)*at <= ' ') &&
           (*at == ' ' || *at == '\t' || (quick->mode == QUICK_DOCUMENTS && (*at == '\n' || *at == '\r'))))
        at++;
    return at;
}

static FS_ALWAYS_INLINE bool step_matches(const Step *step, const char *at) {
#if FS_X86
    const __m128i_u *expected = (const __m128i_u *)step->text, *actual = (const __m128i_u *)at;
    uint32_t low = (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(expected), _mm_loadu_si128(actual)));
    uint32_t high =
        (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(expected + 1), _mm_loadu_si128(actual + 1)));
    return step->mask && !(step->mask & ~(low | high << 16));
#else
    return step->mask && memcmp(step->text, at, step->size) == 0;
#endif
}

static Node *new_skipped_node(QuickReader *quick) {
    if (quick->skipped_nodes == MAX_SKIPPED_NODES) return &quick->skipped;
    quick->skipped_nodes++;
    Node *node = arena_new(quick->arena, Node);
    node->start.next = &quick->no_step;
    return node;
}

static Step *step_for(QuickReader *quick, Node *node, Bytes name) {
    uint32_t field = node->shape ? json_shape_field(node->shape, name) : NO_FIELD;
    if (field != NO_FIELD) return &node->steps[field];
    if (quick->is_exact) return NULL;
    if (!node->others) node->others = new_steps(quick, OTHER_STEPS);
    uint32_t hash = 0;
    for (size_t i = 0; i < name.size; i++) hash = hash * 31 + (uint8_t)name.data[i];
    uint32_t slot = hash * UINT32_C(0x9E3779B1) / (UINT32_MAX / OTHER_STEPS + 1);
    Step *step = &node->others[slot];
    for (uint32_t tries = 1; tries < MAX_PROBES && step->node && step->hash != hash; tries++)
        step = &node->others[(slot + tries) % OTHER_STEPS];
    step->hash = hash;
    if (!step->node) step->node = new_skipped_node(quick);
    return step;
}

/* Reads a name that was not foreseen. NULL if there is none. */
static Step *learn_step(QuickReader *quick, Node *node, const char *start) {
    const char *name = skip_spaces(quick, start);
    if (*name++ != '"') return NULL;
    const char *name_end = find_string_stop(name, quick->end);
    if (*name_end != '"') return NULL;
    const char *colon = skip_spaces(quick, name_end + 1);
    Step *step = *colon == ':' ? step_for(quick, node, (Bytes){name, (size_t)(name_end - name)}) : NULL;
    if (!step) return NULL;
    step->size = (uint32_t)(skip_spaces(quick, colon + 1) - start);
    step->mask = step->size <= STEP_BYTES ? (uint32_t)((UINT64_C(1) << step->size) - 1) : 0;
    memmove(step->text, start, STEP_BYTES); /* what lies past the text may be the step itself */
    return step;
}

/* These return where the value ends, or NULL. */

static const char *read_rare(QuickReader *quick, const Node *node, const char *at) {
    JsonReader *reader = quick->reader;
    at = skip_spaces(quick, at);
    if (memcmp(at, "null", 4) == 0 && node->kind != TYPE_VARIANT)
        return !node->out || builder_append_nulls(node->out, 1, &quick->err) == FS_OK ? at + 4 : NULL;
    if (quick->is_exact && node->kind != TYPE_STRING) return NULL;
    reader->scanner = json_scanner_make((Bytes){at, (size_t)(quick->end - at)}, reader->options->leniency);
    reader->scanner.depth = quick->depth;
    if (!node->out)
        json_skip(&reader->scanner, json_next_value(&reader->scanner));
    else if (json_read_value(reader, node->shape, node->out, &quick->err) != FS_OK || reader->is_malformed)
        return NULL;
    if (reader->scanner.failed) return NULL;
    size_t size = (size_t)(reader->scanner.at - at);
    bool spans_lines = quick->mode == QUICK_LINES && (memchr(at, '\n', size) || memchr(at, '\r', size));
    return spans_lines ? NULL : reader->scanner.at;
}

static FS_ALWAYS_INLINE const char *put_value(QuickReader *quick, VectorBuilder *out, const void *value, size_t width,
                                              const char *end) {
    if (FS_UNLIKELY(out->vector.length == out->capacity) && builder_reserve(out, 1, &quick->err) != FS_OK) return NULL;
    memcpy((char *)out->vector.values + width * out->vector.length++, value, width);
    return end;
}

static const char *read_object(QuickReader *quick, Node *node, const char *at);
static const char *read_array(QuickReader *quick, Node *node, const char *at);

static FS_ALWAYS_INLINE const char *skip_value(QuickReader *quick, Node *node, const char *at) {
    if (*at == '{') return read_object(quick, node, at);
    if (*at == '[') return read_array(quick, node, at);
    const char *end = skip_plain_scalar(at, quick->end);
    return end ? end : read_rare(quick, node, at);
}

static const char *read_time(QuickReader *quick, const Node *node, const char *at) {
    const char *end = *at == '"' ? find_string_stop(at + 1, quick->end) : at + 1;
    Bytes text = {at + 1, (size_t)(end - at - 1)};
    int64_t value;
    bool parsed = node->kind == TYPE_DATE
                      ? text.size == strlen("2024-01-31") && quick_date(text.data, &value)
                      : quick_timestamp(text, node->kind == TYPE_TIMESTAMP ? &quick->cursor : NULL, &value);
    if (!parsed || *end != '"') return read_rare(quick, node, at);
    if (node->kind == TYPE_DATE)
        return put_value(quick, node->out, &(int32_t){(int32_t)value}, sizeof(int32_t), end + 1);
    return put_value(quick, node->out, &value, sizeof(value), end + 1);
}

static FS_ALWAYS_INLINE const char *read_value(QuickReader *quick, Node *node, const char *at) {
    VectorBuilder *out = node->out;
    const char *end;
    QuickNumber number;
    int64_t integer;
    double real;
    if (!out) return skip_value(quick, node, at);
    if (node->kind == TYPE_STRING) {
        if (*at != '"' || *(end = find_string_stop(at + 1, quick->end)) != '"') return read_rare(quick, node, at);
        StringView view = string_borrow_padded(at + 1, (uint32_t)(end - at - 1));
        return put_value(quick, out, &view, sizeof(view), end + 1);
    }
    if (node->kind == TYPE_LONG && is_whole_number(at, end = quick_integer(at, &integer)))
        return put_value(quick, out, &integer, sizeof(integer), end);
    if (node->kind == TYPE_DOUBLE && is_whole_number(at, end = quick_number(at, &number))) {
        number.negative &= number.digits > 0 || number.scale > 0;
        if (quick_number_as_double(number, &real) || double_parse((Bytes){at, (size_t)(end - at)}, &real))
            return put_value(quick, out, &real, sizeof(real), end);
    }
    if (node->kind == TYPE_STRUCT && *at == '{') return read_object(quick, node, at);
    if (node->kind == TYPE_ARRAY && *at == '[') return read_array(quick, node, at);
    if (node->kind == TYPE_INT && is_whole_number(at, end = quick_integer(at, &integer)) && integer == (int32_t)integer)
        return put_value(quick, out, &(int32_t){(int32_t)integer}, sizeof(int32_t), end);
    if (node->kind == TYPE_BOOLEAN && (memcmp(at, "true", 4) == 0 || memcmp(at, "false", 5) == 0))
        return put_value(quick, out, &(int8_t){*at == 't'}, sizeof(int8_t), at + 4 + (*at == 'f'));
    if (node->kind == TYPE_DECIMAL && is_whole_number(at, end = quick_number(at, &number)) &&
        quick_number_as_decimal(number, out->vector.type->precision, out->vector.type->scale, &integer))
        return put_value(quick, out, &integer, sizeof(integer), end);
    return node->kind >= TYPE_DATE && node->kind <= TYPE_TIMESTAMP_NTZ ? read_time(quick, node, at)
                                                                       : read_rare(quick, node, at);
}

static bool fill_missing(QuickReader *quick, VectorBuilder *out) {
    for (uint32_t i = 0; i < out->vector.type->field_count; i++)
        if (out->children[i].vector.length == out->vector.length &&
            builder_append_nulls(&out->children[i], 1, &quick->err) != FS_OK)
            return false;
    return true;
}

static const char *read_object(QuickReader *quick, Node *node, const char *at) {
    VectorBuilder *out = node->out;
    uint32_t filled = 0, row = out ? out->vector.length : 0;
    if (++quick->depth > MAX_QUICK_DEPTH) return NULL;
    for (Step *last = &node->start; *at != '}';) {
        Step *step = last->next;
        if (FS_UNLIKELY(!step_matches(step, ++at) || at[step->size] == ' ')) {
            if (last == &node->start && *skip_spaces(quick, at) == '}') {
                at = skip_spaces(quick, at);
                break;
            }
            if (!(step = learn_step(quick, node, at))) return NULL;
            last->next = step;
        }
        last = step;
        const VectorBuilder *column = step->node->out;
        if (column && column->vector.length != row) return NULL; /* a repeated name */
        filled += column != NULL;
        if (!(at = read_value(quick, step->node, at + step->size))) return NULL;
        if (FS_UNLIKELY(*at != ',' && *at != '}') && *(at = skip_spaces(quick, at)) != ',' && *at != '}') return NULL;
    }
    quick->depth--;
    if (!out) return at + 1;
    if (filled < out->vector.type->field_count && !fill_missing(quick, out)) return NULL;
    return put_value(quick, out, "", 0, at + 1);
}

/* With `wants_objects`, a null is declined. */
static FS_ALWAYS_INLINE const char *read_elements(QuickReader *quick, Node *element, const char *at,
                                                  bool wants_objects) {
    if (++quick->depth > MAX_QUICK_DEPTH) return NULL;
    at = skip_spaces(quick, at + 1);
    for (bool has_more = *at != ']'; has_more;) {
        if (wants_objects && *at != '{') return NULL;
        if (!(at = wants_objects ? read_object(quick, element, at) : read_value(quick, element, at))) return NULL;
        has_more = *(at = skip_spaces(quick, at)) == ',';
        if (has_more) at = skip_spaces(quick, at + 1 + (at[1] == ' '));
    }
    quick->depth--;
    return *at == ']' ? at + 1 : NULL;
}

static const char *read_array(QuickReader *quick, Node *node, const char *at) {
    VectorBuilder *out = node->out;
    if (!(at = read_elements(quick, out ? node->children : node, at, false)) || !out) return at;
    Span span = {out->closed_elements, out->children[0].vector.length - out->closed_elements};
    if (!put_value(quick, out, &span, sizeof(span), at)) return NULL;
    out->closed_elements += span.length;
    return at;
}

const char *quick_read_records(QuickReader *quick, Bytes text) {
    const char *at = skip_spaces(quick, text.data);
    quick->end = text.data + text.size;
    quick->depth = 0;
    at = *at == '{'   ? read_object(quick, &quick->root, at)
         : *at == '[' ? read_elements(quick, &quick->root, at, true)
                      : NULL;
    return at ? skip_spaces(quick, at) : NULL;
}
