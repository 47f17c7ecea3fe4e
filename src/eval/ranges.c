/* A function that never falls as its argument rises takes its extremes at the argument's ends. So it is simply run on
 * those, and nothing here repeats what any function means. */
#include "eval/ranges.h"

#include <math.h>

#include "base/nesting.h"
#include "data/compare.h"
#include "data/time_zone.h"
#include "eval/evaluator.h"

#define ZONE_MARGIN_MICROS (2 * MICROS_PER_DAY)

/* Where a function keeps its order only in part. */
typedef enum Proviso {
    ALWAYS,
    WITHOUT_WRAPPING, /* integer arithmetic */
    AS_CAST,
    IN_SESSION_ZONE,
    IN_NAMED_ZONE, /* its second argument */
    IN_ONE_YEAR,
    IN_ONE_MONTH,
    AS_PRINTED_TIME, /* the second argument is a pattern */
    SIDE_BY_SIDE,
    FROM_FIRST_CHARACTER,
    ON_PLAIN_TEXT,
    BY_A_FACTOR, /* a falling function for a negative one */
} Proviso;

typedef struct Order {
    const char *names; /* each between spaces */
    const char *args;  /* + rises, - falls, = must be constant; as must any further argument */
    Proviso proviso;
} Order;

static const Order orders[] = {
    {" < <= ", "-+"},
    {" > >= ", "+-"},
    {" not ! ", "-"},
    {" year unix_date date_from_unix_date last_day trunc unix_seconds unix_millis unix_micros timestamp_seconds "
     "timestamp_millis timestamp_micros floor ceil ceiling py:within py:ordered ",
     "+"},
    {" add_months ", "++"},
    {" + try_add date_add dateadd ", "++", WITHOUT_WRAPPING},
    {" - try_subtract date_sub datediff date_diff ", "+-", WITHOUT_WRAPPING},
    {" * try_multiply / div py:floor_divide ", "+", BY_A_FACTOR},
    {" to_date date to_timestamp to_timestamp_ltz to_timestamp_ntz timestamp string int bigint double ", "+", AS_CAST},
    {" date_trunc ", "=+", IN_SESSION_ZONE},
    {" unix_timestamp to_unix_timestamp ", "+", IN_SESSION_ZONE},
    {" from_utc_timestamp to_utc_timestamp py:instant ", "+", IN_NAMED_ZONE},
    {" month quarter dayofyear ", "+", IN_ONE_YEAR},
    {" day dayofmonth ", "+", IN_ONE_MONTH},
    {" date_format ", "+", AS_PRINTED_TIME},
    {" concat || ", "++++++++++++", SIDE_BY_SIDE},
    {" substring substr ", "+", FROM_FIRST_CHARACTER},
    {" left ", "+", ON_PLAIN_TEXT},
};

static const Order *order_of(const Expr *call) {
    static const Order cast = {NULL, "+", AS_CAST};
    if (call->kind == EXPR_CAST) return &cast;
    const char *name = call->kind == EXPR_CALL && call->function->def ? call->function->def->name : "?";
    size_t length = strlen(name);
    for (const Order *order = orders; order < orders + FS_COUNT_OF(orders); order++)
        for (const char *found = order->names; (found = strstr(found + 1, name));)
            if (found[-1] == ' ' && found[length] == ' ') return order;
    return NULL;
}

static bool is_null(Interval interval) { return interval.low && vector_is_null(interval.low, 0); }

/* -0.0 and 0.0 are equal, and yet not the same argument. */
static bool is_single(Interval interval) {
    if (!interval.low || interval.low == interval.high) return interval.low != NULL;
    const Type *type = interval.low->type;
    if (type_is_floating(type) || type_is_nested(type) || type->collation) return false;
    return value_equal(interval.low, 0, interval.high, 0);
}

Interval intervals_hull(Interval a, Interval b) {
    if (!a.low || !b.low || is_null(a) != is_null(b) || type_is_nested(a.low->type)) return (Interval){0};
    if (is_null(a)) return a;
    return (Interval){value_compare(a.low, 0, b.low, 0) <= 0 ? a.low : b.low,
                      value_compare(a.high, 0, b.high, 0) > 0 ? a.high : b.high};
}

