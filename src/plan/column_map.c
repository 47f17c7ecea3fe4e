#include "plan/column_map.h"

#include "plan/expr_tools.h"

typedef struct ColumnEntry {
    ColumnId id; /* 0: empty */
    const Expr *value;
} ColumnEntry;

static ColumnEntry *locate(const ColumnMap *map, ColumnId id) {
    for (size_t slot = id * 0x9E3779B97F4A7C15 >> 32;; slot++) {
        ColumnEntry *entry = &map->entries[slot & (map->capacity - 1)];
        if (entry->id == id || entry->id == 0) return entry;
    }
}

static void reserve(ColumnMap *map, uint32_t count) {
    if (count * 2 <= map->capacity) return;
    ColumnMap old = *map;
    map->capacity = (uint32_t)next_power_of_two(FS_MAX(count * 2, 16));
    map->entries = arena_new_array(map->arena, ColumnEntry, map->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i].id) *locate(map, old.entries[i].id) = old.entries[i];
}

void column_map_put(ColumnMap *map, ColumnId id, const Expr *value) {
    reserve(map, map->count + 1);
    ColumnEntry *entry = locate(map, id);
    map->count += entry->id == 0;
    *entry = (ColumnEntry){id, value};
}

const Expr *column_map_get(const ColumnMap *map, ColumnId id) { return map->count ? locate(map, id)->value : NULL; }

ColumnMap column_map_of(Arena *arena, ExprList named) {
    ColumnMap map = column_map_make(arena);
    reserve(&map, named.count);
    LIST_EACH (item, named) column_map_put(&map, (*item)->id, expr_unaliased(*item));
    return map;
}

ColumnMap column_map_pairs(Arena *arena, ExprList columns, ExprList values) {
    ColumnMap map = column_map_make(arena);
    for (uint32_t i = 0; i < columns.count; i++) column_map_put(&map, columns.items[i]->id, values.items[i]);
    return map;
}

void column_map_add_reads(ColumnMap *map, const Expr *expr) {
    if (!expr) return;
    if (expr->kind == EXPR_COLUMN) column_map_put(map, expr->id, expr);
    LIST_EACH (arg, expr->args) column_map_add_reads(map, *arg);
}

static const Expr *look_up(void *map, const Expr *expr) {
    return expr->kind == EXPR_COLUMN || expr->kind == EXPR_OUTER ? column_map_get(map, expr->id) : NULL;
}

const Expr *expr_substitute(const ColumnMap *map, const Expr *expr) {
    return expr_rewrite(map->arena, expr, look_up, (void *)map);
}

ExprList exprs_substitute(const ColumnMap *map, ExprList exprs) {
    return exprs_rewrite(map->arena, exprs, look_up, (void *)map);
}
