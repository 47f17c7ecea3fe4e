#include "io/remote/segments.h"

#include <stdlib.h>

#include "io/remote/objects.h"

enum {
    SMALLEST_FETCH_BYTES = 64 << 10, /* holds most footers, and the whole of a small file */
    SEGMENT_BYTES = 4 << 20,         /* longer ranges are cut up, and fetched side by side */
    BRIDGED_GAP_BYTES = 16 << 10,
    HEAD_BYTES = 512 << 10, /* the start of a file is often all that is wanted */
    READ_AHEAD_BYTES = 32 << 20,
    SPARE_BYTES = 64 << 20,
    MAX_HELD_SEGMENTS = 1024,
};

typedef struct Segment {
    Transfer transfer;
    Remote *remote;
    RemoteObject *object;
    uint64_t begin, end;
    uint32_t holder_count;
    struct Segment *older, *newer; /* among the spare ones, while it has no holder */
    char data[];
} Segment;

struct Prefetch {
    Remote *remote;
    uint32_t count;
    Segment *held[MAX_HELD_SEGMENTS];
};

typedef struct RemoteFile {
    RemoteObject *object;
    Prefetch ahead;
} RemoteFile;

static size_t footprint(const Segment *segment) { return sizeof(Segment) + segment->end - segment->begin; }

static FsStatus fetch(Transfer *transfer, Arena *scratch, FsError *err) {
    Segment *segment = (Segment *)transfer;
    HttpRequest request = {"GET", .begin = segment->begin, .end = segment->end, .into = segment->data,
                           .is_abandoned = &transfer->is_abandoned};
    return object_fetch(scratch, segment->remote->query, segment->object, request, err);
}

/* The caller holds the lock from here down to `hold_range`. */

