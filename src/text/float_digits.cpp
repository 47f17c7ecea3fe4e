#include "text/float_digits.h"

#include <charconv>
#include <cmath>

namespace {

template <typename Float> size_t print(char *out, Float value) {
    char *end = std::to_chars(out, out + FLOAT_DIGITS_BYTES, value, std::chars_format::scientific).ptr;
    // Java shows two digits at least, and for the smallest values the second is not zero: 4.9E-324.
    if (std::fpclassify(value) == FP_SUBNORMAL && out[1 + (value < 0)] == 'e')
        end = std::to_chars(out, out + FLOAT_DIGITS_BYTES, value, std::chars_format::scientific, 1).ptr;
    return static_cast<size_t>(end - out);
}

template <typename Float> FloatDigitsResult parse(const char *text, size_t size, bool hexadecimal, double *out) {
    Float value = 0;
    std::from_chars_result read =
        std::from_chars(text, text + size, value, hexadecimal ? std::chars_format::hex : std::chars_format::general);
    *out = value;
    if (read.ec == std::errc::invalid_argument || read.ptr != text + size) return FLOAT_DIGITS_INVALID;
    return read.ec == std::errc() ? FLOAT_DIGITS_OK : FLOAT_DIGITS_OUT_OF_RANGE;
}

} // namespace

size_t float_digits_print(char *out, double value, bool single) {
    return single ? print(out, static_cast<float>(value)) : print(out, value);
}

FloatDigitsResult float_digits_parse(const char *text, size_t size, bool single, bool hexadecimal, double *out) {
    return single ? parse<float>(text, size, hexadecimal, out) : parse<double>(text, size, hexadecimal, out);
}
