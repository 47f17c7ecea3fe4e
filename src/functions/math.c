/* Functions of doubles, with Java's answers at the edges. */
#include <float.h>
#include <math.h>

#include "functions/coercion.h"
#include "functions/families.h"
#include "functions/kernel.h"
#include "functions/strict_math.h"

static FS_ALWAYS_INLINE FsStatus map_doubles(const Call *call, double (*function)(double)) {
    const double *in = call->args[0]->values;
    double *restrict out = call->result->values;
    for (size_t row = 0, count = call->row_count; row < count; row++) out[row] = function(in[row]);
    return FS_OK;
}

/* A logarithm is null at its asymptote and below. */
static FsStatus null_up_to(const Call *call, uint32_t index, double limit) {
    for (uint32_t row = 0; row < call->row_count; row++)
        if (arg_double(call, index, row) <= limit) put_null(call, row);
    return FS_OK;
}

#define MATH_KERNEL(function) \
    static FsStatus function##_kernel(const Call *call, FsError *err) { return map_doubles(call, function); }
#define VECTOR_MATH_KERNEL(function)                                                        \
    FS_KERNEL(FsStatus, function##_kernel, (const Call *call, FsError *err), (call, err)) { \
        return map_doubles(call, function);                                                 \
    }
#define LOGARITHM_KERNEL(function, asymptote)                                               \
    FS_KERNEL(FsStatus, function##_kernel, (const Call *call, FsError *err), (call, err)) { \
        map_doubles(call, function);                                                        \
        return null_up_to(call, 0, asymptote);                                              \
    }

/* Spark computes these by their textbook formulas, which lose digits that the C library keeps. */
static double plain_acosh(double x) {
    return x >= sqrt(DBL_MAX) ? M_LN2 + log(x) : x < 1 ? NAN : strict_log(x + sqrt(x * x - 1));
}
static double plain_asinh(double x) {
    return fabs(x) >= sqrt(DBL_MAX) ? copysign(M_LN2 + log(fabs(x)), x) : strict_log(x + sqrt(x * x + 1));
}
static double plain_atanh(double x) { return 0.5 * (log1p(x) - log1p(-x)); }
static FS_ALWAYS_INLINE double plain_log2(double x) { return strict_log(x) / M_LN2; }

static double cot(double x) { return 1 / tan(x); }
static double csc(double x) { return 1 / sin(x); }
static double sec(double x) { return 1 / cos(x); }
static FS_ALWAYS_INLINE double degrees(double x) { return x * (180 / M_PI); }
static FS_ALWAYS_INLINE double radians(double x) { return x * (M_PI / 180); }

/* The C library may miss a perfect cube by its last bit. */
static double cube_root(double x) {
    double root = cbrt(x), square = root * root;
    return isnormal(x) ? root - fma(square, root, -x) / (3 * square) - fma(root, root, -square) / (3 * root) : root;
}

/* clang-format off */
MATH_KERNEL(acos) MATH_KERNEL(asin) MATH_KERNEL(atan) MATH_KERNEL(cos) MATH_KERNEL(sin) MATH_KERNEL(tan)
MATH_KERNEL(strict_cosh) MATH_KERNEL(sinh) MATH_KERNEL(tanh) MATH_KERNEL(cot) MATH_KERNEL(csc) MATH_KERNEL(sec)
MATH_KERNEL(plain_acosh) MATH_KERNEL(plain_asinh) MATH_KERNEL(plain_atanh)
MATH_KERNEL(cube_root) VECTOR_MATH_KERNEL(strict_exp) MATH_KERNEL(expm1)
VECTOR_MATH_KERNEL(sqrt) VECTOR_MATH_KERNEL(rint) VECTOR_MATH_KERNEL(degrees) VECTOR_MATH_KERNEL(radians)
LOGARITHM_KERNEL(strict_log, 0) LOGARITHM_KERNEL(log10, 0) LOGARITHM_KERNEL(plain_log2, 0) LOGARITHM_KERNEL(log1p, -1)

