/* Exact percentiles. A state keeps all its values, and the answers are selected from them in linear time. */
#include "functions/percentiles.h"

#include <math.h>

#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/selection.h"
#include "functions/value_list.h"

static FsStatus read_fractions(Arena *arena, const Argument *args, uint32_t index, BoundFunction *bound,
                               Percentiles *out, FsError *err) {
    const Type *given = args[index].type;
    if (given->kind == TYPE_ARRAY && !type_is_numeric(given->fields[0].type) &&
        given->fields[0].type->kind != TYPE_NULL)
        return fail_input_type(arena, index, "ARRAY<DOUBLE>", given, err);
    const Vector *fractions;
    FS_TRY(aggregate_parameter(arena, args, index, bound, &fractions, err));
    Span span = given->kind == TYPE_ARRAY ? *(const Span *)fractions->values : (Span){0, 1};
    if (given->kind == TYPE_ARRAY) fractions = fractions->children[0];
    double *copy = arena_new_array(arena, double, span.length + 1);
    for (uint32_t i = 0; i < span.length; i++) {
        if (vector_is_null(fractions, span.offset + i))
            return fail_input_type(arena, index, "ARRAY<DOUBLE>", given, err);
        double fraction = vector_floating_at(fractions, span.offset + i);
        if (fraction < 0 || fraction > 1)
            return fs_fail(err, "DATATYPE_MISMATCH.VALUE_OUT_OF_RANGE",
                           "The percentage must be between 0 and 1, but is %g.", fraction);
        copy[i] = isnan(fraction) ? 0 : fraction;
    }
    *out = (Percentiles){out->kind, copy, FS_MAX(span.length, 1), span.length == 0};
    return FS_OK;
}

FsStatus percentiles_bind(Arena *arena, const Argument *args, uint32_t index, const Type *type, BoundFunction *bound,
                          Percentiles **out, FsError *err) {
    static const double half = 0.5;
    bound->data = *out = arena_new(arena, Percentiles);
    **out = (Percentiles){bound->def->variant, &half, 1};
    bound->result_type = type;
    bound->is_percentile = true;
    if (index >= bound->arg_count) return FS_OK;
    if (args[index].type->kind == TYPE_ARRAY) bound->result_type = type_array(arena, type, false);
    return read_fractions(arena, args, index, bound, *out, err);
}

FsStatus percentile_writer_start(Arena *arena, const BoundFunction *function, uint32_t row_count, PercentileWriter *out,
                                 FsError *err) {
    const Percentiles *wanted = function->data;
    Vector *result = vector_new(arena, function->result_type, row_count);
    *out = (PercentileWriter){arena,
                              wanted,
                              result,
                              result,
                              arena_array(arena, uint64_t, 2 * wanted->count),
                              arena_array(arena, double, 2 * wanted->count)};
    if (result->type->kind != TYPE_ARRAY) return FS_OK;
    VectorBuilder *numbers = builder_new(arena, result->type->fields[0].type);
    FS_TRY(builder_reserve(numbers, (size_t)row_count * wanted->count, err));
    numbers->vector.length = row_count * wanted->count;
    result->children[0] = out->numbers = &numbers->vector;
    for (uint32_t row = 0; row < row_count; row++)
        ((Span *)result->values)[row] = (Span){row * wanted->count, wanted->count};
    return FS_OK;
}

/* Where a fraction lies among the ranks. */
static double position_of(const Percentiles *wanted, uint32_t index, uint64_t total) {
    double fraction = wanted->fractions[index], last = (double)(total - 1);
    if (wanted->kind == PERCENTILE_CONTINUOUS) return last * fraction;
    if (fraction <= wanted->relative_error) return 0;
    return fraction >= 1 - wanted->relative_error ? last : ceil((double)total * fraction) - 1;
}

void percentile_writer_rank(const PercentileWriter *writer, uint64_t total) {
    for (uint32_t i = 0; i < 2 * writer->wanted->count; i++) {
        double position = position_of(writer->wanted, i / 2, total);
        uint64_t rank = FS_MIN((uint64_t)(i % 2 ? ceil(position) : position), total - 1);
        writer->ranks[i] = writer->wanted->descending ? total - 1 - rank : rank;
    }
}

void percentile_writer_put(const PercentileWriter *writer, uint32_t row, uint64_t total) {
    const Percentiles *wanted = writer->wanted;
    if (total == 0 || wanted->is_empty) vector_set_null(writer->arena, writer->result, row);
    for (size_t i = 0; i < wanted->count; i++) {
        double lower = total ? writer->found[2 * i] : 0, upper = total ? writer->found[2 * i + 1] : 0;
        if (lower != upper && !isnan(lower)) {
            double position = position_of(wanted, (uint32_t)i, total);
            lower = (ceil(position) - position) * lower + (position - floor(position)) * upper;
        }
        value_set_from_double(writer->numbers, row * wanted->count + (uint32_t)i, lower);
    }
}