bool interval_may_be(Interval truth, bool value) {
    if (!truth.low || is_null(truth)) return !truth.low || !value;
    return (vector_integer_at(value ? truth.high : truth.low, 0) != 0) == value;
}

static Interval truths(Arena *arena, bool low, bool high) {
    return (Interval){vector_of_integer(arena, &type_boolean, low), vector_of_integer(arena, &type_boolean, high)};
}

/* NULL if it fails. */
static const Vector *run_at(const IntervalScope *scope, const Expr *expr, const Interval *args, const char *signs,
                            bool is_high) {
    ExprList literals = {0};
    for (uint32_t i = 0; i < expr->args.count; i++) {
        bool falls = i < strlen(signs) && signs[i] == '-';
        list_push(scope->arena, &literals, expr_literal(scope->arena, is_high != falls ? args[i].high : args[i].low));
    }
    const Vector *value;
    FsError ignored;
    const Expr *call = expr_with_args(scope->arena, expr, literals);
    return evaluate_constant(scope->arena, scope->query, call, &value, &ignored) == FS_OK ? value : NULL;
}

static bool is_time(const Type *type) { return type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_NTZ; }

/* A wall clock can go back, so an end that lies near a change of offset is moved well past it. */
static bool clear_of_transitions(Arena *arena, const TimeZone *zone, bool is_wall_clock, Interval *times) {
    if (!zone || !is_time(times->low->type)) return zone && times->low->type->kind == TYPE_DATE;
    const Vector **ends[] = {&times->low, &times->high};
    for (int side = 0; side < 2; side++) {
        int64_t end = (int64_t)vector_integer_at(*ends[side], 0);
        if (end < INT64_MIN / 2 || end > INT64_MAX / 2) return false;
        ZonePeriod period = is_wall_clock ? time_zone_at_wall_clock(zone, end) : time_zone_at_instant(zone, end);
        if ((Int128)end - period.first < ZONE_MARGIN_MICROS || (Int128)period.last - end < ZONE_MARGIN_MICROS)
            *ends[side] = vector_of_integer(arena, (*ends[side])->type, end + (side ? 3 : -3) * ZONE_MARGIN_MICROS);
    }
    return true;
}

static CivilDate date_at(const Vector *end) {
    Int128 value = vector_integer_at(end, 0);
    return calendar_date((int32_t)(is_time(end->type) ? floor_div((int64_t)value, MICROS_PER_DAY) : value));
}

/* Other years have other widths. */
static bool prints_in_order(Interval times) { return date_at(times.low).year > 1 && date_at(times.high).year < 9999; }

/* A bound that was cut within a character would not be cut in order. */
static bool is_ascii_text(Interval text) {
    const Vector *ends[] = {text.low, text.high};
    for (int side = 0; side < 2; side++) {
        Bytes bytes = vector_bytes_at(ends[side], 0);
        for (size_t i = 0; i < bytes.size; i++)
            if (bytes.data[i] & 0x80) return false;
    }
    return !text.low->type->collation;
}

static bool cast_keeps_order(const IntervalScope *scope, const Expr *cast, Interval *input) {
    const Type *from = input->low->type, *to = cast->type;
    if (cast->args.count > 1) return false;
    if (from->kind == TYPE_DATE || is_time(from)) {
        bool is_kept = to->kind == TYPE_DATE || is_time(to) ||
                       (to->kind == TYPE_LONG && from->kind == TYPE_TIMESTAMP) ||
                       (to->kind == TYPE_STRING && !to->collation && prints_in_order(*input));
        return is_kept &&
               clear_of_transitions(scope->arena, cast->function->settings.zone, from->kind != TYPE_TIMESTAMP, input);
    }
    if (!type_is_numeric(from) || !type_is_numeric(to)) return false;
    return !type_is_integral(to) || cast->function->mode != CAST_LEGACY ||
           (type_is_integral(from) && from->kind <= to->kind);
}

