/* AnalyzePlan, and the launcher's Pin. */
#include <stdlib.h>

#include "base/nesting.h"
#include "base/utf8.h"
#include "connect/service.h"
#include "connect/types.h"
#include "formats/source.h"
#include "plan/fingerprint.h"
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
    case PB__ANALYZE_PLAN_REQUEST__EXPLAIN__EXPLAIN_MODE__EXPLAIN_MODE_CODEGEN: return EXPLAIN_CODEGEN;
    default: return EXPLAIN_SIMPLE;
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
    ((Pb__AnalyzePlanResponse__IsLocal *)result)->is_local = plan->kind == PLAN_VALUES && !plan->values.is_stored;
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

static FsStatus list_input_files(const Plan *plan, ColumnMap *visited, NameList *uris, FsError *err) {
    if (node_note(visited, plan)) return FS_OK;
    node_note_put(visited, plan, plan);
    FS_TRY(nesting_check(0, err));
    if (plan->kind == PLAN_SCAN) source_list_files(visited->arena, plan->scan.source, uris);
    LIST_EACH (input, plan->inputs) FS_TRY(list_input_files(*input, visited, uris, err));
    return FS_OK;
}

static int compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static FsStatus answer_input_files(Request *request, const Question *question, void *result, FsError *err) {
    const Plan *plan;
    NameList uris = {0};
    ColumnMap visited = column_map_make(request->arena);
    FS_TRY(analyze(request, question->input_files->plan, &plan, err));
    FS_TRY(list_input_files(plan, &visited, &uris, err));
    if (uris.count > 1) qsort((void *)uris.items, uris.count, sizeof(*uris.items), compare_names);
    Pb__AnalyzePlanResponse__InputFiles *answer = result;
    answer->files = arena_array(request->arena, ProtoBytes, uris.count);
    for (uint32_t i = 0; i < uris.count; i++)
        if (i == 0 || strcmp(uris.items[i], uris.items[i - 1]) != 0)
            answer->files[answer->n_files++] = proto_text(request->arena, uris.items[i]);
    return FS_OK;
}

static FsStatus analyze_fingerprint(Request *request, const Pb__Plan *plan, Fingerprint *out, FsError *err) {
    const Plan *analyzed;
    FS_TRY(analyze(request, plan, &analyzed, err));
    return plan_fingerprint(fingerprinter_new(query_arena(request->query)), analyzed, out, err);
}

static FsStatus answer_same_semantics(Request *request, const Question *question, void *result, FsError *err) {
    Fingerprint target, other;
    FS_TRY(analyze_fingerprint(request, question->same_semantics->target_plan, &target, err));
    FS_TRY(analyze_fingerprint(request, question->same_semantics->other_plan, &other, err));
    ((Pb__AnalyzePlanResponse__SameSemantics *)result)->result = fingerprints_equal(target, other);
    return FS_OK;
}

static FsStatus answer_semantic_hash(Request *request, const Question *question, void *result, FsError *err) {
    Fingerprint fingerprint;
    FS_TRY(analyze_fingerprint(request, question->semantic_hash->plan, &fingerprint, err));
    ((Pb__AnalyzePlanResponse__SemanticHash *)result)->result = (int32_t)fingerprint.low;
    return FS_OK;
}

static FsStatus answer_persist(Request *request, const Question *question, void *result, FsError *err) {
    const Plan *plan;
    FS_TRY(request_analyze(request, question->persist->relation, &plan, err));
    return query_cache(request->query, plan, decode_storage_level(question->persist->storage_level), err);
}

static FsStatus answer_unpersist(Request *request, const Question *question, void *result, FsError *err) {
    const Plan *plan;
    FS_TRY(request_analyze(request, question->unpersist->relation, &plan, err));
    return query_uncache(request->query, plan, err);
}

static FsStatus answer_storage_level(Request *request, const Question *question, void *result, FsError *err) {
    const Plan *plan;
    StorageLevel level;
    FS_TRY(request_analyze(request, question->get_storage_level->relation, &plan, err));
    FS_TRY(query_storage_level(request->query, plan, &level, err));
    Pb__StorageLevel *answer = proto_new(request->arena, &pb__storage_level__descriptor);
    *answer = (Pb__StorageLevel){answer->base,
                                 .use_disk = level.uses_disk,
                                 .use_memory = level.uses_memory,
                                 .use_off_heap = level.is_off_heap,
                                 .deserialized = level.is_deserialized,
                                 .replication = FS_MAX(level.replication, 1)};
    ((Pb__AnalyzePlanResponse__GetStorageLevel *)result)->storage_level = answer;
    return FS_OK;
}

/* A question and its result are fields of the same name. */
static const struct {
    const char *name;
    FsStatus (*answer)(Request *request, const Question *question, void *result, FsError *err);
} answers[] = {
    {"schema", answer_schema},
    {"tree_string", answer_tree_string},
    {"explain", answer_explain},
    {"is_local", answer_is_local},
    {"is_streaming", answer_is_streaming},
    {"spark_version", answer_spark_version},
    {"ddl_parse", answer_ddl_parse},
    {"json_to_ddl", answer_json_to_ddl},
    {"input_files", answer_input_files},
    {"same_semantics", answer_same_semantics},
    {"semantic_hash", answer_semantic_hash},
    {"persist", answer_persist},
    {"unpersist", answer_unpersist},
    {"get_storage_level", answer_storage_level},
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

static FsStatus answer_examination(Request *request, const Pb__PinRequest *pin, const Plan *plan,
                                   Pb__PinResponse *response, FsError *err) {
    NameList probed = {0};
    for (size_t i = 0; i < pin->n_probed; i++)
        list_push(request->arena, &probed, arena_string(request->arena, from_proto(pin->probed[i])));
    const char *json;
    FS_TRY(query_examine(request->query, plan, probed, &json, err));
    response->examination = proto_text(request->arena, json);
    return FS_OK;
}

FsStatus handle_pin(Request *request, const void *message, void *response, FsError *err) {
    const Pb__PinRequest *pin = message;
    for (size_t i = 0; i < pin->n_released; i++)
        session_unpin(request->client->session, arena_string(request->arena, from_proto(pin->released[i])));

    const Plan *plan;
    const char *handle;
    FS_TRY(request_begin_query(request, err));
    FS_TRY(request_analyze(request, pin->relation, &plan, err));
    Pb__PinResponse *pinned = response;
    if (pin->counts_partitions) return query_count_partitions(request->query, plan, &pinned->partition_count, err);
    if (pin->examines) return answer_examination(request, pin, plan, pinned, err);
    FS_TRY(query_pin(request->query, plan, &handle, err));

    TextBuffer names = text_make(request->arena);
    LIST_EACH (column, plan->output) text_append(&names, (Bytes){(*column)->name, strlen((*column)->name) + 1});
    pinned->handle = proto_text(request->arena, handle);
    pinned->column_names = to_proto(utf8_repair(request->arena, text_bytes(&names)));
    return FS_OK;
}
