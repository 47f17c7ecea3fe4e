#include "connect/connection.h"

#include <errno.h>
#include <nghttp2/nghttp2.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

#include "connect/grpc.h"

enum {
    INPUT_BYTES = 64 << 10,
    OUTPUT_BYTES = 256 << 10,
    LARGEST_FRAME_BYTES = 32 << 10, /* more than nghttp2 yields at a time */
    WINDOW_BYTES = 16 << 20,
    MAX_CONCURRENT_CALLS = 256,
};

struct Call {
    Connection *connection;
    int32_t stream;
    LIST_ENTRY(Call) link;

    Route route;
    bool authorized;
    char *body;
    size_t body_size, body_capacity;

    bool dispatched, responding, lost;
    CallLoss loss;
    Bytes unsent;
    const Trailer *trailers; /* set while they wait for `unsent` to drain */
    pthread_cond_t progress;
    void (*on_loss)(void *, CallLoss);
    void *on_loss_context;
};

struct Connection {
    const Router *router;
    int socket, epoll;
    bool has_shown_token; /* only the event loop uses it */

    pthread_mutex_t lock;   /* guards everything below, and every call */
    nghttp2_session *http2; /* NULL once closed */
    TlsStream *tls;         /* or NULL */
    LIST_HEAD(, Call) calls;
    bool awaits_room;
    size_t output_start, output_end;
    uint8_t output[OUTPUT_BYTES];
};

static nghttp2_nv header(const char *name, const char *value) {
    return (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value), NGHTTP2_NV_FLAG_NONE};
}

static void await_room(Connection *connection, bool awaits) {
    if (connection->awaits_room == awaits) return;
    connection->awaits_room = awaits;
    struct epoll_event event = {.events = EPOLLIN | (awaits ? EPOLLOUT : 0), .data.ptr = connection};
    epoll_ctl(connection->epoll, EPOLL_CTL_MOD, connection->socket, &event);
}

/* Frames are gathered so that headers, a short message and trailers take one system call. */
static bool gather_frames(Connection *connection) {
    connection->output_start = connection->output_end = 0;
    while (connection->output_end + LARGEST_FRAME_BYTES <= OUTPUT_BYTES) {
        const uint8_t *frame;
        ssize_t size = nghttp2_session_mem_send(connection->http2, &frame);
        if (size <= 0) return size == 0;
        memcpy(connection->output + connection->output_end, frame, (size_t)size);
        connection->output_end += (size_t)size;
    }
    return true;
}

/* Sends what the socket takes. A failure shuts it down, which the event loop then notices. */
static void flush(Connection *connection) {
    while (connection->output_start < connection->output_end || gather_frames(connection)) {
        size_t size = connection->output_end - connection->output_start;
        const uint8_t *bytes = connection->output + connection->output_start;
        ssize_t sent = size == 0         ? 0
                       : connection->tls ? tls_send(connection->tls, bytes, size)
                                         : send(connection->socket, bytes, size, MSG_NOSIGNAL);
        if (sent < 0 && errno != EAGAIN) break;
        if (sent <= 0) {
            await_room(connection, sent < 0);
            return;
        }
        connection->output_start += (size_t)sent;
    }
    shutdown(connection->socket, SHUT_RDWR);
}

static void call_free(Call *call) {
    Connection *connection = call->connection;
    if (connection->http2) nghttp2_session_set_stream_user_data(connection->http2, call->stream, NULL);
    LIST_REMOVE(call, link);
    pthread_cond_destroy(&call->progress);
    free(call->body);
    free(call);
}

static void call_lose(Call *call, CallLoss loss) {
    if (!call->dispatched) {
        call_free(call);
    } else if (!call->lost) {
        call->lost = true;
        call->loss = loss;
        if (call->on_loss) call->on_loss(call->on_loss_context, loss);
        pthread_cond_signal(&call->progress);
    }
}

