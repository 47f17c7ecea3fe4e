/* Serves the web page over HTTP, on threads of its own. */
#pragma once

#include "session/session.h"

enum { MAX_WEB_SOCKETS = 2 };

typedef struct WebServer {
    Engine *engine;    /* which keeps a history */
    const char *token; /* NULL admits any local user */
    struct MHD_Daemon *daemons[MAX_WEB_SOCKETS];
} WebServer;

/* Takes over the listening sockets. Call `web_server_stop` even if it fails. */
FS_MUST_CHECK FsStatus web_server_start(WebServer *server, const int *sockets, uint32_t socket_count, FsError *err);
void web_server_stop(WebServer *server);
