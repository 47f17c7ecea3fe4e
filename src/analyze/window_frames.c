/* Checks a window's frame and turns its bounds into edges. */
#include "analyze/windows.h"
#include "data/compare.h"
#include "eval/evaluator.h"
#include "functions/coercion.h"
#include "functions/window.h"

typedef struct Bound {
    BoundKind kind;
    const Expr *offset; /* negative for PRECEDING; NULL if it has no distance */
    const char *text;
} Bound;

static FsStatus fail_frame(Analyzer *analyzer, const char *condition, const ResolvedFrame *frame, const char *rule) {
    return fs_fail(analyzer->err, condition, "Cannot resolve \"%s\" due to data type mismatch: %s.", frame->text, rule);
}

/* `range_type` is that of the key that a RANGE distance is cast to, or NULL. */
static FsStatus resolve_bound(Analyzer *analyzer, FrameBound written, const Type *range_type, Bound *out) {
    static const char *const words[] = {"UNBOUNDED PRECEDING", "PRECEDING", "CURRENT ROW", "FOLLOWING",
                                        "UNBOUNDED FOLLOWING"};
    *out = (Bound){written.kind, NULL, words[written.kind]};
    if (written.kind != BOUND_PRECEDING && written.kind != BOUND_FOLLOWING) return FS_OK;
    if (expr_contains(written.distance, EXPR_NAME))
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_0064", "Frame bound value must be a literal.");
    FS_TRY(resolve(analyzer, &(Scope){0}, written.distance, &out->offset));
    out->text = arena_printf(analyzer->arena, "%s %s", name_of(analyzer, out->offset), out->text);
    if (written.kind == BOUND_PRECEDING) FS_TRY(typed_call(analyzer->typer, "-", ARGS(out->offset), &out->offset));
    if (range_type && !type_same(out->offset->type, range_type) &&
        cast_is_allowed(out->offset->type, range_type, CAST_LEGACY)) {
        out->text = arena_printf(analyzer->arena, "%s FOLLOWING", name_of(analyzer, out->offset));
        FS_TRY(typed_coerce(analyzer->typer, out->offset, range_type, &out->offset));
    }
    if (!expr_is_deterministic(out->offset))
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_0064", "Frame bound value must be a literal.");
    const Vector *value;
    FS_TRY(evaluate_constant(analyzer->arena, analyzer->typer->query, out->offset, &value, analyzer->err));
    out->offset = expr_literal(analyzer->arena, value);
    return FS_OK;
}

static FsStatus check_bounds(Analyzer *analyzer, FrameUnit unit, const Bound bounds[2], const ResolvedFrame *frame) {
    for (int side = 0; side < 2; side++) {
        const Type *type = bounds[side].offset ? bounds[side].offset->type : &type_int;
        if (unit == FRAME_ROWS ? type->kind != TYPE_INT : !type_is_numeric(type) && !type_is_interval(type))
            return fail_frame(analyzer, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE", frame,
                              unit == FRAME_ROWS ? "a bound must be an \"INT\""
                                                 : "a bound and its key must be numbers, dates, times or intervals");
    }
    if (bounds[0].kind == BOUND_UNBOUNDED_FOLLOWING || bounds[1].kind == BOUND_UNBOUNDED_PRECEDING)
        return fail_frame(analyzer, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_INVALID_BOUND", frame,
                          "the upper bound does not follow the lower bound");
    const Expr *lower = bounds[0].offset, *upper = bounds[1].offset;
    if (!lower || !upper) return FS_OK;
    if (!type_equal(lower->type, upper->type))
        return fail_frame(analyzer, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_DIFF_TYPES", frame,
                          "the bounds do not have the same type");
    if (type_is_orderable(lower->type) && value_compare(lower->value, 0, upper->value, 0) > 0)
        return fail_frame(analyzer, "DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON", frame,
                          "the lower bound must be less than or equal to the upper bound");
    return FS_OK;
}

static bool moves_key(const Type *key, const Type *offset) {
    if (type_is_timestamp(key)) return type_is_interval(offset);
    if (key->kind != TYPE_DATE) return type_same(key, offset);
    return offset->kind == TYPE_INT || (type_is_ansi_interval(offset) && offset->end_unit <= UNIT_DAY);
}

