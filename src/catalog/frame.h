/* The memory of one analysed plan. A plan built on another shares its nodes, and keeps its frame alive. */
#pragma once

#include "plan/plan.h"

typedef struct Frame {
    Arena arena;
    atomic_size_t references;
} Frame;

FS_MUST_CHECK FsStatus frame_create(MemoryBudget *budget, Frame **out, FsError *err);
void frame_retain(Frame *frame);
void frame_release(Frame *frame);

/* Keeps the frame alive for as long as `arena`. */
void frame_hold(Frame *frame, Arena *arena);
