/* ExecutePlan, and the calls that follow a running one. */
#include "connect/grpc.h"
#include "connect/service.h"
#include "connect/types.h"
#include "data/arrow_writer.h"
#include "data/time_zone.h"
#include "session/history.h"
#include "udf/python_scope.h"

/* The client is fastest with messages of tens of thousands of rows. */
enum { MESSAGE_ROWS = 64 << 10, MESSAGE_BYTES = 2 << 20 };

typedef struct ResultSender {
    Operation *operation;
    ArrowWriter *writer;
    Pb__ExecutePlanResponse response; /* carries the schema until it has been sent */
} ResultSender;

static FsStatus send_rows(ResultSender *sender, FsError *err) {
    Pb__ExecutePlanResponse__ArrowBatch batch = PB__EXECUTE_PLAN_RESPONSE__ARROW_BATCH__INIT;
    Bytes stream;
    batch.row_count = arrow_writer_row_count(sender->writer);
    FS_TRY(arrow_writer_flush(sender->writer, &stream, err));
    batch.data = to_proto(stream);

    Pb__ExecutePlanResponse response = sender->response;
    response.response_type_case = PB__EXECUTE_PLAN_RESPONSE__RESPONSE_TYPE_ARROW_BATCH;
    response.arrow_batch = &batch;
    sender->response.schema = NULL;
    return operation_emit(sender->operation, &response, err);
}

static FsStatus consume(void *context, Batch *batch, FsError *err) {
    ResultSender *sender = context;
    for (uint32_t row = 0; row < batch->row_count;) {
        FS_TRY(arrow_writer_append(sender->writer, batch, &row, err));
        if (arrow_writer_row_count(sender->writer) >= MESSAGE_ROWS ||
            arrow_writer_size(sender->writer) >= MESSAGE_BYTES)
            FS_TRY(send_rows(sender, err));
    }
    return FS_OK;
}

static FsStatus encode_observation(Arena *arena, Observation observation,
                                   Pb__ExecutePlanResponse__ObservedMetrics **out, FsError *err) {
    ExprList columns = observation.node->metrics->output;
    Pb__ExecutePlanResponse__ObservedMetrics *metrics = *out =
        proto_new(arena, &pb__execute_plan_response__observed_metrics__descriptor);
    metrics->name = proto_text(arena, observation.node->name);
    metrics->plan_id = (int64_t)observation.node->frame_tag - 1;
    metrics->keys = arena_array(arena, ProtoBytes, metrics->n_keys = columns.count);
    metrics->values = arena_array(arena, Pb__Expression__Literal *, metrics->n_values = columns.count);
    for (uint32_t i = 0; i < columns.count; i++) {
        metrics->keys[i] = proto_text(arena, columns.items[i]->name);
        FS_TRY(value_to_proto(arena, observation.row->columns[i], 0, &metrics->values[i], err));
    }
    return FS_OK;
}

FsStatus request_observe(Request *request, const Plan *plan, Pb__ExecutePlanResponse *response, FsError *err) {
    ObservationList observations;
    FS_TRY(query_observe(request->query, plan, &observations, err));
    response->observed_metrics =
        arena_array(request->arena, Pb__ExecutePlanResponse__ObservedMetrics *, observations.count);
    LIST_EACH (observation, observations)
        FS_TRY(encode_observation(request->arena, *observation,
                                  &response->observed_metrics[response->n_observed_metrics++], err));
    return FS_OK;
}

