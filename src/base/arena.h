/* Memory by lifetime: an arena is freed whole, so an early return has nothing to undo. One thread uses it at a time.
 *
 * There are two ways to allocate:
 *  - `arena_alloc` never fails. It is for sizes bounded by what is already in memory: a plan node, a batch's result.
 *    Past the budget it overdraws and marks the arena, and the next `arena_check` ends the query.
 *  - `arena_try_alloc` and `arena_try_grow` fail at once. They are for sizes that come from a value or a file, and for
 *    anything that keeps growing with the input.
 *
 * Memory is aligned to 16 bytes, and ARENA_SLACK_BYTES past any allocation may be read (not written), so vector loads
 * need no tail case. */
#pragma once

#include <stdarg.h>

#include "base/budget.h"
#include "base/error.h"

enum { ARENA_SLACK_BYTES = 64 };

/* A source of large blocks that are not charged to the budget. Any thread may call it. */
typedef struct ArenaBacking {
    void *(*take)(struct ArenaBacking *backing, size_t size_bytes); /* NULL if it has no room */
    void (*give_back)(struct ArenaBacking *backing, void *block, size_t size_bytes);
    FsStatus (*explain_failure)(struct ArenaBacking *backing, FsError *err);
} ArenaBacking;

typedef struct Arena {
    char *next, *end;
    MemoryBudget *budget; /* NULL: unlimited */
    struct ArenaBlock *blocks, *spare_blocks, *large_blocks;
    struct ArenaCleanup *cleanups;
    size_t held_bytes, large_serial;
    bool overdrawn;
    ArenaBacking *backing; /* or NULL. Children share it */
} Arena;

/* Where `arena_rewind` returns to. */
typedef struct ArenaMark {
    char *next;
    struct ArenaBlock *block;
    size_t large_serial;
    struct ArenaCleanup *cleanups;
} ArenaMark;

static inline Arena arena_make(MemoryBudget *budget) { return (Arena){.budget = budget}; }
void arena_free(Arena *arena);

/* Forgets every allocation and keeps the blocks, so a loop that resets its arena stops calling malloc. */
void arena_reset(Arena *arena);
ArenaMark arena_mark(const Arena *arena);
void arena_rewind(Arena *arena, ArenaMark mark);

/* Runs `cleanup(resource)` when the arena is reset or freed, last registered first. */
void arena_defer(Arena *arena, void (*cleanup)(void *), void *resource);

/* A new arena on the same budget that is freed with its parent, or earlier by `arena_free`. */
Arena *arena_child(Arena *parent);

void *arena_alloc(Arena *arena, size_t size_bytes) __attribute__((returns_nonnull));
void *arena_zalloc(Arena *arena, size_t size_bytes) __attribute__((returns_nonnull));
void *arena_copy(Arena *arena, const void *source, size_t size_bytes) __attribute__((returns_nonnull));

/* Zeroed objects, and uninitialised values. */
#define arena_new(arena, T) ((T *)arena_zalloc(arena, sizeof(T)))
#define arena_new_array(arena, T, count) ((T *)arena_zalloc(arena, sizeof(T) * (size_t)(count)))
#define arena_array(arena, T, count) ((T *)arena_alloc(arena, sizeof(T) * (size_t)(count)))

/* `out` is the address of any object pointer. */
FS_MUST_CHECK FsStatus arena_try_alloc(Arena *arena, size_t size_bytes, void *out, FsError *err);

/* Moves `*pointer` (NULL, or an allocation of `old_bytes`) to `new_bytes`, keeping its contents. A large allocation is
 * resized in place or given back, so doubling wastes nothing. */
FS_MUST_CHECK FsStatus arena_try_grow(Arena *arena, void *pointer, size_t old_bytes, size_t new_bytes, FsError *err);

/* Gives an allocation back early if it is large; a small one waits for the arena. */
void arena_release(Arena *arena, void *allocation, size_t size_bytes);

/* Fails if `arena_alloc` has overdrawn the budget. Loops call it once a batch or plan node. */
FS_MUST_CHECK FsStatus arena_check(const Arena *arena, FsError *err);

/* Sets memory aside, so that `arena_alloc` can carry on to the next check when the system itself has none left. */
void arena_keep_headroom(void);

/* For a library whose callers do not check each small allocation: it draws on the headroom, and never fails. */
void *malloc_or_wait(size_t size_bytes) __attribute__((returns_nonnull));

/* Terminated strings. */
char *arena_string(Arena *arena, Bytes bytes) __attribute__((returns_nonnull));
char *arena_printf(Arena *arena, const char *format, ...) FS_PRINTF(2, 3) __attribute__((returns_nonnull));
char *arena_vprintf(Arena *arena, const char *format, va_list arguments) FS_PRINTF(2, 0);
