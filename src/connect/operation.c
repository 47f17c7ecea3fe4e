#include "connect/operation.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/clock.h"
#include "connect/grpc.h"
#include "connect/progress.h"
#include "connect/transport.h"
#include "text/number_text.h"

enum {
    MAX_UNSENT_RESPONSES = 2,
    MAX_KEPT_BYTES = 32 << 20,
    REATTACH_SECONDS = 300,
    RECONNECT_SECONDS = 15, /* on loopback, a lost connection nearly always means that the client has died */
    /* The client answers each report with a call, so short queries send none. */
    FIRST_REPORT_NANOS = 500 * 1000 * 1000,
    REPORT_INTERVAL_NANOS = 200 * 1000 * 1000,
};

/* Its id is its number, counted from 1. The reports of progress after number 7 are "7.1", "7.2" and so on. */
typedef struct Response {
    STAILQ_ENTRY(Response) link;
    int64_t number;
    uint32_t references;
    size_t size;
    char frame[];
} Response;

struct Operation {
    atomic_uint references;
    char id[UUID_TEXT_BYTES];
    bool reattachable;
    Arena arena;
    LIST_OF(Bytes) tags;
    Pb__ExecutePlanResponse blank;
    ProgressMeter meter;

    pthread_mutex_t lock; /* taken after a connection's, so no call is used under it */
    pthread_cond_t changed;
    Query *query;
    bool cancelled, finished;
    const FsError *failure;

    STAILQ_HEAD(, Response) responses;
    size_t response_bytes;
    int64_t forgotten_count, sent_count, emitted_count;
    int64_t report_count, next_report_nanos;
    const struct Reader *reader;
    int64_t abandon_time; /* counts while there is no reader */
};

typedef struct Reader {
    Operation *operation;
} Reader;

static ProtoBytes copy_text(Arena *arena, ProtoBytes text) {
    return proto_text(arena, arena_string(arena, from_proto(text)));
}

FsStatus operation_create(const Pb__ExecutePlanRequest *request, const Pb__ExecutePlanResponse *blank, Operation **out,
                          FsError *err) {
    char id[UUID_TEXT_BYTES];
    if (request->_operation_id_case)
        FS_TRY(uuid_from_proto(request->operation_id, id, err));
    else
        uuid_generate(id);

    Operation *operation = *out = malloc(sizeof(Operation));
    if (!operation) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "No memory is left for another operation.");
    *operation = (Operation){.references = 1,
                             .blank = PB__EXECUTE_PLAN_RESPONSE__INIT,
                             .meter = progress_meter_make(),
                             .next_report_nanos = clock_nanos() + FIRST_REPORT_NANOS,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .changed = PTHREAD_COND_INITIALIZER,
                             .abandon_time = transport_clock() + REATTACH_SECONDS};
    STAILQ_INIT(&operation->responses);
    memcpy(operation->id, id, sizeof(id));
    operation->blank.session_id = copy_text(&operation->arena, blank->session_id);
    operation->blank.server_side_session_id = copy_text(&operation->arena, blank->server_side_session_id);
    operation->blank.operation_id = to_proto(bytes_of(operation->id));
    for (size_t i = 0; i < request->n_tags; i++) {
        Bytes tag = from_proto(request->tags[i]);
        list_push(&operation->arena, &operation->tags, (Bytes){arena_string(&operation->arena, tag), tag.size});
    }
    for (size_t i = 0; i < request->n_request_options; i++) {
        const Pb__ExecutePlanRequest__RequestOption *option = request->request_options[i];
        if (option->request_option_case == PB__EXECUTE_PLAN_REQUEST__REQUEST_OPTION__REQUEST_OPTION_REATTACH_OPTIONS)
            operation->reattachable = option->reattach_options->reattachable;
    }
    return FS_OK;
}

Operation *operation_retain(Operation *operation) {
    atomic_fetch_add(&operation->references, 1);
    return operation;
}

static void response_release(Response *response) {
    if (--response->references == 0) free(response);
}

static void forget_oldest(Operation *operation) {
    Response *oldest = STAILQ_FIRST(&operation->responses);
    STAILQ_REMOVE_HEAD(&operation->responses, link);
    operation->forgotten_count++;
    operation->response_bytes -= oldest->size;
    response_release(oldest);
}

void operation_release(Operation *operation) {
    if (atomic_fetch_sub(&operation->references, 1) > 1) return;
    while (!STAILQ_EMPTY(&operation->responses)) forget_oldest(operation);
    arena_free(&operation->arena);
    pthread_cond_destroy(&operation->changed);
    pthread_mutex_destroy(&operation->lock);
    free(operation);
}