/* Adds the query's accumulator updates to the metrics of the response. */
static void report_accumulators(Request *request, Pb__ExecutePlanResponse *response) {
    Arena *arena = request->arena;
    size_t count;
    const Bytes *updates = query_accumulator_updates(request->query, &count);
    if (count == 0) return;
    Pb__ExecutePlanResponse__ObservedMetrics **all =
        arena_array(arena, Pb__ExecutePlanResponse__ObservedMetrics *, response->n_observed_metrics + 1);
    for (size_t i = 0; i < response->n_observed_metrics; i++) all[i] = response->observed_metrics[i];
    response->observed_metrics = all;
    Pb__ExecutePlanResponse__ObservedMetrics *metrics = all[response->n_observed_metrics++] =
        proto_new(arena, &pb__execute_plan_response__observed_metrics__descriptor);
    metrics->name = proto_text(arena, ACCUMULATOR_METRICS);
    metrics->values = arena_array(arena, Pb__Expression__Literal *, metrics->n_values = count);
    for (size_t i = 0; i < count; i++) {
        metrics->values[i] = proto_new(arena, &pb__expression__literal__descriptor);
        metrics->values[i]->literal_type_case = PB__EXPRESSION__LITERAL__LITERAL_TYPE_BINARY;
        metrics->values[i]->binary = to_proto(updates[i]);
    }
}

static FsStatus run_relation(Request *request, Operation *operation, const Pb__Relation *relation,
                             const Pb__ExecutePlanResponse *blank, FsError *err) {
    const Plan *plan;
    FS_TRY(request_analyze(request, relation, &plan, err));
    const Type *schema = plan_schema(request->arena, plan);
    Arena arena = arena_make(query_budget(request->query));
    const char *zone_name = time_zone_name(query_settings(request->query)->zone);
    /* Spark Connect sends a string's bytes as they are, where classic Spark decodes them leniently. */
    ResultSender sender = {
        operation, arrow_writer_new(&arena, schema, zone_name, query_settings(request->query)->classic), *blank};
    sender.response.schema = type_to_proto(request->arena, schema);

    FsStatus status = query_execute(request->query, plan, consume, &sender, err);
    /* An empty result needs a batch too. */
    if (status == FS_OK && (sender.response.schema || arrow_writer_row_count(sender.writer) > 0))
        status = send_rows(&sender, err);
    arena_free(&arena);
    FS_TRY(status);
    Pb__ExecutePlanResponse observed = *blank;
    FS_TRY(request_observe(request, plan, &observed, err));
    report_accumulators(request, &observed);
    return observed.n_observed_metrics > 0 ? operation_emit(operation, &observed, err) : FS_OK;
}

static FsStatus run_command(Request *request, Operation *operation, const Pb__Command *command,
                            Pb__ExecutePlanResponse response, FsError *err) {
    FS_TRY(command_run(request, command, &response, err));
    report_accumulators(request, &response);
    return response.response_type_case || response.n_observed_metrics ? operation_emit(operation, &response, err)
                                                                      : FS_OK;
}

static void cancel_operation(void *operation) { operation_cancel(operation); }

static FsStatus run_plan(Request *request, Operation *operation, const Pb__Plan *plan,
                         const Pb__ExecutePlanResponse *blank, FsError *err) {
    if (!plan) return fail_invalid_plan(err, "The request has no plan.");
    FS_TRY(request_begin_query(request, err));
    operation_set_query(operation, request->query);
    history_begin(request->query, cancel_operation, operation);
    if (plan->op_type_case == PB__PLAN__OP_TYPE_ROOT)
        FS_TRY(run_relation(request, operation, plan->root, blank, err));
    else if (plan->op_type_case == PB__PLAN__OP_TYPE_COMMAND)
        FS_TRY(run_command(request, operation, plan->command, *blank, err));
    else
        return fs_unsupported(err, "A plan of the kind `%s`", proto_field_name(&plan->base, plan->op_type_case));

    /* A stream that cannot be reattached is complete when it ends, but some commands are read as one message. */
    if (plan->op_type_case == PB__PLAN__OP_TYPE_ROOT && !operation_is_reattachable(operation)) return FS_OK;
    Pb__ExecutePlanResponse last = *blank;
    proto_choose(request->arena, &last.base, PB__EXECUTE_PLAN_RESPONSE__RESPONSE_TYPE_RESULT_COMPLETE);
    return operation_emit(operation, &last, err);
}

