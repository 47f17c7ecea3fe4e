#include "connect/errors.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "connect/grpc.h"

/* The message travels twice, once percent-encoded, and gRPC clients reject trailers of more than 8 KiB. */
enum { TRAILER_MESSAGE_BYTES = 1024 };

typedef struct LoggedError {
    char id[UUID_TEXT_BYTES];
    FsError error;
} LoggedError;

void error_log_init(ErrorLog *log) { *log = (ErrorLog){.lock = PTHREAD_MUTEX_INITIALIZER}; }

void error_log_destroy(ErrorLog *log) {
    for (size_t i = 0; i < ERROR_LOG_ENTRIES; i++) free(log->entries[i]);
    pthread_mutex_destroy(&log->lock);
}

static bool error_log_add(ErrorLog *log, const FsError *error, char id[UUID_TEXT_BYTES]) {
    LoggedError *entry = malloc(sizeof(LoggedError));
    if (!entry) return false;
    uuid_generate(id);
    memcpy(entry->id, id, UUID_TEXT_BYTES);
    entry->error = *error;
    pthread_mutex_lock(&log->lock);
    LoggedError **slot = &log->entries[log->added_count++ % ERROR_LOG_ENTRIES];
    free(*slot);
    *slot = entry;
    pthread_mutex_unlock(&log->lock);
    return true;
}

static bool has_sql_state(const FsError *error) { return error->sql_state && error->sql_state[0]; }

static void describe(Arena *arena, const FsError *error, Pb__FetchErrorDetailsResponse *response) {
    Pb__FetchErrorDetailsResponse__Error *root = proto_new(arena, &pb__fetch_error_details_response__error__descriptor);
    ProtoBytes class_name = proto_text(arena, exception_java_name(error->exception));
    root->message = proto_text(arena, error_text(arena, error));
    root->error_type_hierarchy = arena_copy(arena, &class_name, sizeof(class_name));
    root->n_error_type_hierarchy = 1;
    response->errors = arena_copy(arena, (void *)&root, sizeof(void *));
    response->n_errors = 1;
    response->_root_error_idx_case = PB__FETCH_ERROR_DETAILS_RESPONSE___ROOT_ERROR_IDX_ROOT_ERROR_IDX;
}

void error_log_fetch(ErrorLog *log, Arena *arena, Bytes id, Pb__FetchErrorDetailsResponse *response) {
    pthread_mutex_lock(&log->lock);
    for (size_t i = 0; i < ERROR_LOG_ENTRIES; i++) {
        const LoggedError *entry = log->entries[i];
        if (entry && bytes_equal(bytes_of(entry->id), id))
            describe(arena, arena_copy(arena, &entry->error, sizeof(FsError)), response);
    }
    pthread_mutex_unlock(&log->lock);
}

static void add_metadata(Arena *arena, Pb__ErrorInfo *info, const char *key, const char *value) {
    Pb__ErrorInfo__MetadataEntry *entry = proto_new(arena, &pb__error_info__metadata_entry__descriptor);
    entry->key = proto_text(arena, key);
    entry->value = proto_text(arena, value);
    info->metadata[info->n_metadata++] = entry;
}

/* A packed google.rpc.Status. */
static Bytes status_details(Arena *arena, const FsError *error, Bytes message, const char *error_id) {
    const char *class_name = exception_java_name(error->exception);
    Pb__ErrorInfo__MetadataEntry *metadata[5];
    Pb__ErrorInfo info = PB__ERROR_INFO__INIT;
    info.reason = proto_text(arena, class_name);
    info.domain = proto_text(arena, "org.apache.spark");
    info.metadata = metadata;
    add_metadata(arena, &info, "classes", arena_printf(arena, "[\"%s\"]", class_name));
    add_metadata(arena, &info, "errorClass", error->condition);
    add_metadata(arena, &info, "messageParameters", "{}");
    if (has_sql_state(error)) add_metadata(arena, &info, "sqlState", error->sql_state);
    if (error_id) add_metadata(arena, &info, "errorId", error_id);

    Pb__Any detail = PB__ANY__INIT, *details = &detail;
    detail.type_url = proto_text(arena, "type.googleapis.com/google.rpc.ErrorInfo");
    detail.value = to_proto(proto_pack(arena, &info.base));
    Pb__Status status = PB__STATUS__INIT;
    status.code = GRPC_INTERNAL;
    status.message = to_proto(message);
    status.details = &details;
    status.n_details = 1;
    return proto_pack(arena, &status.base);
}

void error_send(Call *call, ErrorLog *log, const FsError *error) {
    Arena arena = arena_make(NULL);
    Bytes whole = utf8_repair(&arena, bytes_of(error_text(&arena, error)));
    Bytes message = utf8_cut(whole, TRAILER_MESSAGE_BYTES);
    char id[UUID_TEXT_BYTES];
    bool logged = message.size < whole.size && log && error_log_add(log, error, id);
    grpc_fail(call, &arena, GRPC_INTERNAL, message, status_details(&arena, error, message, logged ? id : NULL));
    arena_free(&arena);
}
