/* libmicrohttpd is loaded only for a page. It brings GnuTLS along, which would slow every start. */
#pragma once

#include <microhttpd.h>

#include "base/error.h"

#define MICROHTTPD_FUNCTIONS(X)    \
    X(start_daemon)                \
    X(stop_daemon)                 \
    X(lookup_connection_value)     \
    X(create_response_from_buffer) \
    X(add_response_header)         \
    X(queue_response)              \
    X(destroy_response)

typedef struct Microhttpd {
#define DECLARE(name) __typeof__(MHD_##name) *name;
    MICROHTTPD_FUNCTIONS(DECLARE)
#undef DECLARE
} Microhttpd;

/* Valid once it is loaded. */
extern Microhttpd microhttpd;

FS_MUST_CHECK FsStatus microhttpd_load(FsError *err);
