/* Python's letter case and character classes. Each Python has its own version of Unicode, so these judge only the
 * characters on which all agree, and whose case is one character whatever their neighbours are. */
#include <unicode/uchar.h>

#include "functions/python/python.h"
#include "text/number_text.h"

static bool is_settled(int32_t code) {
    enum { SHARP_S = 0xDF, DOTTED_I = 0x130, APOSTROPHE_N = 0x149, EURO = 0x20AC };
    if (code < 0x180) return code != SHARP_S && code != DOTTED_I && code != APOSTROPHE_N;
    return (code >= 0x400 && code < 0x460) || (code >= 0x2010 && code <= 0x2027) || code == EURO;
}

enum { LOWER, UPPER, TITLE, CAPITALIZE, SWAP_CASE };

static FS_ALWAYS_INLINE bool wants_upper(int variant, bool is_first, bool follows_cased, bool is_upper) {
    return variant == UPPER || (variant == TITLE && !follows_cased) || (variant == CAPITALIZE && is_first) ||
           (variant == SWAP_CASE && !is_upper);
}

static FsStatus case_rule(const Call *call, uint32_t row, TextBuffer *out, FsError *err) {
    Bytes text = arg_bytes(call, 0, row);
    int variant = call_variant(call);
    bool follows_cased = false;
    if (bytes_are_ascii(text)) {
        char *next = text_extend(out, text.size);
        for (size_t i = 0; i < text.size; follows_cased = ascii_is_letter(text.data[i++]))
            next[i] = (wants_upper(variant, i == 0, follows_cased, text.data[i] <= 'Z') ? ascii_upper
                                                                                        : ascii_lower)(text.data[i]);
        return FS_OK;
    }
    for (size_t at = 0; at < text.size;) {
        bool is_first = at == 0;
        int32_t code = code_point_next(text, &at);
        if (!is_settled(code)) return put_null(call, row);
        code_point_append(out, wants_upper(variant, is_first, follows_cased, u_isUUppercase(code)) ? u_toupper(code)
                                                                                                   : u_tolower(code));
        follows_cased = u_hasBinaryProperty(code, UCHAR_CASED);
    }
    return FS_OK;
}
TEXT_KERNEL(case_kernel, case_rule)

enum { IS_DIGIT = 1, IS_LETTER = 2, IS_SPACE = 4, IS_LOWER = 8, IS_UPPER = 16, IS_OTHER = 32, IS_UNSURE = 64 };

static int class_of(int32_t code) {
    if (python_is_space(code)) return IS_SPACE;
    if (code < 0x80)
        return ascii_is_digit((char)code)     ? IS_DIGIT
               : !ascii_is_letter((char)code) ? IS_OTHER
                                              : IS_LETTER | (code <= 'Z' ? IS_UPPER : IS_LOWER);
    if (!is_settled(code) || u_charType(code) == U_OTHER_NUMBER) return IS_UNSURE;
    return !u_isalpha(code) ? IS_OTHER : IS_LETTER | (u_isUUppercase(code) ? IS_UPPER : IS_LOWER);
}

static FsStatus class_rule(const Call *call, uint32_t row, FsError *err) {
    Bytes text = arg_bytes(call, 0, row);
    int seen = 0, wanted = call_variant(call),
        judged = wanted & (IS_LOWER | IS_UPPER) ? IS_LOWER | IS_UPPER : ~(IS_LOWER | IS_UPPER);
    for (size_t at = 0; at < text.size;)
        seen |= class_of((uint8_t)text.data[at] < 0x80 ? text.data[at++] : code_point_next(text, &at));
    return seen & IS_UNSURE ? put_null(call, row) : put_bool(call, row, seen & wanted && !(seen & judged & ~wanted));
}

static FsStatus ascii_rule(const Call *call, uint32_t row, FsError *err) {
    return put_bool(call, row, bytes_are_ascii(arg_bytes(call, 0, row)));
}

#define CASE "string -> string", PYTHON_STEP, .kernel = case_kernel
#define CLASS "string -> boolean", PYTHON_STEP, .rule = class_rule

const FunctionDef python_letter_functions[] = {
    {"py:lower", CASE, .variant = LOWER},
    {"py:upper", CASE, .variant = UPPER},
    {"py:title", CASE, .variant = TITLE},
    {"py:capitalize", CASE, .variant = CAPITALIZE},
    {"py:swapcase", CASE, .variant = SWAP_CASE},
    {"py:isdigit", CLASS, .variant = IS_DIGIT},
    {"py:isalpha", CLASS, .variant = IS_LETTER},
    {"py:isalnum", CLASS, .variant = IS_DIGIT | IS_LETTER},
    {"py:isspace", CLASS, .variant = IS_SPACE},
    {"py:islower", CLASS, .variant = IS_LOWER},
    {"py:isupper", CLASS, .variant = IS_UPPER},
    {"py:isascii", "string -> boolean", PYTHON_STEP, .rule = ascii_rule},
    {0},
};