const char *operation_id(const Operation *operation) { return operation->id; }
bool operation_is_reattachable(const Operation *operation) { return operation->reattachable; }

bool operation_has_tag(const Operation *operation, Bytes tag) {
    LIST_EACH (candidate, operation->tags)
        if (bytes_equal(*candidate, tag)) return true;
    return false;
}

static void unlock_changed(Operation *operation) {
    pthread_mutex_unlock(&operation->lock);
    pthread_cond_broadcast(&operation->changed);
}

static FsStatus fail_cancelled(FsError *err) {
    return fs_fail(err, "OPERATION_CANCELED", "Operation has been canceled.");
}

void operation_set_query(Operation *operation, Query *query) {
    pthread_mutex_lock(&operation->lock);
    operation->query = query;
    if (query) progress_meter_watch(&operation->meter, query);
    if (query && operation->cancelled) query_cancel(query);
    pthread_mutex_unlock(&operation->lock);
}

FsStatus operation_emit(Operation *operation, Pb__ExecutePlanResponse *message, FsError *err) {
    int64_t number = operation->emitted_count + 1; /* only the caller changes the count */
    char response_id[NUMBER_TEXT_BYTES];
    Pb__ExecutePlanResponse numbered = *message;
    numbered.operation_id = to_proto(bytes_of(operation->id));
    numbered.response_id = to_proto((Bytes){response_id, integer_print(response_id, number)});
    size_t size = grpc_frame_size(&numbered.base);
    if (size > GRPC_MAX_MESSAGE_BYTES)
        return fs_fail(err, "SIZE_LIMIT_EXCEEDED", "A row of the result takes %zu bytes, and the limit is %d MiB.",
                       size, GRPC_MAX_MESSAGE_BYTES >> 20);
    Response *response = malloc(sizeof(Response) + size);
    if (!response) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "No memory is left for %zu bytes of result.", size);
    *response = (Response){.number = number, .references = 1, .size = size};
    grpc_frame_write(&numbered.base, response->frame);

    pthread_mutex_lock(&operation->lock);
    while (!operation->cancelled && operation->emitted_count - operation->sent_count >= MAX_UNSENT_RESPONSES)
        pthread_cond_wait(&operation->changed, &operation->lock);
    bool cancelled = operation->cancelled;
    STAILQ_INSERT_TAIL(&operation->responses, response, link);
    operation->response_bytes += size;
    operation->emitted_count++;
    unlock_changed(operation);
    return cancelled ? fail_cancelled(err) : FS_OK;
}

void operation_finish(Operation *operation, const FsError *failure) {
    pthread_mutex_lock(&operation->lock);
    operation->finished = true;
    if (failure) operation->failure = arena_copy(&operation->arena, failure, sizeof(FsError));
    unlock_changed(operation);
}

bool operation_cancel(Operation *operation) {
    pthread_mutex_lock(&operation->lock);
    bool running = !operation->finished && !operation->cancelled;
    if (running) operation->cancelled = true;
    if (running && operation->query) query_cancel(operation->query);
    unlock_changed(operation);
    return running;
}

static void detach(const Reader *reader, int64_t patience_seconds) {
    Operation *operation = reader->operation;
    pthread_mutex_lock(&operation->lock);
    if (operation->reader == reader) {
        operation->reader = NULL;
        operation->abandon_time = transport_clock() + patience_seconds;
    }
    unlock_changed(operation);
}

static void on_stream_lost(void *context, CallLoss loss) {
    const Reader *reader = context;
    if (!reader->operation->reattachable) operation_cancel(reader->operation);
    detach(reader, loss == CALL_CONNECTION_LOST ? RECONNECT_SECONDS : REATTACH_SECONDS);
}

/* The number of the response, or of the last one before the report. */
static bool parse_response_id(Bytes id, int64_t *number) {
    const char *dot = id.size ? memchr(id.data, '.', id.size) : NULL;
    return integer_parse((Bytes){id.data, dot ? (size_t)(dot - id.data) : id.size}, false, number);
}

