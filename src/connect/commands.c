/* The commands that ExecutePlan carries. */
#include "connect/service.h"
#include "data/arrow_writer.h"
#include "data/time_zone.h"
#include "sql/sql.h"

/* The rows of a PLAN_VALUES as a relation that the client can send back. */
static FsStatus encode_rows(Request *request, const Plan *plan, Pb__Relation *relation, FsError *err) {
    Arena *arena = request->arena;
    const Type *schema = plan_schema(arena, plan);
    ArrowWriter *writer = arrow_writer_new(arena, schema, time_zone_name(query_settings(request->query)->zone), true);
    LIST_EACH (batch, plan->values.batches)
        for (uint32_t row = 0; row < (*batch)->row_count;) FS_TRY(arrow_writer_append(writer, *batch, &row, err));
    Bytes stream;
    FS_TRY(arrow_writer_flush(writer, &stream, err));
    Pb__LocalRelation *local = proto_choose(arena, &relation->base, PB__RELATION__REL_TYPE_LOCAL_RELATION);
    local->_data_case = PB__LOCAL_RELATION___DATA_DATA;
    local->data = to_proto(stream);
    return FS_OK;
}

static FsStatus return_rows(Request *request, const Plan *plan, Pb__ExecutePlanResponse *response, FsError *err) {
    Pb__ExecutePlanResponse__SqlCommandResult *result =
        proto_choose(request->arena, &response->base, PB__EXECUTE_PLAN_RESPONSE__RESPONSE_TYPE_SQL_COMMAND_RESULT);
    result->relation = arena_copy(request->arena, &(Pb__Relation)PB__RELATION__INIT, sizeof(Pb__Relation));
    return encode_rows(request, plan, result->relation, err);
}

static FsStatus merge(Request *request, const Pb__MergeIntoTableCommand *command, Pb__ExecutePlanResponse *response,
                      FsError *err) {
    const Plan *counts;
    FS_TRY(request_merge(request, command, &counts, err));
    return return_rows(request, counts, response, err);
}

/* The client expects errors now, and a command runs now. For a query no relation goes back, so the client sends the
 * text again with each use of the frame. */
static FsStatus run_sql(Request *request, const Pb__SqlCommand *command, Pb__ExecutePlanResponse *response,
                        FsError *err) {
    const Plan *plan;
    FS_TRY(request_analyze(request, command->input, &plan, err));
    return query_ran_command(request->query) ? return_rows(request, plan, response, err) : FS_OK;
}

static FsStatus create_view(Request *request, const Pb__CreateDataFrameViewCommand *command, FsError *err) {
    SqlContext context = {request->arena, query_settings(request->query), .err = err};
    NameList parts = {0};
    if (sql_parse_name(&context, from_proto(command->name), &parts) != FS_OK || parts.count > 2)
        return fs_fail(err, "_LEGACY_ERROR_TEMP_1321", "Invalid view name: %.*s.",
                       PROTO_PRINTF_ARGUMENTS(command->name));
    const Plan *plan;
    FS_TRY(request_analyze(request, command->input, &plan, err));
    return query_create_view(request->query, plan, parts.items[parts.count - 1], command->is_global, command->replace,
                             err);
}

static FsStatus remove_cached(Request *request, const Pb__RemoveCachedRemoteRelationCommand *command, FsError *err) {
    if (!command->relation) return fail_invalid_plan(err, "The command names no relation.");
    session_unpin(request->client->session, arena_string(request->arena, from_proto(command->relation->relation_id)));
    return FS_OK;
}

/* Also one that is not `eager`, or that asks for reliable storage: rows are kept now, and in memory. */
static FsStatus checkpoint(Request *request, const Pb__CheckpointCommand *command, Pb__ExecutePlanResponse *response,
                           FsError *err) {
    const Plan *plan;
    const char *handle;
    FS_TRY(request_analyze(request, command->relation, &plan, err));
    FS_TRY(query_checkpoint(request->query, plan, &handle, err));
    Pb__CheckpointCommandResult *result = proto_choose(
        request->arena, &response->base, PB__EXECUTE_PLAN_RESPONSE__RESPONSE_TYPE_CHECKPOINT_COMMAND_RESULT);
    result->relation = proto_new(request->arena, &pb__cached_remote_relation__descriptor);
    result->relation->relation_id = proto_text(request->arena, handle);
    return FS_OK;
}

static FsStatus register_function(Request *request, const Pb__CommonInlineUserDefinedFunction *udf, FsError *err) {
    Decoder decoder = request_decoder(request);
    const PythonFunction *function;
    FS_TRY(decode_python_function(&decoder, udf, &function, err));
    return query_register_function(request->query, function, err);
}

static FsStatus register_table_function(Request *request, const Pb__CommonInlineUserDefinedTableFunction *udtf,
                                        FsError *err) {
    Decoder decoder = request_decoder(request);
    const PythonFunction *function;
    FS_TRY(decode_table_function_alone(&decoder, udtf, &function, err));
    return query_register_function(request->query, function, err);
}

FsStatus command_run(Request *request, const Pb__Command *command, Pb__ExecutePlanResponse *response, FsError *err) {
    FS_TRY(proto_refuse_unknown_fields(&command->base, err));
    switch (command->command_type_case) {
    case PB__COMMAND__COMMAND_TYPE_SQL_COMMAND: return run_sql(request, command->sql_command, response, err);
    case PB__COMMAND__COMMAND_TYPE_CREATE_DATAFRAME_VIEW:
        return create_view(request, command->create_dataframe_view, err);
    case PB__COMMAND__COMMAND_TYPE_REMOVE_CACHED_REMOTE_RELATION_COMMAND:
        return remove_cached(request, command->remove_cached_remote_relation_command, err);
    case PB__COMMAND__COMMAND_TYPE_MERGE_INTO_TABLE_COMMAND:
        return merge(request, command->merge_into_table_command, response, err);
    case PB__COMMAND__COMMAND_TYPE_CHECKPOINT_COMMAND:
        return checkpoint(request, command->checkpoint_command, response, err);
    case PB__COMMAND__COMMAND_TYPE_REGISTER_FUNCTION:
        return register_function(request, command->register_function, err);
    case PB__COMMAND__COMMAND_TYPE_REGISTER_TABLE_FUNCTION:
        return register_table_function(request, command->register_table_function, err);
    case PB__COMMAND__COMMAND_TYPE_WRITE_OPERATION:
        return request_write(request, command->write_operation, response, err);
    case PB__COMMAND__COMMAND_TYPE_WRITE_OPERATION_V2:
        return request_write_to(request, command->write_operation_v2, response, err);
    default:
        return fs_unsupported(err, "The `%s` command", proto_field_name(&command->base, command->command_type_case));
    }
}
