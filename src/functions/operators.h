/* The parts of the arithmetic operators, whose table is in arithmetic.c. */
#pragma once

#include "functions/coercion.h"
#include "functions/kernel.h"

typedef enum Operator { OP_ADD, OP_SUBTRACT, OP_MULTIPLY, OP_DIVIDE, OP_DIV, OP_REMAINDER, OP_PMOD } Operator;

/* For operands and a result of one integer layout. */
Kernel wrapping_add, wrapping_subtract, wrapping_multiply;

FS_MUST_CHECK FsStatus fail_zero_divisor(const Call *call, uint32_t row, FsError *err);

/* For two decimal operands. */
void decimal_operator_bind(Arena *arena, BoundFunction *bound);

/* Binds an operator that has a date, timestamp or interval operand. Leaves `bound` without a kernel or rule if the
 * ordinary rules apply, as they do to two intervals of one kind. */
FS_MUST_CHECK FsStatus time_operator_bind(Arena *arena, BoundFunction *bound, FsError *err);

RowRule negate_calendar_interval;