static FsStatus log_base_rule(const Call *call, uint32_t row, FsError *err) {
    /* clang-format on */
    double base = arg_double(call, 0, row), value = arg_double(call, 1, row);
    return base <= 0 || value <= 0 ? put_null(call, row) : put_double(call, row, strict_log(value) / strict_log(base));
}

static FsStatus power_rule(const Call *call, uint32_t row, FsError *err) {
    double base = arg_double(call, 0, row), exponent = arg_double(call, 1, row);
    if (exponent == 2) return put_double(call, row, base * base);
    return put_double(call, row, fabs(base) == 1 && !isfinite(exponent) ? NAN : pow(base, exponent));
}

static FsStatus atan2_rule(const Call *call, uint32_t row, FsError *err) {
    return put_double(call, row, atan2(arg_double(call, 0, row) + 0.0, arg_double(call, 1, row) + 0.0));
}

static FsStatus hypot_rule(const Call *call, uint32_t row, FsError *err) {
    return put_double(call, row, hypot(arg_double(call, 0, row), arg_double(call, 1, row)));
}

static FsStatus pi_rule(const Call *call, uint32_t row, FsError *err) { return put_double(call, row, M_PI); }
static FsStatus e_rule(const Call *call, uint32_t row, FsError *err) { return put_double(call, row, M_E); }

static FsStatus factorial_rule(const Call *call, uint32_t row, FsError *err) {
    enum { LARGEST = 20 };
    int32_t n = arg_int(call, 0, row);
    if (n < 0 || n > LARGEST) return put_null(call, row);
    int64_t product = 1;
    for (; n > 1; n--) product *= n;
    return put_long(call, row, product);
}

static double arg_as_double(const Call *call, uint32_t index, uint32_t row) {
    return arg_type(call, index)->kind == TYPE_DOUBLE ? arg_double(call, index, row)
                                                      : (double)arg_integer(call, index, row);
}

static FsStatus width_bucket_rule(const Call *call, uint32_t row, FsError *err) {
    double value = arg_as_double(call, 0, row), from = arg_as_double(call, 1, row), to = arg_as_double(call, 2, row);
    int64_t count = arg_long(call, 3, row);
    if (count <= 0 || count == INT64_MAX || isnan(value) || from == to || !isfinite(from) || !isfinite(to))
        return put_null(call, row);
    if (from < to ? value < from : value > from) return put_long(call, row, 0);
    if (from < to ? value >= to : value <= to) return put_long(call, row, count + 1);
    return put_integer(call, row, (Int128)saturate((double)count * (value - from) / (to - from), LAYOUT_INT64) + 1);
}

static FsStatus bind_width_bucket(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type **types = bound->arg_types;
    if (types[0]->kind == types[1]->kind && types[0]->kind == types[2]->kind) return FS_OK;
    return fail_different_types(arena, bound->def->name, types, 3, err);
}

#define TOTAL (FN_NEVER_FAILS | FN_ALWAYS_NULLABLE)
#define UNARY "double -> double", TOTAL
#define BINARY "double, double -> double", FN_NEVER_FAILS
#define SCALE "double|year_month|day_time"

