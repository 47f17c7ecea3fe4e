/* `firesteel serve` */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/heap.h"
#include "cli/cli.h"
#include "cli/options.h"
#include "connect/server.h"
#include "ui/web_server.h"

enum { DEFAULT_PORT = 15002, TOKEN_BYTES = 24, DEFAULT_IDLE_SECONDS = 3600 /* as Spark */ };

static const char usage[] =
    "usage: firesteel serve [--port N] [--ui-port N] [--token T | --no-auth] [--threads N] [--memory-limit SIZE]\n"
    "                       [--master URL] [--host ADDRESS] [--tls-cert FILE --tls-key FILE] [--idle-timeout SECONDS]\n"
    "\n"
    "Starts a Spark Connect server, and prints the URL to connect to.\n"
    "\n"
    "  --port N              default 15002; 0 picks a free port\n"
    "  --ui-port N           also serve the web page there, on loopback, and print its URL\n"
    "  --host ADDRESS        listen there, and not on loopback; needs a token\n"
    "  --tls-cert FILE       speak TLS, with this PEM certificate chain\n"
    "  --tls-key FILE        and its key\n"
    "  --idle-timeout SECONDS  close a session that is idle for so long; default 3600, and 0 is never\n"
    "  --master URL          run queries on this Spark cluster: spark://HOST:PORT, yarn or k8s://URL\n"
    "  --token T             the token that clients must send; by default a random one\n"
    "  --no-auth             admit every local user, who can then run code as you\n" ENGINE_OPTIONS_USAGE;

typedef struct ServeArguments {
    EngineOptions engine; /* it keeps a history if there is a page */
    ServerOptions server;
    const char *host, *certificate_path, *key_path;
    uint16_t port, ui_port;
    bool no_auth, help, version;
} ServeArguments;

/* It must survive as an HTTP header. */
static bool is_token(const char *text) {
    for (const char *next = text; *next; next++)
        if (!isgraph((unsigned char)*next)) return false;
    return *text != '\0';
}

static bool parse_port(const char *option, uint16_t *port) {
    int64_t number;
    if (!parse_number(option, 0, UINT16_MAX, &number)) return false;
    *port = (uint16_t)number;
    return true;
}

static bool parse_option(int option, ServeArguments *arguments) {
    ServerOptions *server = &arguments->server;
    int64_t number;
    switch (option) {
    case 'p': return parse_port("--port", &arguments->port);
    case 'u': arguments->engine.keeps_history = true; return parse_port("--ui-port", &arguments->ui_port);
    case 'c': arguments->engine.master = optarg; return true;
    case 'H': arguments->host = optarg; return true;
    case 'C': arguments->certificate_path = optarg; return true;
    case 'K': arguments->key_path = optarg; return true;
    case 'i': return parse_number("--idle-timeout", 0, INT_MAX, &server->idle_seconds);
    case 'j': return parse_threads(&arguments->engine);
    case 'm': return parse_memory_limit(&arguments->engine);
    case 's':
        if (!parse_number("--private-socket", 0, INT_MAX, &number)) return false;
        server->listeners = (Listeners){{(int)number}, 1};
        server->is_private = true;
        server->idle_seconds = 0;
        return true;
    case 't':
        server->token = optarg;
        return is_token(optarg) || complain("--token takes printable ASCII without spaces");
    case 'n': arguments->no_auth = true; return true;
    case 'h': arguments->help = true; return true;
    case 'v': arguments->version = true; return true;
    default: return false;
    }
}

static bool parse_arguments(int argc, char **argv, ServeArguments *arguments) {
    /* With --private-socket, the launcher passes the descriptor of a Unix socket that is already listening. */
    static const struct option options[] = {{"port", required_argument, NULL, 'p'},
                                            {"ui-port", required_argument, NULL, 'u'},
                                            {"token", required_argument, NULL, 't'},
                                            {"master", required_argument, NULL, 'c'},
                                            {"host", required_argument, NULL, 'H'},
                                            {"tls-cert", required_argument, NULL, 'C'},
                                            {"tls-key", required_argument, NULL, 'K'},
                                            {"idle-timeout", required_argument, NULL, 'i'},
                                            {"no-auth", no_argument, NULL, 'n'},
                                            {"threads", required_argument, NULL, 'j'},
                                            {"memory-limit", required_argument, NULL, 'm'},
                                            {"private-socket", required_argument, NULL, 's'},
                                            {"help", no_argument, NULL, 'h'},
                                            {"version", no_argument, NULL, 'v'},
                                            {0}};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;)
        if (!parse_option(option, arguments)) return false;
    if (optind < argc) return complain("serve takes only options");
    if (arguments->no_auth && arguments->server.token) return complain("--token and --no-auth exclude each other");
    if (arguments->no_auth && arguments->host) return complain("--host needs a token, so it excludes --no-auth");
    if (!arguments->certificate_path != !arguments->key_path) return complain("--tls-cert and --tls-key go together");
    return true;
}

