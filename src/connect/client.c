#include "connect/client.h"

#include <stdlib.h>

#include "connect/transport.h"

static FsStatus add_client(ClientRegistry *registry, const char *id, Bytes user, Client **out, FsError *err) {
    Client *client = calloc(1, sizeof(Client));
    if (!client) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "No memory is left for another session.");
    if (session_create(registry->engine, &client->session, err) != FS_OK) {
        free(client);
        return FS_FAILED;
    }
    memcpy(client->id, id, UUID_TEXT_BYTES);
    uuid_generate(client->server_side_id);
    client->user = (Bytes){arena_string(&client->arena, user), user.size};
    client->registry = registry;
    client->references = 1; /* the registry's */
    pthread_mutex_init(&client->lock, NULL);
    artifact_store_init(&client->artifacts);
    error_log_init(&client->errors);
    list_push(&registry->arena, &registry->clients, client);
    *out = client;
    return FS_OK;
}

static FsStatus find_or_add(ClientRegistry *registry, ClientKey key, bool create, Client **out, FsError *err) {
    char id[UUID_TEXT_BYTES];
    FS_TRY(uuid_from_proto(key.id, id, err));
    if (registry->closed) return fs_fail(err, "INVALID_HANDLE.SESSION_CLOSED", "The server is stopping.");
    Client *found = NULL;
    LIST_EACH (client, registry->clients)
        if (strcmp((*client)->id, id) == 0 && bytes_equal((*client)->user, from_proto(key.user))) found = *client;
    if (!found && !create) return FS_OK;

    Bytes seen_id = from_proto(key.server_side_id);
    if (seen_id.size > 0 && !(found && bytes_equal(seen_id, bytes_of(found->server_side_id))))
        return fs_fail(err, "INVALID_HANDLE.SESSION_CHANGED",
                       "The session %s was closed, was idle for too long, or belongs to a server that has since "
                       "restarted. Create a new session.",
                       id);
    if (!found) FS_TRY(add_client(registry, id, from_proto(key.user), &found, err));
    *out = client_retain(found);
    return FS_OK;
}

FsStatus registry_find(ClientRegistry *registry, ClientKey key, bool create, Client **out, FsError *err) {
    *out = NULL;
    pthread_mutex_lock(&registry->lock);
    FsStatus status = find_or_add(registry, key, create, out, err);
    pthread_mutex_unlock(&registry->lock);
    return status;
}

Client *client_retain(Client *client) {
    atomic_fetch_add(&client->references, 1);
    return client;
}

static void drop_reference(Client *client) {
    if (atomic_fetch_sub(&client->references, 1) > 1) return;
    session_destroy(client->session);
    artifact_store_destroy(&client->artifacts);
    error_log_destroy(&client->errors);
    arena_free(&client->arena);
    pthread_mutex_destroy(&client->lock);
    free(client);
}

void client_release(Client *client) {
    client->last_used = transport_clock();
    drop_reference(client);
}

static void end_operation_at(Client *client, uint32_t index) {
    Operation *operation = client->operations.items[index];
    client->operations.items[index] = client->operations.items[--client->operations.count];
    memcpy(client->ended_ids[client->ended_count++ % ENDED_OPERATIONS_REMEMBERED], operation_id(operation),
           UUID_TEXT_BYTES);
    operation_cancel(operation);
    operation_release(operation);
}

/* The caller takes over the registry's reference, and drops it outside the lock. */
static Client *unlist_at(ClientRegistry *registry, uint32_t index) {
    Client *client = registry->clients.items[index];
    registry->clients.items[index] = registry->clients.items[--registry->clients.count];
    pthread_mutex_lock(&client->lock);
    client->closed = true;
    while (client->operations.count > 0) end_operation_at(client, 0);
    pthread_mutex_unlock(&client->lock);
    return client;
}

void client_close(Client *client) {
    ClientRegistry *registry = client->registry;
    Client *unlisted = NULL;
    pthread_mutex_lock(&registry->lock);
    for (uint32_t i = 0; i < registry->clients.count; i++)
        if (registry->clients.items[i] == client) unlisted = unlist_at(registry, i);
    pthread_mutex_unlock(&registry->lock);
    if (unlisted) drop_reference(unlisted);
}

static void end_abandoned_operations(Client *client, int64_t now) {
    pthread_mutex_lock(&client->lock);
    for (uint32_t i = client->operations.count; i-- > 0;)
        if (operation_is_abandoned(client->operations.items[i], now)) end_operation_at(client, i);
    pthread_mutex_unlock(&client->lock);
}

