/* The parts of the arithmetic operators, whose table is in arithmetic.c. */
#pragma once

#include "functions/coercion.h"
#include "functions/kernel.h"

typedef enum Operator { OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE, OP_DIV, OP_REMAINDER, OP_PMOD } Operator;

/* For operands and a result of one integer layout. */
Kernel wrapping_add, wrapping_subtract, wrapping_multiply;

/* Changes the two types where a string meets a number. */
void promote_string_operands(const Type **types, bool ansi);

FS_MUST_CHECK FsStatus fail_zero_divisor(const Call *call, uint32_t row, FsError *err);

/* For two decimal operands. */
void decimal_operator_bind(Arena *arena, BoundFunction *bound);

/* Binds an operator that has a date, timestamp or interval operand. Leaves `bound` without a kernel or rule if the
 * ordinary rules apply, as they do to two intervals of one kind. */
FS_MUST_CHECK FsStatus time_operator_bind(Arena *arena, BoundFunction *bound, FsError *err);

/* An interval of any kind, as the steps that Spark takes in turn. Wide enough to be negated. */
typedef struct Steps {
    Int128 months, days, micros;
} Steps;

Steps steps_at(const Call *call, uint32_t index, uint32_t row, bool negated);
/* Months and days move the wall clock; the rest is elapsed time. False if the result is out of range. */
FS_MUST_CHECK bool add_steps(ZoneCursor *cursor, Steps steps, int64_t *micros);

RowRule negate_calendar_interval;