/* A state is a list of words. With weights, each word is followed by its own. */
static FsStatus exact_update(const AggregateCall *call, FsError *err) {
    const double *values = values_as_doubles(call->arena, call->args[0]);
    const uint64_t *validity = aggregate_valid_rows(call);
    bool has_weights = ((const Percentiles *)call->function->data)->has_weights;
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (validity && !bitmap_get(validity, row)) continue;
        StateBuffer *list = (StateBuffer *)call->states + (call->groups ? call->groups[row] : 0);
        int64_t weight = has_weights ? ((const int64_t *)call->args[2]->values)[row] : 1;
        if (weight < 0)
            return fs_fail(err, "NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION",
                           "A frequency must not be negative, but is %lld.", (long long)weight);
        FS_TRY(state_buffer_append(list, call->state_arena, &(uint64_t){word_of_double(values[row])}, sizeof(uint64_t),
                                   err));
        if (has_weights) FS_TRY(state_buffer_append(list, call->state_arena, &weight, sizeof(weight), err));
    }
    return FS_OK;
}

static FsStatus exact_save(const AggregateCall *call, const Vector **out, FsError *err) {
    return value_lists_read(call, call->function->saved_type, out, err);
}

static FsStatus exact_finish(const AggregateCall *call, const Vector **out, FsError *err) {
    PercentileWriter writer;
    FS_TRY(percentile_writer_start(call->arena, call->function, call->row_count, &writer, err));
    size_t rank_count = 2 * (size_t)writer.wanted->count;
    uint64_t *scratch = arena_array(call->arena, uint64_t, 2 * rank_count);
    for (uint32_t row = 0; row < call->row_count; row++) {
        const StateBuffer *list = (const StateBuffer *)call->states + row;
        uint64_t *words = list->data, *weights = NULL, count = list->size / sizeof(*words), total = count;
        ArenaMark mark = arena_mark(call->arena);
        if (writer.wanted->has_weights) {
            const uint64_t *pairs = words;
            FS_TRY(arena_try_alloc(call->arena, list->size, &words, err));
            weights = words + (count /= 2);
            total = 0;
            for (size_t i = 0; i < count; i++) {
                words[i] = pairs[2 * i];
                total += weights[i] = FS_MIN(pairs[2 * i + 1], INT64_MAX - total);
            }
        }
        if (total > 0) {
            percentile_writer_rank(&writer, total);
            words_select(words, weights, count, writer.ranks, rank_count, scratch, writer.found);
        }
        arena_rewind(call->arena, mark);
        percentile_writer_put(&writer, row, total);
    }
    *out = writer.result;
    return FS_OK;
}

static const AggregateOps exact_ops = {sizeof(StateBuffer), false,       exact_update, exact_save,
                                       value_lists_merge,   exact_finish};

static FsStatus bind_exact(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    TypeKind kind = bound->arg_types[0]->kind;
    Percentiles *wanted;
    FS_TRY(percentiles_bind(arena, args, 1,
                            kind == TYPE_DAY_TIME     ? &type_day_time
                            : kind == TYPE_YEAR_MONTH ? &type_year_month
                                                      : &type_double,
                            bound, &wanted, err));
    bound->saved_type = type_array(arena, &type_long, false);
    if (bound->arg_count < 3) return FS_OK;
    const Vector *third = args[2].constant;
    bool is_one = third && !vector_is_null(third, 0) && vector_integer_at(third, 0) == 1;
    if (bound->arg_types[2]->kind == TYPE_BOOLEAN) {
        wanted->descending = is_one;
        bound->display =
            arena_printf(arena, "%s($2) WITHIN GROUP (ORDER BY $1%s)", bound->def->name, is_one ? " DESC" : "");
    } else {
        wanted->has_weights = !is_one;
        bound->arg_types[2] = &type_long;
    }
    return FS_OK;
}

#define VALUES "numeric|day_time|year_month"
#define EXACT FN_ALWAYS_NULLABLE, .is_aggregate = true, .aggregate = &exact_ops, .bind = bind_exact

static const char ORDERED[] = VALUES ", const double|array<double>, const boolean -> ?";

/* clang-format off */
const FunctionDef percentile_aggregates[] = {
    {"median", VALUES " -> ?", EXACT, .summary = "The middle value."},
    {"percentile", VALUES ", const double|array<double>, [integral=1] -> ?", EXACT,
     .summary = "The value at a fraction, or at each of an array, interpolated. A value may have a frequency."},
    {"percentile_cont", ORDERED, EXACT, .summary = "The interpolated value at a fraction WITHIN GROUP."},
    {"percentile_disc", ORDERED, EXACT, .variant = PERCENTILE_DISCRETE,
     .summary = "The first value that reaches a fraction WITHIN GROUP."},
    {"exact_quantiles", "double, const array<double> -> ?", FN_INTERNAL | EXACT, .variant = PERCENTILE_APPROXIMATE,
     .summary = "`percentile_approx` without any error."},
    {0},
};
/* clang-format on */
