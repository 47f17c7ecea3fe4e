/* Lets a sink take morsels in order. The worker of the earliest unfinished morsel, the head, has the turn. The others
 * keep what they make, and wait when that takes too much memory. The head never waits, so there is progress. */
#pragma once

#include "exec/pipeline.h"

typedef struct Turns {
    bool *ended; /* for each morsel */
    uint32_t morsel_count;
    _Atomic uint32_t head;
    atomic_size_t waiting_bytes; /* the sink counts these */
    size_t max_waiting_bytes;
    pthread_mutex_t lock;
    pthread_cond_t advanced;
} Turns;

Turns turns_make(const Stream *stream, size_t max_waiting_bytes);
void turns_wait_for_room(Turns *turns, Worker *worker);

/* Takes in what a morsel has kept. */
typedef FsStatus TurnTaker(Operator *sink, Worker *worker, uint32_t morsel, FsError *err);

/* If the worker has the turn, it also takes those of the ended morsels after its own. */
FS_MUST_CHECK FsStatus turns_end_morsel(Turns *turns, Worker *worker, TurnTaker *take, Operator *sink, FsError *err);
