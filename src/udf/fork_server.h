/* The Python process that has done its imports and forks the workers (python/firesteel/worker/fork_server.py).
 * The bridge to a cluster takes the same orders, and has a thread for each worker.
 * It takes one-way orders, and kills every worker when its socket closes, so none outlives us. Not thread-safe. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

typedef struct ForkServer {
    const char *python, *module;
    pid_t process; /* 0 until it is needed */
    int socket;
    uint64_t started_count;
} ForkServer;

/* Returns at once with the new worker's id and a non-blocking socket to it. */
FS_MUST_CHECK FsStatus fork_server_start_worker(ForkServer *server, uint64_t *id, int *socket, FsError *err);
/* Kills the worker and whatever it has started. */
void fork_server_kill_worker(ForkServer *server, uint64_t id);
void fork_server_stop(ForkServer *server);
