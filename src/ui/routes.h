/* What the page's server answers to a request that it has admitted. */
#pragma once

#include "base/text_buffer.h"
#include "session/session.h"

typedef struct Reply {
    unsigned status;
    const char *content_type;
    Bytes body;
} Reply;

Reply reply_text(unsigned status, const char *message);
bool route_is_document(const char *path);

/* The engine keeps a history. The reply lives in `arena`. */
Reply route_request(Engine *engine, Arena *arena, const char *method, const char *path, Bytes body);
