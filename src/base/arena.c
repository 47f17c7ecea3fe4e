#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/heap.h"

enum {
    FIRST_BLOCK_BYTES = 2 << 10,          /* a pinned frame has an arena of its own, and a script may keep thousands */
    FULL_BLOCK_BYTES = (512 << 10) - 128, /* with its header, a round size */
    LARGE_BYTES = 128 << 10,              /* anything larger gets a block to itself */
    HEADROOM_BYTES = 64 << 20,
};

typedef struct ArenaBlock {
    struct ArenaBlock *next, *previous; /* only large blocks link back */
    size_t size_bytes, serial : 63, is_backed : 1;
    _Alignas(16) char data[];
} ArenaBlock;

typedef struct ArenaCleanup {
    struct ArenaCleanup *next;
    void (*run)(void *);
    void *resource;
} ArenaCleanup;

static _Atomic(void *) headroom;

void arena_keep_headroom(void) {
    if (!atomic_load(&headroom)) free(atomic_exchange(&headroom, malloc(HEADROOM_BYTES)));
}

static void wait_for_memory(void) {
    void *spare = atomic_exchange(&headroom, NULL);
    if (!spare) usleep(1000); /* other queries are failing too, and about to free theirs */
    free(spare);
}

void *malloc_or_wait(size_t size_bytes) {
    void *memory;
    while (!(memory = malloc(size_bytes))) wait_for_memory();
    return memory;
}

static size_t round_up(size_t size_bytes) { return (size_bytes + 15) & ~(size_t)15; }
static size_t footprint(size_t size_bytes) { return sizeof(ArenaBlock) + size_bytes + ARENA_SLACK_BYTES; }
static ArenaBlock *block_of(void *allocation) { return (ArenaBlock *)allocation - 1; }

static FsStatus fail_out_of_memory(const Arena *arena, size_t size_bytes, FsError *err) {
    if (arena->backing && arena->backing->explain_failure(arena->backing, err) != FS_OK) return FS_FAILED;
    if (!arena->budget) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Unable to acquire %zu bytes.", size_bytes);
    return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY",
                   "Unable to acquire %zu bytes of memory: %zu of the limit of %zu bytes are in use.", size_bytes,
                   atomic_load(&arena->budget->used_bytes), arena->budget->limit_bytes);
}

static ArenaBlock *block_new(Arena *arena, size_t size_bytes, bool may_fail) {
    if (arena->backing && size_bytes > LARGE_BYTES) {
        ArenaBlock *block = arena->backing->take(arena->backing, footprint(size_bytes));
        if (block) *block = (ArenaBlock){.size_bytes = size_bytes, .is_backed = true};
        if (block || may_fail) return block;
    }
    if (!budget_try_charge(arena->budget, size_bytes)) {
        if (may_fail) return NULL;
        budget_overdraw(arena->budget, size_bytes);
        arena->overdrawn = true;
    }
    ArenaBlock *block = heap_allocate(footprint(size_bytes));
    if (!block && may_fail) {
        budget_refund(arena->budget, size_bytes);
        return NULL;
    }
    for (; !block; block = heap_allocate(footprint(size_bytes))) {
        arena->overdrawn = true;
        wait_for_memory();
    }
    *block = (ArenaBlock){.size_bytes = size_bytes};
    arena->held_bytes += size_bytes;
    return block;
}

static void block_free(Arena *arena, ArenaBlock *block) {
    if (block->is_backed) {
        ASAN_UNPOISON_MEMORY_REGION(block->data, block->size_bytes);
        arena->backing->give_back(arena->backing, block, footprint(block->size_bytes));
        return;
    }
    budget_refund(arena->budget, block->size_bytes);
    arena->held_bytes -= block->size_bytes;
    heap_free(block, footprint(block->size_bytes));
}

/* Points a large block's neighbours at it. */
static void link_large(Arena *arena, ArenaBlock *block) {
    *(block->previous ? &block->previous->next : &arena->large_blocks) = block;
    if (block->next) block->next->previous = block;
}

static void free_large(Arena *arena, ArenaBlock *block) {
    *(block->previous ? &block->previous->next : &arena->large_blocks) = block->next;
    if (block->next) block->next->previous = block->previous;
    block_free(arena, block);
}

static void *allocate_large(Arena *arena, size_t size_bytes, bool may_fail) {
    ArenaBlock *block = block_new(arena, size_bytes, may_fail);
    if (!block) return NULL;
    block->serial = ++arena->large_serial;
    block->next = arena->large_blocks;
    link_large(arena, block);
    return block->data;
}

