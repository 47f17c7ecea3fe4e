/* Each node is spelt out as bytes, with its inputs as their fingerprints and its columns as their positions. */
#include "plan/fingerprint.h"

#include <xxhash.h>

#include "base/nesting.h"
#include "data/time_zone.h"

struct Fingerprinter {
    ColumnMap known;
    ColumnMap parameters; /* the position of each among those of its subquery */
    Arena *scratch;
    Arena *arena;
    NameList paths;
    Fingerprint (*listing)(const Source *source); /* or NULL */
};

typedef struct Spelling {
    Fingerprinter *fingerprinter;
    TextBuffer bytes;
    ColumnMap positions;
    FsError *err;
} Spelling;

Fingerprinter *fingerprinter_new(Arena *arena) {
    Fingerprinter fingerprinter = {column_map_make(arena), column_map_make(arena), arena_child(arena), arena};
    return arena_copy(arena, &fingerprinter, sizeof(fingerprinter));
}

Fingerprinter *fingerprinter_of_versions(Arena *arena, Fingerprint (*listing)(const Source *source)) {
    Fingerprinter *fingerprinter = fingerprinter_new(arena);
    fingerprinter->listing = listing;
    return fingerprinter;
}

NameList fingerprinter_paths(const Fingerprinter *fingerprinter) { return fingerprinter->paths; }

Fingerprint fingerprint_add(Fingerprint earlier, Bytes bytes) {
    XXH128_hash_t hash = XXH3_128bits(bytes.data, bytes.size);
    uint64_t both[] = {earlier.low, earlier.high, hash.low64, hash.high64};
    hash = XXH3_128bits(both, sizeof(both));
    return (Fingerprint){hash.low64, hash.high64};
}

static void put_words(TextBuffer *out, const int64_t *words, size_t size) {
    text_append(out, (Bytes){(const char *)words, size});
}
#define PUT(out, ...) put_words(out, (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}))

static void put_text(TextBuffer *out, Bytes text) {
    PUT(out, (int64_t)text.size);
    text_append(out, text);
}

static void put_fingerprint(TextBuffer *out, Fingerprint value) { PUT(out, (int64_t)value.low, (int64_t)value.high); }

static void put_type(TextBuffer *out, const Type *type) {
    PUT(out, type->kind, type->precision, type->scale, type->start_unit, type->end_unit, type->collation,
        type->field_count);
    for (uint32_t i = 0; i < type->field_count; i++) {
        put_text(out, bytes_of(type->fields[i].name));
        put_type(out, type->fields[i].type);
    }
}

static void put_value(TextBuffer *out, const Vector *vector, uint32_t row) {
    vector = vector_locate(vector, &row);
    const Type *type = vector->type;
    text_putc(out, vector_is_null(vector, row));
    if (vector_is_null(vector, row)) return;
    if (type->layout == LAYOUT_STRING) {
        put_text(out, vector_bytes_at(vector, row));
    } else if (type_is_nested(type)) {
        Span span = type->layout == LAYOUT_LIST ? ((const Span *)vector->values)[row] : (Span){row, 1};
        PUT(out, span.length);
        for (uint32_t i = 0; i < span.length; i++)
            for (uint32_t child = 0; child < type->field_count; child++)
                put_value(out, vector->children[child], span.offset + i);
    } else {
        size_t width = layout_width(type->layout);
        text_append(out, (Bytes){(const char *)vector->values + row * width, width});
    }
}

static void put_function(TextBuffer *out, const BoundFunction *function) {
    const SqlSettings *settings = &function->settings;
    put_text(out, bytes_of(function->def ? function->def->name : ""));
    PUT(out, function->mode, settings->ansi, settings->last_map_key_wins, settings->size_of_null_is_null);
    if (settings->zone) put_text(out, bytes_of(time_zone_name(settings->zone)));
    if (function_is_seeded(function)) PUT(out, *(const int64_t *)function->data);
}

