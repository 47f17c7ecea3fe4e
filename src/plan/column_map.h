/* A hash map from column ids to expressions, which also serves as a set of columns. */
#pragma once

#include "plan/expr.h"

typedef struct ColumnMap {
    Arena *arena;
    struct ColumnEntry *entries;
    uint32_t count, capacity;
} ColumnMap;

static inline ColumnMap column_map_make(Arena *arena) { return (ColumnMap){.arena = arena}; }

/* Maps each column to itself, and each alias to the expression that it names. */
ColumnMap column_map_of(Arena *arena, ExprList named);

/* Maps each of `columns` to the same item of `values`. */
ColumnMap column_map_pairs(Arena *arena, ExprList columns, ExprList values);

void column_map_put(ColumnMap *map, ColumnId id, const Expr *value);
const Expr *column_map_get(const ColumnMap *map, ColumnId id);

/* The same map can hold a note about each node of a plan. */
static inline void node_note_put(ColumnMap *map, const Plan *plan, const void *note) {
    column_map_put(map, (ColumnId)(uintptr_t)plan, note);
}
static inline const void *node_note(const ColumnMap *map, const Plan *plan) {
    return column_map_get(map, (ColumnId)(uintptr_t)plan);
}

/* Adds every column that the expression reads. It may be NULL. */
void column_map_add_reads(ColumnMap *map, const Expr *expr);

/* Replaces the columns that the map has. */
const Expr *expr_substitute(const ColumnMap *map, const Expr *expr);
ExprList exprs_substitute(const ColumnMap *map, ExprList exprs);
