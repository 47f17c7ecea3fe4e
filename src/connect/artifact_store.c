#include "connect/artifact_store.h"

void artifact_store_init(ArtifactStore *store) { *store = (ArtifactStore){.lock = PTHREAD_MUTEX_INITIALIZER}; }

void artifact_store_destroy(ArtifactStore *store) {
    arena_free(&store->arena);
    pthread_mutex_destroy(&store->lock);
}

static const Artifact *find(const ArtifactStore *store, Bytes name) {
    LIST_EACH (artifact, store->artifacts)
        if (bytes_equal(bytes_of(artifact->name), name)) return artifact;
    return NULL;
}

static FsStatus add(ArtifactStore *store, Bytes name, const Bytes *pieces, size_t piece_count, FsError *err) {
    size_t size = 0;
    for (size_t i = 0; i < piece_count; i++) size += pieces[i].size;
    char *data;
    FS_TRY(arena_try_alloc(&store->arena, size, &data, err));
    list_push(&store->arena, &store->artifacts, (Artifact){arena_string(&store->arena, name), {data, size}});
    for (size_t i = 0; i < piece_count; i++) data = mempcpy(data, pieces[i].data, pieces[i].size);
    return FS_OK;
}

FsStatus artifact_store_add(ArtifactStore *store, MemoryBudget *budget, Bytes name, const Bytes *pieces,
                            size_t piece_count, FsError *err) {
    pthread_mutex_lock(&store->lock);
    store->arena.budget = budget;
    FsStatus status = find(store, name) ? FS_OK : add(store, name, pieces, piece_count, err);
    pthread_mutex_unlock(&store->lock);
    return status;
}

bool artifact_store_find(ArtifactStore *store, Bytes name, Bytes *data) {
    pthread_mutex_lock(&store->lock);
    const Artifact *artifact = find(store, name);
    if (artifact) *data = artifact->data;
    pthread_mutex_unlock(&store->lock);
    return artifact != NULL;
}