/* Answers at once. Whatever else arrives on the stream is dropped. */
static void call_refuse(Call *call, GrpcCode code, const char *message) {
    nghttp2_nv headers[] = {header(":status", "200"), header("content-type", "application/grpc"),
                            header("grpc-status", grpc_code_text(code)), header("grpc-message", message)};
    nghttp2_submit_response(call->connection->http2, call->stream, headers, FS_COUNT_OF(headers), NULL);
    call_free(call);
}

/* The time that this takes depends on the length of what was offered, and not on how much of it is right. */
static bool token_matches(const char *token, Bytes authorization) {
    static const char scheme[] = "Bearer ";
    size_t scheme_size = sizeof(scheme) - 1, token_size = strlen(token);
    if (authorization.size < scheme_size || memcmp(authorization.data, scheme, scheme_size) != 0) return false;
    Bytes offered = {authorization.data + scheme_size, authorization.size - scheme_size};
    volatile size_t difference = offered.size ^ token_size;
    for (size_t i = 0; i < offered.size; i++) difference |= (uint8_t)(offered.data[i] ^ token[i % token_size]);
    return difference == 0;
}

static int on_begin_headers(nghttp2_session *http2, const nghttp2_frame *frame, void *context) {
    Connection *connection = context;
    if (frame->hd.type != NGHTTP2_HEADERS || frame->headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
    Call *call = malloc(sizeof(Call));
    if (!call) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    *call = (Call){.connection = connection,
                   .stream = frame->hd.stream_id,
                   .authorized = !connection->router->token,
                   .progress = PTHREAD_COND_INITIALIZER};
    LIST_INSERT_HEAD(&connection->calls, call, link);
    return nghttp2_session_set_stream_user_data(http2, call->stream, call);
}

static int on_header(nghttp2_session *http2, const nghttp2_frame *frame, const uint8_t *name_data, size_t name_size,
                     const uint8_t *value_data, size_t value_size, uint8_t flags, void *context) {
    const Router *router = ((Connection *)context)->router;
    Call *call = nghttp2_session_get_stream_user_data(http2, frame->hd.stream_id);
    if (!call || frame->headers.cat != NGHTTP2_HCAT_REQUEST) return 0;
    Bytes name = {(const char *)name_data, name_size}, value = {(const char *)value_data, value_size};
    if (bytes_equal(name, bytes_of(":path"))) call->route = router->find(value);
    if (router->token && bytes_equal(name, bytes_of("authorization")))
        call->authorized = token_matches(router->token, value);
    return 0;
}

static int on_frame(nghttp2_session *http2, const nghttp2_frame *frame, void *context) {
    const Router *router = ((Connection *)context)->router;
    if (frame->hd.type != NGHTTP2_HEADERS && frame->hd.type != NGHTTP2_DATA) return 0;
    Call *call = nghttp2_session_get_stream_user_data(http2, frame->hd.stream_id);
    if (!call || call->dispatched) return 0;
    call->connection->has_shown_token |= call->authorized;
    if (!call->authorized) {
        call_refuse(call, GRPC_UNAUTHENTICATED, "The token is missing or wrong. Use the URL that the server printed.");
    } else if (!call->route.target) {
        call_refuse(call, GRPC_UNIMPLEMENTED, "This method is not supported by Firesteel.");
    } else if (frame->hd.flags & NGHTTP2_FLAG_END_STREAM) {
        call->dispatched = router->dispatch(router->context, call->route.target, call);
        if (!call->dispatched) call_refuse(call, GRPC_RESOURCE_EXHAUSTED, "The server cannot start another thread.");
    }
    return 0;
}

static int on_data(nghttp2_session *http2, uint8_t flags, int32_t stream, const uint8_t *data, size_t size,
                   void *context) {
    Call *call = nghttp2_session_get_stream_user_data(http2, stream);
    if (!call || call->dispatched || size == 0) return 0;
    size_t needed = call->body_size + size, limit = call->route.body_limit_bytes;
    if (needed > call->body_capacity) {
        size_t capacity = FS_MIN(FS_MAX(needed, 2 * call->body_capacity), limit);
        char *body = needed <= limit ? realloc(call->body, capacity) : NULL;
        if (!body) {
            char message[80];
            snprintf(message, sizeof(message), "The request is too large. The limit is %zu MiB.", limit >> 20);
            call_refuse(call, GRPC_RESOURCE_EXHAUSTED, message);
            return 0;
        }
        call->body = body;
        call->body_capacity = capacity;
    }
    memcpy(call->body + call->body_size, data, size);
    call->body_size = needed;
    return 0;
}

static int on_stream_close(nghttp2_session *http2, int32_t stream, uint32_t error_code, void *context) {
    Call *call = nghttp2_session_get_stream_user_data(http2, stream);
    if (call) call_lose(call, CALL_STREAM_RESET);
    return 0;
}

static int submit_trailers(Call *call) {
    nghttp2_nv headers[CALL_MAX_TRAILERS];
    size_t count = 0;
    for (const Trailer *trailer = call->trailers; trailer->name; trailer++)
        headers[count++] = header(trailer->name, trailer->value);
    call->trailers = NULL;
    call->on_loss = NULL; /* the stream is about to close in the ordinary way */
    return nghttp2_submit_trailer(call->connection->http2, call->stream, headers, count);
}

static ssize_t read_response(nghttp2_session *http2, int32_t stream, uint8_t *buffer, size_t room, uint32_t *flags,
                             nghttp2_data_source *source, void *context) {
    Call *call = nghttp2_session_get_stream_user_data(http2, stream);
    if (!call || (call->unsent.size == 0 && !call->trailers)) return NGHTTP2_ERR_DEFERRED;
    size_t size = FS_MIN(room, call->unsent.size);
    if (size > 0) {
        memcpy(buffer, call->unsent.data, size);
        call->unsent = (Bytes){call->unsent.data + size, call->unsent.size - size};
    }
    if (call->unsent.size > 0) return (ssize_t)size;
    pthread_cond_signal(&call->progress);
    if (call->trailers) {
        *flags |= NGHTTP2_DATA_FLAG_EOF | NGHTTP2_DATA_FLAG_NO_END_STREAM;
        if (submit_trailers(call) != 0) return NGHTTP2_ERR_TEMPORAL_CALLBACK_FAILURE;
    }
    return (ssize_t)size;
}

static bool start_http2(Connection *connection) {
    nghttp2_session_callbacks *callbacks;
    if (nghttp2_session_callbacks_new(&callbacks) != 0) return false;
    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    int failure = nghttp2_session_server_new(&connection->http2, callbacks, connection);
    nghttp2_session_callbacks_del(callbacks);

    static const nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS, MAX_CONCURRENT_CALLS},
                                                      {NGHTTP2_SETTINGS_INITIAL_WINDOW_SIZE, WINDOW_BYTES}};
    return !failure &&
           nghttp2_submit_settings(connection->http2, NGHTTP2_FLAG_NONE, settings, FS_COUNT_OF(settings)) == 0 &&
           nghttp2_session_set_local_window_size(connection->http2, NGHTTP2_FLAG_NONE, 0, WINDOW_BYTES) == 0;
}

