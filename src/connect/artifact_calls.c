/* AddArtifacts and ArtifactStatus. */
#include <isa-l/crc.h>

#include "connect/grpc.h"
#include "connect/service.h"
#include "udf/python_scope.h"

typedef struct Upload {
    Request *request;
    LIST_OF(Pb__AddArtifactsResponse__ArtifactSummary *) summaries;

    /* The artifact that is arriving. */
    ProtoBytes name;
    LIST_OF(Bytes) pieces;
    int64_t missing_pieces;
} Upload;

/* Other kinds are JVM code, and one of them writes to any path on the server. */
static FsStatus begin_artifact(Upload *upload, ProtoBytes name, int64_t piece_count, FsError *err) {
    size_t prefix_size = strlen(CACHE_ARTIFACT_PREFIX);
    bool is_cached = name.len >= prefix_size && memcmp(name.data, CACHE_ARTIFACT_PREFIX, prefix_size) == 0;
    if (!is_cached && !is_python_artifact(from_proto(name)))
        return fs_unsupported(err, "Adding the artifact `%.*s`", PROTO_PRINTF_ARGUMENTS(name));
    if (upload->missing_pieces > 0) return fail_invalid_plan(err, "An artifact begins before the last one is whole.");
    upload->name = name;
    upload->pieces.count = 0;
    upload->missing_pieces = piece_count;
    return FS_OK;
}

static FsStatus store(const Upload *upload, FsError *err) {
    Request *request = upload->request;
    Bytes name = from_proto(upload->name);
    if (!is_python_artifact(name))
        return artifact_store_add(&request->client->artifacts, query_budget(request->query), name, upload->pieces.items,
                                  upload->pieces.count, err);
    TextBuffer whole = text_make(request->arena);
    LIST_EACH (piece, upload->pieces) text_append(&whole, *piece);
    return query_add_artifact(request->query, name, text_bytes(&whole), err);
}

static FsStatus add_piece(Upload *upload, const Pb__AddArtifactsRequest__ArtifactChunk *piece, FsError *err) {
    Request *request = upload->request;
    if (!piece || upload->missing_pieces <= 0)
        return fail_invalid_plan(err, "An artifact has the wrong number of pieces.");
    if (crc32_gzip_refl(0, piece->data.data, piece->data.len) != piece->crc)
        return fail_invalid_plan(err, "The artifact `%.*s` has a wrong checksum.",
                                 PROTO_PRINTF_ARGUMENTS(upload->name));
    list_push(request->arena, &upload->pieces, from_proto(piece->data));
    if (--upload->missing_pieces > 0) return FS_OK;

    FS_TRY(store(upload, err));
    Pb__AddArtifactsResponse__ArtifactSummary *summary =
        proto_new(request->arena, &pb__add_artifacts_response__artifact_summary__descriptor);
    summary->name = upload->name;
    summary->is_crc_successful = true;
    list_push(request->arena, &upload->summaries, summary);
    return FS_OK;
}

static FsStatus take_message(Upload *upload, const Pb__AddArtifactsRequest *message, FsError *err) {
    switch (message->payload_case) {
    case PB__ADD_ARTIFACTS_REQUEST__PAYLOAD_BATCH:
        for (size_t i = 0; i < message->batch->n_artifacts; i++) {
            FS_TRY(begin_artifact(upload, message->batch->artifacts[i]->name, 1, err));
            FS_TRY(add_piece(upload, message->batch->artifacts[i]->data, err));
        }
        return FS_OK;
    case PB__ADD_ARTIFACTS_REQUEST__PAYLOAD_BEGIN_CHUNK:
        FS_TRY(begin_artifact(upload, message->begin_chunk->name, message->begin_chunk->num_chunks, err));
        return add_piece(upload, message->begin_chunk->initial_chunk, err);
    case PB__ADD_ARTIFACTS_REQUEST__PAYLOAD_CHUNK: return add_piece(upload, message->chunk, err);
    default: return fail_invalid_plan(err, "A message of the upload is empty.");
    }
}

FsStatus handle_add_artifacts(Request *request, const void *message, void *response, FsError *err) {
    Upload upload = {request};
    FS_TRY(request_begin_query(request, err));
    FS_TRY(take_message(&upload, message, err));
    while (request->remaining.size > 0) {
        Bytes packed;
        FS_TRY(grpc_take_message(&request->remaining, &packed, err));
        FS_TRY(proto_unpack(request->arena, &pb__add_artifacts_request__descriptor, packed, (void *)&message, err));
        FS_TRY(take_message(&upload, message, err));
    }
    if (upload.missing_pieces > 0) return fail_invalid_plan(err, "The upload ends inside an artifact.");
    Pb__AddArtifactsResponse *added = response;
    added->artifacts = upload.summaries.items;
    added->n_artifacts = upload.summaries.count;
    return FS_OK;
}

FsStatus handle_artifact_status(Request *request, const void *message, void *response, FsError *err) {
    const Pb__ArtifactStatusesRequest *question = message;
    Pb__ArtifactStatusesResponse *answer = response;
    answer->statuses = arena_array(request->arena, Pb__ArtifactStatusesResponse__StatusesEntry *, question->n_names);
    for (size_t i = 0; i < question->n_names; i++) {
        Pb__ArtifactStatusesResponse__StatusesEntry *entry = answer->statuses[answer->n_statuses++] =
            proto_new(request->arena, &pb__artifact_statuses_response__statuses_entry__descriptor);
        Bytes data;
        entry->key = question->names[i];
        entry->value = proto_new(request->arena, &pb__artifact_statuses_response__artifact_status__descriptor);
        entry->value->exists = artifact_store_find(&request->client->artifacts, from_proto(entry->key), &data);
    }
    return FS_OK;
}
