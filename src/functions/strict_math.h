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

/* x = k ln 2 + r, and exp(r) comes from a rational function. */
static inline double strict_exp(double x) {
    if (!(x <= 0x1.62e42fefa39efp9 && x >= -0x1.74910d52d3051p9)) return x < 0 ? 0 : x * INFINITY;
    uint32_t size = (uint32_t)(bits_of_double(x) >> 32) & INT32_MAX;
    if (size < 0x3E300000) return 1 + x;
    int k = size <= 0x3FD62E42 ? 0 : size < 0x3FF0A2B2 ? (x < 0 ? -1 : 1) : (int)(M_LOG2E * x + copysign(0.5, x));
    double high = x - k * LN2_HIGH, low = k * LN2_LOW, r = high - low, square = r * r;
    double c =
        r -
        square * (1.66666666666666019037e-01 +
                  square * (-2.77777777770155933842e-03 +
                            square * (6.61375632143793436117e-05 +
                                      square * (-1.65339022054652515390e-06 + square * 4.13813679705723846039e-08))));
    return (1 - ((low - r * c / (2 - c)) - high)) * power_of_two(k / 2) * power_of_two(k - k / 2);
}

/* x = 2^k (1 + f), and log(1 + f) comes from a series in s = f / (2 + f). */
static inline double strict_log(double x) {
    if (!(x > 0 && x < INFINITY)) return log(x);
    int scaled = x < 0x1p-1022 ? 54 : 0;
    uint64_t bits = bits_of_double(x * power_of_two(scaled));
    int32_t leading = (int32_t)(bits >> 32) & 0xFFFFF, is_above_root = (leading + 0x95F64) >> 20;
    double k = (int)(bits >> 52) - 1023 - scaled + is_above_root;
    double f = double_of_bits((bits & ((UINT64_C(1) << 52) - 1)) | (uint64_t)(1023 - is_above_root) << 52) - 1;
    if (((leading + 2) & 0xFFFFF) < 3)
        return k * LN2_HIGH - ((f * f * (0.5 - 0.33333333333333333 * f) - k * LN2_LOW) - f);
    double s = f / (2 + f), square = s * s, fourth = square * square, half_square = 0.5 * f * f;
    double series =
        square * (6.666666666666735130e-01 +
                  fourth * (2.857142874366239149e-01 +
                            fourth * (1.818357216161805012e-01 + fourth * 1.479819860511658591e-01))) +
        fourth * (3.999999999940941908e-01 + fourth * (2.222219843214978396e-01 + fourth * 1.531383769920937332e-01));
    if (leading >= 0x6147A && leading <= 0x6B851)
        return k * LN2_HIGH - ((half_square - (s * (half_square + series) + k * LN2_LOW)) - f);
    return k * LN2_HIGH - ((s * (f - series) - k * LN2_LOW) - f);
}

/* Near 0 and near overflow the C library does as fdlibm does. */
static inline double strict_cosh(double x) {
    if (!(fabs(x) >= 0x1.62e43p-2 && fabs(x) < 709)) return cosh(x);
    double power = strict_exp(fabs(x));
    return 0.5 * power + 0.5 / power;
}
