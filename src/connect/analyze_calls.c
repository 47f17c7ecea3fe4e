/* AnalyzePlan, and the launcher's Pin. */
#include "base/utf8.h"
#include "connect/service.h"
#include "connect/types.h"
#include "text/type_text.h"

typedef Pb__AnalyzePlanRequest Question;

static FsStatus analyze(Request *request, const Pb__Plan *plan, const Plan **out, FsError *err) {
    if (plan && plan->op_type_case != PB__PLAN__OP_TYPE_ROOT)
        return fs_unsupported(err, "Analysing a plan of the kind `%s`",
                              proto_field_name(&plan->base, plan->op_type_case));
    return request_analyze(request, plan ? plan->root : NULL, out, err);
}

static FsStatus analyze_schema(Request *request, const Pb__Plan *plan, const Type **out, FsError *err) {
    const Plan *analyzed;
    FS_TRY(analyze(request, plan, &analyzed, err));
    *out = plan_schema(request->arena, analyzed);
    return FS_OK;
}

static FsStatus answer_schema(Request *request, const Question *question, void *result, FsError *err) {
    const Type *schema;
    FS_TRY(analyze_schema(request, question->schema->plan, &schema, err));
    ((Pb__AnalyzePlanResponse__Schema *)result)->schema = type_to_proto(request->arena, schema);
    return FS_OK;
}

static FsStatus answer_tree_string(Request *request, const Question *question, void *result, FsError *err) {
    const Type *schema;
    FS_TRY(analyze_schema(request, question->tree_string->plan, &schema, err));
    const char *tree = type_to_tree(request->arena, schema, FS_MAX(question->tree_string->level, 0));
    ((Pb__AnalyzePlanResponse__TreeString *)result)->tree_string = proto_text(request->arena, tree);
    return FS_OK;
}

static ExplainMode explain_mode(Pb__AnalyzePlanRequest__Explain__ExplainMode mode) {
    switch (mode) {
    case PB__ANALYZE_PLAN_REQUEST__EXPLAIN__EXPLAIN_MODE__EXPLAIN_MODE_EXTENDED: return EXPLAIN_EXTENDED;
    case PB__ANALYZE_PLAN_REQUEST__EXPLAIN__EXPLAIN_MODE__EXPLAIN_MODE_COST: return EXPLAIN_COST;
    case PB__ANALYZE_PLAN_REQUEST__EXPLAIN__EXPLAIN_MODE__EXPLAIN_MODE_FORMATTED: return EXPLAIN_FORMATTED;
    default: return EXPLAIN_SIMPLE; /* also for `codegen`, since no code is generated */
    }
}

static FsStatus answer_explain(Request *request, const Question *question, void *result, FsError *err) {
    const Plan *plan;
    const char *text;
    FS_TRY(analyze(request, question->explain->plan, &plan, err));
    FS_TRY(query_explain(request->query, plan, explain_mode(question->explain->explain_mode), &text, err));
    ((Pb__AnalyzePlanResponse__Explain *)result)->explain_string = proto_text(request->arena, text);
    return FS_OK;
}

static FsStatus answer_is_local(Request *request, const Question *question, void *result, FsError *err) {
    const Plan *plan;
    FS_TRY(analyze(request, question->is_local->plan, &plan, err));
    ((Pb__AnalyzePlanResponse__IsLocal *)result)->is_local = plan->kind == PLAN_VALUES;
    return FS_OK;
}

/* A streaming plan is refused, so one that passes is not. */
static FsStatus answer_is_streaming(Request *request, const Question *question, void *result, FsError *err) {
    const Plan *plan;
    return analyze(request, question->is_streaming->plan, &plan, err);
}

static FsStatus answer_spark_version(Request *request, const Question *question, void *result, FsError *err) {
    ((Pb__AnalyzePlanResponse__SparkVersion *)result)->version = proto_text(request->arena, SPARK_VERSION);
    return FS_OK;
}

static FsStatus answer_ddl_parse(Request *request, const Question *question, void *result, FsError *err) {
    const Type *type;
    FS_TRY(type_parse_ddl(request->arena, from_proto(question->ddl_parse->ddl_string), query_settings(request->query),
                          &type, err));
    ((Pb__AnalyzePlanResponse__DDLParse *)result)->parsed = type_to_proto(request->arena, type);
    return FS_OK;
}

static FsStatus answer_json_to_ddl(Request *request, const Question *question, void *result, FsError *err) {
    const Type *type;
    FS_TRY(type_parse_json(request->arena, from_proto(question->json_to_ddl->json_string), &type, err));
    if (type->kind != TYPE_STRUCT) return fail_invalid_plan(err, "Only a struct type has a DDL form.");
    ((Pb__AnalyzePlanResponse__JsonToDDL *)result)->ddl_string =
        proto_text(request->arena, type_to_ddl(request->arena, type));
    return FS_OK;
}

/* A question and its result are fields of the same name. */
static const struct {
    const char *name;
    FsStatus (*answer)(Request *request, const Question *question, void *result, FsError *err);
} answers[] = {
    {"schema", answer_schema},       {"tree_string", answer_tree_string},   {"explain", answer_explain},
    {"is_local", answer_is_local},   {"is_streaming", answer_is_streaming}, {"spark_version", answer_spark_version},
    {"ddl_parse", answer_ddl_parse}, {"json_to_ddl", answer_json_to_ddl},
};

FsStatus handle_analyze_plan(Request *request, const void *message, void *response, FsError *err) {
    const Question *question = message;
    const char *name = proto_field_name(&question->base, question->analyze_case);
    for (size_t i = 0; i < FS_COUNT_OF(answers); i++) {
        if (strcmp(answers[i].name, name) != 0) continue;
        FS_TRY(request_begin_query(request, err));
        unsigned number =
            protobuf_c_message_descriptor_get_field_by_name(&pb__analyze_plan_response__descriptor, name)->id;
        return answers[i].answer(request, question, proto_choose(request->arena, response, number), err);
    }
    return fs_unsupported(err, "The `%s` request", name);
}

FsStatus handle_pin(Request *request, const void *message, void *response, FsError *err) {
    const Pb__PinRequest *pin = message;
    for (size_t i = 0; i < pin->n_released; i++)
        session_unpin(request->client->session, arena_string(request->arena, from_proto(pin->released[i])));

    const Plan *plan;
    const char *handle;
    FS_TRY(request_begin_query(request, err));
    FS_TRY(request_analyze(request, pin->relation, &plan, err));
    FS_TRY(query_pin(request->query, plan, &handle, err));

    TextBuffer names = text_make(request->arena);
    LIST_EACH (column, plan->output) text_append(&names, (Bytes){(*column)->name, strlen((*column)->name) + 1});
    Pb__PinResponse *pinned = response;
    pinned->handle = proto_text(request->arena, handle);
    pinned->column_names = to_proto(utf8_repair(request->arena, text_bytes(&names)));
    return FS_OK;
}