Connection *connection_open(int socket, int epoll, const Router *router) {
    Connection *connection = malloc(sizeof(Connection));
    if (!connection) {
        close(socket);
        return NULL;
    }
    memset(connection, 0, offsetof(Connection, output));
    connection->router = router;
    connection->socket = socket;
    connection->epoll = epoll;
    pthread_mutex_init(&connection->lock, NULL);

    struct epoll_event event = {.events = EPOLLIN, .data.ptr = connection};
    connection->has_shown_token = !router->token;
    if ((router->tls && !(connection->tls = tls_accept(router->tls, socket))) || !start_http2(connection) ||
        epoll_ctl(epoll, EPOLL_CTL_ADD, socket, &event) != 0) {
        connection_close(connection);
        return NULL;
    }
    flush(connection);
    return connection;
}

bool connection_serve(Connection *connection, uint32_t events) {
    uint8_t input[INPUT_BYTES];
    ssize_t size = -1;
    bool alive = true;
    pthread_mutex_lock(&connection->lock);
    if (events & ~(uint32_t)EPOLLOUT) {
        size = connection->tls ? tls_receive(connection->tls, input, sizeof(input))
                               : recv(connection->socket, input, sizeof(input), 0);
        alive = size > 0 || (size < 0 && errno == EAGAIN);
    }
    nghttp2_session *http2 = connection->http2;
    if (size > 0) alive = nghttp2_session_mem_recv(http2, input, (size_t)size) >= 0;
    if (alive) flush(connection);
    alive = alive && (nghttp2_session_want_read(http2) || nghttp2_session_want_write(http2));
    pthread_mutex_unlock(&connection->lock);
    return alive;
}

