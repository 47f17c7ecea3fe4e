/* The steps of compiled Python functions whose meaning no SQL function has. Each gives exactly Python's result, or null
 * where it cannot be sure, which sends the row to the interpreter. The colon keeps their names apart from users'. */
#pragma once

#include "functions/families.h"
#include "functions/string_kernels.h"
#include "text/characters.h"

#define PYTHON_STEP (FN_INTERNAL | FN_ALWAYS_NULLABLE | STRING_TOTAL)

static FS_ALWAYS_INLINE double double_at(const Call *call, uint32_t index, uint32_t row) {
    return arg_double(call, index, stored_row(call, index, row));
}

/* What `str.isspace` accepts. */
static inline bool python_is_space(int32_t code) {
    if (code < 0x80) return (code >= '\t' && code <= '\r') || (code >= 0x1C && code <= ' ');
    return code == 0x85 || code == 0xA0 || code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 ||
           code == 0x2029 || code == 0x202F || code == 0x205F || code == 0x3000;
}
