#include "cluster/stage.h"

void wire_setup(Wire *wire, Setup *setup) {
    WIRE(wire, *setup);
    wire_options(wire, &setup->settings);
    wire_names(wire, &setup->artifact_names);
    WIRE_ITEMS(wire, setup->artifacts);
    LIST_EACH (artifact, setup->artifacts) wire_bytes(wire, artifact);
}

void wire_stage(Wire *wire, Stage *stage) {
    WIRE(wire, *stage);
    wire_plan(wire, &stage->plan);
    WIRE_ITEMS(wire, stage->routing.positions);
    wire_exprs(wire, &stage->routing.sort_keys);
    wire_batch(wire, &stage->routing.sample);
    wire_string(wire, &stage->attempts);
}

static void wire_file(Wire *wire, DataFile *file) {
    wire_string(wire, &file->info.path);
    WIRE_OMIT(wire, file->held);
    wire_array(wire, (const void *)&file->part, sizeof(FilePart));
    const DeletedRows *deleted = &file->part->deleted;
    wire_array(wire, (const void *)&deleted->bits, bitmap_words(deleted->bit_count) * sizeof(uint64_t));
}

void wire_task(Wire *wire, Task *task) {
    WIRE(wire, *task);
    WIRE_ITEMS(wire, task->shares);
    LIST_EACH (share, task->shares) {
        WIRE_ITEMS(wire, share->files);
        LIST_EACH (file, share->files) wire_file(wire, file);
        WIRE_OMIT(wire, share->slots);
    }
}

void wire_report(Wire *wire, Report *report) {
    WIRE(wire, *report);
    wire_string(wire, &report->executor);
    WIRE_ITEMS(wire, report->deliveries);
    wire_batch(wire, &report->rows);
    wire_batch(wire, &report->sample);
    WIRE_ITEMS(wire, report->measures);
    WIRE_ITEMS(wire, report->updates);
    LIST_EACH (update, report->updates) wire_bytes(wire, update);
    WIRE_ITEMS(wire, report->files);
    LIST_EACH (file, report->files) {
        wire_string(wire, &file->info.path);
        wire_string(wire, &file->relative_path);
        wire_names(wire, &file->partition_values);
        wire_bytes(wire, &file->footer);
    }
    wire_names(wire, &report->upload_paths);
    wire_names(wire, &report->uploads);
    wire_names(wire, &report->part_lists);
}
