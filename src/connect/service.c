#include "connect/service.h"

#include <unistd.h>

#include "connect/grpc.h"

#define MAX_UPLOAD_BYTES ((size_t)3 << 29)
/* Decoding can multiply a message's size by a hundred. */
#define MAX_DECODED_BYTES ((size_t)2 << 30)

typedef enum MethodFlags {
    METHOD_NEEDS_NO_SESSION = 1, /* succeeds without effect if the session is unknown */
    METHOD_STREAMS_RESPONSES = 2,
    METHOD_TAKES_UPLOAD = 4,
} MethodFlags;

typedef struct Method {
    const char *path;
    Handler *handle;
    const ProtobufCMessageDescriptor *request, *response;
    unsigned flags;
} Method;

static FsStatus handle_release_session(Request *request, const void *message, void *response, FsError *err) {
    client_close(request->client);
    return FS_OK;
}

static FsStatus handle_fetch_error_details(Request *request, const void *message, void *response, FsError *err) {
    const Pb__FetchErrorDetailsRequest *fetch = message;
    error_log_fetch(&request->client->errors, request->arena, from_proto(fetch->error_id), response);
    return FS_OK;
}

static FsStatus refuse_clone_session(Request *request, const void *message, void *response, FsError *err) {
    return fs_unsupported(err, "The `CloneSession` call");
}

static FsStatus refuse_get_status(Request *request, const void *message, void *response, FsError *err) {
    return fs_unsupported(err, "The `GetStatus` call");
}

#define SPARK "/spark.connect.SparkConnectService/"

static const Method methods[] = {
    {"/firesteel.Launcher/Pin", handle_pin, &pb__pin_request__descriptor, &pb__pin_response__descriptor},
    {SPARK "ExecutePlan", handle_execute_plan, &pb__execute_plan_request__descriptor,
     &pb__execute_plan_response__descriptor, METHOD_STREAMS_RESPONSES},
    {SPARK "ReattachExecute", handle_reattach_execute, &pb__reattach_execute_request__descriptor,
     &pb__execute_plan_response__descriptor, METHOD_STREAMS_RESPONSES},
    {SPARK "ReleaseExecute", handle_release_execute, &pb__release_execute_request__descriptor,
     &pb__release_execute_response__descriptor, METHOD_NEEDS_NO_SESSION},
    {SPARK "AnalyzePlan", handle_analyze_plan, &pb__analyze_plan_request__descriptor,
     &pb__analyze_plan_response__descriptor},
    {SPARK "Config", handle_config, &pb__config_request__descriptor, &pb__config_response__descriptor},
    {SPARK "Interrupt", handle_interrupt, &pb__interrupt_request__descriptor, &pb__interrupt_response__descriptor},
    {SPARK "AddArtifacts", handle_add_artifacts, &pb__add_artifacts_request__descriptor,
     &pb__add_artifacts_response__descriptor, METHOD_TAKES_UPLOAD},
    {SPARK "ArtifactStatus", handle_artifact_status, &pb__artifact_statuses_request__descriptor,
     &pb__artifact_statuses_response__descriptor},
    {SPARK "FetchErrorDetails", handle_fetch_error_details, &pb__fetch_error_details_request__descriptor,
     &pb__fetch_error_details_response__descriptor, METHOD_NEEDS_NO_SESSION},
    {SPARK "ReleaseSession", handle_release_session, &pb__release_session_request__descriptor,
     &pb__release_session_response__descriptor, METHOD_NEEDS_NO_SESSION},
    {SPARK "CloneSession", refuse_clone_session, &pb__clone_session_request__descriptor,
     &pb__clone_session_response__descriptor},
    {SPARK "GetStatus", refuse_get_status, &pb__get_status_request__descriptor, &pb__get_status_response__descriptor},
};

static Route find_route(Bytes path) {
    for (const Method *method = methods; method < methods + FS_COUNT_OF(methods); method++)
        if (bytes_equal(path, bytes_of(method->path)))
            return (Route){method, method->flags & METHOD_TAKES_UPLOAD ? MAX_UPLOAD_BYTES
                                                                       : GRPC_PREFIX_BYTES + GRPC_MAX_MESSAGE_BYTES};
    return (Route){0};
}