static FsStatus attach(Operation *operation, const Reader *reader, Bytes last_response_id, FsError *err) {
    int64_t received = 0;
    if ((last_response_id.size > 0 && !parse_response_id(last_response_id, &received)) || received < 0 ||
        received > operation->emitted_count)
        return fs_fail(err, "INVALID_CURSOR.POSITION_NOT_FOUND", "The operation %s has sent no response with that id.",
                       operation->id);
    if (received < operation->forgotten_count)
        return fs_fail(err, "INVALID_CURSOR.POSITION_NOT_AVAILABLE",
                       "The operation %s no longer has the responses after that one.", operation->id);
    operation->reader = reader;
    operation->sent_count = received;
    pthread_cond_broadcast(&operation->changed);
    return FS_OK;
}

/* Lets go of the lock while it writes. */
static void send_next(Operation *operation, const Reader *reader, Call *call) {
    Response *response = STAILQ_FIRST(&operation->responses);
    while (response->number <= operation->sent_count) response = STAILQ_NEXT(response, link);
    response->references++;
    pthread_mutex_unlock(&operation->lock);
    call_write(call, (Bytes){response->frame, response->size}); /* if this fails, the reader has been detached */
    pthread_mutex_lock(&operation->lock);

    if (operation->reader == reader) operation->sent_count = response->number;
    response_release(response);
    size_t kept_limit = operation->reattachable ? MAX_KEPT_BYTES : 0;
    while (operation->forgotten_count < operation->sent_count && operation->response_bytes > kept_limit)
        forget_oldest(operation);
    pthread_cond_broadcast(&operation->changed);
}

/* Lets go of the lock while it writes. */
static void send_progress(Operation *operation, Call *call) {
    Arena arena = arena_make(NULL);
    Pb__ExecutePlanResponse report = operation->blank;
    report.response_id = to_proto(
        bytes_of(arena_printf(&arena, "%" PRId64 ".%" PRId64, operation->sent_count, ++operation->report_count)));
    pthread_mutex_unlock(&operation->lock);
    if (progress_meter_read(&operation->meter, &arena, &report)) {
        size_t size = grpc_frame_size(&report.base);
        char *frame = arena_alloc(&arena, size);
        grpc_frame_write(&report.base, frame);
        call_write(call, (Bytes){frame, size});
    }
    arena_free(&arena);
    pthread_mutex_lock(&operation->lock);
    operation->next_report_nanos = clock_nanos() + REPORT_INTERVAL_NANOS;
}

static void wait_until_next_report(Operation *operation) {
    struct timespec deadline = {operation->next_report_nanos / 1000000000, operation->next_report_nanos % 1000000000};
    pthread_cond_clockwait(&operation->changed, &operation->lock, CLOCK_MONOTONIC, &deadline);
}

static FsStatus send_all(Operation *operation, const Reader *reader, Call *call, FsError *err) {
    while (operation->reader == reader) {
        if (operation->cancelled) return fail_cancelled(err);
        if (operation->sent_count < operation->emitted_count) {
            send_next(operation, reader, call);
        } else if (operation->finished) {
            if (operation->failure) *err = *operation->failure;
            return operation->failure ? FS_FAILED : FS_OK;
        } else if (clock_nanos() >= operation->next_report_nanos) {
            send_progress(operation, call);
        } else {
            wait_until_next_report(operation);
        }
    }
    return fs_fail(err, "INVALID_CURSOR.DISCONNECTED", "Another stream has taken over the operation %s.",
                   operation->id);
}

FsStatus operation_stream(Operation *operation, Call *call, Bytes last_response_id, FsError *err) {
    Reader reader = {operation};
    pthread_mutex_lock(&operation->lock);
    FsStatus status = attach(operation, &reader, last_response_id, err);
    pthread_mutex_unlock(&operation->lock);
    FS_TRY(status);

    call_watch(call, on_stream_lost, &reader);
    pthread_mutex_lock(&operation->lock);
    status = send_all(operation, &reader, call, err);
    pthread_mutex_unlock(&operation->lock);
    call_watch(call, NULL, NULL);
    detach(&reader, REATTACH_SECONDS);
    return status;
}

void operation_forget_until(Operation *operation, Bytes response_id) {
    int64_t number;
    if (!parse_response_id(response_id, &number)) return;
    pthread_mutex_lock(&operation->lock);
    while (operation->forgotten_count < FS_MIN(number, operation->sent_count)) forget_oldest(operation);
    pthread_mutex_unlock(&operation->lock);
}

bool operation_is_abandoned(Operation *operation, int64_t now) {
    pthread_mutex_lock(&operation->lock);
    bool abandoned = !operation->reader && now > operation->abandon_time;
    pthread_mutex_unlock(&operation->lock);
    return abandoned;
}
