/* What the server keeps for each Spark Connect session: the engine's session, and what only the protocol needs. */
#pragma once

#include "connect/artifact_store.h"
#include "connect/errors.h"
#include "connect/operation.h"

enum { ENDED_OPERATIONS_REMEMBERED = 1024 };

typedef struct Client {
    char id[UUID_TEXT_BYTES], server_side_id[UUID_TEXT_BYTES];
    Bytes user;
    Session *session;
    ArtifactStore artifacts;
    ErrorLog errors;

    struct ClientRegistry *registry;
    atomic_uint references;
    _Atomic int64_t last_used;

    pthread_mutex_t lock; /* guards the rest; taken after the registry's and before an operation's */
    Arena arena;
    bool closed;
    LIST_OF(Operation *) operations;
    /* A client that is told that its operation is unknown runs the plan again, so ended ones are remembered. */
    char ended_ids[ENDED_OPERATIONS_REMEMBERED][UUID_TEXT_BYTES];
    uint64_t ended_count;
} Client;

typedef struct ClientRegistry {
    Engine *engine;
    int64_t idle_seconds; /* 0: no limit */
    pthread_mutex_t lock;
    bool closed;
    Arena arena;
    LIST_OF(Client *) clients;
} ClientRegistry;

typedef struct ClientKey {
    ProtoBytes id, user;
    ProtoBytes server_side_id; /* what the client last saw; empty if nothing */
} ClientKey;

/* Yields a reference. Without `create`, an unknown session yields NULL. */
FS_MUST_CHECK FsStatus registry_find(ClientRegistry *registry, ClientKey key, bool create, Client **out, FsError *err);
/* Cancels abandoned operations and closes idle sessions. */
void registry_expire(ClientRegistry *registry);
/* Closes every session and admits no more. */
void registry_clear(ClientRegistry *registry);

Client *client_retain(Client *client);
void client_release(Client *client);
/* Cancels its operations. The session is destroyed once its requests have ended. */
void client_close(Client *client);

FS_MUST_CHECK FsStatus client_add_operation(Client *client, Operation *operation, FsError *err);
/* Yields a reference. */
FS_MUST_CHECK FsStatus client_find_operation(Client *client, ProtoBytes id, Operation **out, FsError *err);
/* Cancels the operation if it still runs, and forgets all but its id. */
void client_end_operation(Client *client, Operation *operation);

/* Cancels the operations that the request names, and returns the ids of those that were running. */
NameList client_interrupt(Client *client, Arena *arena, const Pb__InterruptRequest *request);
