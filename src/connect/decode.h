/* From Spark Connect's messages to unresolved plans. The result shares no memory with the message. */
#pragma once

#include "connect/artifact_store.h"
#include "connect/proto.h"
#include "plan/plan.h"
#include "plan/syntax.h"
#include "session/session.h"

typedef struct Decoder {
    Arena *arena;
    const SqlSettings *settings;
    ArtifactStore *artifacts;
    uint32_t plan_depth, expr_depth;
    bool name_has_nul;
    PlanList subqueries; /* that the relation at hand may name */
} Decoder;

Decoder decoder_make(Arena *arena, const SqlSettings *settings, ArtifactStore *artifacts);

/* For a message that no correct client sends. */
#define fail_invalid_plan(err, ...) fs_fail(err, "CONNECT_INVALID_PLAN.CANNOT_PARSE", __VA_ARGS__)

/* Decodes a whole tree. Here and below, a NULL message is a missing part, and an error. */
FS_MUST_CHECK FsStatus decode_plan(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err);

/* For `spark.udf.register`: the function alone, without arguments. */
FS_MUST_CHECK FsStatus decode_python_function(Decoder *decoder, const Pb__CommonInlineUserDefinedFunction *udf,
                                              const PythonFunction **out, FsError *err);

/* NULL gives the level of `cache()`. */
StorageLevel decode_storage_level(const Pb__StorageLevel *level);

/* The parts, for the decoders themselves. */

FS_MUST_CHECK FsStatus decode_expr(Decoder *decoder, const Pb__Expression *message, const Expr **out, FsError *err);
/* Appends to `out`. */
FS_MUST_CHECK FsStatus decode_exprs(Decoder *decoder, Pb__Expression *const *messages, size_t count, ExprList *out,
                                    FsError *err);
FS_MUST_CHECK FsStatus decode_literals(Decoder *decoder, Pb__Expression__Literal *const *messages, size_t count,
                                       ExprList *out, FsError *err);
/* A name as `col` takes it. */
FS_MUST_CHECK FsStatus decode_column(Decoder *decoder, ProtoBytes name, FrameTag tag, const Expr **out, FsError *err);
FS_MUST_CHECK FsStatus decode_subquery(Decoder *decoder, const Pb__SubqueryExpression *message, const Expr **out,
                                       FsError *err);
FS_MUST_CHECK FsStatus decode_alias(Decoder *decoder, const Pb__Expression__Alias *alias, const Expr **out,
                                    FsError *err);
FS_MUST_CHECK FsStatus decode_sort_key(Decoder *decoder, const Pb__Expression__SortOrder *order, const Expr **out,
                                       FsError *err);
FS_MUST_CHECK FsStatus decode_window(Decoder *decoder, const Pb__Expression__Window *message, const Expr **out,
                                     FsError *err);
FS_MUST_CHECK FsStatus decode_literal(Decoder *decoder, const Pb__Expression__Literal *literal, const Vector **out,
                                      FsError *err);
FS_MUST_CHECK FsStatus decode_type(Decoder *decoder, const Pb__DataType *message, const Type **out, FsError *err);

/* decode_nested.c */
FS_MUST_CHECK FsStatus decode_lambda(Decoder *decoder, const Pb__Expression__LambdaFunction *message, const Expr **out,
                                     FsError *err);
FS_MUST_CHECK FsStatus decode_variable(Decoder *decoder, const Pb__Expression__UnresolvedNamedLambdaVariable *message,
                                       const Expr **out, FsError *err);
FS_MUST_CHECK FsStatus decode_update_fields(Decoder *decoder, const Pb__Expression__UpdateFields *message,
                                            const Expr **out, FsError *err);

/* A schema given as text, in either form. NULL if the text is empty. */
FS_MUST_CHECK FsStatus decode_schema(Decoder *decoder, ProtoBytes text, const Type **out, FsError *err);

typedef FsStatus RelationDecoder(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err);
RelationDecoder decode_catalog;
RelationDecoder decode_read, decode_local_relation, decode_cached_local_relation, decode_chunked_local_relation;
RelationDecoder decode_join, decode_lateral_join, decode_as_of_join, decode_nearest_join, decode_zip, decode_set,
    decode_with_relations;
RelationDecoder decode_aggregate, decode_unpivot, decode_transpose, decode_crosstab;
RelationDecoder decode_fill, decode_drop_nulls, decode_replace, decode_summary, decode_describe, decode_covariance,
    decode_correlation, decode_quantiles, decode_frequent_items, decode_sample, decode_sample_by, decode_observe;
RelationDecoder decode_map_partitions, decode_group_map, decode_cogroup_map, decode_python_table;
FS_MUST_CHECK FsStatus decode_table_function_alone(Decoder *decoder,
                                                   const Pb__CommonInlineUserDefinedTableFunction *udtf,
                                                   const PythonFunction **out, FsError *err);
/* Of any kind. */
RelationDecoder decode_relation;

/* A node of this kind over one input, and a further input. */
FS_MUST_CHECK FsStatus decode_above(Decoder *decoder, PlanKind kind, const Pb__Relation *input, Plan **out,
                                    FsError *err);
FS_MUST_CHECK FsStatus decode_input(Decoder *decoder, Plan *plan, const Pb__Relation *relation, FsError *err);

/* A terminated copy. If the name holds a NUL, `decode_plan` fails in the end. */
const char *decode_name(Decoder *decoder, ProtoBytes name);
/* Fails if any name so far could not be decoded whole. */
FS_MUST_CHECK FsStatus decoder_check_names(const Decoder *decoder, FsError *err);
Option decode_option(Decoder *decoder, ProtoBytes name, ProtoBytes value);
NameList decode_names(Decoder *decoder, const ProtoBytes *names, size_t count);
Bytes decode_bytes(Decoder *decoder, ProtoBytes bytes);

static inline FrameTag decode_frame_tag(bool is_set, int64_t plan_id) { return is_set ? (FrameTag)plan_id + 1 : 0; }