/* clang-format off */
const FunctionDef math_functions[] = {
    {"acos", UNARY, .kernel = acos_kernel, .display = "ACOS($1)", .summary = "The inverse cosine."},
    {"acosh", UNARY, .kernel = plain_acosh_kernel, .display = "ACOSH($1)", .summary = "The inverse of `cosh`."},
    {"asin", UNARY, .kernel = asin_kernel, .display = "ASIN($1)", .summary = "The inverse sine."},
    {"asinh", UNARY, .kernel = plain_asinh_kernel, .display = "ASINH($1)", .summary = "The inverse of `sinh`."},
    {"atan", UNARY, .kernel = atan_kernel, .display = "ATAN($1)", .summary = "The inverse tangent."},
    {"atan2", BINARY, .rule = atan2_rule, .display = "ATAN2($*)", .summary = "The angle of a point, given y and x."},
    {"atanh", UNARY, .kernel = plain_atanh_kernel, .display = "ATANH($1)", .summary = "The inverse of `tanh`."},
    {"cbrt", UNARY, .kernel = cube_root_kernel, .display = "CBRT($1)", .summary = "The cube root."},
    {"cos", UNARY, .kernel = cos_kernel, .display = "COS($1)", .summary = "The cosine."},
    {"cosh", UNARY, .kernel = strict_cosh_kernel, .display = "COSH($1)", .summary = "The hyperbolic cosine."},
    {"cot", UNARY, .kernel = cot_kernel, .display = "COT($1)", .summary = "The cotangent."},
    {"csc", UNARY, .kernel = csc_kernel, .display = "CSC($1)", .summary = "The cosecant."},
    {"degrees", UNARY | FN_CHEAP, .kernel = degrees_kernel, .display = "DEGREES($1)", .summary = "Radians as degrees."},
    {"e", "-> double", FN_NEVER_FAILS, .rule = e_rule, .display = "E()", .summary = "Euler's number."},
    {"exp", UNARY, .kernel = strict_exp_kernel, .display = "EXP($1)", .summary = "e to a power."},
    {"expm1", UNARY, .kernel = expm1_kernel, .display = "EXPM1($1)", .summary = "e to a power, minus 1."},
    {"factorial", "int -> bigint", TOTAL, .rule = factorial_rule, .summary = "The factorial of 0 to 20, or null."},
    {"hypot", BINARY, .rule = hypot_rule, .display = "HYPOT($*)", .summary = "The root of the sum of two squares."},
    {"ln", UNARY, .kernel = strict_log_kernel, .summary = "The natural logarithm."},
    {"log", UNARY, .kernel = strict_log_kernel, .display = "LOG(E(), $1)", .summary = "The natural logarithm."},
    {"log", BINARY | FN_ALWAYS_NULLABLE, .rule = log_base_rule, .display = "LOG($*)",
     .summary = "The logarithm to the base that comes first."},
    {"log10", UNARY, .kernel = log10_kernel, .display = "LOG10($1)", .summary = "The logarithm to base 10."},
    {"log1p", UNARY, .kernel = log1p_kernel, .display = "LOG1P($1)", .summary = "`ln` of 1 plus the value."},
    {"log2", UNARY, .kernel = plain_log2_kernel, .display = "LOG2($1)", .summary = "The logarithm to base 2."},
    {"pi", "-> double", FN_NEVER_FAILS, .rule = pi_rule, .display = "PI()", .summary = "Pi."},
    {"pow", BINARY, .rule = power_rule, .summary = "Raises to a power."},
    {"power", BINARY, .rule = power_rule, .display = "POWER($*)", .summary = "The same as `pow`."},
    {"radians", UNARY | FN_CHEAP, .kernel = radians_kernel, .display = "RADIANS($1)", .summary = "Degrees as radians."},
    {"rint", UNARY | FN_CHEAP, .kernel = rint_kernel, .summary = "The nearest whole double, halves to the even one."},
    {"sec", UNARY, .kernel = sec_kernel, .display = "SEC($1)", .summary = "The secant."},
    {"sin", UNARY, .kernel = sin_kernel, .display = "SIN($1)", .summary = "The sine."},
    {"sinh", UNARY, .kernel = sinh_kernel, .display = "SINH($1)", .summary = "The hyperbolic sine."},
    {"sqrt", UNARY | FN_CHEAP, .kernel = sqrt_kernel, .display = "SQRT($1)", .summary = "The square root."},
    {"tan", UNARY, .kernel = tan_kernel, .display = "TAN($1)", .summary = "The tangent."},
    {"tanh", UNARY, .kernel = tanh_kernel, .display = "TANH($1)", .summary = "The hyperbolic tangent."},
    {"width_bucket", SCALE ", " SCALE ", " SCALE ", bigint -> bigint", TOTAL, .rule = width_bucket_rule,
     .bind = bind_width_bucket, .summary = "The value's bucket, among so many of equal width between two bounds."},
    {0},
};
/* clang-format on */
