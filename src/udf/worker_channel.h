/* Frames to and from one Python worker (python/firesteel/worker/channel.py). Waits end when the query is cancelled. */
#pragma once

#include "base/query_context.h"

typedef enum FrameKind {
    FRAME_LOAD,    /* a line of JSON that describes the function, then its pickle; no reply */
    FRAME_UNLOAD,  /* no reply */
    FRAME_CALL,    /* the arguments as an Arrow stream; the reply is one of the next two */
    FRAME_RESULT,  /* an Arrow stream of one column */
    FRAME_ERROR,   /* a traceback */
    FRAME_COMPILE, /* the reply is a FRAME_RESULT of JSON */
} FrameKind;

typedef struct FrameHeader {
    uint32_t kind, morsel;
    uint64_t function, size;
} FrameHeader;

FS_MUST_CHECK FsStatus channel_send(int socket, const QueryContext *query, FrameHeader header, const Bytes *parts,
                                    size_t part_count, FsError *err);
FS_MUST_CHECK FsStatus channel_receive(int socket, const QueryContext *query, Arena *arena, FrameKind *kind,
                                       Bytes *content, FsError *err);

/* Whether a worker that should be idle has not died. */
bool channel_is_quiet(int socket);
