#include "base/heap.h"

#include <malloc.h>
#include <pthread.h>
#include <sanitizer/asan_interface.h> /* gives GCC `__has_feature` */
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

enum {
    UNIT_BYTES = 32 << 10,
    WORD_UNITS = 64, /* a word of the map is one huge page */
    PAGE_BYTES = WORD_UNITS * UNIT_BYTES,
    MIN_BYTES = 4 * UNIT_BYTES,
    REGION_RATIO = 4,
};

static struct {
    pthread_mutex_t lock;
    _Atomic(char *) base;
    size_t word_count;
    uint64_t *used;    /* a bit for each unit */
    uint8_t *is_dirty; /* for each page */
    size_t first_open; /* no earlier word has a free unit */
    size_t end_word;   /* no later one has been used */
    size_t dirty_pages, most_dirty_pages;
    bool was_used;
} heap = {PTHREAD_MUTEX_INITIALIZER};

void heap_reserve(size_t limit_bytes) {
#if !defined(__SANITIZE_ADDRESS__) && !__has_feature(address_sanitizer) /* which must see each block */
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) != 0 || address_space.rlim_cur != RLIM_INFINITY) return;
    size_t pages = FS_MIN(limit_bytes / PAGE_BYTES + 1, (size_t)1 << 20), word_count = pages * REGION_RATIO;
    pthread_mutex_lock(&heap.lock);
    char *region = heap.base ? MAP_FAILED
                             : mmap(NULL, (word_count + 1) * PAGE_BYTES, PROT_READ | PROT_WRITE,
                                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (region != MAP_FAILED && (heap.used = calloc(word_count, sizeof(uint64_t) + 1))) {
        region += -(uintptr_t)region % PAGE_BYTES;
        madvise(region, word_count * PAGE_BYTES, MADV_HUGEPAGE);
        heap.is_dirty = (uint8_t *)(heap.used + word_count);
        heap.word_count = word_count;
        heap.most_dirty_pages = pages;
        heap.base = region;
    }
    pthread_mutex_unlock(&heap.lock);
#endif
}

static size_t units_of(size_t size_bytes) { return (size_bytes + UNIT_BYTES - 1) / UNIT_BYTES; }

static bool is_in_region(const void *block) {
    return heap.base && (uintptr_t)block - (uintptr_t)heap.base < heap.word_count * PAGE_BYTES;
}

/* The first unit from `unit` on that is used or not, as asked; or `end`. */
static size_t seek(size_t unit, size_t end, bool is_used) {
    for (; unit < end; unit += WORD_UNITS - unit % WORD_UNITS) {
        uint64_t bits = (is_used ? heap.used[unit / WORD_UNITS] : ~heap.used[unit / WORD_UNITS]) >> unit % WORD_UNITS;
        if (bits) return FS_MIN(unit + (size_t)__builtin_ctzll(bits), end);
    }
    return end;
}

static void release_free_pages(size_t kept_pages) {
    for (size_t word = heap.end_word; word > 0 && heap.dirty_pages > kept_pages;) {
        size_t end = word;
        for (; word > 0 && !heap.used[word - 1] && heap.is_dirty[word - 1]; heap.dirty_pages--)
            heap.is_dirty[--word] = false;
        if (word < end)
            madvise(heap.base + word * PAGE_BYTES, (end - word) * PAGE_BYTES, MADV_DONTNEED);
        else
            word--;
    }
}

static void flip(size_t unit, size_t end) {
    for (size_t count; unit < end; unit += count) {
        size_t word = unit / WORD_UNITS;
        count = FS_MIN(end - unit, WORD_UNITS - unit % WORD_UNITS);
        heap.used[word] ^= UINT64_MAX >> (WORD_UNITS - count) << unit % WORD_UNITS;
        heap.dirty_pages += !heap.is_dirty[word];
        heap.is_dirty[word] = true;
    }
}

/* Gaps must not take the process past its limit. */
static void claim(size_t unit, size_t end) {
    size_t dirty_before = heap.dirty_pages;
    flip(unit, end);
    heap.end_word = FS_MAX(heap.end_word, (end + WORD_UNITS - 1) / WORD_UNITS);
    heap.was_used = true;
    if (heap.dirty_pages > dirty_before) release_free_pages(heap.most_dirty_pages);
}

void *heap_allocate(size_t size_bytes) {
    if (size_bytes < MIN_BYTES || !heap.base) return malloc(size_bytes);
    size_t count = units_of(size_bytes), total = heap.word_count * WORD_UNITS;
    pthread_mutex_lock(&heap.lock);
    size_t unit = seek(heap.first_open * WORD_UNITS, total, false);
    heap.first_open = unit / WORD_UNITS;
    for (size_t blocked; count <= total - unit && (blocked = seek(unit, unit + count, true)) < unit + count;)
        unit = seek(blocked, total, false);
    bool fits = count <= total - unit;
    if (fits) claim(unit, unit + count);
    pthread_mutex_unlock(&heap.lock);
    return fits ? heap.base + unit * UNIT_BYTES : malloc(size_bytes);
}

void heap_free(void *block, size_t size_bytes) {
    if (!is_in_region(block)) {
        free(block);
        return;
    }
    size_t unit = (size_t)((char *)block - heap.base) / UNIT_BYTES;
    pthread_mutex_lock(&heap.lock);
    flip(unit, unit + units_of(size_bytes));
    heap.first_open = FS_MIN(heap.first_open, unit / WORD_UNITS);
    pthread_mutex_unlock(&heap.lock);
}

void *heap_grow(void *block, size_t old_bytes, size_t new_bytes) {
    if (!is_in_region(block)) return realloc(block, new_bytes);
    size_t first = (size_t)((char *)block - heap.base) / UNIT_BYTES, unit = first + units_of(old_bytes),
           end = first + units_of(new_bytes);
    pthread_mutex_lock(&heap.lock);
    bool has_room = end <= heap.word_count * WORD_UNITS && seek(unit, end, true) == end;
    if (has_room) claim(unit, end);
    pthread_mutex_unlock(&heap.lock);
    void *grown = has_room ? block : heap_allocate(new_bytes);
    if (has_room || !grown) return grown;
    memcpy(grown, block, old_bytes);
    heap_free(block, old_bytes);
    return grown;
}

void heap_trim(void) {
    pthread_mutex_lock(&heap.lock);
    if (!heap.was_used) release_free_pages(0);
    heap.was_used = false;
    pthread_mutex_unlock(&heap.lock);
}

/* By default glibc gives large buffers back to the kernel at once, and each query would fault them in again. */
void keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
}
