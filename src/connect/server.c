#include "connect/server.h"

#include "base/heap.h"

#include <stdio.h>
#include <unistd.h>

#include "connect/service.h"

/* Taking memory back from the system can double a query's time, so it is kept over a person's pause between two. */
enum { IDLE_MEMORY_SECONDS = 30 };

static void expire(void *context) {
    static int64_t last_trim;
    registry_expire(&((Service *)context)->registry);
    if (transport_clock() - last_trim < IDLE_MEMORY_SECONDS) return;
    last_trim = transport_clock();
    heap_trim();
}

FsStatus server_run(Engine *engine, const ServerOptions *options, FsError *err) {
    char parent_directory[32];
    snprintf(parent_directory, sizeof(parent_directory), "/proc/%d/cwd", (int)getppid());
    Service service = {
        .registry = {.engine = engine, .idle_seconds = options->idle_seconds, .lock = PTHREAD_MUTEX_INITIALIZER},
        .threads = REQUEST_THREADS_INITIALIZER,
        .working_directory = options->is_private ? parent_directory : NULL};

    TransportOptions transport = {
        .listeners = options->listeners,
        .router = service_router(&service, options->token),
        .stop_descriptors = {options->stop_descriptor, options->is_private ? STDIN_FILENO : -1},
        .tick = expire};
    transport.router.tls = options->tls;
    FsStatus status = transport_run(&transport, err);

    registry_clear(&service.registry);
    request_threads_join(&service.threads);
    return status;
}
