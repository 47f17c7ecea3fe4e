/* A bounded record of an engine's running and recent queries. Unless the engine `keeps_history`, there is none. */
#pragma once

#include <jansson.h>

#include "session/session.h"

/* Records the query from now on, if there is a history. `cancel(context)` may be called from any thread, until
 * `history_finish` returns. The query is already watched for its progress. */
void history_begin(Query *query, void (*cancel)(void *context), void *context);
/* `failure` is NULL on success. A query that did no more than analyse a plan is forgotten. */
void history_finish(Query *query, const FsError *failure);

/* The calls below need a history, and may come from any thread. docs/web-page.md describes the JSON. */

/* The queries, newest first, and the state of memory, cache and spill. */
json_t *history_overview(Engine *engine);
/* One query in the doctor's report format, or NULL if it is not known. */
json_t *history_report(Engine *engine, uint64_t id);
/* Whether it was running. */
bool history_cancel(Engine *engine, uint64_t id);
