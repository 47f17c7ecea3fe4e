/* What one query knows of remote storage, and its transfers in the background. */
#pragma once

#include "io/remote.h"

enum { REMOTE_WIDTH = 32 };

typedef enum TransferState { TRANSFER_DONE, TRANSFER_QUEUED, TRANSFER_RUNNING } TransferState;

/* The first member of whatever it transfers. */
typedef struct Transfer {
    FsStatus (*run)(struct Transfer *transfer, Arena *scratch, FsError *err);
    struct Transfer *next;
    TransferState state;
    atomic_bool is_abandoned;
    FsStatus status;
    FsError err;
} Transfer;

typedef struct Remote {
    const QueryContext *query;
    SettingLookup *lookup;
    void *lookup_context;

    pthread_mutex_t lock; /* for all that follows */
    Arena arena;
    struct Bucket *buckets;
    void *objects; /* a search tree by path */
    struct Snapshot *snapshots;
    struct PendingFiles *drafts;

    struct Segment *oldest_spare, *newest_spare;
    size_t spare_bytes, segment_bytes;

    Transfer *first_queued, *last_queued;
    pthread_cond_t on_queued, on_done;
    pthread_t threads[REMOTE_WIDTH];
    uint32_t thread_count, unfinished_count;
    bool is_ending;
} Remote;

/* The caller holds the lock. */
void transfer_start(Remote *remote, Transfer *transfer);
FS_MUST_CHECK FsStatus transfer_wait(Remote *remote, Transfer *transfer, FsError *err);
/* Returns once nothing refers to the transfer. */
void transfer_abandon(Remote *remote, Transfer *transfer);

/* Around a wait for the network, so that others can use the thread's core. */
void network_wait_begin(const QueryContext *query);
void network_wait_end(const QueryContext *query);

/* Runs the tasks even if the query is cancelled. */
FS_MUST_CHECK FsStatus remote_parallel_for(const QueryContext *query, size_t count, ParallelTask *task, void *context,
                                           FsError *err);

/* The store failed, not the file, so no option may ignore it. */
#define storage_fail(err, ...) fs_fail(err, "FAILED_READ_FILE.STORAGE", __VA_ARGS__)
