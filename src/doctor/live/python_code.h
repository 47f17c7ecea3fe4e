/* Pieces of PySpark code, each for one step of a compiled function. */
#pragma once

#include "plan/expr_tools.h"

typedef struct Code {
    const char *text; /* a Column, or a bare Python value if it `is_value`. NULL: Spark has no equal */
    bool is_value;
    bool is_operation;                 /* it needs brackets as an operand */
    bool may_be_nan;                   /* where Python's comparisons are false, and Spark's are not */
    const Vector *constant;            /* or NULL */
    const Type *type;                  /* where it is certain, or NULL */
    const struct Code *narrow;         /* the same integer before it was widened, or NULL */
    const struct Code *truth;          /* the condition that this integer is 1 rather than 0, or NULL */
    const struct Code *negated;        /* a plain way to say the opposite, or NULL */
    const struct Code *sought, *among; /* of a position in a constant array, or NULL */
} Code;

Code code_of_constant(Arena *arena, const Vector *vector, uint32_t row);
Code code_of_text(Arena *arena, Bytes text);
Code code_of_integer(Arena *arena, int64_t value);

/* In the pattern, `$1` is the first code as a Column, `@1` the same in brackets if it is an operation, and `#1` either
 * a bare value or that. `!1` must be a bare value. `$*` is all of them. A pattern that starts with a space is an
 * operation. */
Code code_format(Arena *arena, const char *pattern, const Code *codes, uint32_t count);
#define CODE(arena, pattern, ...) \
    code_format(arena, pattern, (const Code[]){__VA_ARGS__}, sizeof((const Code[]){__VA_ARGS__}) / sizeof(Code))

Code code_negation(Arena *arena, Code condition);

/* python_calls.c. The same as the engine's function, if Spark has it. `may_raise` is set where Python raises an
 * exception that the compiled function does not test for. */
Code code_of_call(Arena *arena, const Expr *call, const Code *args, bool *may_raise);
Code code_of_cast(Arena *arena, Code value, const Type *from, const Type *to);
