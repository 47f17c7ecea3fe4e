/* One error value for the whole engine. It carries what a Spark client needs to raise the right exception. */
#pragma once

#include "base/common.h"

typedef enum FsStatus { FS_OK, FS_FAILED } FsStatus;

#define FS_TRY(call)                                        \
    do {                                                    \
        if (FS_UNLIKELY((call) != FS_OK)) return FS_FAILED; \
    } while (0)

/* The Java exception that Spark raises, which decides the Python exception. */
typedef enum ExceptionClass {
    EXCEPTION_SPARK,
    EXCEPTION_ANALYSIS,
    EXCEPTION_PARSE,
    EXCEPTION_ARITHMETIC,
    EXCEPTION_NUMBER_FORMAT,
    EXCEPTION_ILLEGAL_ARGUMENT,
    EXCEPTION_ARRAY_INDEX,
    EXCEPTION_UNSUPPORTED,
    EXCEPTION_DATE_TIME,
    EXCEPTION_PYTHON,
    EXCEPTION_RUNTIME,
    EXCEPTION_NO_SUCH_ELEMENT,
    EXCEPTION_UPGRADE,
} ExceptionClass;

enum { ERROR_MESSAGE_BYTES = 8192 };

typedef struct FsError {
    const char *condition; /* a string literal, such as "DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE" */
    const char *sql_state;
    ExceptionClass exception; /* from conditions.c; overwrite it where Spark raises one condition as two classes */
    uint32_t line;            /* of a syntax error, in the SQL text and from 1; otherwise 0 */
    char message[ERROR_MESSAGE_BYTES]; /* without the condition and the state; cut at a character boundary */
} FsError;

void error_set(FsError *err, const char *condition, const char *format, ...) FS_PRINTF(3, 4);

/* Fills the error and yields FS_FAILED. The part of `condition` before its first dot is listed in conditions.c. */
#define fs_fail(err, condition, ...) (error_set(err, condition, __VA_ARGS__), FS_FAILED)

/* Refuses what Spark supports and we do not. The arguments name the feature: "The `pivot` relation". */
#define fs_unsupported(err, format, ...) \
    fs_fail(err, "UNSUPPORTED_BY_FIRESTEEL", format " is not supported by Firesteel.", ##__VA_ARGS__)

/* An argument that Spark rejects with an IllegalArgumentException and no condition. */
#define fail_requirement(err, ...) fs_fail(err, "_LEGACY_REQUIREMENT_FAILED", __VA_ARGS__)

/* Restates an error under another condition, as "<context> <old message>". */
void error_wrap(FsError *err, const char *condition, const char *format, ...) FS_PRINTF(3, 4);

/* Whether the error has this condition or one of its sub-conditions. */
bool error_is(const FsError *err, const char *condition);

/* Whether the query itself must end (cancelled, out of memory), so that no `try_` form or fallback may swallow it. */
bool error_is_fatal(const FsError *err);

/* "[CONDITION] message SQLSTATE: 42000", as Spark shows it. */
struct Arena;
const char *error_text(struct Arena *arena, const FsError *err);

/* The fully qualified Java name, such as "org.apache.spark.sql.AnalysisException". */
const char *exception_java_name(ExceptionClass exception);
