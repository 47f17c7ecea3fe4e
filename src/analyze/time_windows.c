/* `window(time, duration)` and `session_window(time, gap)`. Each adds a column of its own name to the input of the node
 * that calls it, and stands for that column. */
#include <strings.h>

#include "analyze/windows.h"
#include "base/nesting.h"
#include "data/calendar.h"
#include "eval/typed_window.h"

static const char TIME_WINDOW_MARK[] = "{\"spark.timeWindow\":true}";

bool is_time_window(const Expr *expr) {
    return expr->kind == EXPR_FUNCTION &&
           (!strcasecmp(expr->name, "window") || !strcasecmp(expr->name, "session_window"));
}

static FsStatus to_calendar_interval(Analyzer *analyzer, const Expr **text) {
    return typed_cast(analyzer->typer, *text, &type_calendar_interval, CAST_LEGACY, text);
}

static FsStatus to_micros(Analyzer *analyzer, const Expr **duration) {
    const Expr *written = *duration;
    TypeKind kind =
        written->kind == EXPR_LITERAL && !vector_is_null(written->value, 0) ? written->type->kind : TYPE_NULL;
    if (kind == TYPE_INT || kind == TYPE_LONG) return typed_coerce(analyzer->typer, written, &type_long, duration);
    if (kind != TYPE_STRING)
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1207",
                       "The durations of `window` must be integer or string literals.");
    FS_TRY(to_calendar_interval(analyzer, duration));
    const Vector *parsed = (*duration)->constant;
    bool is_valid = parsed && !vector_is_null(parsed, 0);
    CalendarInterval interval = is_valid ? *(const CalendarInterval *)parsed->values : (CalendarInterval){0};
    int64_t micros;
    if (!is_valid || !calendar_micros(interval.days, interval.micros, &micros))
        return fs_fail(analyzer->err, "CANNOT_PARSE_INTERVAL", "Unable to parse '%s' as an interval.",
                       name_of(analyzer, written));
    if (interval.months != 0)
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_3231", "A window cannot be given in months: '%s'.",
                       name_of(analyzer, written));
    *duration = typed_integer(analyzer->arena, &type_long, micros);
    return FS_OK;
}

/* The span, or for sliding windows the generator of the spans. */
static FsStatus resolve_spans(Analyzer *analyzer, const Scope *scope, const Expr *call, const Expr **out) {
    Arena *arena = analyzer->arena;
    bool is_session = strcasecmp(call->name, "window") != 0;
    ExprList args = {0};
    FS_TRY(resolve_arguments(analyzer, scope, call, &args));
    if (args.count < 2 || args.count > (is_session ? 2 : 4))
        return fs_fail(analyzer->err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION", "`%s` does not take %u arguments.",
                       call->name, args.count);
    if (args.items[0]->type->kind == TYPE_STRUCT)
        FS_TRY(expand_template(analyzer, "window_time($1)", args, &args.items[0]));
    if (is_session) {
        if (args.items[1]->type->kind == TYPE_STRING) FS_TRY(to_calendar_interval(analyzer, &args.items[1]));
        if (args.items[1]->type->kind != TYPE_CALENDAR_INTERVAL)
            return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1040",
                           "The gap of `session_window` must be a string or a calendar interval.");
        FS_TRY(typed_call(analyzer->typer, call->name, args, out));
        return expand_template(analyzer, (*out)->function->def->expansion, (*out)->args, out);
    }
    for (uint32_t i = 1; i < args.count; i++) FS_TRY(to_micros(analyzer, &args.items[i]));
    if (args.count == 2) list_push(arena, &args, args.items[1]);
    if (args.count == 3) list_push(arena, &args, typed_integer(arena, &type_long, 0));
    return typed_call(analyzer->typer, call->name, args, out);
}

static FsStatus max_over(Analyzer *analyzer, const Expr *value, FrameEdge upper, ExprList order, ExprList partition,
                         const Expr **out) {
    FS_TRY(typed_call(analyzer->typer, "max", ARGS(value), out));
    Expr *window =
        window_new(analyzer->arena, *out, (FrameEdge){EDGE_PARTITION}, upper, (ExprList){0}, order, partition);
    window->name = "session";
    *out = window;
    return FS_OK;
}

