/* Small tables that the engine writes about itself, such as the result of SHOW TABLES. */
#pragma once

#include "plan/plan.h"

typedef struct TextRows {
    Arena *arena;
    FieldList columns;
    NameList cells; /* row after row */
} TextRows;

/* The columns are strings, booleans or arrays of strings. */
#define TEXT_ROWS(arena, ...)                                                                           \
    ((TextRows){arena,                                                                                  \
                {arena_copy(arena, (const Field[]){__VA_ARGS__}, sizeof((const Field[]){__VA_ARGS__})), \
                 sizeof((const Field[]){__VA_ARGS__}) / sizeof(Field)}})

/* Copies a cell for each column. A cell is NULL for null, "true" or "false" for a boolean, and an array's one element
 * or "" for an empty array. */
#define ADD_ROW(rows, ...) text_rows_add(rows, (const char *const[]){__VA_ARGS__})
void text_rows_add(TextRows *rows, const char *const *cells);

static inline const char *truth_cell(bool truth) { return truth ? "true" : "false"; }

/* An analysed PLAN_VALUES. */
FS_MUST_CHECK FsStatus text_rows_plan(const TextRows *rows, Plan **out, FsError *err);