static bool pattern_keeps_order(const IntervalScope *scope, const Expr *call, const Interval *args) {
    /* A pattern, and the one that must print the same at both ends. */
    static const char *const patterns[][2] = {{"yyyy"},          {"yyyy-MM"},          {"yyyy-MM-dd"},
                                              {"yyyyMM"},        {"yyyyMMdd"},         {"yyyy/MM/dd"},
                                              {"yyyy-MM-dd HH"}, {"yyyy-MM-dd HH:mm"}, {"yyyy-MM-dd HH:mm:ss"},
                                              {"MM", "yyyy"},    {"dd", "yyyy-MM"},    {"HH", "yyyy-MM-dd"}};
    for (size_t i = 0; i < FS_COUNT_OF(patterns); i++) {
        if (!bytes_equal(vector_bytes_at(args[1].low, 0), bytes_of(patterns[i][0]))) continue;
        if (!patterns[i][1]) return true;
        const Vector *coarser = vector_of_bytes(scope->arena, &type_string, bytes_of(patterns[i][1]));
        Interval with_coarser[] = {args[0], {coarser, coarser}};
        Interval ends = {run_at(scope, call, with_coarser, "", false), run_at(scope, call, with_coarser, "", true)};
        return ends.high && is_single(ends);
    }
    return false;
}

static bool meets_proviso(const IntervalScope *scope, const Expr *call, Proviso proviso, Interval *args) {
    const TimeZone *zone = call->function->settings.zone;
    switch (proviso) {
    case AS_CAST: return cast_keeps_order(scope, call, args);
    case IN_SESSION_ZONE: {
        Interval *times = &args[expr_calls(call, "date_trunc")];
        return clear_of_transitions(scope->arena, zone, times->low->type->kind != TYPE_TIMESTAMP, times);
    }
    case IN_NAMED_ZONE:
        return clear_of_transitions(scope->arena, time_zone_lookup(vector_bytes_at(args[1].low, 0)),
                                    !expr_calls(call, "from_utc_timestamp"), args);
    case IN_ONE_YEAR:
    case IN_ONE_MONTH: {
        CivilDate low = date_at(args->low), high = date_at(args->high);
        return low.year == high.year && (proviso == IN_ONE_YEAR || low.month == high.month);
    }
    case AS_PRINTED_TIME:
        return prints_in_order(*args) && clear_of_transitions(scope->arena, zone, false, args) &&
               pattern_keeps_order(scope, call, args);
    case SIDE_BY_SIDE:
        for (uint32_t i = 0; i + 1 < call->args.count; i++)
            if (!args[i].has_one_width && !is_single(args[i])) return false;
        return call->type->kind == TYPE_STRING && !call->type->collation;
    case FROM_FIRST_CHARACTER: return vector_integer_at(args[1].low, 0) == 1 && is_ascii_text(*args);
    case ON_PLAIN_TEXT: return is_ascii_text(*args);
    case BY_A_FACTOR: return type_is_numeric(args[0].low->type) && type_is_numeric(args[1].low->type);
    case WITHOUT_WRAPPING: return type_is_numeric(args[1].low->type) || args[1].low->type->kind == TYPE_DATE;
    default: return true;
    }
}

static double magnitude(Interval interval) {
    if (interval.low->type->layout > LAYOUT_INT64) return 0; /* these do not wrap */
    return fmax(fabs((double)vector_integer_at(interval.low, 0)), fabs((double)vector_integer_at(interval.high, 0)));
}

static bool may_wrap(const Expr *call, Proviso proviso, const Interval *args) {
    if ((proviso != WITHOUT_WRAPPING && proviso != BY_A_FACTOR) || call->type->layout > LAYOUT_INT64) return false;
    bool multiplies = expr_calls(call, "*") || expr_calls(call, "try_multiply");
    double most = multiplies ? magnitude(args[0]) * magnitude(args[1]) : magnitude(args[0]) + magnitude(args[1]);
    return most >= ldexp(0.99, 8 * (int)layout_width(call->type->layout) - 1);
}