static void note_positions(ColumnMap *map, ExprList columns, uintptr_t *next) {
    LIST_EACH (column, columns) column_map_put(map, (*column)->id, (const void *)++*next);
}

static void put_position(TextBuffer *out, const ColumnMap *map, const Expr *column) {
    PUT(out, (int64_t)(uintptr_t)column_map_get(map, column->id));
}

static FsStatus put_plan(Spelling *spelling, const Plan *plan, ExprList parameters) {
    Fingerprint fingerprint;
    note_positions(&spelling->fingerprinter->parameters, parameters, &(uintptr_t){0});
    FS_TRY(plan_fingerprint(spelling->fingerprinter, plan, &fingerprint, spelling->err));
    put_fingerprint(&spelling->bytes, fingerprint);
    return FS_OK;
}

static FsStatus put_exprs(Spelling *spelling, ExprList exprs);

static FsStatus put_expr(Spelling *spelling, const Expr *expr) {
    TextBuffer *out = &spelling->bytes;
    expr = expr_unaliased(expr);
    PUT(out, expr->kind);
    switch (expr->kind) {
    case EXPR_COLUMN: put_position(out, &spelling->positions, expr); return FS_OK;
    case EXPR_OUTER: put_position(out, &spelling->fingerprinter->parameters, expr); break;
    case EXPR_VARIABLE: PUT(out, (int64_t)expr->id); break;
    case EXPR_LITERAL: put_value(out, expr->value, 0); break;
    case EXPR_FIELD: PUT(out, expr->field_index); break;
    case EXPR_SORT_KEY: PUT(out, expr->descending, expr->nulls_first); break;
    case EXPR_WINDOW:
        PUT(out, expr->window->order_count, expr->window->partition_count, expr->window->lower.kind,
            expr->window->lower.rows, expr->window->upper.kind, expr->window->upper.rows);
        __attribute__((fallthrough));
    case EXPR_CAST:
    case EXPR_CALL:
    case EXPR_AGGREGATE:
        PUT(out, expr->is_distinct, expr->has_filter, expr->cast_mode);
        put_function(out, expr->function);
        break;
    case EXPR_PYTHON_UDF:
        PUT(out, expr->python->eval_type);
        put_text(out, expr->python->command);
        if (expr->python->roles) put_text(out, bytes_of(expr->python->roles));
        LIST_EACH (keyword, expr->python->keywords) put_text(out, bytes_of(*keyword ? *keyword : ""));
        break;
    case EXPR_SUBQUERY:
        PUT(out, expr->subquery->kind);
        FS_TRY(put_plan(spelling, expr->subquery->plan, expr->subquery->parameters));
        break;
    default: break;
    }
    if (expr->type) put_type(out, expr->type);
    return put_exprs(spelling, expr->args);
}

static FsStatus put_exprs(Spelling *spelling, ExprList exprs) {
    PUT(&spelling->bytes, exprs.count);
    LIST_EACH (expr, exprs) FS_TRY(put_expr(spelling, *expr));
    return FS_OK;
}

static void put_rows(TextBuffer *out, const Plan *plan) {
    put_fingerprint(out, plan->values.digest);
    if (!fingerprints_equal(plan->values.digest, (Fingerprint){0})) return;
    LIST_EACH (batch, plan->values.batches) {
        PUT(out, (*batch)->row_count);
        for (uint32_t column = 0; column < (*batch)->column_count; column++)
            for (uint32_t row = 0; row < (*batch)->row_count; row++) put_value(out, (*batch)->columns[column], row);
    }
}