/* Every request names its session in fields of the same names. */
static ClientKey client_key(const ProtobufCMessage *message) {
    const Pb__UserContext *user = *(Pb__UserContext **)proto_field(message, "user_context");
    const ProtoBytes *seen_id = proto_field(message, "client_observed_server_side_session_id");
    return (ClientKey){.id = *(ProtoBytes *)proto_field(message, "session_id"),
                       .user = user ? user->user_id : (ProtoBytes){0},
                       .server_side_id = seen_id ? *seen_id : (ProtoBytes){0}};
}

static FsStatus run_method(Request *request, const Method *method, ProtobufCMessage *response, FsError *err) {
    Bytes first;
    ProtobufCMessage *message;
    FS_TRY(grpc_take_message(&request->remaining, &first, err));
    FS_TRY(proto_unpack(request->arena, method->request, first, (void *)&message, err));

    ClientKey key = client_key(message);
    bool create = !(method->flags & METHOD_NEEDS_NO_SESSION);
    FS_TRY(registry_find(&request->service->registry, key, create, &request->client, err));
    ProtoBytes *id = proto_field(response, "session_id"), *server_id = proto_field(response, "server_side_session_id");
    if (id) *id = key.id;
    if (server_id && request->client) *server_id = to_proto(bytes_of(request->client->server_side_id));
    return request->client ? method->handle(request, message, response, err) : FS_OK;
}

typedef struct Dispatched {
    Service *service;
    const Method *method;
    Call *call;
} Dispatched;

static void answer(void *argument) {
    const Dispatched *dispatched = argument;
    const Method *method = dispatched->method;
    MemoryBudget budget = {.limit_bytes = MAX_DECODED_BYTES};
    Arena arena = arena_make(&budget);
    Request request = {dispatched->service, dispatched->call, &arena, call_body(dispatched->call)};
    ProtobufCMessage *response = proto_new(&arena, method->response);

    FsError error;
    FsStatus status = run_method(&request, method, response, &error);
    if (request.call) {
        /* The response may point into the query, so it is sent first; and the client need not wait for the rest. */
        if (request.query) call_watch(request.call, NULL, NULL);
        if (status == FS_OK)
            grpc_succeed(request.call, &arena, method->flags & METHOD_STREAMS_RESPONSES ? NULL : response);
        else
            error_send(request.call, request.client ? &request.client->errors : NULL, &error);
    }
    if (request.query) query_end(request.query);
    if (request.client) client_release(request.client);
    arena_free(&arena);
}

static bool dispatch(void *context, const void *target, Call *call) {
    Dispatched dispatched = {context, target, call};
    FsError error;
    return request_threads_run(&dispatched.service->threads, answer, &dispatched, sizeof(dispatched), &error) == FS_OK;
}

Router service_router(Service *service, const char *token) { return (Router){token, find_route, dispatch, service}; }

static void cancel_query(void *query, CallLoss loss) { query_cancel(query); }

FsStatus request_begin_query(Request *request, FsError *err) {
    /* If the folder has been removed, relative paths stay where they were. */
    const char *directory = request->service->working_directory;
    if (directory) (void)!chdir(directory);

    Query *query;
    FS_TRY(query_begin(request->client->session, &query, err));
    request->query = query;
    if (request->call) call_watch(request->call, cancel_query, query);
    return FS_OK;
}

Decoder request_decoder(const Request *request) {
    return decoder_make(query_arena(request->query), query_settings(request->query), &request->client->artifacts);
}

FsStatus request_analyze(Request *request, const Pb__Relation *relation, const Plan **out, FsError *err) {
    Decoder decoder = request_decoder(request);
    Plan *unresolved;
    FS_TRY(decode_plan(&decoder, relation, &unresolved, err));
    return query_analyze(request->query, unresolved, out, err);
}