bool connection_has_shown_token(const Connection *connection) { return connection->has_shown_token; }

/* A connection lives until it is closed and its last call has finished. */
static void unlock_and_reap(Connection *connection) {
    bool unused = !connection->http2 && LIST_EMPTY(&connection->calls);
    pthread_mutex_unlock(&connection->lock);
    if (!unused) return;
    pthread_mutex_destroy(&connection->lock);
    free(connection);
}

void connection_close(Connection *connection) {
    pthread_mutex_lock(&connection->lock);
    for (Call *call = LIST_FIRST(&connection->calls), *next; call; call = next) {
        next = LIST_NEXT(call, link);
        call_lose(call, CALL_CONNECTION_LOST);
    }
    nghttp2_session_del(connection->http2);
    connection->http2 = NULL;
    tls_free(connection->tls);
    /* Closing alone would leave it registered while a child that is being spawned holds a copy. */
    epoll_ctl(connection->epoll, EPOLL_CTL_DEL, connection->socket, NULL);
    close(connection->socket);
    unlock_and_reap(connection);
}

Bytes call_body(const Call *call) { return (Bytes){call->body, call->body_size}; }

void call_watch(Call *call, void (*on_loss)(void *, CallLoss), void *context) {
    pthread_mutex_lock(&call->connection->lock);
    call->on_loss = on_loss;
    call->on_loss_context = context;
    if (on_loss && call->lost) on_loss(context, call->loss);
    pthread_mutex_unlock(&call->connection->lock);
}

static bool send_and_wait(Call *call, Bytes bytes, const Trailer *trailers) {
    Connection *connection = call->connection;
    if (call->lost) return false;
    call->unsent = bytes;
    call->trailers = trailers;
    if (call->responding) {
        nghttp2_session_resume_data(connection->http2, call->stream);
    } else {
        nghttp2_nv headers[] = {header(":status", "200"), header("content-type", "application/grpc")};
        nghttp2_data_provider provider = {.read_callback = read_response};
        if (nghttp2_submit_response(connection->http2, call->stream, headers, FS_COUNT_OF(headers), &provider) != 0)
            shutdown(connection->socket, SHUT_RDWR);
        call->responding = true;
    }
    flush(connection);
    while (!call->lost && (call->unsent.size > 0 || call->trailers))
        pthread_cond_wait(&call->progress, &connection->lock);
    return !call->lost;
}

bool call_write(Call *call, Bytes bytes) {
    pthread_mutex_lock(&call->connection->lock);
    bool written = send_and_wait(call, bytes, NULL);
    pthread_mutex_unlock(&call->connection->lock);
    return written;
}

void call_finish(Call *call, Bytes bytes, const Trailer *trailers) {
    Connection *connection = call->connection;
    pthread_mutex_lock(&connection->lock);
    send_and_wait(call, bytes, trailers);
    call_free(call);
    unlock_and_reap(connection);
}
