#include "ui/routes.h"

#include <microhttpd.h>

#include "doctor/doctor.h"
#include "session/history.h"
#include "text/number_text.h"
#include "ui/page.h"

Reply reply_text(unsigned status, const char *message) {
    return (Reply){status, "text/plain; charset=utf-8", bytes_of(message)};
}

/* Releases the value. */
static Reply reply_json(Arena *arena, json_t *value) {
    if (!value) return reply_text(MHD_HTTP_SERVICE_UNAVAILABLE, "No memory is left.");
    TextBuffer text = text_make(arena);
    page_print_json(&text, value);
    json_decref(value);
    return (Reply){MHD_HTTP_OK, "application/json", text_bytes(&text)};
}

typedef struct Routed {
    Engine *engine;
    Arena *arena;
    uint64_t id; /* of a query, from the path */
    Bytes body;
} Routed;

static Reply get_document(const Routed *request) {
    TextBuffer text = text_make(request->arena);
    page_print(&text, NULL);
    return (Reply){MHD_HTTP_OK, "text/html; charset=utf-8", text_bytes(&text)};
}

static Reply get_overview(const Routed *request) {
    return reply_json(request->arena, history_overview(request->engine));
}

static Reply get_query(const Routed *request) {
    json_t *report = history_report(request->engine, request->id);
    return report ? reply_json(request->arena, report) : reply_text(MHD_HTTP_NOT_FOUND, "That query is not kept.");
}

static Reply cancel_query(const Routed *request) {
    if (history_cancel(request->engine, request->id)) return reply_json(request->arena, json_object());
    return reply_text(MHD_HTTP_CONFLICT, "That query is not running.");
}

static Reply diagnose(const Routed *request) {
    json_t *report;
    FsError error;
    if (doctor_diagnose_text(request->body, &report, &error) == FS_OK) return reply_json(request->arena, report);
    return reply_text(MHD_HTTP_BAD_REQUEST, arena_string(request->arena, bytes_of(error.message)));
}

typedef struct Route {
    const char *method, *path; /* an id follows a path that ends in a slash, the document's aside */
    Reply (*answer)(const Routed *request);
} Route;

static const Route routes[] = {{"GET", "/", get_document},
                               {"GET", "/api/overview", get_overview},
                               {"GET", "/api/query/", get_query},
                               {"POST", "/api/cancel/", cancel_query},
                               {"POST", "/api/doctor", diagnose}};

bool route_is_document(const char *path) { return strcmp(path, "/") == 0; }

static bool matches(const Route *route, const char *path, int64_t *id) {
    size_t size = strlen(route->path);
    if (strncmp(path, route->path, size) != 0) return false;
    bool takes_id = route->path[size - 1] == '/' && !route_is_document(route->path);
    return takes_id ? integer_parse(bytes_of(path + size), false, id) : path[size] == '\0';
}

Reply route_request(Engine *engine, Arena *arena, const char *method, const char *path, Bytes body) {
    for (const Route *route = routes; route < routes + FS_COUNT_OF(routes); route++) {
        int64_t id = 0;
        if (strcmp(method, route->method) == 0 && matches(route, path, &id))
            return route->answer(&(Routed){engine, arena, (uint64_t)id, body});
    }
    return reply_text(MHD_HTTP_NOT_FOUND, "There is nothing at this path for this method.");
}
