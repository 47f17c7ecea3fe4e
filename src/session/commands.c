/* Runs the statements that change or describe the session. */
#include "plan/expr_tools.h"
#include "session/state.h"

static FsStatus create_view(Query *query, const Command *command, FsError *err) {
    Arena *arena = query_arena(query);
    const char *name = command->name.items[0];
    if (command->name.count > 1)
        return fs_fail(err, "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "A temporary view takes a name of one part.");
    Plan *body = (Plan *)command->query;
    if (command->columns.count > 0) {
        body = plan_new(arena, PLAN_TO_DF, body);
        body->names = command->columns;
    }
    Plan *view = plan_new(arena, PLAN_VIEW, body);
    view->view_settings = query->settings;
    const Plan *analyzed;
    FS_TRY(query_resolve(query, view, command->replaces ? name : NULL, &analyzed, err));
    return query_create_view(query, view, name, command->replaces, err);
}

static FsStatus explain(Query *query, const Command *command, Plan *result, FsError *err) {
    Arena *arena = query_arena(query);
    const Plan *plan;
    const char *text;
    FS_TRY(query_resolve(query, command->query, NULL, &plan, err));
    FS_TRY(query_explain(query, plan, command->explain_mode, &text, err));
    Batch *row = batch_new(arena, 1, 1);
    row->columns[0] = vector_of_bytes(arena, &type_string, bytes_of(text));
    list_push(arena, &result->output, expr_new_column(arena, "plan", &type_string, true));
    list_push(arena, &result->values.batches, row);
    return FS_OK;
}

FsStatus run_command(Query *query, const Command *command, const Plan **out, FsError *err) {
    Plan *result = plan_new(query_arena(query), PLAN_VALUES, NULL);
    *out = result;
    return command->kind == COMMAND_CREATE_VIEW ? create_view(query, command, err)
                                                : explain(query, command, result, err);
}
