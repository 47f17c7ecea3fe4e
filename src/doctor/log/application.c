#include "doctor/log/application.h"

#include <stdlib.h>

#include "doctor/log/plan_info.h"
#include "io/file.h"

static FsStatus fail_without_memory(FsError *err) { return read_fail(err, "There is no memory for its events."); }

void application_release(Application *application, HeldText *held) {
    application->held_bytes -= held->size;
    free(held->data);
    *held = (HeldText){0};
}

FsStatus application_hold(Application *application, HeldText *held, Bytes text, FsError *err) {
    char *data = realloc(held->data, text.size + 1);
    if (!data) return fail_without_memory(err);
    application->held_bytes = application->held_bytes - held->size + text.size;
    *held = (HeldText){data, text.size};
    bytes_write(data, text);
    return FS_OK;
}

static void drop_stage(Application *application, StageSlot *slot) {
    application_release(application, &slot->latest_totals);
    free(slot->stage.tasks);
    *slot = (StageSlot){0};
}

static void drop_execution(Application *application, size_t index) {
    Execution **place = &application->executions[index];
    application_release(application, &(*place)->plan);
    free(*place);
    memmove(place, place + 1, (--application->execution_count - index) * sizeof(*place));
}

static void application_free(void *pointer) {
    Application *application = pointer;
    while (application->execution_count > 0) drop_execution(application, application->execution_count - 1);
    for (size_t i = 0; i < STAGE_RING_SIZE; i++)
        if (application->stages[i].is_used) drop_stage(application, &application->stages[i]);
    free(application);
}

FsStatus application_new(Arena *arena, Application **out, FsError *err) {
    Application *application = *out = calloc(1, sizeof(Application));
    if (!application) return fail_without_memory(err);
    arena_defer(arena, application_free, application);
    application->exam = (Exam){arena_child(arena), report_new(arena), .log_memory = lookup_make(arena)};
    application->settings = (SparkSettings){256 * MIB, 128 * MIB, GIB};
    application->start_ms = UNKNOWN;
    application->accumulators = accumulators_make(arena);
    return FS_OK;
}

static void read_latest_totals(Application *application, StageSlot *slot) {
    Bytes totals = {slot->latest_totals.data, slot->latest_totals.size};
    accumulators_read_totals(application->accumulators, totals, slot->stage.id, UNKNOWN);
    application_release(application, &slot->latest_totals);
}

static void examine_and_drop_stage(Application *application, StageSlot *slot) {
    Exam *exam = &application->exam;
    ArenaMark mark = arena_mark(exam->arena);
    if (slot->stage.totals.task_count > 0) {
        stage_summarize(&slot->stage);
        examine_stage(exam, &slot->stage);
        report_add_stage(exam->report, exam->arena, exam->plan, &slot->stage);
    }
    arena_rewind(exam->arena, mark);
    drop_stage(application, slot);
}

static StageSlot *find_stage(Application *application, int64_t id) {
    StageSlot *slot = id < 0 ? NULL : &application->stages[id % STAGE_RING_SIZE];
    return slot && slot->is_used && slot->stage.id == id ? slot : NULL;
}

StageSlot *application_stage(Application *application, int64_t id) {
    if (id < 0) return NULL;
    StageSlot *slot = &application->stages[id % STAGE_RING_SIZE];
    if (slot->is_used && slot->stage.id >= id) return slot->stage.id == id ? slot : NULL;
    if (slot->is_used) examine_and_drop_stage(application, slot);
    *slot = (StageSlot){{id, UNKNOWN, .settings = application->settings}, true};
    return slot;
}

typedef LIST_OF(StageSlot *) StageSlotList;

static StageSlotList stages_of(Application *application, const Execution *execution) {
    StageSlotList slots = {0};
    if (execution->first_stage == UNKNOWN) return slots;
    for (int64_t i = 0; i <= FS_MIN(execution->last_stage - execution->first_stage, STAGE_RING_SIZE - 1); i++) {
        StageSlot *slot = &application->stages[(execution->first_stage + i) % STAGE_RING_SIZE];
        if (slot->is_used && slot->stage.execution == execution->id) list_push(application->exam.arena, &slots, slot);
    }
    return slots;
}

