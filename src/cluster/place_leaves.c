/* Dividing files and ranges among tasks. The driver reads no more of a file than it takes to cut it into morsels. */
#include "cluster/job.h"
#include "exec/sources.h"
#include "formats/format.h"

static Task task_of_units(Job *job, const Plan *scan, const ScanUnit *units, uint32_t count, uint32_t first_partition) {
    Share share = {scan, .is_sliced = true, .slice.first_partition = first_partition};
    FilePart *part = NULL;
    for (const ScanUnit *unit = units; unit < units + count; unit++) {
        if (unit == units || unit->file != unit[-1].file) {
            part = arena_copy(job->arena, &(FilePart){unit->position, .deleted = unit->deleted}, sizeof(FilePart));
            list_push(job->arena, &share.files, *unit->file);
            share.files.items[share.files.count - 1].info = *unit->version;
            share.files.items[share.files.count - 1].part = part;
        }
        part->last = unit->position;
    }
    Task task = {.first_part = first_partition};
    task_add_share(job, &task, share);
    return task;
}

static FsStatus divide_scan(Job *job, Plan *plan, bool is_divided, Fragment *out) {
    Arena *arena = job->arena;
    ScanRequest request = {plan->scan.fields, plan->output, plan->condition, plan->measures};
    Scan *scan;
    FS_TRY(source_scan(arena, job->typer->query, plan->scan.source, &request, &scan, job->err));
    ScanUnitList units = scan_units(arena, scan, &plan->scan.source);
    *out = fragment_on_driver(job, plan);
    if (units.count == 0) return FS_OK;

    /* Of a columnar file, only the columns that are read count. */
    const FileSource *source = (const FileSource *)plan->scan.source;
    uint32_t field_count = FS_MAX(source->source.schema->field_count, 1);
    uint32_t read_count = source->format == &parquet_format ? FS_MAX(plan->output.count, 1) : field_count;
    Amount *amounts = arena_array(arena, Amount, units.count);
    for (uint32_t i = 0; i < units.count; i++) {
        amounts[i] = (Amount){.bytes = units.items[i].size_bytes * read_count / field_count + 1};
        out->input_bytes += amounts[i].bytes;
    }
    uint32_t task_count = 1;
    if (is_divided && !source->request.guesses_layout) FS_TRY(job_count_tasks(job, out->input_bytes, &task_count));
    IndexList ends = cut_evenly(arena, amounts, units.count, task_count);
    out->tasks = (TaskList){0};
    for (uint32_t i = 0, next = 0; i < ends.count; i++) {
        list_push(arena, &out->tasks,
                  task_of_units(job, plan, units.items + next, ends.items[i] - next, out->partition_count));
        for (; next < ends.items[i]; next++) out->partition_count += units.items[next].morsel_count;
    }
    return FS_OK;
}

FsStatus place_scan(Job *job, Plan *scan, Fragment *out) { return divide_scan(job, scan, true, out); }
FsStatus place_whole_scan(Job *job, Plan *scan, Fragment *out) { return divide_scan(job, scan, false, out); }

FsStatus place_range(Job *job, Plan *range, Fragment *out) {
    const Scan *scan = scan_range(job->arena, range->range.start, range->range.end, range->range.step,
                                  (uint32_t)range->range.partition_count);
    *out = fragment_on_driver(job, range);
    out->input_bytes = FS_MIN(scan->row_count, UINT64_C(1) << 56) * sizeof(int64_t);
    uint32_t task_count;
    FS_TRY(job_count_tasks(job, out->input_bytes, &task_count));
    if (range->range.partition_count > 1) {
        FS_TRY(job_connect(job));
        task_count = FS_MAX(task_count, job->core_count);
    }
    if (task_count > 1 && scan->morsel_count > 1) fragment_slice(job, out, scan->morsel_count, task_count);
    return FS_OK;
}
