/* A Spark Connect server over one engine. */
#pragma once

#include "connect/transport.h"
#include "session/session.h"

typedef struct ServerOptions {
    Listeners listeners;
    const char *token;    /* not empty; NULL admits anyone who can connect */
    TlsIdentity *tls;     /* NULL: clear text */
    int64_t idle_seconds; /* after which a session is closed; 0: never */
    int stop_descriptor;  /* the server stops when it becomes readable */

    /* The server belongs to its parent process. It stops when its standard input ends, and resolves relative paths from
     * the parent's working directory. */
    bool is_private;
} ServerOptions;

/* Returns when the server has stopped, and its queries have been cancelled and have ended. */
FS_MUST_CHECK FsStatus server_run(Engine *engine, const ServerOptions *options, FsError *err);
