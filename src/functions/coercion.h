/* Spark's rules for bringing types together. */
#pragma once

#include "functions/function.h"

/* The type that both widen to in a union, CASE, `coalesce` or IN, or NULL if there is none. */
const Type *coerce_common_type(Arena *arena, const Type *a, const Type *b, const SqlSettings *settings);
/* The same over a list, in the order that Spark folds it. */
const Type *coerce_common_type_of(Arena *arena, const Type *const *types, uint32_t count, const SqlSettings *settings);
/* The same where a string goes with no other type, as in `greatest`. */
const Type *coerce_common_type_without_strings(Arena *arena, const Type *a, const Type *b, const SqlSettings *settings);
/* The narrowest type that holds both, where decimals are not widened either. */
const Type *coerce_tightest_type(Arena *arena, const Type *a, const Type *b, const SqlSettings *settings);

/* What ANSI mode reads a string as when it meets `other`, or NULL. */
const Type *coerce_ansi_string(const Type *other);

/* Whether a function's argument is cast to `to` without being asked. */
bool coerce_is_implicit(const Type *from, const Type *to, const SqlSettings *settings);

/* The decimal that stands for a numeric type. */
const Type *coerce_decimal_for(Arena *arena, const Type *type);
/* Whether every value of the integral or decimal type `from` fits the decimal `to`. */
bool coerce_decimal_holds(const Type *to, const Type *from);

/* Where an operator has one decimal operand: an integer becomes a decimal, as narrow as a literal's digits allow, and
 * beside a float the decimal becomes a double. */
void coerce_decimal_operands(Arena *arena, const Argument *args, const Type **types);

/* Matches struct fields by position, as operators do. */
bool same_but_for_names(const Type *a, const Type *b);

/* Casts both operands of an operator to their tightest type, which `accepts` must take. Fails with BINARY_OP_DIFF_TYPES
 * or BINARY_OP_WRONG_TYPE; `wanted` describes the accepted types. */
FS_MUST_CHECK FsStatus coerce_operands(Arena *arena, BoundFunction *bound, bool (*accepts)(const Type *),
                                       const char *wanted, FsError *err);

/* DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE for the argument at `index`. */
FS_MUST_CHECK FsStatus fail_input_type(Arena *arena, uint32_t index, const char *wanted, const Type *given,
                                       FsError *err);
/* DATATYPE_MISMATCH.DATA_DIFF_TYPES. */
FS_MUST_CHECK FsStatus fail_different_types(Arena *arena, const char *name, const Type *const *types, uint32_t count,
                                            FsError *err);
/* DATATYPE_MISMATCH.INVALID_ORDERING_TYPE, unless the type has an order. */
FS_MUST_CHECK FsStatus check_orderable(Arena *arena, const char *name, const Type *type, FsError *err);

static inline bool type_is_exact_number(const Type *type) {
    return type_is_integral(type) || type->kind == TYPE_DECIMAL;
}
static inline bool type_is_timestamp(const Type *type) {
    return type->kind == TYPE_TIMESTAMP || type->kind == TYPE_TIMESTAMP_NTZ;
}
static inline bool type_is_datetime(const Type *type) { return type->kind == TYPE_DATE || type_is_timestamp(type); }
static inline bool type_is_ansi_interval(const Type *type) {
    return type->kind == TYPE_YEAR_MONTH || type->kind == TYPE_DAY_TIME;
}
static inline bool type_is_interval(const Type *type) {
    return type_is_ansi_interval(type) || type->kind == TYPE_CALENDAR_INTERVAL;
}
static inline bool type_is_atomic(const Type *type) {
    return type->kind >= TYPE_BOOLEAN && type->kind <= TYPE_DAY_TIME;
}

/* What TIMESTAMP means in this session. */
static inline const Type *session_timestamp_type(const SqlSettings *settings) {
    return settings->timestamp_means_ntz ? &type_timestamp_ntz : &type_timestamp;
}
