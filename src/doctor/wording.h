/* Figures and names as a report writes them. */
#pragma once

#include "base/arena.h"

#define KIB INT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

/* "4.5 GiB", "9,600,000", "12.7 s" */
const char *size_words(Arena *arena, int64_t bytes);
const char *count_words(Arena *arena, int64_t count);
const char *time_words(Arena *arena, int64_t milliseconds);

/* Valid UTF-8 that ends in "..." if the text is longer than the limit. */
const char *shortened(Arena *arena, Bytes text, size_t limit_bytes);
/* A name or an expression, without ids and short enough for a sentence. */
const char *brief(Arena *arena, Bytes text);

/* A Python string literal. */
const char *python_string(Arena *arena, Bytes text);
/* The first few columns of a list of expressions as Python arguments, or the placeholder if it has none. */
const char *python_columns(Arena *arena, Bytes items, const char *placeholder);
/* The first of them alone. */
const char *python_column(Arena *arena, Bytes items, const char *placeholder);
/* A variable's name that is like the text, or the placeholder. */
const char *python_variable(Arena *arena, Bytes text, const char *placeholder);
