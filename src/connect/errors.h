/* Errors in the form from which the client builds Spark's exceptions. */
#pragma once

#include <pthread.h>

#include "connect/call.h"
#include "connect/proto.h"

enum { ERROR_LOG_ENTRIES = 16 };

/* The latest errors that were too long for trailers, until the client fetches them. */
typedef struct ErrorLog {
    pthread_mutex_t lock;
    struct LoggedError *entries[ERROR_LOG_ENTRIES];
    uint32_t added_count;
} ErrorLog;

void error_log_init(ErrorLog *log);
void error_log_destroy(ErrorLog *log);

/* Leaves the response empty if the error is no longer known. */
void error_log_fetch(ErrorLog *log, Arena *arena, Bytes id, Pb__FetchErrorDetailsResponse *response);

/* Ends the call with the error, and frees it. `log` may be NULL. */
void error_send(Call *call, ErrorLog *log, const FsError *error);
