/* When each worker ran each morsel, in bounded space. Short neighbours merge, so the long ones that show skew stay. */
#include "session/history_record.h"

enum { MAX_STAGES = 200, MAX_SPANS = 2048, FIRST_GRAIN_NANOS = 100 * 1000 };

bool timeline_is_at(const Timeline *timeline, uint32_t plan, uint32_t pipeline) {
    if (timeline->stages.count == 0) return false;
    const Stage *latest = &timeline->stages.items[timeline->stages.count - 1];
    return latest->plan == plan && latest->pipeline == pipeline;
}

void timeline_add_stage(Timeline *timeline, Arena *arena, uint32_t plan, uint32_t pipeline, uint32_t node) {
    if (timeline->stages.count == MAX_STAGES) timeline->is_full = true;
    if (!timeline->is_full)
        list_push(arena, &timeline->stages, (Stage){plan, pipeline, node, .start_nanos = INT64_MAX});
}

static WorkSpan *previous_of_worker(WorkSpan *spans, uint32_t count, const WorkSpan *span) {
    for (; count > 0 && spans[count - 1].stage == span->stage; count--)
        if (spans[count - 1].worker == span->worker) return &spans[count - 1];
    return NULL;
}

static void merge_short_spans(Timeline *timeline) {
    uint32_t count = 0;
    LIST_EACH (span, timeline->spans) {
        WorkSpan *previous = previous_of_worker(timeline->spans.items, count, span);
        if (previous && span->end_nanos - previous->start_nanos <= timeline->grain_nanos) {
            previous->end_nanos = span->end_nanos;
            previous->morsel_count += span->morsel_count;
            previous->rows += span->rows;
        } else {
            timeline->spans.items[count++] = *span;
        }
    }
    timeline->spans.count = count;
}

static void make_room(Timeline *timeline, int64_t now_nanos) {
    int64_t elapsed_nanos = now_nanos - timeline->stages.items[0].start_nanos;
    while (!timeline->is_full && timeline->spans.count > MAX_SPANS * 3 / 4) {
        timeline->is_full = timeline->grain_nanos > elapsed_nanos;
        timeline->grain_nanos = FS_MAX(timeline->grain_nanos * 3 / 2, FIRST_GRAIN_NANOS);
        merge_short_spans(timeline);
    }
}

void timeline_add_morsel(Timeline *timeline, Arena *arena, const MorselRun *run) {
    if (timeline->spans.count == MAX_SPANS) make_room(timeline, run->end_nanos);
    if (timeline->is_full) return;
    uint32_t index = timeline->stages.count - 1;
    Stage *stage = &timeline->stages.items[index];
    stage->morsel_count++;
    stage->start_nanos = FS_MIN(stage->start_nanos, run->start_nanos);
    stage->end_nanos = FS_MAX(stage->end_nanos, run->end_nanos);
    list_push(arena, &timeline->spans, (WorkSpan){index, run->worker, 1, run->start_nanos, run->end_nanos, run->rows});
}
