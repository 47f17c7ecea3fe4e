#include "udf/python_caller.h"

#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "data/arrow_writer.h"
#include "data/builder.h"
#include "data/time_zone.h"
#include "text/type_text.h"
#include "udf/python_scope.h"

struct PythonCaller {
    const PythonCode *code;
    const Expr *call;
    const Type *argument_schema, *result_schema;
    ArrowWriter *arguments;
    Arena *scratch;
    Channel channel;
    PythonWorker *worker; /* while it owes a reply */
};

static const Type *argument_schema(Arena *arena, const Expr *call) {
    Field *fields = arena_array(arena, Field, call->args.count);
    for (uint32_t i = 0; i < call->args.count; i++)
        fields[i] = (Field){arena_printf(arena, "_%u", i), call->args.items[i]->type, call->args.items[i]->nullable};
    return type_struct(arena, fields, call->args.count);
}

static json_t *names_to_json(NameList names) {
    json_t *array = json_array();
    LIST_EACH (name, names) json_array_append_new(array, *name ? json_string(*name) : json_null());
    return array;
}

static void describe_session(Arena *arena, PythonScope *scope, json_t *description, const char **home) {
    static const char *const settings[][2] = {{"batch_rows", "spark.sql.execution.arrow.maxRecordsPerBatch"},
                                              {"casts_safely", "spark.sql.execution.pandas.convertToArrowArraySafely"}};
    for (size_t i = 0; i < FS_COUNT_OF(settings); i++)
        json_object_set_new(description, settings[i][0], json_string(config_get(scope->config, arena, settings[i][1])));
    pthread_mutex_lock(&scope->files->lock);
    *home = scope->files->folder ? scope->files->folder : "";
    json_object_set_new(description, "artifacts", names_to_json(scope->files->names));
    pthread_mutex_unlock(&scope->files->lock);
    json_object_set_new(description, "home", json_string(*home));
}

static FsStatus describe(Arena *arena, const PythonCaller *caller, PythonCode *code, FsError *err) {
    const Expr *call = caller->call;
    const PythonFunction *function = call->python;
    char directory[PATH_MAX];
    json_t *description = json_pack(
        "{s:s, s:s, s:s, s:s, s:i, s:s, s:o, s:s?, s:b, s:o?}", "zone", time_zone_default_name(), "session_zone",
        time_zone_name(call->python_settings->zone), "result", type_to_json(arena, call->type), "python_version",
        function->python_version, "eval_type", function->eval_type, "arguments",
        type_to_json(arena, caller->argument_schema), "keywords", names_to_json(function->keywords), "roles",
        function->roles, "binary_as_bytes", call->python_settings->binary_as_bytes, "directory",
        json_string(getcwd(directory, sizeof(directory))));
    describe_session(arena, caller->channel.query->python, description, &code->home);
    char *text = json_dumps(description, JSON_COMPACT);
    json_decref(description);
    if (!text)
        return fs_fail(err, "PYTHON_EXCEPTION", "The description of the function `%s` is not UTF-8.", function->name);
    code->description = bytes_of(arena_printf(arena, "%s\n", text));
    free(text);
    return FS_OK;
}

static void let_go(PythonCaller *caller, bool reusable) {
    if (caller->worker) python_pool_give_back(caller->code->pool, caller->worker, reusable);
    caller->worker = NULL;
}

static void abandon(void *caller) { let_go(caller, false); }

PythonCaller *python_caller_clone(Arena *arena, const PythonCaller *caller) {
    const char *zone = time_zone_name(caller->call->python_settings->zone);
    PythonCaller *clone = arena_copy(arena, caller, sizeof(*caller));
    clone->arguments = arrow_writer_new(arena, caller->argument_schema, zone, true);
    clone->scratch = arena_child(arena);
    clone->worker = NULL;
    arena_defer(arena, abandon, clone);
    return clone;
}

FsStatus python_caller_open(Arena *arena, PythonPool *pool, const QueryContext *query, const Expr *call,
                            PythonCaller **out, FsError *err) {
    PythonCode *code = arena_copy(arena, &(PythonCode){pool, call->python}, sizeof(PythonCode));
    Field result = {"result", call->type, true};
    PythonCaller model = {code, call, argument_schema(arena, call),
                          type_struct(arena, arena_copy(arena, &result, sizeof(result)), 1), .channel.query = query};
    FS_TRY(describe(arena, &model, code, err));
    FS_TRY(python_pool_open(arena, code, err));
    *out = python_caller_clone(arena, &model);
    return FS_OK;
}

static FsStatus begin(PythonCaller *caller, FrameKind request, Bytes content, uint32_t morsel, FsError *err) {
    abandon(caller);
    FS_TRY(query_check_cancelled(caller->channel.query, err));
    FS_TRY(python_pool_take(caller->code, caller->scratch, &caller->channel, &caller->worker, err));
    return channel_send(&caller->channel, (FrameHeader){request, morsel, caller->code->id}, &content, 1, err);
}

