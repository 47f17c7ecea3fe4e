/* Statistics of one double or a pair, by Welford's updates and the pairwise merges of Chan and Pébay. */
#include <math.h>

#include "functions/aggregate.h"
#include "functions/families.h"

typedef enum Statistic {
    VAR_POP,
    VAR_SAMP,
    STDDEV_POP,
    STDDEV_SAMP,
    SKEWNESS,
    KURTOSIS,
    /* Of pairs. */
    COVAR_POP,
    COVAR_SAMP,
    CORR,
    REGR_R2,
    REGR_SXY,
    REGR_SYY,
    /* These take their arguments in the other order. */
    REGR_SXX,
    REGR_SLOPE,
    REGR_INTERCEPT,
} Statistic;

/* Sums of the powers of the distances from the mean. */
typedef struct __attribute__((may_alias)) Moments {
    double count, mean, m2, m3, m4;
} Moments;

static FS_ALWAYS_INLINE void add_moments(Moments *state, double value, bool is_higher) {
    double delta = value - state->mean, step = delta / ++state->count;
    state->mean += step;
    state->m2 += delta * (delta - step);
    if (!is_higher) return;
    state->m3 = state->m3 - 3 * step * state->m2 + delta * (delta * delta - step * step);
    state->m4 = state->m4 - 4 * step * state->m3 - 6 * (step * step) * state->m2 +
                delta * (delta * (delta * delta) - step * (step * step));
}

static FS_ALWAYS_INLINE void add_second(void *state, const void *values, size_t index) {
    add_moments(state, ((const double *)values)[index], false);
}
static FS_ALWAYS_INLINE void add_higher(void *state, const void *values, size_t index) {
    add_moments(state, ((const double *)values)[index], true);
}

static FsStatus moments_update(const AggregateCall *call, FsError *err) {
    if (call->function->def->variant < SKEWNESS) return each_value(call, add_second, sizeof(Moments));
    return each_value(call, add_higher, sizeof(Moments));
}

static void moments_combine(const BoundFunction *function, void *state, const void *later) {
    Moments a = *(Moments *)state, b = *(const Moments *)later, *out = state;
    if (a.count == 0) *out = b;
    if (a.count == 0 || b.count == 0) return;
    double n = a.count, m = b.count, delta = b.mean - a.mean, step = delta / (n + m);
    *out = (Moments){n + m, a.mean + step * m, a.m2 + b.m2 + delta * step * n * m};
    if (function->def->variant < SKEWNESS) return;
    out->m3 = a.m3 + b.m3 + step * step * delta * n * m * (n - m) + 3 * step * (n * b.m2 - m * a.m2);
    out->m4 = a.m4 + b.m4 + step * step * step * delta * n * m * (n * n - n * m + m * m) +
              6 * step * step * (n * n * b.m2 + m * m * a.m2) + 4 * step * (n * b.m3 - m * a.m3);
}

static FsStatus put_ratio(const Call *call, uint32_t row, double dividend, double divisor) {
    return divisor == 0 ? put_null(call, row) : put_double(call, row, dividend / divisor);
}

static FsStatus moments_result(const Call *call, uint32_t row, const void *state, FsError *err) {
    const Moments *sums = state;
    Statistic statistic = call_variant(call);
    double n = sums->count, m2 = sums->m2, freedom = n - (statistic == VAR_SAMP || statistic == STDDEV_SAMP);
    if (freedom <= 0) return put_null(call, row);
    switch (statistic) {
    case SKEWNESS: return put_ratio(call, row, sqrt(n) * sums->m3, sqrt(m2 * m2 * m2));
    case KURTOSIS: return m2 == 0 ? put_null(call, row) : put_double(call, row, n * sums->m4 / (m2 * m2) - 3);
    default: return put_double(call, row, statistic >= STDDEV_POP ? sqrt(m2 / freedom) : m2 / freedom);
    }
}
FINISH_BY_RULE(moments_finish, moments_result)

static const AggregateOps moments_ops = PLAIN_AGGREGATE(Moments, true, moments_update, moments_finish, moments_combine);

typedef struct Comoments {
    double count, a_mean, b_mean, aa, ab, bb;
} Comoments;

static FsStatus comoments_update(const AggregateCall *call, FsError *err) {
    Statistic statistic = call->function->def->variant;
    const double *as = call->args[statistic >= REGR_SXX]->values, *bs = call->args[statistic < REGR_SXX]->values;
    const uint64_t *validity = aggregate_valid_rows(call);
    for (uint32_t row = 0; row < call->row_count; row++) {
        if (validity && !bitmap_get(validity, row)) continue;
        Comoments *sums = (Comoments *)call->states + (call->groups ? call->groups[row] : 0);
        double a = as[row], b = bs[row], a_delta = a - sums->a_mean, b_delta = b - sums->b_mean;
        double count = ++sums->count, a_step = a_delta / count;
        sums->a_mean += a_step;
        sums->b_mean += b_delta / count;
        /* Equal but for rounding, and Spark uses both. */
        sums->aa += a_delta * (statistic >= REGR_SYY ? a_delta - a_step : a - sums->a_mean);
        sums->ab += a_delta * (b - sums->b_mean);
        sums->bb += b_delta * (b - sums->b_mean);
    }
    return FS_OK;
}

