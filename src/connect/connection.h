/* One HTTP/2 connection. The event loop reads it; whichever thread has something to say writes it. */
#pragma once

#include "connect/call.h"
#include "connect/tls.h"

typedef struct Connection Connection;

/* What a path leads to. */
typedef struct Route {
    const void *target; /* NULL: no such path */
    size_t body_limit_bytes;
} Route;

typedef struct Router {
    const char *token; /* NULL: none is needed */
    Route (*find)(Bytes path);
    /* Takes a call whose request is complete. It runs under the connection's lock, so another thread must answer.
     * False if none can. */
    bool (*dispatch)(void *context, const void *target, Call *call);
    void *context;
    TlsIdentity *tls; /* NULL: clear text */
} Router;

/* Takes the non-blocking socket and adds it to `epoll`, with the connection as its event data. NULL on failure. */
Connection *connection_open(int socket, int epoll, const Router *router);

/* Handles epoll events. False once the connection should be closed. */
bool connection_serve(Connection *connection, uint32_t events);

bool connection_has_shown_token(const Connection *connection);

/* The calls that are still being answered learn that their client is gone. */
void connection_close(Connection *connection);
