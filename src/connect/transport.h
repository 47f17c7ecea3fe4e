/* Listening sockets and the event loop. */
#pragma once

#include "connect/connection.h"

typedef struct Listeners {
    int sockets[2];
    uint32_t count;
} Listeners;

/* Listens on the IPv4 and IPv6 loopback addresses, since `localhost` may mean either. Port 0 picks a free one. */
FS_MUST_CHECK FsStatus listeners_open_loopback(uint16_t *port, Listeners *out, FsError *err);
/* Listens on the first address of a name, or on a numeric one. */
FS_MUST_CHECK FsStatus listeners_open_host(const char *host, uint16_t *port, Listeners *out, FsError *err);
void listeners_close(Listeners *listeners);

typedef struct TransportOptions {
    Listeners listeners;
    Router router;
    int stop_descriptors[2];     /* the loop ends when one becomes readable; -1 for none */
    void (*tick)(void *context); /* called with the router's context about once a second */
} TransportOptions;

/* Serves until told to stop, then closes every connection. A Unix socket admits only this process's user. */
FS_MUST_CHECK FsStatus transport_run(const TransportOptions *options, FsError *err);

/* Seconds on a clock that never goes back. */
int64_t transport_clock(void);