static FsStatus receive(PythonCaller *caller, FrameKind *kind, Bytes *content, FsError *err) {
    arena_reset(caller->scratch);
    do {
        FS_TRY(channel_receive(&caller->channel, caller->scratch, kind, content, err));
        if (*kind == FRAME_UPDATES) FS_TRY(python_scope_add_update(caller->channel.query->python, *content, err));
    } while (*kind == FRAME_UPDATES);
    if (*kind != FRAME_ERROR) return FS_OK;
    let_go(caller, true);
    return fs_fail(err, "PYTHON_EXCEPTION", "%.*s", (int)content->size, content->data);
}

static FsStatus exchange(PythonCaller *caller, FrameKind request, Bytes content, uint32_t morsel, Bytes *reply,
                         FsError *err) {
    FrameKind kind;
    FS_TRY(begin(caller, request, content, morsel, err));
    FS_TRY(receive(caller, &kind, reply, err));
    let_go(caller, kind == FRAME_RESULT);
    return FS_OK;
}

/* As many rows from `*row` on as make one message. */
static FsStatus encode(PythonCaller *caller, Batch *args, uint32_t *row, Bytes *out, FsError *err) {
    FS_TRY(arrow_writer_append(caller->arguments, args, row, err));
    return arrow_writer_flush(caller->arguments, out, err);
}

static FsStatus fail_wrong_rows(FsError *err) {
    return fs_fail(err, "PYTHON_EXCEPTION", "A Python worker returned the wrong type or number of rows.");
}

static FsStatus decode(Arena *arena, Bytes reply, const Type *schema, ArrowTable *rows, FsError *err) {
    FS_TRY(arrow_read(arena, reply, schema, rows, err));
    if (!type_equal(rows->schema, schema)) return fail_wrong_rows(err);
    /* Copies of a vector borrow its type, which must therefore outlive `arena`. */
    rows->schema = schema;
    LIST_EACH (batch, rows->batches)
        for (uint32_t i = 0; i < schema->field_count; i++)
            (*batch)->columns[i] = vector_retype(arena, (*batch)->columns[i], schema->fields[i].type);
    return FS_OK;
}

FsStatus python_caller_compile(PythonCaller *caller, Bytes *out, FsError *err) {
    return exchange(caller, FRAME_COMPILE, bytes_of(""), 0, out, err);
}

FsStatus python_caller_analyze(PythonCaller *caller, Batch *args, Bytes *out, FsError *err) {
    FS_TRY(encode(caller, args, &(uint32_t){0}, out, err));
    return exchange(caller, FRAME_ANALYZE, *out, 0, out, err);
}

static FsStatus run_rows(PythonCaller *caller, Batch *args, uint32_t *row, uint32_t morsel, ArrowTable *results,
                         FsError *err) {
    uint32_t first_row = *row, batch_count = results->batches.count;
    Bytes arguments, reply;
    FS_TRY(encode(caller, args, row, &arguments, err));
    FS_TRY(exchange(caller, FRAME_CALL, arguments, morsel, &reply, err));
    FS_TRY(decode(args->arena, reply, caller->result_schema, results, err));
    if (results->batches.count != batch_count + 1 || results->batches.items[batch_count]->row_count != *row - first_row)
        return fail_wrong_rows(err);
    return FS_OK;
}

FsStatus python_caller_run(PythonCaller *caller, Batch *args, uint32_t morsel, const Vector **out, FsError *err) {
    ArrowTable results = {0};
    for (uint32_t row = 0; row < args->row_count;) FS_TRY(run_rows(caller, args, &row, morsel, &results, err));
    if (results.batches.count == 1) {
        *out = results.batches.items[0]->columns[0];
        return FS_OK;
    }
    VectorBuilder *whole = builder_new(args->arena, caller->call->type);
    LIST_EACH (part, results.batches)
        FS_TRY(builder_append_range(whole, (*part)->columns[0], 0, (*part)->row_count, err));
    *out = &whole->vector;
    return FS_OK;
}

FsStatus python_partition_start(PythonCaller *caller, uint32_t morsel, uint32_t input_partition,
                                bool (*is_wanted)(const void *), const void *context, FsError *err) {
    caller->channel.is_wanted = is_wanted;
    caller->channel.context = context;
    return begin(caller, FRAME_START, (Bytes){(const char *)&input_partition, sizeof(input_partition)}, morsel, err);
}

FsStatus python_partition_wait(PythonCaller *caller, const Type *schema, FrameKind *kind, ArrowTable *rows,
                               FsError *err) {
    Bytes reply;
    *rows = (ArrowTable){0};
    FS_TRY(channel_check_wanted(&caller->channel, err));
    FS_TRY(receive(caller, kind, &reply, err));
    if (*kind == FRAME_DONE) let_go(caller, true);
    return *kind == FRAME_DONE || *kind == FRAME_WANT ? FS_OK : decode(caller->scratch, reply, schema, rows, err);
}

FsStatus python_partition_feed(PythonCaller *caller, Batch *args, uint32_t *row, FsError *err) {
    Bytes content = bytes_of("");
    if (args) FS_TRY(encode(caller, args, row, &content, err));
    return channel_send(&caller->channel, (FrameHeader){FRAME_CALL}, &content, 1, err);
}
