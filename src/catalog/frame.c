#include "catalog/frame.h"

#include <stdlib.h>

FsStatus frame_create(MemoryBudget *budget, Frame **out, FsError *err) {
    Frame *frame = *out = malloc(sizeof(*frame));
    if (!frame) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot allocate a frame.");
    *frame = (Frame){arena_make(budget), 1};
    return FS_OK;
}

void frame_retain(Frame *frame) { frame->references++; }

void frame_release(Frame *frame) {
    if (--frame->references > 0) return;
    arena_free(&frame->arena);
    free(frame);
}

static void release_held(void *frame) { frame_release(frame); }

void frame_hold(Frame *frame, Arena *arena) {
    if (arena == &frame->arena) return;
    frame_retain(frame);
    arena_defer(arena, release_held, frame);
}