/* A session starts with a span that starts after all earlier ones have ended. */
static FsStatus merge_sessions(Analyzer *analyzer, Plan **input, ExprList keys, const Expr **span) {
    const Expr *start, *end, *earlier_end;
    FS_TRY(typed_field(analyzer->typer, *span, 0, &start));
    FS_TRY(typed_field(analyzer->typer, *span, 1, &end));
    Expr *by_start = syntax_ascending(analyzer->arena, start);
    by_start->type = start->type;
    FS_TRY(max_over(analyzer, end, (FrameEdge){EDGE_ROW, -1}, ARGS(by_start), keys, &earlier_end));
    FS_TRY(expand_template(analyzer, "if($1 <= $2, NULL, $1)", ARGS(start, earlier_end), &start));
    FS_TRY(max_over(analyzer, start, (FrameEdge){EDGE_PEERS}, ARGS(by_start), keys, &start));
    FS_TRY(max_over(analyzer, end, (FrameEdge){EDGE_PARTITION}, (ExprList){0},
                    exprs_concatenate(analyzer->arena, keys, ARGS(start)), &end));
    FS_TRY(expand_template(analyzer, "named_struct('start', $1, 'end', $2)", ARGS(start, end), span));
    ExprList spans = ARGS(*span);
    FS_TRY(extract_windows(analyzer, input, &spans));
    *span = spans.items[0];
    return FS_OK;
}

typedef struct Replacement {
    Analyzer *analyzer;
    const Plan *node, *original;
    Plan *input;
    const Expr *spans;  /* of the first call */
    const Expr *column; /* an EXPR_RESOLVED */
    FsStatus status;
} Replacement;

static bool tests_time_window(const Expr *expr, const void *unused) { return is_time_window(expr); }

/* The select item that a key of GROUP BY names by its position or alias, or else the key. */
static FsStatus spell_out_key(const Replacement *job, const Expr **key) {
    const Plan *node = job->node;
    const Expr *written = *key, *column = NULL;
    if (written->kind == EXPR_NAME) FS_TRY(find_in_plan(job->analyzer, job->original, written->parts, &column));
    for (uint32_t i = 0; node->is_select && !column && i < node->exprs.count; i++) {
        const Expr *item = node->exprs.items[i];
        if (written->kind == EXPR_LITERAL
                ? written->type->kind == TYPE_INT && vector_integer_at(written->value, 0) == i + 1
                : written->kind == EXPR_NAME && item->kind == EXPR_ALIAS &&
                      names_equal(job->analyzer, item->name, written->parts.items[0]))
            *key = expr_unaliased(item);
    }
    return FS_OK;
}

static FsStatus resolve_other_keys(const Replacement *job, ExprList *out) {
    if (job->node->groups_by_all || job->node->sets.count > 0)
        return fs_unsupported(job->analyzer->err, "`session_window` with GROUP BY ALL or grouping sets");
    LIST_EACH (written, job->node->keys) {
        const Expr *key = *written;
        FS_TRY(parse_if_text(job->analyzer, &key));
        FS_TRY(spell_out_key(job, &key));
        if (!expr_any(key, tests_time_window, NULL))
            FS_TRY(resolve_all(job->analyzer, &(Scope){{job->original}}, ARGS(key), out));
    }
    return FS_OK;
}

/* Rows without a span are dropped. */
static FsStatus add_spans(Replacement *job, bool is_session, Expr **out) {
    Analyzer *analyzer = job->analyzer;
    Arena *arena = analyzer->arena;
    const Expr *spans = job->spans, *condition;
    if (is_generator(spans)) {
        *out = expr_new_column(arena, "window", spans->type->fields[0].type->fields[0].type, true);
        (*out)->metadata = TIME_WINDOW_MARK;
        job->input = node_above(analyzer, PLAN_GENERATE, job->input);
        job->input->exprs = exprs_of(arena, spans);
        job->input->defined = exprs_of(arena, *out);
        job->input->output = exprs_concatenate(arena, job->original->output, job->input->defined);
        return FS_OK;
    }
    FS_TRY(expand_template(analyzer, is_session ? "$1.end > $1.start" : "$1 IS NOT NULL",
                           is_session ? ARGS(spans) : spans->args, &condition));
    FS_TRY(filter_by(analyzer, job->input, condition, &job->input));
    if (is_session && job->node->kind == PLAN_AGGREGATE) {
        ExprList keys = {0};
        FS_TRY(resolve_other_keys(job, &keys));
        FS_TRY(merge_sessions(analyzer, &job->input, keys, &spans));
    }
    Expr *alias = expr_alias(arena, spans, is_session ? "session_window" : "window");
    alias->nullable = false;
    alias->metadata = is_session ? "{\"spark.sessionWindow\":true}" : TIME_WINDOW_MARK;
    job->input = project_of(analyzer, job->input, exprs_concatenate(arena, job->original->output, ARGS(alias)));
    *out = expr_copy(arena, expr_reference(arena, alias));
    return FS_OK;
}

