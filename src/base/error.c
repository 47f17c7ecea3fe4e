#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/arena.h"
#include "base/conditions.h"

/* Drops a last character that the message's size limit may have cut in half. */
static void end_at_character_boundary(char *message) {
    size_t size = strlen(message);
    if (size < ERROR_MESSAGE_BYTES - 1) return;
    while (size > 0 && ((unsigned char)message[size - 1] & 0xC0) == 0x80) size--;
    message[size > 0 ? size - 1 : 0] = '\0';
}

/* The arguments may point into the error's own message. */
FS_PRINTF(4, 0)
static void fill(FsError *err, const char *condition, const char *cause, const char *format, va_list arguments) {
    char message[ERROR_MESSAGE_BYTES];
    vsnprintf(message, sizeof(message), format, arguments);
    size_t size = strlen(message);
    if (cause) snprintf(message + size, sizeof(message) - size, " %s", cause);
    end_at_character_boundary(message);
    memcpy(err->message, message, strlen(message) + 1);

    const Condition *known = condition_find(condition);
    err->condition = condition;
    err->line = 0;
    err->sql_state = known ? known->sql_state : "XX000";
    err->exception = known ? known->exception : EXCEPTION_SPARK;
}

void error_set(FsError *err, const char *condition, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(err, condition, NULL, format, arguments);
    va_end(arguments);
}

void error_wrap(FsError *err, const char *condition, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fill(err, condition, err->message, format, arguments);
    va_end(arguments);
}

bool error_is(const FsError *err, const char *condition) {
    size_t size = strlen(condition);
    return strncmp(err->condition, condition, size) == 0 && (!err->condition[size] || err->condition[size] == '.');
}

bool error_is_fatal(const FsError *err) {
    return error_is(err, "OPERATION_CANCELED") || error_is(err, "UNABLE_TO_ACQUIRE_MEMORY") ||
           error_is(err, "SPILL_FAILED") || error_is(err, "NESTING_LIMIT_EXCEEDED") ||
           error_is(err, "UNSUPPORTED_BY_FIRESTEEL");
}

const char *error_text(Arena *arena, const FsError *err) {
    if (error_is(err, "PYTHON_EXCEPTION")) return err->message; /* a traceback, which the client parses */
    if (!err->sql_state[0]) return arena_printf(arena, "[%s] %s", err->condition, err->message);
    return arena_printf(arena, "[%s] %s SQLSTATE: %s", err->condition, err->message, err->sql_state);
}

const char *exception_java_name(ExceptionClass exception) {
    static const char *const names[] = {
        [EXCEPTION_SPARK] = "org.apache.spark.SparkException",
        [EXCEPTION_ANALYSIS] = "org.apache.spark.sql.AnalysisException",
        [EXCEPTION_PARSE] = "org.apache.spark.sql.catalyst.parser.ParseException",
        [EXCEPTION_ARITHMETIC] = "java.lang.ArithmeticException",
        [EXCEPTION_NUMBER_FORMAT] = "java.lang.NumberFormatException",
        [EXCEPTION_ILLEGAL_ARGUMENT] = "java.lang.IllegalArgumentException",
        [EXCEPTION_ARRAY_INDEX] = "java.lang.ArrayIndexOutOfBoundsException",
        [EXCEPTION_UNSUPPORTED] = "java.lang.UnsupportedOperationException",
        [EXCEPTION_DATE_TIME] = "java.time.DateTimeException",
        [EXCEPTION_PYTHON] = "org.apache.spark.api.python.PythonException",
        [EXCEPTION_RUNTIME] = "org.apache.spark.SparkRuntimeException",
        [EXCEPTION_NO_SUCH_ELEMENT] = "org.apache.spark.SparkNoSuchElementException",
        [EXCEPTION_UPGRADE] = "org.apache.spark.SparkUpgradeException",
    };
    return names[exception];
}