static bool read_plan(Application *application, const Execution *execution, SparkPlan *plan) {
    Arena *arena = application->exam.arena;
    bool is_timed = execution->start_ms != UNKNOWN && execution->end_ms >= execution->start_ms;
    *plan = (SparkPlan){arena_printf(arena, "Query %ld%s%s", (long)execution->id, *execution->description ? ": " : "",
                                     execution->description),
                        .is_whole = true, .is_from_log = true, .is_streaming = execution->is_streaming,
                        .duration_ms = is_timed ? execution->end_ms - execution->start_ms : UNKNOWN};
    FsError error;
    Bytes json = {execution->plan.data, execution->plan.size};
    if (plan_info_read(arena, json, application->accumulators, &plan->root, &error) != FS_OK) {
        report_note(application->exam.report, "Query %ld was skipped. %s", (long)execution->id, error.message);
        return false;
    }
    spark_plan_finish(arena, plan);
    return true;
}

/* A node is taken to cost what its stage does, and one without figures runs in the stage of its input. */
static void place_nodes_in_stages(Application *application, const Execution *execution, const SparkPlan *plan) {
    for (uint32_t id = plan->nodes.count; id-- > 0;) {
        SparkNode *node = plan->nodes.items[id];
        const SparkNode *input = node_input(node, 0);
        if (node->figures.stage == UNKNOWN && input && !kind_is_exchange(input->kind))
            node->figures.stage = input->figures.stage;
        StageSlot *slot = find_stage(application, node->figures.stage);
        if (slot) node->stage_run_ms = slot->stage.totals.run_ms;
        if (slot && slot->stage.execution == execution->id) stage_claim_node(&slot->stage, node);
    }
}

static void examine_and_drop_execution(Application *application, size_t index) {
    const Execution *execution = application->executions[index];
    Exam *exam = &application->exam;
    StageSlotList slots = stages_of(application, execution);
    LIST_EACH (slot, slots) read_latest_totals(application, *slot);
    SparkPlan plan;
    if (read_plan(application, execution, &plan)) {
        exam->plan = &plan;
        exam->settings = execution->settings;
        place_nodes_in_stages(application, execution, &plan);
        examine_nodes(exam);
    }
    LIST_EACH (slot, slots) examine_and_drop_stage(application, *slot);
    if (exam->plan) report_add_plan(exam->report, exam->arena, &plan);
    exam->plan = NULL;
    arena_reset(exam->arena);
    drop_execution(application, index);
}

static void examine_oldest_execution(Application *application) {
    size_t index = 0;
    while (index < application->execution_count && application->executions[index]->end_ms == UNKNOWN) index++;
    examine_and_drop_execution(application, index < application->execution_count ? index : 0);
}

void application_make_room(Application *application) {
    while (application->held_bytes > MAX_HELD_BYTES && application->execution_count > 1)
        examine_oldest_execution(application);
}

Execution *application_find_execution(const Application *application, int64_t id) {
    for (size_t i = application->execution_count; i-- > 0;)
        if (application->executions[i]->id == id) return application->executions[i];
    return NULL;
}

FsStatus application_execution(Application *application, int64_t id, Execution **out, FsError *err) {
    if ((*out = application_find_execution(application, id))) return FS_OK;
    if (application->execution_count == MAX_EXECUTIONS) examine_oldest_execution(application);
    if (!(*out = malloc(sizeof(Execution)))) return fail_without_memory(err);
    **out = (Execution){id, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, .settings = application->settings};
    application->executions[application->execution_count++] = *out;
    return FS_OK;
}

void application_examine_all(Application *application) {
    while (application->execution_count > 0) examine_and_drop_execution(application, 0);
    for (size_t i = 0; i < STAGE_RING_SIZE; i++)
        if (application->stages[i].is_used) examine_and_drop_stage(application, &application->stages[i]);
}