static void put_details(TextBuffer *out, const Plan *plan) {
    switch (plan->kind) {
    case PLAN_VALUES: put_rows(out, plan); break;
    case PLAN_RANGE: PUT(out, plan->range.start, plan->range.end, plan->range.step, plan->range.partition_count); break;
    case PLAN_SCAN:
        put_text(out, bytes_of(plan->scan.source->identity));
        LIST_EACH (column, plan->output) put_text(out, bytes_of((*column)->name));
        LIST_EACH (field, plan->scan.fields) PUT(out, *field);
        break;
    case PLAN_REREAD:
        if (plan->reread.source->kind != PLAN_SHARED) break;
        PUT(out, plan->reread.source->shared.number);
        LIST_EACH (column, plan->reread.columns) PUT(out, (int64_t)(*column)->id);
        break;
    case PLAN_WINDOW: PUT(out, plan->limit); break;
    case PLAN_JOIN: PUT(out, plan->join.type); break;
    case PLAN_SORT: PUT(out, plan->sort.is_local); break;
    case PLAN_LIMIT:
    case PLAN_TAIL: PUT(out, plan->limit, plan->offset); break;
    case PLAN_SET: PUT(out, plan->set.op, plan->set.all); break;
    case PLAN_REPARTITION: PUT(out, plan->partitions.method, plan->partitions.count, plan->partitions.is_merged); break;
    case PLAN_GENERATE: PUT(out, plan->is_outer); break;
    default: break;
    }
    for (uint32_t i = 0; plan->inputs.count == 0 && i < plan->output.count; i++)
        put_type(out, plan->output.items[i]->type);
}

static FsStatus spell_node(Spelling *spelling, const Plan *plan) {
    uintptr_t next = 0;
    PUT(&spelling->bytes, plan->kind, plan->inputs.count, plan->output.count);
    put_details(&spelling->bytes, plan);
    if (plan->kind == PLAN_SCAN && spelling->fingerprinter->listing)
        put_fingerprint(&spelling->bytes, spelling->fingerprinter->listing(plan->scan.source));
    if (plan->kind == PLAN_SCAN)
        LIST_EACH (path, plan->scan.source->paths)
            list_push(spelling->fingerprinter->arena, &spelling->fingerprinter->paths, *path);
    if (plan->kind == PLAN_SCAN) note_positions(&spelling->positions, plan->output, &next);
    LIST_EACH (input, plan->inputs) {
        FS_TRY(put_plan(spelling, *input, plan->kind == PLAN_JOIN ? plan->join.parameters : (ExprList){0}));
        note_positions(&spelling->positions, (*input)->output, &next);
    }
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists((Plan *)plan, lists); i-- > 0;) FS_TRY(put_exprs(spelling, *lists[i]));
    if (plan->condition) FS_TRY(put_expr(spelling, plan->condition));
    return plan->kind == PLAN_PROJECT ? FS_OK : put_exprs(spelling, plan->output);
}

bool node_is_transparent(const Plan *plan) {
    bool passes_rows = plan->kind == PLAN_ALIAS || plan->kind == PLAN_HINT || plan->kind == PLAN_OBSERVE ||
                       (plan->kind == PLAN_PROJECT && plan->renumbers);
    return passes_rows && plan->output.count == plan->inputs.items[0]->output.count;
}

FsStatus plan_fingerprint(Fingerprinter *fingerprinter, const Plan *plan, Fingerprint *out, FsError *err) {
    while (node_is_transparent(plan)) plan = plan->inputs.items[0];
    const Fingerprint *known = node_note(&fingerprinter->known, plan);
    if (!known) {
        FS_TRY(nesting_check(0, err));
        Arena *scratch = fingerprinter->scratch;
        ArenaMark mark = arena_mark(scratch);
        Spelling spelling = {fingerprinter, text_make(scratch), column_map_make(scratch), err};
        FS_TRY(spell_node(&spelling, plan));
        Fingerprint made = fingerprint_add((Fingerprint){0}, text_bytes(&spelling.bytes));
        arena_rewind(scratch, mark);
        known = arena_copy(fingerprinter->known.arena, &made, sizeof(made));
        node_note_put(&fingerprinter->known, plan, known);
    }
    *out = *known;
    return FS_OK;
}
