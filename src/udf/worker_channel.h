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
    FRAME_ANALYZE, /* one row of a table function's arguments; the reply is a line of JSON, then its new pickle */
    FRAME_UPDATES, /* what was added to accumulators; it may come before any reply */
    /* A partition. The worker sends any number of FRAME_RESULT and FRAME_WANT, and then FRAME_DONE or FRAME_ERROR. Only
     * one side writes at a time, so neither can block the other. */
    FRAME_START,
    FRAME_WANT, /* answered by a FRAME_CALL, which is empty at the end of the partition */
    FRAME_DONE,
} FrameKind;

typedef struct FrameHeader {
    uint32_t kind, morsel;
    uint64_t function, size;
} FrameHeader;

typedef struct Channel {
    int socket;
    const QueryContext *query;
    bool (*is_wanted)(const void *context); /* waits also end when this turns false; may be NULL */
    const void *context;
} Channel;

FS_MUST_CHECK FsStatus channel_check_wanted(const Channel *channel, FsError *err);
FS_MUST_CHECK FsStatus channel_send(const Channel *channel, FrameHeader header, const Bytes *parts, size_t part_count,
                                    FsError *err);
FS_MUST_CHECK FsStatus channel_receive(const Channel *channel, Arena *arena, FrameKind *kind, Bytes *content,
                                       FsError *err);

/* Whether a worker that should be idle has not died. */
bool channel_is_quiet(int socket);