/* Owns the call, and a reference to the others. */
typedef struct FirstStream {
    Client *client;
    Operation *operation;
    Call *call;
} FirstStream;

static void run_first_stream(void *argument) {
    const FirstStream *stream = argument;
    FsError error;
    if (operation_stream(stream->operation, stream->call, (Bytes){0}, &error) == FS_OK)
        grpc_succeed(stream->call, NULL, NULL);
    else
        error_send(stream->call, &stream->client->errors, &error);
    if (!operation_is_reattachable(stream->operation)) client_end_operation(stream->client, stream->operation);
    operation_release(stream->operation);
    client_release(stream->client);
}

/* The query can outlive its first stream, so that gets a thread of its own. */
static FsStatus start_first_stream(Request *request, Operation *operation, FsError *err) {
    FS_TRY(client_add_operation(request->client, operation, err));
    FirstStream stream = {client_retain(request->client), operation_retain(operation), request->call};
    if (request_threads_run(&request->service->threads, run_first_stream, &stream, sizeof(stream), err) != FS_OK) {
        client_end_operation(stream.client, operation);
        operation_release(operation);
        client_release(stream.client);
        return FS_FAILED;
    }
    request->call = NULL;
    return FS_OK;
}

FsStatus handle_execute_plan(Request *request, const void *message, void *response, FsError *err) {
    const Pb__ExecutePlanRequest *execute = message;
    Operation *operation;
    FS_TRY(operation_create(execute, response, &operation, err));
    FsStatus status = start_first_stream(request, operation, err);
    if (status == FS_OK) {
        status = run_plan(request, operation, execute->plan, response, err);
        if (request->query) history_finish(request->query, status == FS_OK ? NULL : err);
        operation_set_query(operation, NULL);
        operation_finish(operation, status == FS_OK ? NULL : err);
    }
    operation_release(operation);
    return status;
}

FsStatus handle_reattach_execute(Request *request, const void *message, void *response, FsError *err) {
    const Pb__ReattachExecuteRequest *reattach = message;
    Operation *operation;
    FS_TRY(client_find_operation(request->client, reattach->operation_id, &operation, err));
    FsStatus status = operation_is_reattachable(operation)
                          ? operation_stream(operation, request->call, from_proto(reattach->last_response_id), err)
                          : fs_fail(err, "INVALID_CURSOR.NOT_REATTACHABLE", "The operation is not reattachable.");
    operation_release(operation);
    return status;
}

FsStatus handle_release_execute(Request *request, const void *message, void *response, FsError *err) {
    const Pb__ReleaseExecuteRequest *release = message;
    Operation *operation;
    /* Releases are sent in the background, and may come after the one that ended the operation. */
    if (client_find_operation(request->client, release->operation_id, &operation, err) != FS_OK) return FS_OK;
    if (release->release_case == PB__RELEASE_EXECUTE_REQUEST__RELEASE_RELEASE_UNTIL)
        operation_forget_until(operation, from_proto(release->release_until->response_id));
    else
        client_end_operation(request->client, operation);
    operation_release(operation);

    Pb__ReleaseExecuteResponse *released = response;
    released->_operation_id_case = PB__RELEASE_EXECUTE_RESPONSE___OPERATION_ID_OPERATION_ID;
    released->operation_id = release->operation_id;
    return FS_OK;
}

FsStatus handle_interrupt(Request *request, const void *message, void *response, FsError *err) {
    NameList ids = client_interrupt(request->client, request->arena, message);
    Pb__InterruptResponse *interrupted = response;
    interrupted->interrupted_ids = arena_array(request->arena, ProtoBytes, ids.count);
    LIST_EACH (id, ids) interrupted->interrupted_ids[interrupted->n_interrupted_ids++] = to_proto(bytes_of(*id));
    return FS_OK;
}
