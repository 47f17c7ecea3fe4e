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

#include "cli/cli.h"
#include "cli/options.h"
#include "connect/server.h"

enum { DEFAULT_PORT = 15002, TOKEN_BYTES = 24 };

static const char usage[] =
    "usage: firesteel serve [--port N] [--token T | --no-auth] [--threads N] [--memory-limit SIZE]\n"
    "\n"
    "Starts a Spark Connect server on loopback, and prints the URL to connect to.\n"
    "\n"
    "  --port N              default 15002; 0 picks a free port\n"
    "  --token T             the token that clients must send; by default a random one\n"
    "  --no-auth             admit every local user, who can then run code as you\n" ENGINE_OPTIONS_USAGE;

typedef struct ServeArguments {
    ServerOptions server;
    uint16_t port;
    bool no_auth, help, version;
} ServeArguments;

/* It must survive as an HTTP header. */
static bool is_token(const char *text) {
    for (const char *next = text; *next; next++)
        if (!isgraph((unsigned char)*next)) return false;
    return *text != '\0';
}

static bool parse_option(int option, ServeArguments *arguments) {
    ServerOptions *server = &arguments->server;
    int64_t number;
    switch (option) {
    case 'p':
        if (!parse_number("--port", 0, UINT16_MAX, &number)) return false;
        arguments->port = (uint16_t)number;
        return true;
    case 'j': return parse_threads(&server->engine);
    case 'm': return parse_memory_limit(&server->engine);
    case 's':
        if (!parse_number("--private-socket", 0, INT_MAX, &number)) return false;
        server->listeners = (Listeners){{(int)number}, 1};
        server->is_private = true;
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
                                            {"token", required_argument, NULL, 't'},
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
    return true;
}

static FsStatus make_token(char out[2 * TOKEN_BYTES + 1], FsError *err) {
    uint8_t bytes[TOKEN_BYTES];
    if (getentropy(bytes, sizeof(bytes)) != 0)
        return fs_fail(err, "INTERNAL_ERROR", "Cannot make a token: %s.", strerror(errno));
    for (size_t i = 0; i < TOKEN_BYTES; i++) snprintf(out + 2 * i, 3, "%02x", bytes[i]);
    return FS_OK;
}

/* The host is `localhost` because with any other, a token makes the client insist on TLS. */
static void print_url(uint16_t port, const char *token) {
    printf("sc://localhost:%u%s", port, token ? "/;token=" : "");
    for (const char *next = token; next && *next; next++) {
        if (isalnum((unsigned char)*next) || strchr("-._~", *next))
            putchar(*next);
        else
            printf("%%%02X", *next);
    }
    putchar('\n');
    fflush(stdout);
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

static FsStatus serve(const ServeArguments *arguments, FsError *err) {
    ServerOptions server = arguments->server;
    char token[2 * TOKEN_BYTES + 1];
    keep_freed_memory();
    FS_TRY(catch_stop_signals(&server.stop_descriptor, err));
    if (!server.is_private) {
        if (!server.token && !arguments->no_auth) {
            FS_TRY(make_token(token, err));
            server.token = token;
        }
        uint16_t port = arguments->port;
        FS_TRY(listeners_open_loopback(&port, &server.listeners, err));
        print_url(port, server.token);
    }
    return server_run(&server, err);
}

int cli_serve(int argc, char **argv) {
    ServeArguments arguments = {.port = DEFAULT_PORT, .server.engine.python = getenv("FIRESTEEL_PYTHON")};
    if (!parse_arguments(argc, argv, &arguments)) {
        fputs("Try 'firesteel serve --help'.\n", stderr);
        return EXIT_USAGE;
    }
    if (arguments.help || arguments.version) {
        fputs(arguments.help ? usage : "firesteel " FIRESTEEL_VERSION "\n", stdout);
        return EXIT_SUCCESS;
    }
    FsError error;
    if (serve(&arguments, &error) == FS_OK) return EXIT_SUCCESS;
    complain("%s", error.message);
    return EXIT_FAILURE;
}