/* The position of the first segment that ends after `offset`. */
static uint32_t find_position(const RemoteObject *object, uint64_t offset) {
    uint32_t low = 0, high = object->segments.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (object->segments.items[middle]->end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static void remove_from_spare(Remote *remote, Segment *segment) {
    *(segment->older ? &segment->older->newer : &remote->oldest_spare) = segment->newer;
    *(segment->newer ? &segment->newer->older : &remote->newest_spare) = segment->older;
    remote->spare_bytes -= footprint(segment);
}

static void let_go(Remote *remote, Segment *segment) {
    if (--segment->holder_count > 0) return;
    segment->older = remote->newest_spare;
    segment->newer = NULL;
    *(segment->older ? &segment->older->newer : &remote->oldest_spare) = segment;
    remote->newest_spare = segment;
    remote->spare_bytes += footprint(segment);
}

/* NULL if there is no memory. */
static Segment *start_segment(Remote *remote, RemoteObject *object, uint32_t position, uint64_t begin, uint64_t end) {
    size_t size = sizeof(Segment) + end - begin;
    if (!budget_try_charge(remote->query->budget, size)) return NULL;
    Segment *segment = malloc(size);
    if (!segment) {
        budget_refund(remote->query->budget, size);
        return NULL;
    }
    *segment = (Segment){{fetch}, remote, object, begin, end, .holder_count = 1};
    remote->segment_bytes += size;
    list_push(&remote->arena, &object->segments, segment);
    Segment **slot = &object->segments.items[position];
    memmove((void *)(slot + 1), (void *)slot, (object->segments.count - 1 - position) * sizeof(Segment *));
    *slot = segment;
    transfer_start(remote, &segment->transfer);
    return segment;
}

/* Holds segments that cover the range, and starts the missing ones. Stops early rather than let all the query's
 * segments take more than `limit_bytes`. */
static void hold_range(Prefetch *holder, RemoteObject *object, uint64_t begin, uint64_t end, size_t limit_bytes) {
    Remote *remote = holder->remote;
    end = object->whole.data ? 0 : FS_MIN(end, object->info.size_bytes);
    for (uint32_t position = find_position(object, begin); begin < end && holder->count < MAX_HELD_SEGMENTS;
         position++) {
        Segment *segment = position < object->segments.count ? object->segments.items[position] : NULL;
        if (segment && segment->begin <= begin) {
            if (segment->holder_count++ == 0) remove_from_spare(remote, segment);
        } else {
            uint64_t size = (segment ? FS_MIN(segment->begin, end) : end) - begin;
            if (size > SEGMENT_BYTES + SEGMENT_BYTES / 2) size = SEGMENT_BYTES;
            if (remote->segment_bytes + size > limit_bytes) return;
            if (!(segment = start_segment(remote, object, position, begin, begin + size))) return;
        }
        holder->held[holder->count++] = segment;
        begin = segment->end;
    }
}

void segments_trim(Remote *remote, size_t kept_bytes) {
    Segment *dropped = NULL;
    pthread_mutex_lock(&remote->lock);
    for (Segment *segment; remote->spare_bytes > kept_bytes && (segment = remote->oldest_spare); dropped = segment) {
        RemoteObject *object = segment->object;
        uint32_t position = find_position(object, segment->begin);
        Segment **slot = &object->segments.items[position];
        memmove((void *)slot, (void *)(slot + 1), (--object->segments.count - position) * sizeof(Segment *));
        remove_from_spare(remote, segment);
        remote->segment_bytes -= footprint(segment);
        segment->transfer.is_abandoned = true;
        segment->older = dropped;
    }
    pthread_mutex_unlock(&remote->lock);
    for (Segment *segment; (segment = dropped); free(segment)) {
        dropped = segment->older;
        transfer_abandon(remote, &segment->transfer);
        budget_refund(remote->query->budget, footprint(segment));
    }
}

/* Makes `holder` hold what `next` does, if any, and gives up the lock. */
static void replace_and_unlock(Prefetch *holder, const Prefetch *next) {
    Remote *remote = holder->remote;
    for (uint32_t i = 0; i < holder->count; i++) let_go(remote, holder->held[i]);
    holder->count = next ? next->count : 0;
    if (next) memcpy((void *)holder->held, (const void *)next->held, next->count * sizeof(Segment *));
    pthread_mutex_unlock(&remote->lock);
    segments_trim(remote, FS_MIN((size_t)SPARE_BYTES, remote->query->budget->limit_bytes / 16));
}

static void release(void *holder) {
    pthread_mutex_lock(&((Prefetch *)holder)->remote->lock);
    replace_and_unlock(holder, NULL);
}

Prefetch *prefetch_new(Arena *arena, const QueryContext *query) {
    Prefetch *prefetch = arena_new(arena, Prefetch);
    prefetch->remote = query->remote;
    arena_defer(arena, release, prefetch);
    return prefetch;
}

static size_t prefetch_limit(const Remote *remote) { return remote->query->budget->limit_bytes / 4; }

void prefetch_set(Prefetch *prefetch, RemoteSpanList spans) {
    Remote *remote = prefetch->remote;
    Prefetch next = {remote};
    pthread_mutex_lock(&remote->lock);
    for (uint32_t i = 0; i < spans.count;) {
        RemoteSpan run = spans.items[i++];
        for (const RemoteSpan *span; i < spans.count && (span = &spans.items[i])->path == run.path &&
                                     span->begin >= run.begin && span->begin <= run.end + BRIDGED_GAP_BYTES;
             i++)
            run.end = FS_MAX(run.end, span->end);
        RemoteObject *object = object_find(remote, run.path);
        if (object) hold_range(&next, object, run.begin, run.end, prefetch_limit(remote));
    }
    replace_and_unlock(prefetch, &next);
}

void file_read_ahead(const File *file, uint64_t offset, uint64_t end) {
    Remote *remote = file->remote->ahead.remote;
    /* The lead grows with what has been read, in steps of a segment. */
    uint64_t lead = offset + FS_MIN(offset, (uint64_t)READ_AHEAD_BYTES);
    uint64_t until = offset < HEAD_BYTES ? HEAD_BYTES : (lead / SEGMENT_BYTES + 1) * SEGMENT_BYTES;
    Prefetch next = {remote};
    pthread_mutex_lock(&remote->lock);
    hold_range(&next, file->remote->object, offset, FS_MIN(until, end), prefetch_limit(remote));
    replace_and_unlock(&file->remote->ahead, &next);
}

FsStatus remote_open(const QueryContext *query, const char *path, File *out, FsError *err) {
    RemoteObject *object;
    FS_TRY(object_look_up(query, path, false, &object, err));
    if (!object) return fail_file_missing(err);
    RemoteFile *file = malloc(sizeof(*file));
    if (!file) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot open a remote file.");
    *file = (RemoteFile){object, {query->remote}};
    *out = (File){object->info, .is_open = true, .remote = file};
    out->info.path = path;
    return FS_OK;
}

void remote_close(RemoteFile *file) {
    release(&file->ahead);
    free(file);
}

/* Holds what covers the start of a read. A small one that nothing foresaw fetches its surroundings too. */
static void hold_for_read(Prefetch *holder, RemoteObject *object, uint64_t begin, uint64_t end) {
    pthread_mutex_lock(&holder->remote->lock);
    uint32_t position = find_position(object, begin);
    if (position == object->segments.count || object->segments.items[position]->begin > begin) {
        uint64_t size = object->info.size_bytes;
        begin = FS_MIN(begin, size - FS_MIN(size, (uint64_t)SMALLEST_FETCH_BYTES));
        end = FS_MAX(end, begin + SMALLEST_FETCH_BYTES);
    }
    hold_range(holder, object, begin, FS_MIN(end, begin + READ_AHEAD_BYTES), SIZE_MAX);
    pthread_mutex_unlock(&holder->remote->lock);
}

FsStatus remote_read_at(const RemoteFile *file, uint64_t offset, char *buffer, size_t size_bytes, FsError *err) {
    RemoteObject *object = file->object;
    if (offset > object->info.size_bytes || size_bytes > object->info.size_bytes - offset)
        return read_fail(err, "The file is cut short.");
    if (object->whole.data && size_bytes > 0) {
        memcpy(buffer, object->whole.data + offset, size_bytes);
        return FS_OK;
    }
    Prefetch holder = {file->ahead.remote};
    FsStatus status = FS_OK;
    for (uint64_t next = offset, end = offset + size_bytes; next < end && status == FS_OK; release(&holder)) {
        hold_for_read(&holder, object, next, end);
        if (holder.count == 0 || holder.held[holder.count - 1]->end <= next)
            status = fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "No memory is left to fetch the file into.");
        for (uint32_t i = 0; i < holder.count && next < end && status == FS_OK; i++) {
            Segment *segment = holder.held[i];
            if (segment->end <= next || (status = transfer_wait(holder.remote, &segment->transfer, err)) != FS_OK)
                continue;
            size_t size = FS_MIN(segment->end, end) - next;
            memcpy(buffer + (next - offset), segment->data + (next - segment->begin), size);
            next += size;
        }
    }
    return status;
}
