/* Which queries are remembered, and for how long. */
#include <stdlib.h>

#include "base/clock.h"
#include "session/history_record.h"

enum { MAX_ENDED_QUERIES = 200, MAX_ENDED_BYTES = 32 << 20 };

FsStatus history_create(History **out, FsError *err) {
    History *history = *out = malloc(sizeof(*history));
    if (!history) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot allocate the history.");
    *history = (History){PTHREAD_MUTEX_INITIALIZER};
    TAILQ_INIT(&history->records);
    return FS_OK;
}

static void forget(QueryRecord *record) {
    TAILQ_REMOVE(&record->history->records, record, link);
    arena_free(&record->arena);
    free(record);
}

void history_destroy(History *history) {
    while (!TAILQ_EMPTY(&history->records)) forget(TAILQ_FIRST(&history->records));
    free(history);
}

void history_begin(Query *query, void (*cancel)(void *context), void *context) {
    History *history = query->session->engine->history;
    QueryRecord *record = history ? malloc(sizeof(*record)) : NULL;
    if (!record) return;
    *record = (QueryRecord){record_watcher(),
                            .history = history,
                            .start_micros = query->context.start_micros,
                            .start_nanos = clock_nanos(),
                            .query = query,
                            .cancel = cancel,
                            .cancel_context = context};
    query->record = record;
    query_add_watcher(query, &record->watcher);
    pthread_mutex_lock(&history->lock);
    TAILQ_INSERT_HEAD(&history->records, record, link);
    pthread_mutex_unlock(&history->lock);
}

void record_assign_id(QueryRecord *record) {
    if (!record->id) record->id = ++record->history->last_id;
}

/* A long query that has only just ended is kept, however many began after it. */
static void make_room(History *history, const QueryRecord *kept) {
    QueryRecord *record = TAILQ_LAST(&history->records, RecordQueue);
    while (record && (history->ended_count > MAX_ENDED_QUERIES || history->ended_bytes > MAX_ENDED_BYTES)) {
        QueryRecord *newer = TAILQ_PREV(record, RecordQueue, link);
        if (record->state != RECORD_RUNNING && record != kept) {
            history->ended_count--;
            history->ended_bytes -= record->arena.held_bytes;
            forget(record);
        }
        record = newer;
    }
}

static void keep(QueryRecord *record, const FsError *failure) {
    record_assign_id(record);
    record->end_nanos = clock_nanos();
    record->state = !failure ? RECORD_DONE : error_is(failure, "OPERATION_CANCELED") ? RECORD_CANCELLED : RECORD_FAILED;
    if (record->state == RECORD_FAILED)
        record->error = history_redact(&record->arena, bytes_of(error_text(&record->query->arena, failure)));
    record->query = NULL;
    record->history->ended_count++;
    record->history->ended_bytes += record->arena.held_bytes;
    make_room(record->history, record);
}

void history_finish(Query *query, const FsError *failure) {
    QueryRecord *record = query->record;
    if (!record) return;
    History *history = record->history;
    query->record = NULL;
    pthread_mutex_lock(&history->lock);
    if (record->id || failure || query->ran_command)
        keep(record, failure);
    else
        forget(record);
    pthread_mutex_unlock(&history->lock);
}

QueryRecord *history_find(History *history, uint64_t id) {
    QueryRecord *record;
    TAILQ_FOREACH(record, &history->records, link) {
        if (id && record->id == id) return record;
    }
    return NULL;
}

bool history_cancel(Engine *engine, uint64_t id) {
    pthread_mutex_lock(&engine->history->lock);
    const QueryRecord *record = history_find(engine->history, id);
    bool is_running = record && record->state == RECORD_RUNNING;
    if (is_running) record->cancel(record->cancel_context);
    pthread_mutex_unlock(&engine->history->lock);
    return is_running;
}
