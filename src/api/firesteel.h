/* Firesteel for C programs: runs Spark SQL in this process. Link with `pkg-config --cflags --libs firesteel`. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* An engine with one session, whose views and settings last from one statement to the next. One thread uses it at a
 * time. */
typedef struct Firesteel Firesteel;

/* Some rows of a result. They, and all text that is got from them, last until the receiver returns. */
typedef struct FiresteelRows FiresteelRows;

const char *firesteel_version(void);

/* Zeros mean all cores and most of the memory. NULL if the system has no memory or threads left. */
Firesteel *firesteel_open(unsigned thread_count, size_t memory_limit_bytes);
void firesteel_close(Firesteel *firesteel);

/* Gets a result's rows in order, one call at a time, on any thread. It returns false to stop the query, which is no
 * error. */
typedef bool FiresteelReceiver(void *context, FiresteelRows *rows);

/* Runs one statement. `receive` may be NULL. On failure it returns false, and `firesteel_error` says why. */
bool firesteel_sql(Firesteel *firesteel, const char *statement, FiresteelReceiver *receive, void *context);

/* Such as "[DIVIDE_BY_ZERO] Division by zero. ...", until the next statement. Empty after a success. */
const char *firesteel_error(const Firesteel *firesteel);

size_t firesteel_row_count(const FiresteelRows *rows);
size_t firesteel_column_count(const FiresteelRows *rows);

/* Below, rows and columns are numbered from 0, and must exist. */

const char *firesteel_column_name(const FiresteelRows *rows, size_t column);
/* As SQL spells it: "DECIMAL(10,2)". */
const char *firesteel_column_type(FiresteelRows *rows, size_t column);

/* For the integer types and BOOLEAN; a date gives days, and a timestamp microseconds, since 1970. False for a null, or
 * another type. */
bool firesteel_get_integer(FiresteelRows *rows, size_t row, size_t column, int64_t *out);
/* For FLOAT and DOUBLE. False for a null, or another type. */
bool firesteel_get_double(FiresteelRows *rows, size_t row, size_t column, double *out);
/* Any value as CAST(value AS STRING) gives it, with a zero after it. NULL for a null. `size_bytes` may be NULL. */
const char *firesteel_get_text(FiresteelRows *rows, size_t row, size_t column, size_t *size_bytes);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
