#include "connect/transport.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { MAX_CONNECTIONS = 1024, TICK_MILLISECONDS = 1000, FREE_PORT_ATTEMPTS = 8, STRANGER_SECONDS = 10 };

typedef struct Transport {
    const TransportOptions *options;
    int epoll;
    struct {
        Connection *connection;
        int64_t opened;
    } slots[MAX_CONNECTIONS];
    uint32_t connection_count;
} Transport;

/* Returns 0 or an errno. */
static int listen_at(Listeners *listeners, void *address, socklen_t size) {
    int listener = socket(((struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0), on = 1;
    if (listener < 0) return errno;
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    if (bind(listener, address, size) != 0 || listen(listener, SOMAXCONN) != 0 ||
        getsockname(listener, address, &size) != 0) {
        int failure = errno;
        close(listener);
        return failure;
    }
    listeners->sockets[listeners->count++] = listener;
    return 0;
}

static int listen_on_loopback(Listeners *listeners, uint16_t *port) {
    struct sockaddr_in v4 = {.sin_family = AF_INET, .sin_port = htons(*port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int failure = listen_at(listeners, &v4, sizeof(v4));
    if (failure) return failure;
    /* A machine may lack IPv6. But if someone else has that port, clients would hand them the token. */
    struct sockaddr_in6 v6 = {.sin6_family = AF_INET6, .sin6_port = v4.sin_port, .sin6_addr = in6addr_loopback};
    if (listen_at(listeners, &v6, sizeof(v6)) == EADDRINUSE) {
        listeners_close(listeners);
        return EADDRINUSE;
    }
    *port = ntohs(v4.sin_port);
    return 0;
}

FsStatus listeners_open_loopback(uint16_t *port, Listeners *out, FsError *err) {
    *out = (Listeners){0};
    int failure = listen_on_loopback(out, port);
    for (int attempt = 1; failure == EADDRINUSE && *port == 0 && attempt < FREE_PORT_ATTEMPTS; attempt++)
        failure = listen_on_loopback(out, port);
    return failure ? fs_fail(err, "INTERNAL_ERROR", "Cannot listen on port %u: %s.", *port, strerror(failure)) : FS_OK;
}

FsStatus listeners_open_host(const char *host, uint16_t *port, Listeners *out, FsError *err) {
    char service[8];
    snprintf(service, sizeof(service), "%u", *port);
    struct addrinfo *found;
    int failure = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure) return fs_fail(err, "INTERNAL_ERROR", "Cannot find the host %s: %s.", host, gai_strerror(failure));
    *out = (Listeners){0};
    failure = listen_at(out, found->ai_addr, found->ai_addrlen);
    if (!failure) *port = ntohs(((struct sockaddr_in *)found->ai_addr)->sin_port); /* IPv6 has it at the same place */
    freeaddrinfo(found);
    return failure ? fs_fail(err, "INTERNAL_ERROR", "Cannot listen on %s, port %u: %s.", host, *port, strerror(failure))
                   : FS_OK;
}

void listeners_close(Listeners *listeners) {
    while (listeners->count > 0) close(listeners->sockets[--listeners->count]);
}

int64_t transport_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec;
}

static bool admit(int socket, sa_family_t family) {
    int on = 1;
    if (family != AF_UNIX) return setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on)) == 0;
    struct ucred peer;
    socklen_t size = sizeof(peer);
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

static void accept_all(Transport *transport, int listener) {
    for (;;) {
        struct sockaddr peer = {0};
        socklen_t size = sizeof(peer);
        int socket = accept4(listener, &peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket < 0 && errno == ECONNABORTED) continue;
        if (socket < 0) return;
        if (transport->connection_count == MAX_CONNECTIONS || !admit(socket, peer.sa_family)) {
            close(socket);
            continue;
        }
        Connection *connection = connection_open(socket, transport->epoll, &transport->options->router);
        if (!connection) continue;
        transport->slots[transport->connection_count].connection = connection;
        transport->slots[transport->connection_count++].opened = transport_clock();
    }
}

static void drop(Transport *transport, Connection *connection) {
    uint32_t index = 0;
    while (transport->slots[index].connection != connection) index++;
    transport->slots[index] = transport->slots[--transport->connection_count];
    connection_close(connection);
}

/* Or anyone could take up all the slots. */
static void drop_strangers(Transport *transport, int64_t now) {
    for (uint32_t i = transport->connection_count; i-- > 0;)
        if (now - transport->slots[i].opened > STRANGER_SECONDS &&
            !connection_has_shown_token(transport->slots[i].connection))
            drop(transport, transport->slots[i].connection);
}

/* An event's data is a connection, the transport for a listener, or NULL for a stop descriptor. */
static bool watch_descriptors(Transport *transport) {
    const TransportOptions *options = transport->options;
    for (uint32_t i = 0; i < options->listeners.count; i++) {
        int listener = options->listeners.sockets[i];
        /* By edge, or a lack of descriptors would make the loop spin. */
        struct epoll_event event = {.events = EPOLLIN | EPOLLET, .data.ptr = transport};
        if (fcntl(listener, F_SETFL, O_NONBLOCK) != 0 || fcntl(listener, F_SETFD, FD_CLOEXEC) != 0 ||
            epoll_ctl(transport->epoll, EPOLL_CTL_ADD, listener, &event) != 0)
            return false;
    }
    for (size_t i = 0; i < FS_COUNT_OF(options->stop_descriptors); i++) {
        int descriptor = options->stop_descriptors[i];
        struct epoll_event event = {.events = EPOLLIN};
        if (descriptor >= 0 && epoll_ctl(transport->epoll, EPOLL_CTL_ADD, descriptor, &event) != 0) return false;
    }
    return true;
}

static void loop(Transport *transport) {
    const TransportOptions *options = transport->options;
    for (int64_t last_tick = transport_clock();;) {
        struct epoll_event events[64];
        int count = epoll_wait(transport->epoll, events, FS_COUNT_OF(events), TICK_MILLISECONDS);
        for (int i = 0; i < count; i++) {
            void *source = events[i].data.ptr;
            if (!source) return;
            if (source == transport) {
                for (uint32_t j = 0; j < options->listeners.count; j++)
                    accept_all(transport, options->listeners.sockets[j]);
            } else if (!connection_serve(source, events[i].events)) {
                drop(transport, source);
            }
        }
        int64_t now = transport_clock();
        if (now == last_tick) continue;
        drop_strangers(transport, now);
        options->tick(options->router.context);
        last_tick = now;
    }
}

FsStatus transport_run(const TransportOptions *options, FsError *err) {
    Transport transport = {.options = options, .epoll = epoll_create1(EPOLL_CLOEXEC)};
    FsStatus status = FS_OK;
    if (transport.epoll >= 0 && watch_descriptors(&transport))
        loop(&transport);
    else
        status = fs_fail(err, "INTERNAL_ERROR", "Cannot wait for connections: %s.", strerror(errno));
    while (transport.connection_count > 0) drop(&transport, transport.slots[0].connection);
    if (transport.epoll >= 0) close(transport.epoll);
    return status;
}
