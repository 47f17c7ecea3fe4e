#include "udf/fork_server.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns 0 or an errno. Orders arrive on standard input, and what users print goes to standard error, as in Spark. */
static int spawn(ForkServer *server, int orders) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, orders, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

    /* In a session of its own, it does not hear a Ctrl-C that is meant for the server. */
    sigset_t no_signals;
    sigemptyset(&no_signals);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &no_signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSID);

    char *arguments[] = {(char *)server->python, "-P", "-m", (char *)server->module, NULL};
    int failure = posix_spawnp(&server->process, server->python, &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

static FsStatus fail_to_start(const ForkServer *server, int failure, FsError *err) {
    return fs_fail(err, "PYTHON_EXCEPTION", "Cannot start a Python worker with %s: %s.", server->python,
                   strerror(failure));
}

static FsStatus start(ForkServer *server, FsError *err) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) return fail_to_start(server, errno, err);
    int failure = spawn(server, ends[1]);
    close(ends[1]);
    server->socket = ends[0];
    if (!failure) return FS_OK;
    close(ends[0]);
    server->process = 0;
    return fail_to_start(server, failure, err);
}

/* An order is a worker's id. With a descriptor it means "start", and without one "kill". */
static bool order(const ForkServer *server, uint64_t id, int descriptor) {
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {.bytes = {0}};
    struct iovec content = {&id, sizeof(id)};
    struct msghdr message = {.msg_iov = &content, .msg_iovlen = 1};
    if (descriptor >= 0) {
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &descriptor, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof(control);
    }
    return sendmsg(server->socket, &message, MSG_NOSIGNAL) >= 0;
}

static FsStatus order_start(ForkServer *server, uint64_t id, int descriptor, FsError *err) {
    if (server->process && order(server, id, descriptor)) return FS_OK;
    fork_server_stop(server); /* it has died, or has never run */
    FS_TRY(start(server, err));
    return order(server, id, descriptor) ? FS_OK : fail_to_start(server, errno, err);
}

FsStatus fork_server_start_worker(ForkServer *server, uint64_t *id, int *socket, FsError *err) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return fail_to_start(server, errno, err);
    *id = ++server->started_count;
    *socket = ends[0];
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    FsStatus status = order_start(server, *id, ends[1], err);
    close(ends[1]);
    if (status != FS_OK) close(ends[0]);
    return status;
}

void fork_server_kill_worker(ForkServer *server, uint64_t id) {
    if (server->process) order(server, id, -1);
}

void fork_server_stop(ForkServer *server) {
    if (!server->process) return;
    close(server->socket);
    waitpid(server->process, NULL, 0);
    server->process = 0;
}
