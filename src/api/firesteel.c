#include "api/firesteel.h"

#include <stdlib.h>

#include "session/session.h"
#include "text/type_text.h"
#include "text/value_text.h"

struct Firesteel {
    Engine *engine;
    Session *session;
    Arena arena; /* of the error's text */
    const char *error;
};

struct FiresteelRows {
    Arena arena;
    const Type *schema;
    const TimeZone *zone;
    Batch *batch;
};

typedef struct Statement {
    const char *text;
    FiresteelReceiver *receive;
    void *context;
    Query *query;
    FiresteelRows rows;
    bool was_stopped;
} Statement;

const char *firesteel_version(void) { return FIRESTEEL_VERSION; }

Firesteel *firesteel_open(unsigned thread_count, size_t memory_limit_bytes) {
    Firesteel *firesteel = calloc(1, sizeof(Firesteel));
    FsError error;
    if (firesteel &&
        engine_create(&(EngineOptions){thread_count, memory_limit_bytes}, &firesteel->engine, &error) == FS_OK &&
        session_create(firesteel->engine, &firesteel->session, &error) == FS_OK)
        return firesteel;
    firesteel_close(firesteel);
    return NULL;
}

void firesteel_close(Firesteel *firesteel) {
    if (!firesteel) return;
    if (firesteel->session) session_destroy(firesteel->session);
    if (firesteel->engine) engine_destroy(firesteel->engine);
    arena_free(&firesteel->arena);
    free(firesteel);
}

static FsStatus hand_over(void *context, Batch *batch, FsError *err) {
    Statement *statement = context;
    if (!statement->receive || batch->row_count == 0) return FS_OK;
    statement->rows.batch = batch;
    arena_reset(&statement->rows.arena);
    statement->was_stopped = statement->was_stopped || !statement->receive(statement->context, &statement->rows);
    return statement->was_stopped ? fs_fail(err, "OPERATION_CANCELED", "The receiver stopped the query.")
                                  : arena_check(&statement->rows.arena, err);
}

static FsStatus run_statement(void *context, FsError *err) {
    Statement *statement = context;
    const Plan *plan;
    FS_TRY(query_analyze_sql(statement->query, bytes_of(statement->text), &plan, err));
    if (plan->output.count == 0) return FS_OK;
    statement->rows =
        (FiresteelRows){arena_make(query_budget(statement->query)), plan_schema(query_arena(statement->query), plan),
                        query_settings(statement->query)->zone};
    return query_execute(statement->query, plan, hand_over, statement, err);
}

bool firesteel_sql(Firesteel *firesteel, const char *text, FiresteelReceiver *receive, void *context) {
    Statement statement = {text, receive, context};
    FsError error;
    FsStatus status = query_begin(firesteel->session, &statement.query, &error);
    if (status == FS_OK) {
        status = thread_call(run_statement, &statement, &error);
        arena_free(&statement.rows.arena);
        query_end(statement.query);
    }
    arena_reset(&firesteel->arena);
    firesteel->error = status == FS_OK || statement.was_stopped ? NULL : error_text(&firesteel->arena, &error);
    return !firesteel->error;
}

const char *firesteel_error(const Firesteel *firesteel) { return firesteel->error ? firesteel->error : ""; }

size_t firesteel_row_count(const FiresteelRows *rows) { return rows->batch->row_count; }
size_t firesteel_column_count(const FiresteelRows *rows) { return rows->schema->field_count; }

const char *firesteel_column_name(const FiresteelRows *rows, size_t column) {
    return rows->schema->fields[column].name;
}

const char *firesteel_column_type(FiresteelRows *rows, size_t column) {
    return type_sql_name(&rows->arena, rows->schema->fields[column].type);
}

/* NULL for a null. */
static const Vector *values_at(FiresteelRows *rows, size_t row, size_t column) {
    const Vector *values = batch_column(rows->batch, (uint32_t)column);
    return vector_is_null(values, (uint32_t)row) ? NULL : values;
}

bool firesteel_get_integer(FiresteelRows *rows, size_t row, size_t column, int64_t *out) {
    const Vector *values = values_at(rows, row, column);
    TypeKind kind = values ? values->type->kind : TYPE_NULL;
    if (!values ||
        !(type_is_integral(values->type) || kind == TYPE_BOOLEAN || (kind >= TYPE_DATE && kind <= TYPE_TIMESTAMP_NTZ)))
        return false;
    *out = (int64_t)vector_integer_at(values, (uint32_t)row);
    return true;
}

bool firesteel_get_double(FiresteelRows *rows, size_t row, size_t column, double *out) {
    const Vector *values = values_at(rows, row, column);
    if (!values || !type_is_floating(values->type)) return false;
    *out = vector_floating_at(values, (uint32_t)row);
    return true;
}

const char *firesteel_get_text(FiresteelRows *rows, size_t row, size_t column, size_t *size_bytes) {
    const Vector *values = values_at(rows, row, column);
    TextBuffer text = text_make(&rows->arena);
    if (values) value_print(&text, values, (uint32_t)row, VALUE_AS_CAST, rows->zone);
    if (size_bytes) *size_bytes = text.size;
    return values ? text_string(&text) : NULL;
}
