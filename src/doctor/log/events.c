#include "doctor/log/events.h"

#include "base/utf8.h"
#include "catalog/config.h"
#include "doctor/log/fields.h"

static int64_t amount_of(Bytes json, const char *name) {
    int64_t figure = field_figure(json, name);
    return FS_MAX(figure, 0);
}

/* Since the application's start; UNKNOWN if the event has no such time. */
static int64_t note_time(Application *application, Bytes event, const char *name) {
    int64_t time_ms = field_figure(event, name);
    if (time_ms == UNKNOWN) return UNKNOWN;
    if (application->start_ms == UNKNOWN) application->start_ms = time_ms;
    application->end_ms = FS_MAX(application->end_ms, time_ms);
    return FS_MAX(time_ms - application->start_ms, 0);
}

/* As one line. */
static void copy_string(Application *application, JsonValue string, char *out, size_t capacity) {
    if (string.kind != JSON_IS_STRING) return;
    Arena *scratch = application->exam.arena;
    ArenaMark mark = arena_mark(scratch);
    Bytes text = utf8_cut(text_trim(json_characters(scratch, string)), capacity - 1);
    for (size_t i = 0; i < text.size; i++) *out++ = (char)(text.data[i] == '\n' ? ' ' : text.data[i]);
    *out = '\0';
    arena_rewind(scratch, mark);
}

static void read_settings(Bytes object, SparkSettings *settings) {
    JsonScanner scanner = container_open(object, JSON_IS_OBJECT);
    for (JsonValue name, value; json_next_field(&scanner, &name, &value); json_skip(&scanner, value)) {
        int64_t bytes;
        if (value.kind != JSON_IS_STRING || !byte_size_parse(value.text, &bytes) || bytes < 0) continue;
        if (text_is(name.text, "spark.sql.adaptive.skewJoin.skewedPartitionThresholdInBytes"))
            settings->skew_threshold_bytes = bytes;
        if (text_is(name.text, "spark.sql.files.maxPartitionBytes")) settings->max_partition_bytes = bytes;
        if (text_is(name.text, "spark.driver.maxResultSize")) settings->max_result_bytes = bytes ? bytes : GIB;
    }
}

static void start_job(Application *application, Bytes event) {
    Bytes ids = field_onward(event, "Stage IDs"), properties = field_onward(event, "Properties");
    Execution *execution = application_find_execution(application, field_figure(properties, "spark.sql.execution.id"));
    bool builds_broadcast = text_has(field_string(properties, "spark.job.tags"), "broadcast exchange") ||
                            text_has(field_string(properties, "spark.job.description"), "broadcast exchange");
    if (execution && field_onward(properties, "sql.streaming.queryId").size) execution->is_streaming = true;
    JsonScanner scanner = container_open(ids, JSON_IS_ARRAY);
    for (JsonValue id; json_next_element(&scanner, &id) && id.kind == JSON_IS_INTEGER;) {
        StageSlot *slot = application_stage(application, value_as_figure(id));
        if (!slot || slot->stage.totals.task_count > 0) continue; /* an earlier job has run it */
        Stage *stage = &slot->stage;
        stage->builds_broadcast = builds_broadcast;
        if (!execution) continue;
        stage->execution = execution->id;
        stage->settings = execution->settings;
        if (execution->first_stage == UNKNOWN || stage->id < execution->first_stage) execution->first_stage = stage->id;
        execution->last_stage = FS_MAX(execution->last_stage, stage->id);
    }
}

static void update_stage(Application *application, Bytes event, bool is_complete) {
    StageSlot *slot = application_stage(application, field_figure(event, "Stage ID"));
    if (!slot) return;
    copy_string(application, field_value(event, "Stage Name"), slot->stage.name, sizeof(slot->stage.name));
    if (!is_complete) return;
    Bytes totals = field_onward(event, "Accumulables");
    if (text_starts(text_trim(totals), "[{")) application_release(application, &slot->latest_totals);
    accumulators_read_totals(application->accumulators, totals, slot->stage.id, UNKNOWN);
    stage_summarize(&slot->stage);
}

