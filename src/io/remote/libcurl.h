/* libcurl is loaded at its first use. With the libraries that it needs, it would double the time to start. */
#pragma once

#include <curl/curl.h>

#include "base/error.h"

#define LIBCURL_FUNCTIONS(X) \
    X(global_init)           \
    X(easy_init)             \
    X(easy_setopt)           \
    X(easy_perform)          \
    X(easy_getinfo)          \
    X(easy_reset)            \
    X(easy_cleanup)          \
    X(easy_strerror)         \
    X(getdate)

typedef struct Libcurl {
#define DECLARE(name) __typeof__(curl_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    LIBCURL_FUNCTIONS(DECLARE)
#undef DECLARE
} Libcurl;

/* Valid once a handle has been taken. */
extern Libcurl libcurl;

/* A handle keeps its connections open when it is given back. */
FS_MUST_CHECK FsStatus libcurl_take(CURL **handle, FsError *err);
void libcurl_give_back(CURL *handle);