static FsStatus take_call(Replacement *job, const Expr *call) {
    Analyzer *analyzer = job->analyzer;
    const Expr *spans;
    FS_TRY(resolve_spans(analyzer, &(Scope){{job->original}}, call, &spans));
    if (job->spans)
        return expr_equal(job->spans, spans) ? FS_OK
                                             : fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1039",
                                                       "One select list cannot have different time windows.");
    job->spans = spans;
    Expr *column, *resolved = expr_new(analyzer->arena, EXPR_RESOLVED);
    FS_TRY(add_spans(job, strcasecmp(call->name, "window") != 0, &column));
    resolved->args = exprs_of(analyzer->arena, column);
    job->column = resolved;
    return FS_OK;
}

static bool may_hold_call(Bytes text) {
    for (size_t i = 0; i + strlen("window") < text.size; i++)
        if (strncasecmp(text.data + i, "window", strlen("window")) == 0) return true;
    return false;
}

static const Expr *replace_call(void *context, const Expr *expr) {
    Replacement *job = context;
    if (job->status != FS_OK || stack_is_low()) return expr; /* resolving it then reports the depth */
    if (expr->kind == EXPR_SQL && may_hold_call(expr->text)) {
        job->status = parse_if_text(job->analyzer, &expr);
        return expr_rewrite(job->analyzer->arena, expr, replace_call, job);
    }
    if (expr->kind == EXPR_RESOLVED) return expr;
    if (!is_time_window(expr)) return NULL;
    job->status = take_call(job, expr);
    return job->status == FS_OK ? job->column : expr;
}

/* Keeps the new column out of `*` and `withColumn`. */
static Plan *without_column(Analyzer *analyzer, Plan *plan, const Expr *column) {
    ExprList kept = {0};
    LIST_EACH (other, plan->output)
        if ((*other)->id != column->id) list_push(analyzer->arena, &kept, *other);
    return project_of(analyzer, plan, kept);
}

FsStatus analyze_with_time_windows(Analyzer *analyzer, const Plan *node, Plan **inputs, NodeAnalysis *analysis,
                                   Plan **out) {
    Arena *arena = analyzer->arena;
    bool groups = node->kind == PLAN_AGGREGATE;
    if (!groups && node->kind != PLAN_PROJECT && node->kind != PLAN_WITH_COLUMNS && node->kind != PLAN_FILTER &&
        node->kind != PLAN_SORT)
        return analysis(analyzer, node, inputs, out);
    Plan *input = inputs[0] ? inputs[0] : plan_one_row(arena);
    Replacement job = {analyzer, node, input, input};
    ExprList keys = groups ? exprs_rewrite(arena, node->keys, replace_call, &job) : (ExprList){0};
    ExprList exprs = exprs_rewrite(arena, node->exprs, replace_call, &job);
    const Expr *condition = expr_rewrite(arena, node->condition, replace_call, &job);
    FS_TRY(job.status);
    if (!job.column) return analysis(analyzer, node, inputs, out);

    Plan *replaced = plan_copy(arena, node);
    replaced->exprs = exprs;
    replaced->condition = condition;
    if (groups) replaced->keys = keys;
    const Expr *column = job.column->args.items[0];
    bool keeps_input = !groups && (node->kind != PLAN_PROJECT || exprs_contain(exprs, EXPR_STAR));
    for (uint32_t i = 0; keeps_input && i < exprs.count; i++) {
        if (exprs.items[i] != job.column) continue;
        Expr *alias = expr_new(arena, EXPR_ALIAS);
        *alias = (Expr){EXPR_ALIAS, exprs_of(arena, job.column), .name = column->name};
        exprs.items[i] = alias;
    }
    FS_TRY(analysis(analyzer, replaced, &job.input, out));
    if (keeps_input) *out = without_column(analyzer, *out, column);
    return FS_OK;
}
