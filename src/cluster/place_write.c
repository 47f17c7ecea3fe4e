/* Each attempt at a task writes files that nobody sees: in a hidden folder, or as incomplete uploads. The driver takes
 * over those of the attempts that Spark accepted, and then commits as it would its own. */
#include <stdlib.h>

#include "cluster/job.h"
#include "io/draft.h"
#include "io/remote/upload.h"

static int by_path(const void *left, const void *right) {
    return strcmp(((const WrittenFile *)left)->relative_path, ((const WrittenFile *)right)->relative_path);
}

static FsStatus move_files(Job *job, FileWrite *write) {
    const char *unsynced = NULL;
    LIST_EACH (file, write->files) {
        const char *path = path_join(write->arena, write->folder, file->relative_path),
                   *folder = folder_of(job->arena, path);
        if (unsynced && strcmp(folder, unsynced) != 0) FS_TRY(path_sync(unsynced, job->err));
        FS_TRY(file_move(job->typer->query, file->info.path, path, job->err));
        file->info.path = path;
        unsynced = folder;
    }
    return unsynced ? path_sync(unsynced, job->err) : FS_OK;
}

/* They join the write's own draft if it has one, and otherwise appear now. */
static FsStatus adopt_uploads(Job *job, const FileWrite *write, const Exchange *exchange, PendingFiles *own) {
    PendingFiles *draft = pending_find(job->typer->query, write->id);
    for (const Report *report = exchange->reports; report < exchange->reports + exchange->task_count; report++)
        for (uint32_t i = 0; i < report->uploads.count; i++)
            pending_add(draft ? draft : own, report->upload_paths.items[i], report->uploads.items[i],
                        report->part_lists.items[i]);
    FS_TRY(pending_complete(own, job->err));
    own->is_published = true;
    LIST_EACH (file, write->files) file->info.modified_nanos = job->typer->query->start_micros * 1000;
    return FS_OK;
}

/* The write's list outlives the job. */
static void list_files_of(FileWrite *write, const Report *report) {
    Arena *arena = write->arena;
    LIST_EACH (file, report->files) {
        WrittenFile kept = {file->info, arena_string(arena, bytes_of(file->relative_path)),
                            .row_count = file->row_count,
                            .footer = {arena_string(arena, file->footer), file->footer.size}};
        kept.info.path = arena_string(arena, bytes_of(file->info.path));
        LIST_EACH (value, file->partition_values)
            list_push(arena, &kept.partition_values, *value ? arena_string(arena, bytes_of(*value)) : NULL);
        list_push(arena, &write->files, kept);
    }
}

static FsStatus write_and_adopt(Job *job, Arena *arena, FileWrite *write, const Fragment *fragment) {
    Draft *attempts;
    Exchange *exchange;
    FS_TRY(draft_begin(arena, job->typer->query, write->folder, &attempts, job->err));
    FS_TRY(exchange_run(job, fragment, (Stage){.attempts = attempts->folder}, &exchange));
    for (uint32_t i = 0; i < exchange->task_count; i++) list_files_of(write, &exchange->reports[i]);
    if (write->files.count > 0) qsort(write->files.items, write->files.count, sizeof(WrittenFile), by_path);
    return attempts->pending ? adopt_uploads(job, write, exchange, attempts->pending) : move_files(job, write);
}

/* Keeps to the number of files that the job asked for. */
static FsStatus share_parts(Job *job, Plan *node, Fragment *fragment) {
    uint32_t part_count = node->write.part_count;
    if (part_count == PART_FOR_EACH_PARTITION)
        return is_whole(fragment) ? FS_OK : fragment_number_partitions(job, fragment);
    if (part_count > 0 && part_count < fragment->tasks.count) {
        Exchange *exchange;
        FS_TRY(exchange_in_order(job, fragment, &exchange));
        FS_TRY(exchange_read_in_order(job, exchange, part_count, fragment));
    }
    node->write.part_count = part_count / fragment->tasks.count;
    fragment_share(job, fragment, (ShareList){0});
    for (uint32_t i = 0; i < fragment->tasks.count; i++)
        fragment->tasks.items[i].first_part = i * FS_MAX(node->write.part_count, 1);
    return FS_OK;
}

FsStatus place_write(Job *job, Plan *node, Fragment *fragment) {
    FS_TRY(share_parts(job, node, fragment));
    fragment_append(fragment, node);
    if (is_on_driver(fragment) && job->uses_driver) return FS_OK;
    Arena arena = arena_make(job->arena->budget);
    FsStatus status = write_and_adopt(job, &arena, node->write.files, fragment);
    arena_free(&arena);
    FS_TRY(status);
    if (node->write.files->files.count > 0) {
        fragment->plan = NULL;
        return FS_OK;
    }
    /* A write of no rows may still leave a file. */
    Plan *nothing = fragment_add(job, fragment, PLAN_VALUES);
    nothing->inputs.count = 0;
    nothing->output = node->inputs.items[0]->output;
    *fragment = fragment_on_driver(job, nothing);
    fragment_append(fragment, node);
    return FS_OK;
}