static FsStatus add_value_edge(Analyzer *analyzer, ExprList order, const Expr *offset, ResolvedFrame *frame) {
    if (order.count > 1)
        return fail_frame(analyzer, "DATATYPE_MISMATCH.RANGE_FRAME_MULTI_ORDER", frame,
                          "a range with a distance needs a single ORDER BY expression");
    const Expr *key = order.items[0]->args.items[0], *value;
    if (!moves_key(key->type, offset->type))
        return fail_frame(analyzer, "DATATYPE_MISMATCH.RANGE_FRAME_INVALID_TYPE", frame,
                          "the distance cannot be added to the ORDER BY expression");
    FS_TRY(typed_call(analyzer->typer, order.items[0]->descending ? "-" : "+", ARGS(key, offset), &value));
    FS_TRY(typed_coerce(analyzer->typer, key, value->type, &key));
    list_push(analyzer->arena, &frame->edge_args, key);
    list_push(analyzer->arena, &frame->edge_args, value);
    return FS_OK;
}

static FsStatus make_edge(Analyzer *analyzer, FrameUnit unit, Bound bound, ExprList order, ResolvedFrame *frame,
                          FrameEdge *out) {
    *out = (FrameEdge){EDGE_PARTITION};
    if (bound.kind == BOUND_UNBOUNDED_PRECEDING || bound.kind == BOUND_UNBOUNDED_FOLLOWING) return FS_OK;
    if (unit == FRAME_ROWS) {
        bool has_rows = bound.offset && !vector_is_null(bound.offset->value, 0);
        *out = (FrameEdge){EDGE_ROW, has_rows ? (int32_t)vector_integer_at(bound.offset->value, 0) : 0};
        return FS_OK;
    }
    if (order.count == 0)
        return fail_frame(analyzer, "DATATYPE_MISMATCH.RANGE_FRAME_WITHOUT_ORDER", frame, "a range needs ORDER BY");
    out->kind = bound.offset ? EDGE_VALUE : EDGE_PEERS;
    return bound.offset ? add_value_edge(analyzer, order, bound.offset, frame) : FS_OK;
}

/* Gives the function's own frame to a window without one. */
static FsStatus complete_spec(Analyzer *analyzer, const BoundFunction *function, WindowSpec *spec) {
    const WindowRule *rule = function->window_rule;
    bool is_fixed = rule && rule->method <= WINDOW_SHIFT;
    WindowSpec own = {.unit = FRAME_RANGE, .lower = {BOUND_UNBOUNDED_PRECEDING}, .upper = {BOUND_CURRENT_ROW}};
    if (spec->order.count == 0) own.upper.kind = BOUND_UNBOUNDED_FOLLOWING;
    if (spec->order.count == 0 || (is_fixed && rule->method != WINDOW_CUME_DIST)) own.unit = FRAME_ROWS;
    if (rule && rule->method == WINDOW_SHIFT) {
        if (spec->unit != FRAME_UNSTATED)
            return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1035", "Cannot specify window frame for %s function.",
                           function->def->name);
        own.lower = own.upper = (FrameBound){BOUND_FOLLOWING, typed_integer(analyzer->arena, &type_int, rule->number)};
    }
    if (spec->unit == FRAME_UNSTATED) {
        *spec = own;
    } else if (is_fixed &&
               (spec->unit != own.unit || spec->lower.kind != own.lower.kind || spec->upper.kind != own.upper.kind)) {
        return fs_fail(analyzer->err, "_LEGACY_ERROR_TEMP_1036",
                       "The window frame must match the frame that `%s` requires. Leave it out.", function->def->name);
    }
    return FS_OK;
}

FsStatus resolve_frame(Analyzer *analyzer, const WindowSpec *spec, const BoundFunction *function, ExprList order,
                       ResolvedFrame *out) {
    WindowSpec frame = *spec;
    FS_TRY(complete_spec(analyzer, function, &frame));
    const Type *range_type = frame.unit == FRAME_RANGE && order.count == 1 ? order.items[0]->type : NULL;
    if (range_type && type_is_datetime(range_type)) range_type = NULL;
    Bound bounds[2];
    FS_TRY(resolve_bound(analyzer, frame.lower, range_type, &bounds[0]));
    FS_TRY(resolve_bound(analyzer, frame.upper, range_type, &bounds[1]));
    *out = (ResolvedFrame){.text = arena_printf(analyzer->arena, "%s BETWEEN %s AND %s",
                                                frame.unit == FRAME_ROWS ? "ROWS" : "RANGE", bounds[0].text,
                                                bounds[1].text)};
    FS_TRY(check_bounds(analyzer, frame.unit, bounds, out));
    FS_TRY(make_edge(analyzer, frame.unit, bounds[0], order, out, &out->lower));
    return make_edge(analyzer, frame.unit, bounds[1], order, out, &out->upper);
}
