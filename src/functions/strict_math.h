/* `exp` and `log` with the bits of Java's StrictMath, which Spark uses. Java specifies them as the algorithms of
 * fdlibm, so the order of the operations matters. */
#pragma once

#include <math.h>

#include "base/common.h"

/* ln 2 in two parts, the first of which any exponent multiplies exactly. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

static inline uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof(bits));
    return bits;
}

static inline double double_of_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof(value));
    return value;
}

static inline double power_of_two(int exponent) { return double_of_bits((uint64_t)(exponent + 1023) << 52); }

/* Both functions choose among values that are all computed, so that loops over them vectorise. */

/* x = k ln 2 + r, and exp(r) comes from a rational function. */
static FS_ALWAYS_INLINE double strict_exp(double given) {
    bool is_in_range = (given <= 0x1.62e42fefa39efp9) & (given >= -0x1.74910d52d3051p9);
    double x = is_in_range ? given : 0, size = fabs(x);
    int k = (int)(size < 0x1.62e43p-2 ? 0 : size < 0x1.0a2b2p0 ? copysign(1, x) : M_LOG2E * x + copysign(0.5, x));
    double high = x - k * LN2_HIGH, low = k * LN2_LOW, r = high - low, square = r * r;
    double c =
        r -
        square * (1.66666666666666019037e-01 +
                  square * (-2.77777777770155933842e-03 +
                            square * (6.61375632143793436117e-05 +
                                      square * (-1.65339022054652515390e-06 + square * 4.13813679705723846039e-08))));
    double power = (1 - ((low - r * c / (2 - c)) - high)) * power_of_two(k / 2) * power_of_two(k - k / 2);
    return !is_in_range ? (given < 0 ? 0 : given * INFINITY) : size < 0x1p-28 ? 1 + x : power;
}

/* x = 2^k (1 + f), and log(1 + f) comes from a series in s = f / (2 + f). */
static FS_ALWAYS_INLINE double strict_log(double x) {
    uint64_t bits = bits_of_double(x * (x < 0x1p-1022 ? 0x1p54 : 1));
    int64_t leading = (int64_t)(bits >> 32 & 0xFFFFF);
    uint64_t is_above_root = (uint64_t)(leading + 0x95F64) >> 20;
    double k = (int)((bits >> 52) + is_above_root) - (x < 0x1p-1022 ? 1023.0 + 54 : 1023.0);
    double f = double_of_bits((bits & ((UINT64_C(1) << 52) - 1)) | (1023 - is_above_root) << 52) - 1;
    double s = f / (2 + f), square = s * s, fourth = square * square, half_square = 0.5 * f * f;
    double series =
        square * (6.666666666666735130e-01 +
                  fourth * (2.857142874366239149e-01 +
                            fourth * (1.818357216161805012e-01 + fourth * 1.479819860511658591e-01))) +
        fourth * (3.999999999940941908e-01 + fourth * (2.222219843214978396e-01 + fourth * 1.531383769920937332e-01));
    double near_one = f * f * (0.5 - 0.33333333333333333 * f) - k * LN2_LOW;
    double near_root = half_square - (s * (half_square + series) + k * LN2_LOW), other = s * (f - series) - k * LN2_LOW;
    double excess = ((leading + 2) & 0xFFFFF) < 3                   ? near_one
                    : ((leading >= 0x6147A) & (leading <= 0x6B851)) ? near_root
                                                                    : other;
    return ((x > 0) & (x < INFINITY)) ? k * LN2_HIGH - (excess - f) : x == 0 ? -INFINITY : x < 0 ? NAN : x;
}

/* Near 0 and near overflow the C library does as fdlibm does. */
static inline double strict_cosh(double x) {
    if (!(fabs(x) >= 0x1.62e43p-2 && fabs(x) < 709)) return cosh(x);
    double power = strict_exp(fabs(x));
    return 0.5 * power + 0.5 / power;
}
