#include "exec/turns.h"

#include <time.h>

enum { RECHECK_NANOS = 20 * 1000 * 1000 };

Turns turns_make(const Stream *stream, size_t max_waiting_bytes) {
    uint32_t count = stream_morsel_count(stream);
    return (Turns){arena_new_array(stream->execution->arena, bool, count), count,
                   .max_waiting_bytes = FS_MIN(max_waiting_bytes, stream->execution->query->budget->limit_bytes / 8),
                   .lock = PTHREAD_MUTEX_INITIALIZER, .advanced = PTHREAD_COND_INITIALIZER};
}

static bool must_wait(const Turns *turns, const Worker *worker) {
    return turns->head != worker->morsel && turns->waiting_bytes > turns->max_waiting_bytes &&
           worker_is_needed(worker) && !worker->execution->query->cancelled;
}

void turns_wait_for_room(Turns *turns, Worker *worker) {
    if (!must_wait(turns, worker)) return;
    pool_release_core(worker->execution->query->pool);
    pthread_mutex_lock(&turns->lock);
    while (must_wait(turns, worker)) {
        struct timespec until; /* a failure or a cancel elsewhere sends no signal */
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec += (until.tv_nsec + RECHECK_NANOS) / 1000000000;
        until.tv_nsec = (until.tv_nsec + RECHECK_NANOS) % 1000000000;
        pthread_cond_clockwait(&turns->advanced, &turns->lock, CLOCK_MONOTONIC, &until);
    }
    pthread_mutex_unlock(&turns->lock);
    pool_acquire_core(worker->execution->query->pool);
}

FsStatus turns_end_morsel(Turns *turns, Worker *worker, TurnTaker *take, Operator *sink, FsError *err) {
    pthread_mutex_lock(&turns->lock);
    turns->ended[worker->morsel] = true;
    bool has_turn = turns->head == worker->morsel;
    pthread_mutex_unlock(&turns->lock);
    while (has_turn) {
        FS_TRY(take(sink, worker, turns->head, err));
        pthread_mutex_lock(&turns->lock);
        uint32_t head = ++turns->head;
        has_turn = head < turns->morsel_count && turns->ended[head];
        pthread_cond_broadcast(&turns->advanced);
        pthread_mutex_unlock(&turns->lock);
    }
    return FS_OK;
}
