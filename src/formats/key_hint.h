/* Conditions that a join hands to a scan as it runs. Statistics can answer them, however many keys they hold. */
#pragma once

#include "plan/expr.h"

/* `keys` is flat, sorted, and without nulls or repeats. It has the value's type. */
const Expr *key_hint_among(Arena *arena, const Expr *value, const Vector *keys);
const Expr *key_hint_between(Arena *arena, const Expr *value, Bounds bounds);

typedef struct KeyHint {
    const Vector *keys;
    bool is_range; /* between its two keys */
} KeyHint;

/* NULL for any other expression. */
const KeyHint *key_hint_of(const Expr *expr);

/* Whether a key may lie between two rows of `values`, which has the keys' type or a narrower integer one. */
bool key_hint_overlaps(const KeyHint *hint, const Vector *values, uint32_t low_row, uint32_t high_row);
