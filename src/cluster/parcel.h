/* Rows on their way through Spark: a header, then packed columns compressed with LZ4. Spark sees only the slot. */
#pragma once

#include "cluster/stage.h"
#include "exec/pipeline.h"

typedef struct ParcelHeader {
    uint32_t slot; /* comes first, for python/firesteel/cluster */
    uint32_t stage, bucket, task, sequence;
    uint32_t row_count, plain_bytes;
    uint32_t is_in_own_slot;
} ParcelHeader;

/* outbox.c: a task's output. */
typedef struct Outbox Outbox;

/* Runs the stream, whose batches have the stage's columns. The report is complete after the last parcel. */
FS_MUST_CHECK FsStatus outbox_fill(Stream *stream, const Stage *stage, Report *report, Outbox **out, FsError *err);
/* A parcel is valid until the next call. An empty one is the end. */
FS_MUST_CHECK FsStatus outbox_next(Outbox *outbox, Bytes *parcel, FsError *err);

/* inbox.c: the parcels that a task or the driver receives, in any order. They wait on disk. */
typedef struct Inbox Inbox;

Inbox *inbox_new(Arena *arena, const QueryContext *query);
FS_MUST_CHECK FsStatus inbox_add(Inbox *inbox, Bytes parcel, FsError *err);
/* Their rows by bucket, then by task, then as that task had them. Fails unless they are as many as expected. */
FS_MUST_CHECK FsStatus inbox_scan(Inbox *inbox, const Selection *selection, ExprList columns, Scan **out, FsError *err);
