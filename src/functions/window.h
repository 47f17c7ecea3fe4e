/* Functions that a window answers from the positions of its rows, with no state to add up. */
#pragma once

#include "functions/function.h"

typedef enum WindowMethod {
    WINDOW_ROW_NUMBER,
    WINDOW_RANK,
    WINDOW_DENSE_RANK,
    WINDOW_PERCENT_RANK,
    WINDOW_CUME_DIST,
    WINDOW_NTILE, /* into `number` buckets */
    WINDOW_SHIFT, /* the value `number` rows on, or else the third argument */
    /* These read the frame. */
    WINDOW_NTH, /* value `number`, from 1 */
    WINDOW_LAST,
    WINDOW_LIST,
} WindowMethod;

typedef struct WindowRule {
    WindowMethod method;
    int32_t number;
    bool skips_nulls;
} WindowRule;

static inline void bind_window_rule(Arena *arena, BoundFunction *bound, WindowRule rule) {
    bound->window_rule = arena_copy(arena, &rule, sizeof(rule));
}
