/* From Spark Connect's messages to unresolved plans. The result shares no memory with the message. */
#pragma once

#include "connect/artifact_store.h"
#include "connect/proto.h"
#include "plan/plan.h"

typedef struct Decoder {
    Arena *arena;
    const SqlSettings *settings;
    ArtifactStore *artifacts;
    uint32_t plan_depth, expr_depth;
    bool name_has_nul;
} Decoder;

Decoder decoder_make(Arena *arena, const SqlSettings *settings, ArtifactStore *artifacts);

/* For a message that no correct client sends. */
#define fail_invalid_plan(err, ...) fs_fail(err, "CONNECT_INVALID_PLAN.CANNOT_PARSE", __VA_ARGS__)

/* Decodes a whole tree. Here and below, a NULL message is a missing part, and an error. */
FS_MUST_CHECK FsStatus decode_plan(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err);

/* The parts, for the decoders themselves. */

FS_MUST_CHECK FsStatus decode_expr(Decoder *decoder, const Pb__Expression *message, const Expr **out, FsError *err);
/* Appends to `out`. */
FS_MUST_CHECK FsStatus decode_exprs(Decoder *decoder, Pb__Expression *const *messages, size_t count, ExprList *out,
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

/* A terminated copy. If the name holds a NUL, `decode_plan` fails in the end. */
const char *decode_name(Decoder *decoder, ProtoBytes name);
NameList decode_names(Decoder *decoder, const ProtoBytes *names, size_t count);
Bytes decode_bytes(Decoder *decoder, ProtoBytes bytes);

static inline FrameTag decode_frame_tag(bool is_set, int64_t plan_id) { return is_set ? (FrameTag)plan_id + 1 : 0; }