static FsStatus make_token(char out[2 * TOKEN_BYTES + 1], FsError *err) {
    uint8_t bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof(bytes)) != 0)
        return fs_fail(err, "INTERNAL_ERROR", "Cannot make a token: %s.", strerror(errno));
    for (size_t i = 0; i < TOKEN_BYTES; i++) snprintf(out + 2 * i, 3, "%02x", bytes[i]);
    return FS_OK;
}

/* Ends a URL's line. */
static void print_token(FILE *out, const char *introduction, const char *token) {
    if (token) fputs(introduction, out);
    for (const char *next = token; next && *next; next++) {
        if (isalnum((unsigned char)*next) || strchr("-._~", *next))
            fputc(*next, out);
        else
            fprintf(out, "%%%02X", *next);
    }
    fputc('\n', out);
    fflush(out);
}

/* With any host but `localhost`, `token=` makes the client insist on TLS. */
static void print_server_url(const ServeArguments *arguments) {
    const char *host = arguments->host ? arguments->host : "localhost";
    printf(strchr(host, ':') ? "sc://[%s]:%u" : "sc://%s:%u", host, arguments->port);
    if (arguments->server.tls) fputs("/;use_ssl=true", stdout);
    print_token(stdout,
                arguments->server.tls ? ";token="
                : arguments->host     ? "/;authorization=Bearer%20"
                                      : "/;token=",
                arguments->server.token);
    if (arguments->host && !arguments->server.tls)
        complain("without --tls-cert, the token and the data cross the network as they are");
}

/* Called before any thread starts, so that all of them block the signals. */
static FsStatus catch_stop_signals(int *descriptor, FsError *err) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    signal(SIGPIPE, SIG_IGN);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    *descriptor = signalfd(-1, &signals, SFD_CLOEXEC);
    return *descriptor >= 0 ? FS_OK : fs_fail(err, "INTERNAL_ERROR", "Cannot wait for signals: %s.", strerror(errno));
}

static FsStatus open_page(WebServer *page, uint16_t *port, FsError *err) {
    Listeners listeners;
    FS_TRY(listeners_open_loopback(port, &listeners, err));
    return web_server_start(page, listeners.sockets, listeners.count, err);
}

static FsStatus listen_and_run(ServeArguments *arguments, WebServer *page, FsError *err) {
    ServerOptions *server = &arguments->server;
    bool has_page = arguments->engine.keeps_history;
    if (has_page) FS_TRY(open_page(page, &arguments->ui_port, err));
    if (!server->is_private) {
        server->token = page->token;
        FS_TRY(arguments->host ? listeners_open_host(arguments->host, &arguments->port, &server->listeners, err)
                               : listeners_open_loopback(&arguments->port, &server->listeners, err));
        print_server_url(arguments);
    }
    if (has_page) {
        FILE *out =
            server->is_private ? stderr : stdout; /* a private server shares its standard output with the script */
        fprintf(out, "%shttp://localhost:%u", server->is_private ? "firesteel: the web page is at " : "",
                arguments->ui_port);
        print_token(out, "/?token=", page->token);
    }
    return server_run(page->engine, server, err);
}

static FsStatus serve(ServeArguments arguments, FsError *err) {
    WebServer page = {.token = arguments.server.token};
    char token[2 * TOKEN_BYTES + 1];
    keep_freed_memory();
    FS_TRY(catch_stop_signals(&arguments.server.stop_descriptor, err));
    if (!page.token && !arguments.no_auth) {
        FS_TRY(make_token(token, err));
        page.token = token;
    }
    if (arguments.certificate_path)
        FS_TRY(tls_identity_load(arguments.certificate_path, arguments.key_path, &arguments.server.tls, err));
    FsStatus status = engine_create(&arguments.engine, &page.engine, err);
    if (status == FS_OK) {
        status = listen_and_run(&arguments, &page, err);
        web_server_stop(&page);
        engine_destroy(page.engine);
    }
    tls_identity_free(arguments.server.tls);
    return status;
}

int cli_serve(int argc, char **argv) {
    ServeArguments arguments = {
        .port = DEFAULT_PORT, .server.idle_seconds = DEFAULT_IDLE_SECONDS, .engine.python = getenv("FIRESTEEL_PYTHON")};
    if (!parse_arguments(argc, argv, &arguments)) {
        fputs("Try 'firesteel serve --help'.\n", stderr);
        return EXIT_USAGE;
    }
    if (arguments.help || arguments.version) {
        fputs(arguments.help ? usage : "firesteel " FIRESTEEL_VERSION "\n", stdout);
        return EXIT_SUCCESS;
    }
    FsError error;
    if (serve(arguments, &error) == FS_OK) return EXIT_SUCCESS;
    complain("%s", error.message);
    return EXIT_FAILURE;
}
