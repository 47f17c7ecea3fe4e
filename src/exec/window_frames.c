/* Where each row's frame starts and ends. */
#include "data/compare.h"
#include "exec/window_rows.h"

enum { LOWER, UPPER };

/* Whether the row at `position` lies before an edge of the frame of `row`. */
static bool is_before_edge(const WindowCall *call, int side, uint32_t position, uint32_t row) {
    const SortColumn *order = &call->rows->sorted.keys[call->rows->partition_key_count];
    int comparison = value_compare_directed(call->edge_keys[side], call->rows->sorted.order[position],
                                            call->edge_values[side], row, order->descending, order->nulls_first);
    return comparison < 0 || (comparison == 0 && side == UPPER);
}

/* Edges move forward, and mostly by little, so the steps start small and double. */
static uint32_t search_edge(const WindowCall *call, int side, Extent within, uint32_t row) {
    for (uint32_t step = 1; within.first < within.end; step *= 2) {
        uint32_t probe = within.first + FS_MIN(step, within.end - within.first) - 1;
        if (!is_before_edge(call, side, probe, row)) {
            within.end = probe;
            break;
        }
        within.first = probe + 1;
    }
    while (within.first < within.end) {
        uint32_t middle = within.first + (within.end - within.first) / 2;
        if (is_before_edge(call, side, middle, row))
            within.first = middle + 1;
        else
            within.end = middle;
    }
    return within.first;
}

static FS_ALWAYS_INLINE uint32_t find_edge(const WindowCall *call, int side, uint32_t position, Extent partition,
                                           uint32_t previous) {
    switch (call->edges[side].kind) {
    case EDGE_PARTITION: return side == LOWER ? partition.first : partition.end;
    case EDGE_ROW: {
        int64_t edge = (int64_t)position + call->edges[side].rows + side;
        return (uint32_t)FS_MIN(FS_MAX(edge, partition.first), partition.end);
    }
    case EDGE_PEERS: return mark_position(&call->rows->peers, mark_at(&call->rows->peers, position) + (uint32_t)side);
    default:
        return search_edge(call, side, (Extent){FS_MAX(previous, partition.first), partition.end},
                           call->rows->sorted.order[position]);
    }
}

const Extent *window_frames(const WindowCall *call, Arena *arena, const Marks *units, uint32_t first, uint32_t count) {
    Extent *frames = arena_array(arena, Extent, count), partition = {0}, frame = {0};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t position = mark_position(units, first + i);
        if (position >= partition.end) partition = marks_around(&call->rows->partitions, position);
        frame.first = find_edge(call, LOWER, position, partition, frame.first);
        frame.end = find_edge(call, UPPER, position, partition, frame.end);
        frame.end = FS_MAX(frame.end, frame.first);
        frames[i] = frame;
    }
    return frames;
}

uint32_t window_frame_limit(const WindowCall *call) {
    const Marks *partitions = &call->rows->partitions;
    int64_t largest = 0;
    for (uint32_t i = 0; i < partitions->count; i++)
        largest = FS_MAX(largest, partitions->positions[i + 1] - partitions->positions[i]);
    if (call->edges[0].kind == EDGE_ROW && call->edges[1].kind == EDGE_ROW)
        largest = FS_MIN(largest, (int64_t)call->edges[1].rows - call->edges[0].rows + 1);
    return (uint32_t)FS_MAX(largest, 0);
}