static void comoments_combine(const BoundFunction *function, void *state, const void *later) {
    Comoments *sums = state;
    const Comoments *other = later;
    double n = sums->count, m = other->count;
    if (n == 0) *sums = *other;
    if (n == 0 || m == 0) return;
    double a_delta = other->a_mean - sums->a_mean, b_delta = other->b_mean - sums->b_mean;
    double a_step = a_delta / (n + m), b_step = b_delta / (n + m);
    *sums = (Comoments){n + m,
                        sums->a_mean + a_step * m,
                        sums->b_mean + b_step * m,
                        sums->aa + other->aa + a_delta * a_step * n * m,
                        sums->ab + other->ab + a_delta * b_step * n * m,
                        sums->bb + other->bb + b_delta * b_step * n * m};
}

static FsStatus comoments_result(const Call *call, uint32_t row, const void *state, FsError *err) {
    const Comoments *sums = state;
    if (sums->count == 0) return put_null(call, row);
    double spread = sqrt(sums->aa * sums->bb), correlation = sums->ab / spread;
    switch (call_variant(call)) {
    case COVAR_POP: return put_ratio(call, row, sums->ab, sums->count);
    case COVAR_SAMP: return put_ratio(call, row, sums->ab, sums->count - 1);
    case CORR:
        if (sums->count == 1) return put_null(call, row);
        if (spread != 0) return put_double(call, row, correlation);
        return fail_if_ansi(call, row, err, "DIVIDE_BY_ZERO", "Division by zero: an argument of `corr` does not vary.");
    case REGR_R2:
        return sums->bb == 0 ? put_null(call, row)
                             : put_double(call, row, sums->aa == 0 ? 1 : correlation * correlation);
    case REGR_SXY: return put_double(call, row, sums->ab);
    case REGR_SLOPE: return put_ratio(call, row, sums->ab, sums->aa);
    case REGR_INTERCEPT:
        return sums->aa == 0 ? put_null(call, row)
                             : put_double(call, row, sums->b_mean - sums->ab / sums->aa * sums->a_mean);
    default: return put_double(call, row, sums->aa);
    }
}
FINISH_BY_RULE(comoments_finish, comoments_result)

static const AggregateOps comoments_ops =
    PLAIN_AGGREGATE(Comoments, false, comoments_update, comoments_finish, comoments_combine);

typedef struct __attribute__((may_alias)) Product {
    double value;
    bool is_set;
} Product;

static FS_ALWAYS_INLINE void multiply(void *state, const void *values, size_t index) {
    Product *product = state;
    *product = (Product){(product->is_set ? product->value : 1) * ((const double *)values)[index], true};
}

static FsStatus product_update(const AggregateCall *call, FsError *err) {
    return each_value(call, multiply, sizeof(Product));
}

static void product_combine(const BoundFunction *function, void *state, const void *later) {
    const Product *other = later;
    if (other->is_set) multiply(state, &other->value, 0);
}

static FsStatus product_result(const Call *call, uint32_t row, const void *state, FsError *err) {
    const Product *product = state;
    return product->is_set ? put_double(call, row, product->value) : put_null(call, row);
}
FINISH_BY_RULE(product_finish, product_result)

static const AggregateOps product_ops = PLAIN_AGGREGATE(Product, true, product_update, product_finish, product_combine);

#define SINGLE "double -> double", FN_ALWAYS_NULLABLE, .is_aggregate = true, .aggregate = &moments_ops
#define PAIR "double, double -> double", FN_ALWAYS_NULLABLE, .is_aggregate = true, .aggregate = &comoments_ops

/* clang-format off */
const FunctionDef moment_aggregates[] = {
    {"var_pop", SINGLE, .variant = VAR_POP, .summary = "The variance of a population."},
    {"var_samp", SINGLE, .variant = VAR_SAMP, .summary = "The variance of a sample."},
    {"variance", SINGLE, .variant = VAR_SAMP, .summary = "The same as `var_samp`."},
    {"stddev_pop", SINGLE, .variant = STDDEV_POP, .summary = "The standard deviation of a population."},
    {"stddev_samp", SINGLE, .variant = STDDEV_SAMP, .summary = "The standard deviation of a sample."},
    {"stddev", SINGLE, .variant = STDDEV_SAMP, .summary = "The same as `stddev_samp`."},
    {"std", SINGLE, .variant = STDDEV_SAMP, .summary = "The same as `stddev_samp`."},
    {"skewness", SINGLE, .variant = SKEWNESS, .summary = "The skewness."},
    {"kurtosis", SINGLE, .variant = KURTOSIS, .summary = "The excess kurtosis."},
    {"covar_pop", PAIR, .variant = COVAR_POP, .summary = "The covariance of a population."},
    {"covar_samp", PAIR, .variant = COVAR_SAMP, .summary = "The covariance of a sample."},
    {"corr", PAIR, .variant = CORR, .summary = "Pearson's correlation."},
    {"regr_r2", PAIR, .variant = REGR_R2, .summary = "How much of y the line through the pairs (y, x) explains."},
    {"regr_slope", PAIR, .variant = REGR_SLOPE, .summary = "The slope of the line through the pairs (y, x)."},
    {"regr_intercept", PAIR, .variant = REGR_INTERCEPT, .summary = "The intercept of the line through the pairs (y, x)."},
    {"regr_sxx", PAIR, .variant = REGR_SXX, .summary = "The sum of the squared deviations of x in the pairs (y, x)."},
    {"regr_syy", PAIR, .variant = REGR_SYY, .summary = "The sum of the squared deviations of y in the pairs (y, x)."},
    {"regr_sxy", PAIR, .variant = REGR_SXY, .summary = "The sum of the products of the deviations of y and x."},
    {"product", "double -> double", FN_ALWAYS_NULLABLE | FN_INTERNAL, .is_aggregate = true, .aggregate = &product_ops,
     .summary = "The product."},
    {0},
};
/* clang-format on */