static Interval follow_order(const IntervalScope *scope, const Expr *call, const Order *order, Interval *args) {
    for (uint32_t i = 0; i < call->args.count; i++)
        if ((i >= strlen(order->args) || order->args[i] == '=') && !is_single(args[i])) return (Interval){0};
    if ((call->args.count < strlen(order->args) && order->proviso != SIDE_BY_SIDE) ||
        (order->proviso == BY_A_FACTOR && call->args.count != 2) || !meets_proviso(scope, call, order->proviso, args) ||
        may_wrap(call, order->proviso, args))
        return (Interval){0};
    const Vector *ends[2];
    for (int side = 0; side < 2; side++) {
        ends[side] = run_at(scope, call, args, order->args, side);
        if (!ends[side] || vector_is_null(ends[side], 0) ||
            (type_is_floating(call->type) && !isfinite(vector_floating_at(ends[side], 0))))
            return (Interval){0};
    }
    Interval result = intervals_hull((Interval){ends[0], ends[0]}, (Interval){ends[1], ends[1]});
    result.has_one_width = order->proviso == AS_PRINTED_TIME;
    return result;
}

static Interval equality(Arena *arena, Interval a, Interval b) {
    const Type *type = a.low->type;
    if (!type_same(type, b.low->type) || type_is_nested(type) || type->collation) return (Interval){0};
    return truths(arena, false, value_compare(a.low, 0, b.high, 0) <= 0 && value_compare(b.low, 0, a.high, 0) <= 0);
}

static Interval connective(const IntervalScope *scope, const Expr *expr, const Interval *args) {
    bool deciding = expr->kind == EXPR_OR, may_decide = false, is_known = true;
    for (uint32_t i = 0; i < expr->args.count; i++) {
        is_known &= args[i].low && !is_null(args[i]);
        if (!args[i].low || is_null(args[i])) continue;
        if (!interval_may_be(args[i], !deciding)) return args[i];
        may_decide |= interval_may_be(args[i], deciding);
    }
    return is_known ? truths(scope->arena, !deciding && !may_decide, !deciding || may_decide) : (Interval){0};
}

Interval expr_interval(const IntervalScope *scope, const Expr *expr) {
    if (expr->kind == EXPR_LITERAL) return (Interval){expr->value, expr->value};
    int32_t position = expr->kind == EXPR_COLUMN ? columns_find(scope->columns, expr->id) : -1;
    if (position >= 0) return scope->intervals[position];
    const BoundFunction *function = expr_function(expr);
    if (expr->args.count == 0 || expr->kind == EXPR_LAMBDA || stack_is_low() ||
        (function && function->flags & FN_NONDETERMINISTIC))
        return (Interval){0};
    Interval *args = arena_array(scope->arena, Interval, expr->args.count);
    bool are_known = true, are_single = true, has_null = false;
    for (uint32_t i = 0; i < expr->args.count; i++) {
        args[i] = expr_interval(scope, expr->args.items[i]);
        are_known &= args[i].low != NULL;
        are_single &= is_single(args[i]);
        has_null |= is_null(args[i]);
    }
    if (expr->kind == EXPR_PYTHON_UDF)
        return function->follow ? function->follow(function, scope, args) : (Interval){0};
    if (are_single) {
        const Vector *value = run_at(scope, expr, args, "", false);
        return (Interval){value, value};
    }
    if (expr->kind == EXPR_AND || expr->kind == EXPR_OR) return connective(scope, expr, args);
    if (!are_known || has_null) return (Interval){0};
    if (expr_calls(expr, "isnull") || expr_calls(expr, "isnotnull"))
        return truths(scope->arena, expr_calls(expr, "isnotnull"), expr_calls(expr, "isnotnull"));
    if (expr->kind == EXPR_COALESCE) return args[0];
    if (expr_is_equality(expr) || expr_calls(expr, "<=>") || expr->kind == EXPR_IN) {
        Interval any = equality(scope->arena, args[0], args[1]);
        for (uint32_t i = 2; i < expr->args.count; i++)
            any = intervals_hull(any, equality(scope->arena, args[0], args[i]));
        return any;
    }
    if (expr_calls(expr, "!=") || expr_calls(expr, "<>")) {
        Interval equal = equality(scope->arena, args[0], args[1]);
        return equal.low ? truths(scope->arena, !interval_may_be(equal, true), true) : equal;
    }
    const Order *order = order_of(expr);
    return order ? follow_order(scope, expr, order, args) : (Interval){0};
}