static bool start_block(Arena *arena, size_t size_bytes, bool may_fail) {
    ArenaBlock *block = NULL;
    while (!block && arena->spare_blocks) {
        ArenaBlock *spare = arena->spare_blocks;
        arena->spare_blocks = spare->next;
        if (spare->size_bytes >= size_bytes)
            block = spare;
        else
            block_free(arena, spare);
    }
    if (!block) {
        size_t grown = arena->blocks ? FS_MIN(arena->blocks->size_bytes * 2, FULL_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
        block = block_new(arena, FS_MAX(grown, size_bytes), may_fail);
        if (!block) return false;
        ASAN_POISON_MEMORY_REGION(block->data, block->size_bytes);
    }
    block->next = arena->blocks;
    arena->blocks = block;
    arena->next = block->data;
    arena->end = block->data + block->size_bytes;
    return true;
}

static FS_ALWAYS_INLINE void *allocate(Arena *arena, size_t size_bytes, bool may_fail) {
    if (FS_UNLIKELY(size_bytes > LARGE_BYTES)) return allocate_large(arena, size_bytes, may_fail);
    size_t rounded = round_up(FS_MAX(size_bytes, 1));
    if (FS_UNLIKELY(!arena->next || rounded > (size_t)(arena->end - arena->next)))
        if (!start_block(arena, rounded, may_fail)) return NULL;
    char *allocation = arena->next;
    arena->next += rounded;
    ASAN_UNPOISON_MEMORY_REGION(allocation, rounded + ARENA_SLACK_BYTES);
    return allocation;
}

void *arena_alloc(Arena *arena, size_t size_bytes) { return allocate(arena, size_bytes, false); }

void *arena_zalloc(Arena *arena, size_t size_bytes) { return memset(arena_alloc(arena, size_bytes), 0, size_bytes); }

void *arena_copy(Arena *arena, const void *source, size_t size_bytes) {
    void *copy = arena_alloc(arena, size_bytes);
    return size_bytes ? memcpy(copy, source, size_bytes) : copy;
}

FsStatus arena_try_alloc(Arena *arena, size_t size_bytes, void *out, FsError *err) {
    void *allocation = size_bytes <= PTRDIFF_MAX / 2 ? allocate(arena, size_bytes, true) : NULL;
    if (!allocation) return fail_out_of_memory(arena, size_bytes, err);
    memcpy(out, &allocation, sizeof(allocation));
    return FS_OK;
}

static void *grow_large(Arena *arena, ArenaBlock *block, size_t new_bytes) {
    size_t added = new_bytes - block->size_bytes;
    if (new_bytes > PTRDIFF_MAX / 2 || !budget_try_charge(arena->budget, added)) return NULL;
    ArenaBlock *moved = heap_grow(block, footprint(block->size_bytes), footprint(new_bytes));
    if (!moved) {
        budget_refund(arena->budget, added);
        return NULL;
    }
    moved->size_bytes = new_bytes;
    arena->held_bytes += added;
    link_large(arena, moved);
    return moved->data;
}

FsStatus arena_try_grow(Arena *arena, void *pointer, size_t old_bytes, size_t new_bytes, FsError *err) {
    void *old, *grown;
    memcpy(&old, pointer, sizeof(old));
    if (old && new_bytes <= old_bytes) return FS_OK;
    if (old && old_bytes > LARGE_BYTES && !block_of(old)->is_backed) {
        if (new_bytes <= block_of(old)->size_bytes) return FS_OK;
        grown = grow_large(arena, block_of(old), new_bytes);
        if (!grown) return fail_out_of_memory(arena, new_bytes, err);
    } else {
        FS_TRY(arena_try_alloc(arena, new_bytes, &grown, err));
        if (old) memcpy(grown, old, old_bytes);
        arena_release(arena, old, old_bytes);
    }
    memcpy(pointer, &grown, sizeof(grown));
    return FS_OK;
}

void arena_release(Arena *arena, void *allocation, size_t size_bytes) {
    if (allocation && size_bytes > LARGE_BYTES) free_large(arena, block_of(allocation));
}

FsStatus arena_check(const Arena *arena, FsError *err) {
    return arena->overdrawn ? fail_out_of_memory(arena, arena->held_bytes, err) : FS_OK;
}

ArenaMark arena_mark(const Arena *arena) {
    return (ArenaMark){arena->next, arena->blocks, arena->large_serial, arena->cleanups};
}

void arena_rewind(Arena *arena, ArenaMark mark) {
    while (arena->cleanups != mark.cleanups) {
        ArenaCleanup *cleanup = arena->cleanups;
        arena->cleanups = cleanup->next;
        cleanup->run(cleanup->resource);
    }
    while (arena->large_blocks && arena->large_blocks->serial > mark.large_serial)
        free_large(arena, arena->large_blocks);
    while (arena->blocks != mark.block) {
        ArenaBlock *block = arena->blocks;
        arena->blocks = block->next;
        block->next = arena->spare_blocks;
        arena->spare_blocks = block;
        ASAN_POISON_MEMORY_REGION(block->data, block->size_bytes);
    }
    arena->next = mark.next;
    arena->end = mark.block ? mark.block->data + mark.block->size_bytes : NULL;
}

void arena_reset(Arena *arena) {
    arena_rewind(arena, (ArenaMark){0});
    arena->overdrawn = false;
}

void arena_free(Arena *arena) {
    arena_reset(arena);
    while (arena->spare_blocks) {
        ArenaBlock *block = arena->spare_blocks;
        arena->spare_blocks = block->next;
        block_free(arena, block);
    }
}

void arena_defer(Arena *arena, void (*cleanup)(void *), void *resource) {
    ArenaCleanup *entry = arena_array(arena, ArenaCleanup, 1);
    *entry = (ArenaCleanup){arena->cleanups, cleanup, resource};
    arena->cleanups = entry;
}

static void free_child(void *child) { arena_free(child); }

Arena *arena_child(Arena *parent) {
    Arena *child = arena_new(parent, Arena);
    child->budget = parent->budget;
    child->backing = parent->backing;
    arena_defer(parent, free_child, child);
    return child;
}

char *arena_string(Arena *arena, Bytes bytes) {
    char *string = arena_alloc(arena, bytes.size + 1);
    if (bytes.size) memcpy(string, bytes.data, bytes.size);
    string[bytes.size] = '\0';
    return string;
}

char *arena_vprintf(Arena *arena, const char *format, va_list arguments) {
    va_list measured;
    va_copy(measured, arguments);
    int size = vsnprintf(NULL, 0, format, measured);
    va_end(measured);
    char *string = arena_zalloc(arena, (size_t)FS_MAX(size, 0) + 1);
    if (size > 0) vsnprintf(string, (size_t)size + 1, format, arguments);
    return string;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *string = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return string;
}
