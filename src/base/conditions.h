/* Spark's error conditions that we raise. */
#pragma once

#include "base/error.h"

typedef struct Condition {
    const char *name, *sql_state;
    ExceptionClass exception;
} Condition;

/* Ignores any sub-condition. NULL if it is not listed. */
const Condition *condition_find(const char *name);
