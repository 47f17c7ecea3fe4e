/* Spark's binary rows, whose hashes decide where `repartition(n)` sends them. */
#pragma once

#include "data/vector.h"

/* The hash code of one row of flat columns. `scratch` is reused from call to call. */
uint32_t spark_row_hash(TextBuffer *scratch, const Vector *const *columns, uint32_t column_count, uint32_t row);
