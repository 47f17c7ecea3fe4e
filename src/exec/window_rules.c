/* The functions that follow from positions alone: ranks, and values taken from other rows. */
#include "data/elements.h"
#include "exec/window_rows.h"

/* The first buckets have one row more than the others. */
static uint32_t bucket_of(uint32_t index, uint32_t size, uint32_t bucket_count) {
    uint32_t small = size / bucket_count, large_count = size % bucket_count, in_large = large_count * (small + 1);
    return index < in_large ? index / (small + 1) : large_count + (index - in_large) / small;
}

static const Vector *ranks(const WindowCall *call, Arena *arena, Extent positions) {
    const WindowRule *rule = call->function->window_rule;
    const Marks *peers = &call->rows->peers;
    Vector *result = vector_new(arena, call->function->result_type, positions.end - positions.first);
    uint32_t *numbers = result->values;
    double *shares = result->values;
    Extent partition = {0};
    for (uint32_t i = 0, position = positions.first; position < positions.end; i++, position++) {
        if (position >= partition.end) partition = marks_around(&call->rows->partitions, position);
        uint32_t size = partition.end - partition.first;
        switch (rule->method) {
        case WINDOW_ROW_NUMBER: numbers[i] = position - partition.first + 1; break;
        case WINDOW_RANK: numbers[i] = marks_around(peers, position).first - partition.first + 1; break;
        case WINDOW_DENSE_RANK: numbers[i] = mark_at(peers, position) - mark_at(peers, partition.first) + 1; break;
        case WINDOW_PERCENT_RANK:
            shares[i] = size > 1 ? (double)(marks_around(peers, position).first - partition.first) / (size - 1) : 0;
            break;
        case WINDOW_CUME_DIST: shares[i] = (double)(marks_around(peers, position).end - partition.first) / size; break;
        default: numbers[i] = bucket_of(position - partition.first, size, (uint32_t)rule->number) + 1; break;
        }
    }
    return result;
}

static uint32_t value_if_within(int64_t value, Extent values) {
    return value >= values.first && value < values.end ? (uint32_t)value : NO_ROW;
}

static void choose_shifted(const WindowCall *call, Extent positions, uint32_t *chosen) {
    int64_t shift = call->function->window_rule->number;
    Extent partition = {0}, values = {0};
    for (uint32_t position = positions.first; position < positions.end; position++) {
        if (position >= partition.end) {
            partition = marks_around(&call->rows->partitions, position);
            values = values_within(call, partition);
        }
        int64_t from = shift > 0 ? (int64_t)marks_before(&call->values, position + 1) - 1
                                 : (int64_t)marks_before(&call->values, position);
        *chosen++ = value_if_within(from + shift, values);
    }
}

static void choose_in_frames(const WindowCall *call, const Extent *frames, uint32_t count, uint32_t *chosen) {
    const WindowRule *rule = call->function->window_rule;
    for (uint32_t i = 0; i < count; i++) {
        Extent values = values_within(call, frames[i]);
        int64_t after = rule->method == WINDOW_LAST ? values.end : (int64_t)values.first + rule->number;
        chosen[i] = value_if_within(after - 1, values);
    }
}

/* The chosen values of the first argument. Where there is none, the result is the default or null. */
static FsStatus take_chosen(const WindowCall *call, Arena *arena, Extent positions, uint32_t *chosen,
                            const Vector **out, FsError *err) {
    enum { FOUND, MISSING };
    const uint32_t *order = call->rows->sorted.order;
    uint32_t count = positions.end - positions.first;
    for (uint32_t i = 0; i < count; i++)
        if (chosen[i] != NO_ROW) chosen[i] = order[mark_position(&call->values, chosen[i])];
    if (call->function->window_rule->method != WINDOW_SHIFT || call->function->arg_count < 3) {
        *out = vector_pick(arena, call->args[0], chosen, count);
        return FS_OK;
    }
    uint32_t *places[2] = {arena_array(arena, uint32_t, count), arena_array(arena, uint32_t, count)};
    uint32_t *rows[2] = {arena_array(arena, uint32_t, count), arena_array(arena, uint32_t, count)}, counts[2] = {0};
    for (uint32_t i = 0; i < count; i++) {
        int kind = chosen[i] == NO_ROW ? MISSING : FOUND;
        places[kind][counts[kind]] = i;
        rows[kind][counts[kind]++] = kind == FOUND ? chosen[i] : order[positions.first + i];
    }
    VectorPiece pieces[] = {{vector_take(arena, call->args[0], rows[FOUND], counts[FOUND]), places[FOUND]},
                            {vector_take(arena, call->args[2], rows[MISSING], counts[MISSING]), places[MISSING]}};
    return vector_assemble(arena, call->function->result_type, count, pieces, 2, out, err);
}

/* The arrays overlap in one vector of all the values. */
static const Vector *lists(const WindowCall *call, Arena *arena, const Extent *frames, uint32_t count) {
    Vector *result = vector_new(arena, call->function->result_type, count);
    result->children[0] = call->listed;
    for (uint32_t i = 0; i < count; i++) {
        Extent values = values_within(call, frames[i]);
        ((Span *)result->values)[i] = (Span){values.first, values.end - values.first};
    }
    return result;
}

FsStatus window_list_values(WindowCall *call, FsError *err) {
    const SortedRows *sorted = &call->rows->sorted;
    FS_TRY(mark_values(call->rows, call->args[0], &call->values, err));
    uint32_t *rows;
    FS_TRY(arena_try_alloc(sorted->arena, call->values.count * sizeof(*rows), &rows, err));
    for (uint32_t i = 0; i < call->values.count; i++) rows[i] = sorted->order[mark_position(&call->values, i)];
    call->listed = vector_flatten(sorted->arena, vector_take(sorted->arena, call->args[0], rows, call->values.count));
    return arena_check(sorted->arena, err);
}

FsStatus window_rule_prepare(WindowCall *call, FsError *err) {
    const WindowRule *rule = call->function->window_rule;
    if (rule->method == WINDOW_LIST) return window_list_values(call, err);
    call->values = call->rows->every_row;
    return rule->skips_nulls && rule->number != 0 ? mark_values(call->rows, call->args[0], &call->values, err) : FS_OK;
}

FsStatus window_rule_compute(const WindowCall *call, Arena *arena, Extent positions, const Vector **out, FsError *err) {
    WindowMethod method = call->function->window_rule->method;
    uint32_t count = positions.end - positions.first;
    const Extent *frames =
        method > WINDOW_SHIFT ? window_frames(call, arena, &call->rows->every_row, positions.first, count) : NULL;
    if (method < WINDOW_SHIFT || method == WINDOW_LIST) {
        *out = frames ? lists(call, arena, frames, count) : ranks(call, arena, positions);
        return FS_OK;
    }
    uint32_t *chosen = arena_array(arena, uint32_t, count);
    if (frames)
        choose_in_frames(call, frames, count, chosen);
    else
        choose_shifted(call, positions, chosen);
    return take_chosen(call, arena, positions, chosen, out, err);
}
