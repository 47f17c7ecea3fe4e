/* One running ExecutePlan: the responses between the query that makes them and the stream that sends them.
 *
 *     released | sent, kept for a reattach | unsent | to come
 *
 * The query waits while a few responses are unsent, and the stream is held back by HTTP/2 flow control, so a slow
 * client slows its query. Reports of progress go out between the responses, and are not kept. Any thread may use an
 * operation. */
#pragma once

#include "connect/call.h"
#include "connect/proto.h"
#include "session/session.h"

typedef struct Operation Operation;

/* Starts with one reference. `blank` names the session. */
FS_MUST_CHECK FsStatus operation_create(const Pb__ExecutePlanRequest *request, const Pb__ExecutePlanResponse *blank,
                                        Operation **out, FsError *err);
Operation *operation_retain(Operation *operation);
void operation_release(Operation *operation);

const char *operation_id(const Operation *operation);
bool operation_is_reattachable(const Operation *operation);
bool operation_has_tag(const Operation *operation, Bytes tag);

/* Names the query that a cancellation reaches and whose progress is reported; NULL before that query ends. */
void operation_set_query(Operation *operation, Query *query);
/* Numbers the response and queues it. Fails if the operation is cancelled. */
FS_MUST_CHECK FsStatus operation_emit(Operation *operation, Pb__ExecutePlanResponse *response, FsError *err);
/* `failure` is NULL on success. */
void operation_finish(Operation *operation, const FsError *failure);

/* Whether it was still running. */
bool operation_cancel(Operation *operation);

/* Writes the responses after `last_response_id` (empty: all) to the call, in place of any earlier call, and then gives
 * the operation's own status. The caller finishes the call. */
FS_MUST_CHECK FsStatus operation_stream(Operation *operation, Call *call, Bytes last_response_id, FsError *err);

/* The client has this response and those before it. */
void operation_forget_until(Operation *operation, Bytes response_id);

/* Whether it has been without a stream for too long. */
bool operation_is_abandoned(Operation *operation, int64_t now);