static StageTotals read_task_metrics(Bytes metrics, bool returns_result) {
    return (StageTotals){
        .task_count = 1,
        .run_ms = amount_of(metrics, "Executor Run Time"),
        .gc_ms = amount_of(metrics, "JVM GC Time"),
        .input_bytes = amount_of(metrics, "Bytes Read"),
        .shuffle_read_bytes =
            add_saturating(amount_of(metrics, "Local Bytes Read"), amount_of(metrics, "Remote Bytes Read")),
        .shuffle_write_bytes = amount_of(metrics, "Shuffle Bytes Written"),
        .spill_bytes = amount_of(metrics, "Disk Bytes Spilled"),
        .result_bytes = returns_result ? amount_of(metrics, "Result Size") : 0,
    };
}

static FsStatus end_task(Application *application, Bytes event, FsError *err) {
    if (!text_is(field_string(event, "Reason"), "Success")) return FS_OK;
    StageSlot *slot = application_stage(application, field_figure(event, "Stage ID"));
    if (!slot) return FS_OK;
    Bytes accumulables = field_onward(event, "Accumulables"), metrics = field_onward(event, "Task Metrics");
    StageTotals totals = read_task_metrics(metrics, text_is(field_string(event, "Task Type"), "ResultTask"));
    int64_t start_ms = note_time(application, event, "Launch Time"),
            end_ms = note_time(application, event, "Finish Time");
    start_ms = FS_MAX(start_ms, 0);
    Task task = {start_ms, FS_MAX(start_ms, end_ms), totals.input_bytes, totals.shuffle_read_bytes};
    FS_TRY(stage_add_task(&slot->stage, task, &totals, err));
    /* Only its metrics show which scan a task ran. */
    if (task.input_bytes / 2 >= slot->stage.settings.max_partition_bytes)
        accumulators_read_totals(application->accumulators, accumulables, slot->stage.id, task.input_bytes);
    if (application->held_bytes + accumulables.size > 2 * (size_t)MAX_HELD_BYTES) return FS_OK;
    return application_hold(application, &slot->latest_totals, accumulables, err);
}

static FsStatus update_execution(Application *application, Bytes event, bool is_start, FsError *err) {
    int64_t id = field_figure(event, "executionId");
    Bytes plan = field_onward(event, "sparkPlanInfo");
    if (id == UNKNOWN || plan.size == 0) return FS_OK;
    Execution *execution;
    FS_TRY(application_execution(application, id, &execution, err));
    if (is_start) {
        copy_string(application, field_value(event, "description"), execution->description,
                    sizeof(execution->description));
        execution->start_ms = note_time(application, event, "time");
        execution->is_streaming = text_has(bytes_of(execution->description), "runId = ");
        read_settings(field_onward(event, "modifiedConfigs"), &execution->settings);
    }
    return application_hold(application, &execution->plan, plan, err);
}

static void end_execution(Application *application, Bytes event) {
    Execution *execution = application_find_execution(application, field_figure(event, "executionId"));
    if (execution) execution->end_ms = note_time(application, event, "time");
}

FsStatus event_apply(Application *application, Bytes type, Bytes event, FsError *err) {
    Bytes name = text_after(type, "SparkListener");
    application_make_room(application);
    if (text_is(name, "TaskEnd")) return end_task(application, event, err);
    if (text_is(name, "SQLExecutionStart")) return update_execution(application, event, true, err);
    if (text_is(name, "SQLAdaptiveExecutionUpdate")) return update_execution(application, event, false, err);
    if (text_is(name, "SQLExecutionEnd")) end_execution(application, event);
    if (text_is(name, "JobStart")) start_job(application, event);
    if (text_is(name, "StageSubmitted")) update_stage(application, event, false);
    if (text_is(name, "StageCompleted")) update_stage(application, event, true);
    if (text_is(name, "DriverAccumUpdates"))
        accumulators_read_pairs(application->accumulators, field_onward(event, "accumUpdates"));
    if (text_is(name, "EnvironmentUpdate"))
        read_settings(field_onward(event, "Spark Properties"), &application->settings);
    if (text_is(name, "ApplicationStart") || text_is(name, "ApplicationEnd"))
        note_time(application, event, "Timestamp");
    application->has_ended |= text_is(name, "ApplicationEnd");
    return FS_OK;
}
