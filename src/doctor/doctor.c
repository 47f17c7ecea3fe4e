#include "doctor/doctor.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "doctor/live/summary.h"
#include "doctor/log/reader.h"
#include "doctor/rules/rule.h"
#include "doctor/text/lines.h"
#include "doctor/text/reader.h"

enum { HEAD_BYTES = 1 << 20 };

static FsStatus diagnose_plans(Arena *arena, Bytes text, json_t **out, FsError *err) {
    SparkPlanList plans = {0};
    FS_TRY(plan_text_read(arena, text, &plans, err));
    Exam exam = {arena_child(arena), report_new(arena)};
    LIST_EACH (plan, plans) {
        if (plan->is_cut_short)
            report_note(exam.report, "%s is cut short. It was read as far as it goes.", plan->title);
        exam.plan = plan;
        examine_nodes(&exam);
        report_add_plan(exam.report, exam.arena, plan);
        arena_reset(exam.arena);
    }
    *out = report_finish(exam.report, UNKNOWN);
    return FS_OK;
}

static FsStatus diagnose_input(Arena *arena, Input *input, json_t **out, FsError *err) {
    Buffer text = {0};
    FS_TRY(buffer_reserve(arena, &text, HEAD_BYTES, err));
    size_t size = input_read(input, text.data, HEAD_BYTES);
    if (size == 0 && input->damage) return read_fail(err, "%s", input->damage);
    bool is_job = looks_like_job((Bytes){text.data, size});
    if (!is_job && looks_like_event_log((Bytes){text.data, size})) {
        LogReader *reader;
        FS_TRY(log_reader_new(arena, &reader, err));
        FS_TRY(log_reader_feed(reader, (Bytes){text.data, size}, input, err));
        return log_reader_finish(reader, out, err);
    }
    if (size == HEAD_BYTES) {
        FS_TRY(buffer_reserve(arena, &text, MAX_TEXT_BYTES + 1, err));
        size += input_read(input, text.data + size, MAX_TEXT_BYTES + 1 - size);
    }
    return (is_job ? job_summarize : diagnose_plans)(arena, (Bytes){text.data, size}, out, err);
}

/* The N of "events_N_app", or UNKNOWN. */
static int64_t part_number(const FileInfo *file) {
    Bytes name = bytes_of(path_name(file->path));
    return text_starts(name, "events_") && !file->is_folder ? leading_number(text_after(name, "_")) : UNKNOWN;
}

static int by_part_number(const void *a, const void *b) {
    return (part_number(a) > part_number(b)) - (part_number(a) < part_number(b));
}

/* A compacted file takes the place of all up to its number. */
static FsStatus list_parts(Arena *arena, const char *path, FileInfoList *parts, FsError *err) {
    FileInfoList files = {0};
    const char *folder;
    FS_TRY(path_resolve(arena, path[0] == '/' ? path : arena_printf(arena, "./%s", path), &folder, err));
    FS_TRY(folder_list(arena, NULL, folder, &files, err));
    int64_t compacted = UNKNOWN;
    LIST_EACH (file, files)
        if (text_ends(bytes_of(file->path), ".compact")) compacted = FS_MAX(compacted, part_number(file));
    LIST_EACH (file, files) {
        bool is_latest_compact = text_ends(bytes_of(file->path), ".compact") && part_number(file) == compacted;
        if (part_number(file) > compacted || (compacted != UNKNOWN && is_latest_compact))
            list_push(arena, parts, *file);
    }
    if (parts->count == 0)
        return read_fail(err, "It has no events_N_* files. Expected the folder of one application's event log.");
    qsort(parts->items, parts->count, sizeof(FileInfo), by_part_number);
    return FS_OK;
}

static FsStatus diagnose_folder(Arena *arena, const char *path, json_t **out, FsError *err) {
    FileInfoList parts = {0};
    FS_TRY(list_parts(arena, path, &parts, err));
    LogReader *reader;
    FS_TRY(log_reader_new(arena, &reader, err));
    Arena *part_arena = arena_child(arena);
    LIST_EACH (part, parts) {
        Input *input;
        FS_TRY(input_open(part_arena, part->path, &input, err));
        FS_TRY(log_reader_feed(reader, (Bytes){0}, input, err));
        arena_reset(part_arena);
    }
    return log_reader_finish(reader, out, err);
}

static FsStatus diagnose_path(Arena *arena, const char *path, json_t **out, FsError *err) {
    struct stat status;
    if (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return diagnose_folder(arena, path, out, err);
    Input *input;
    FS_TRY(input_open(arena, path, &input, err));
    return diagnose_input(arena, input, out, err);
}

FsStatus doctor_diagnose_path(const char *path, json_t **report, FsError *err) {
    Arena arena = arena_make(NULL);
    FsStatus status = diagnose_path(&arena, path, report, err);
    arena_free(&arena);
    return status;
}

FsStatus doctor_diagnose_text(Bytes text, json_t **report, FsError *err) {
    Arena arena = arena_make(NULL);
    Input input = input_of_text(&arena, text);
    FsStatus status = diagnose_input(&arena, &input, report, err);
    arena_free(&arena);
    return status;
}
