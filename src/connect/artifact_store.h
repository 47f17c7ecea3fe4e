/* The blobs that a session has uploaded, such as the pieces of a large `createDataFrame`. They last as long as it. */
#pragma once

#include <pthread.h>

#include "base/list.h"

#define CACHE_ARTIFACT_PREFIX "cache/"

typedef struct Artifact {
    const char *name;
    Bytes data;
} Artifact;

typedef struct ArtifactStore {
    pthread_mutex_t lock;
    Arena arena;
    LIST_OF(Artifact) artifacts;
} ArtifactStore;

void artifact_store_init(ArtifactStore *store);
void artifact_store_destroy(ArtifactStore *store);

/* Stores the pieces as one blob, charged to `budget`, unless the name is taken. */
FS_MUST_CHECK FsStatus artifact_store_add(ArtifactStore *store, MemoryBudget *budget, Bytes name, const Bytes *pieces,
                                          size_t piece_count, FsError *err);
bool artifact_store_find(ArtifactStore *store, Bytes name, Bytes *data);
