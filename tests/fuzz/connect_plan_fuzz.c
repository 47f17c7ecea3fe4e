/* A Spark Connect relation, from its bytes to an unresolved plan. */
#include "connect/decode.h"
#include "data/time_zone.h"

static FsStatus decode(Arena *arena, ArtifactStore *artifacts, Bytes bytes, FsError *err) {
    Pb__Relation *relation;
    Plan *plan;
    Decoder decoder = decoder_make(arena, &(SqlSettings){.ansi = true, .zone = time_zone_utc()}, artifacts);
    FS_TRY(proto_unpack(arena, &pb__relation__descriptor, bytes, (void *)&relation, err));
    return decode_plan(&decoder, relation, &plan, err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    MemoryBudget budget = {.limit_bytes = 64 << 20};
    Arena arena = arena_make(&budget);
    ArtifactStore artifacts;
    FsError error;
    artifact_store_init(&artifacts);
    decode(&arena, &artifacts, (Bytes){(const char *)data, size}, &error);
    artifact_store_destroy(&artifacts);
    arena_free(&arena);
    return 0;
}
