/* Finding columns by name. */
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include "analyze/analyzer.h"

enum { MAX_SUGGESTIONS = 5, MAX_COMPARED_BYTES = 128 };

bool names_equal(const Analyzer *analyzer, const char *a, const char *b) {
    if (analyzer->settings->case_sensitive) return strcmp(a, b) == 0;
    for (int32_t i = 0, j = 0;;) {
        UChar32 x, y;
        U8_NEXT_OR_FFFD((const uint8_t *)a, i, -1, x);
        U8_NEXT_OR_FFFD((const uint8_t *)b, j, -1, y);
        if (x != y && ((x | y) < 0x80 ? (x ^ y) != 0x20 || !u_isalpha(x) : u_tolower(x) != u_tolower(y))) return false;
        if (x == 0) return true;
    }
}

const char *quoted_name(Analyzer *analyzer, NameList parts) {
    TextBuffer text = text_make(analyzer->arena);
    LIST_EACH (part, parts) {
        if (text.size) text_putc(&text, '.');
        identifier_print(&text, *part, true);
    }
    return text_string(&text);
}

static const char *quoted_column(Analyzer *analyzer, const Expr *column) {
    const char *parts[] = {column->qualifier, column->name};
    return quoted_name(analyzer, column->qualifier ? (NameList){parts, 2} : (NameList){parts + 1, 1});
}

static bool has_qualifier(const Analyzer *analyzer, const Expr *column, const char *qualifier) {
    return column->qualifier && names_equal(analyzer, column->qualifier, qualifier);
}

/* Matches the first part, or the first two if `qualified`. */
static FsStatus match_column(Analyzer *analyzer, ExprList columns, NameList parts, bool qualified, const Expr **out) {
    *out = NULL;
    LIST_EACH (column, columns) {
        if (!names_equal(analyzer, (*column)->name, parts.items[qualified])) continue;
        if (qualified && !has_qualifier(analyzer, *column, parts.items[0])) continue;
        if (*out && (*out)->id != (*column)->id)
            return fs_fail(analyzer->err, "AMBIGUOUS_REFERENCE", "Reference %s is ambiguous, could be: [%s, %s].",
                           quoted_name(analyzer, parts), quoted_column(analyzer, *out),
                           quoted_column(analyzer, *column));
        *out = *column;
    }
    return FS_OK;
}

FsStatus find_column(Analyzer *analyzer, ExprList columns, NameList parts, const Expr **out) {
    *out = NULL;
    if (parts.count > 1) FS_TRY(match_column(analyzer, columns, parts, true, out));
    uint32_t used = *out ? 2 : 1;
    if (!*out) FS_TRY(match_column(analyzer, columns, parts, false, out));
    if (!*out) return FS_OK;
    if (strcmp((*out)->name, parts.items[used - 1]) != 0) { /* Spark keeps the spelling that was asked for */
        Expr *respelled = expr_copy(analyzer->arena, *out);
        respelled->name = parts.items[used - 1];
        *out = respelled;
    }
    for (; used < parts.count; used++)
        FS_TRY(extract_value(analyzer, *out, typed_string(analyzer->arena, parts.items[used]), out));
    return FS_OK;
}

FsStatus find_in_plan(Analyzer *analyzer, const Plan *plan, NameList parts, const Expr **out) {
    FS_TRY(find_column(analyzer, plan->output, parts, out));
    return *out || parts.count == 1 ? FS_OK : find_column(analyzer, plan->hidden, parts, out);
}

static size_t edit_distance(const char *a, const char *b) {
    size_t b_size = strnlen(b, MAX_COMPARED_BYTES), costs[MAX_COMPARED_BYTES + 1];
    for (size_t j = 0; j <= b_size; j++) costs[j] = j;
    for (size_t i = 0; a[i] && i < MAX_COMPARED_BYTES; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < b_size; j++) {
            size_t replaced = diagonal + (a[i] != b[j]), shifted = FS_MIN(costs[j], costs[j + 1]) + 1;
            diagonal = costs[j + 1];
            costs[j + 1] = FS_MIN(replaced, shifted);
        }
    }
    return costs[b_size];
}