void registry_expire(ClientRegistry *registry) {
    int64_t now = transport_clock();
    Client *idle[64];
    size_t idle_count = 0;
    pthread_mutex_lock(&registry->lock);
    for (uint32_t i = registry->clients.count; i-- > 0;) {
        Client *client = registry->clients.items[i];
        end_abandoned_operations(client, now);
        if (idle_count < FS_COUNT_OF(idle) && registry->idle_seconds > 0 && client->references == 1 &&
            now - client->last_used > registry->idle_seconds)
            idle[idle_count++] = unlist_at(registry, i);
    }
    pthread_mutex_unlock(&registry->lock);
    while (idle_count > 0) drop_reference(idle[--idle_count]);
}

void registry_clear(ClientRegistry *registry) {
    pthread_mutex_lock(&registry->lock);
    registry->closed = true;
    while (registry->clients.count > 0) drop_reference(unlist_at(registry, 0));
    arena_free(&registry->arena);
    pthread_mutex_unlock(&registry->lock);
}

static Operation *live_operation(Client *client, const char *id) {
    LIST_EACH (operation, client->operations)
        if (strcmp(operation_id(*operation), id) == 0) return *operation;
    return NULL;
}

static FsStatus refuse_ended(Client *client, const char *id, FsError *err) {
    for (uint64_t i = 0; i < FS_MIN(client->ended_count, (uint64_t)ENDED_OPERATIONS_REMEMBERED); i++)
        if (memcmp(client->ended_ids[i], id, UUID_TEXT_BYTES) == 0)
            return fs_fail(err, "INVALID_HANDLE.OPERATION_ABANDONED", "The operation %s has already ended.", id);
    return FS_OK;
}

FsStatus client_add_operation(Client *client, Operation *operation, FsError *err) {
    const char *id = operation_id(operation);
    pthread_mutex_lock(&client->lock);
    FsStatus status = refuse_ended(client, id, err);
    if (client->closed)
        status = fs_fail(err, "INVALID_HANDLE.SESSION_CLOSED", "The session %s was closed.", client->id);
    else if (live_operation(client, id))
        status = fs_fail(err, "INVALID_HANDLE.OPERATION_ALREADY_EXISTS", "The operation %s already exists.", id);
    if (status == FS_OK) list_push(&client->arena, &client->operations, operation_retain(operation));
    pthread_mutex_unlock(&client->lock);
    return status;
}

FsStatus client_find_operation(Client *client, ProtoBytes id_bytes, Operation **out, FsError *err) {
    char id[UUID_TEXT_BYTES];
    FS_TRY(uuid_from_proto(id_bytes, id, err));
    pthread_mutex_lock(&client->lock);
    *out = live_operation(client, id);
    if (*out)
        operation_retain(*out);
    else if (refuse_ended(client, id, err) == FS_OK)
        error_set(err, "INVALID_HANDLE.OPERATION_NOT_FOUND", "The operation %s was not found.", id);
    pthread_mutex_unlock(&client->lock);
    return *out ? FS_OK : FS_FAILED;
}

void client_end_operation(Client *client, Operation *operation) {
    pthread_mutex_lock(&client->lock);
    for (uint32_t i = client->operations.count; i-- > 0;)
        if (client->operations.items[i] == operation) end_operation_at(client, i);
    pthread_mutex_unlock(&client->lock);
}

static bool is_named_by(const Operation *operation, const Pb__InterruptRequest *request) {
    switch (request->interrupt_case) {
    case PB__INTERRUPT_REQUEST__INTERRUPT_OPERATION_TAG:
        return operation_has_tag(operation, from_proto(request->operation_tag));
    case PB__INTERRUPT_REQUEST__INTERRUPT_OPERATION_ID:
        return bytes_equal(bytes_of(operation_id(operation)), from_proto(request->operation_id));
    default: return request->interrupt_type == PB__INTERRUPT_REQUEST__INTERRUPT_TYPE__INTERRUPT_TYPE_ALL;
    }
}

NameList client_interrupt(Client *client, Arena *arena, const Pb__InterruptRequest *request) {
    NameList ids = {0};
    pthread_mutex_lock(&client->lock);
    LIST_EACH (operation, client->operations)
        if (is_named_by(*operation, request) && operation_cancel(*operation))
            list_push(arena, &ids, arena_string(arena, bytes_of(operation_id(*operation))));
    pthread_mutex_unlock(&client->lock);
    return ids;
}
