/* One HTTP/2 exchange, as the thread that answers it sees it. */
#pragma once

#include "base/error.h"

typedef struct Call Call;

typedef struct Trailer {
    const char *name, *value;
} Trailer;

enum { CALL_MAX_TRAILERS = 3 };

typedef enum CallLoss { CALL_STREAM_RESET, CALL_CONNECTION_LOST } CallLoss;

/* The whole request body. */
Bytes call_body(const Call *call);

/* Has `on_loss` called if the client gives the call up: at once if it already has. The function runs under the
 * connection's lock, so it must not use any call. After `call_watch(call, NULL, NULL)` it no longer runs. */
void call_watch(Call *call, void (*on_loss)(void *context, CallLoss loss), void *context);

/* Waits until flow control has let all the bytes through. False if the client has given the call up. */
bool call_write(Call *call, Bytes bytes);

/* Writes the last bytes and the trailers, which end at a NULL name, and frees the call. */
void call_finish(Call *call, Bytes bytes, const Trailer *trailers);
