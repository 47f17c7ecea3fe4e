#include "ui/web_server.h"

#include <stdlib.h>

#include "text/number_text.h"
#include "ui/access.h"
#include "ui/microhttpd.h"
#include "ui/page.h"
#include "ui/routes.h"

enum { MAX_BODY_BYTES = 8 << 20, MAX_CONNECTIONS = 64, IDLE_SECONDS = 30, STACK_BYTES = 32 << 20 };

/* A request that has been admitted. */
typedef struct Exchange {
    Arena arena;
    TextBuffer body;
} Exchange;

static enum MHD_Result send_reply(struct MHD_Connection *connection, Reply reply) {
    const char *const headers[][2] = {{"Content-Type", reply.content_type},
                                      {"Content-Security-Policy", page_policy},
                                      {"Cache-Control", "no-store"},
                                      {"Cross-Origin-Opener-Policy", "same-origin"},
                                      {"Cross-Origin-Resource-Policy", "same-origin"},
                                      {"Referrer-Policy", "no-referrer"},
                                      {"X-Content-Type-Options", "nosniff"},
                                      {"X-Frame-Options", "DENY"}};
    struct MHD_Response *response =
        microhttpd.create_response_from_buffer(reply.body.size, (void *)reply.body.data, MHD_RESPMEM_MUST_COPY);
    if (!response) return MHD_NO;
    bool is_whole = true;
    for (size_t i = 0; i < FS_COUNT_OF(headers); i++)
        is_whole &= microhttpd.add_response_header(response, headers[i][0], headers[i][1]) == MHD_YES;
    enum MHD_Result result = is_whole ? microhttpd.queue_response(connection, reply.status, response) : MHD_NO;
    microhttpd.destroy_response(response);
    return result;
}

static const char *header(struct MHD_Connection *connection, const char *name) {
    return microhttpd.lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

/* Decides by the headers, before any of the body is kept. The status is 0 if the request is admitted. */
static Reply find_refusal(const WebServer *server, struct MHD_Connection *connection, const char *path) {
    Credentials offered = {header(connection, "Host"), header(connection, "Origin"),
                           header(connection, "Sec-Fetch-Site"), header(connection, "Authorization"),
                           microhttpd.lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token")};
    Access access = access_check(&offered, server->token, route_is_document(path));
    if (access == ACCESS_FOREIGN) return reply_text(MHD_HTTP_FORBIDDEN, "Only the page itself, at localhost, may ask.");
    if (access == ACCESS_NEEDS_TOKEN)
        return reply_text(MHD_HTTP_UNAUTHORIZED, "The token is missing or wrong. Use the URL that the server printed.");

    if (header(connection, "Transfer-Encoding"))
        return reply_text(MHD_HTTP_LENGTH_REQUIRED, "A request needs a Content-Length.");
    const char *length = header(connection, "Content-Length");
    int64_t size;
    if (length && (!integer_parse(bytes_of(length), false, &size) || size > MAX_BODY_BYTES))
        return reply_text(MHD_HTTP_CONTENT_TOO_LARGE, "That is over 8 MiB. Give the file to `firesteel doctor`.");
    return (Reply){0};
}

/* Called once for the headers, once for each piece of the body, and once at its end. */
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *piece, size_t *piece_size,
                                  void **state) {
    const WebServer *server = context;
    Exchange *exchange = *state;
    if (!exchange) {
        Reply refusal = find_refusal(server, connection, path);
        if (refusal.status) return send_reply(connection, refusal);
        if (!(*state = exchange = calloc(1, sizeof(*exchange)))) return MHD_NO;
        exchange->body = text_make(&exchange->arena);
        return MHD_YES;
    }
    if (*piece_size > 0) {
        text_append(&exchange->body, (Bytes){piece, *piece_size});
        *piece_size = 0;
        return MHD_YES;
    }
    Bytes body = {text_string(&exchange->body), exchange->body.size};
    return send_reply(connection, route_request(server->engine, &exchange->arena, method, path, body));
}

static void on_request_ended(void *context, struct MHD_Connection *connection, void **state,
                             enum MHD_RequestTerminationCode reason) {
    Exchange *exchange = *state;
    if (exchange) arena_free(&exchange->arena);
    free(exchange);
    *state = NULL;
}

FsStatus web_server_start(WebServer *server, const int *sockets, uint32_t socket_count, FsError *err) {
    assert(socket_count <= MAX_WEB_SOCKETS);
    FS_TRY(microhttpd_load(err));
    for (uint32_t i = 0; i < socket_count; i++) {
        /* With a thread for each connection, a long diagnosis holds up no other request. */
        server->daemons[i] = microhttpd.start_daemon(
            MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_THREAD_PER_CONNECTION | MHD_USE_ITC, 0, NULL, NULL, on_request,
            server, MHD_OPTION_LISTEN_SOCKET, sockets[i], MHD_OPTION_CONNECTION_LIMIT, (unsigned)MAX_CONNECTIONS,
            MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS, MHD_OPTION_THREAD_STACK_SIZE, (size_t)STACK_BYTES,
            MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, NULL, MHD_OPTION_END);
        if (!server->daemons[i]) return fs_fail(err, "INTERNAL_ERROR", "Cannot start the web page's server.");
    }
    return FS_OK;
}

void web_server_stop(WebServer *server) {
    for (size_t i = 0; i < MAX_WEB_SOCKETS; i++)
        if (server->daemons[i]) microhttpd.stop_daemon(server->daemons[i]);
}