static int compare_words(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

FsStatus fail_unresolved(Analyzer *analyzer, NameList parts, ExprList candidates) {
    const char *problem =
        arena_printf(analyzer->arena, "A column, variable, or function parameter with name %s cannot be resolved.",
                     quoted_name(analyzer, parts));
    if (candidates.count == 0) return fs_fail(analyzer->err, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "%s", problem);
    uint64_t *ranks = arena_array(analyzer->arena, uint64_t, candidates.count);
    for (uint32_t i = 0; i < candidates.count; i++)
        ranks[i] = (uint64_t)edit_distance(candidates.items[i]->name, parts.items[parts.count - 1]) << 32 | i;
    qsort(ranks, candidates.count, sizeof(*ranks), compare_words);
    TextBuffer names = text_make(analyzer->arena);
    for (uint32_t i = 0; i < FS_MIN(candidates.count, MAX_SUGGESTIONS); i++)
        text_printf(&names, "%s%s", i ? ", " : "", quoted_column(analyzer, candidates.items[(uint32_t)ranks[i]]));
    return fs_fail(analyzer->err, "UNRESOLVED_COLUMN.WITH_SUGGESTION", "%s Did you mean one of the following? [%s].",
                   problem, text_string(&names));
}

/* The scope's inputs as one node. */
static Plan scope_plan(Analyzer *analyzer, const Scope *scope) {
    const Plan *left = scope->inputs[0], *right = scope->inputs[1];
    if (!right) return left ? *left : (Plan){0};
    return (Plan){.output = exprs_concatenate(analyzer->arena, left->output, right->output),
                  .hidden = exprs_concatenate(analyzer->arena, left->hidden, right->hidden)};
}

ExprList scope_columns(Analyzer *analyzer, const Scope *scope) { return scope_plan(analyzer, scope).output; }

static FsStatus find_in_scope(Analyzer *analyzer, const Scope *scope, NameList parts, const Expr **out) {
    Plan inputs = scope_plan(analyzer, scope);
    FS_TRY(find_in_plan(analyzer, &inputs, parts, out));
    for (const Plan *below = scope->inputs[0]; !*out && scope->sees_dropped && below;) {
        bool is_last = below->kind == PLAN_AGGREGATE; /* its input's columns may still match its keys */
        below = is_last ? below->inputs.items[0] : plan_seen_through(below);
        if (below && below->kind != PLAN_AGGREGATE) FS_TRY(find_in_plan(analyzer, below, parts, out));
        if (is_last) break;
    }
    return FS_OK;
}

FsStatus resolve_name(Analyzer *analyzer, const Scope *scope, const Expr *name, const Expr **out) {
    FS_TRY(name->frame_tag ? find_frame_column(analyzer, scope, name, out)
                           : find_in_scope(analyzer, scope, name->parts, out));
    return *out ? FS_OK : fail_unresolved(analyzer, name->parts, scope_columns(analyzer, scope));
}

static FsStatus expand_struct(Analyzer *analyzer, const Scope *scope, NameList parts, ExprList *out) {
    const Expr *value, *field;
    FS_TRY(find_in_scope(analyzer, scope, parts, &value));
    if (!value)
        return fs_fail(analyzer->err, "CANNOT_RESOLVE_STAR_EXPAND",
                       "Cannot resolve %s.*: there is no such table or struct.", quoted_name(analyzer, parts));
    if (value->type->kind != TYPE_STRUCT)
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1050", "Only a struct can be expanded, and %s is \"%s\".",
                       quoted_name(analyzer, parts), type_sql_name(analyzer->arena, value->type));
    for (uint32_t i = 0; i < value->type->field_count; i++) {
        FS_TRY(typed_field(analyzer->typer, value, i, &field));
        Expr *alias = expr_alias(analyzer->arena, field, value->type->fields[i].name);
        alias->metadata = value->type->fields[i].metadata;
        list_push(analyzer->arena, out, alias);
    }
    return FS_OK;
}

FsStatus expand_star(Analyzer *analyzer, const Scope *scope, const Expr *star, ExprList *out) {
    if (star->frame_tag) return expand_frame_star(analyzer, scope, star->frame_tag, out);
    Plan inputs = scope_plan(analyzer, scope);
    uint32_t count_before = out->count;
    ExprList columns =
        star->parts.count ? exprs_concatenate(analyzer->arena, inputs.hidden, inputs.output) : inputs.output;
    for (uint32_t i = 0; star->parts.count <= 1 && i < columns.count; i++) {
        const Expr *column = columns.items[i];
        bool is_repeat = star->parts.count && i >= inputs.hidden.count && columns_find(inputs.hidden, column->id) >= 0;
        if (!star->parts.count || (!is_repeat && has_qualifier(analyzer, column, star->parts.items[0])))
            list_push(analyzer->arena, out, column);
    }
    return star->parts.count == 0 || out->count > count_before ? FS_OK
                                                               : expand_struct(analyzer, scope, star->parts, out);
}
