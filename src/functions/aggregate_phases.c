#include "functions/aggregate_phases.h"

static AggregateCall of_whole(const AggregateCall *call) {
    AggregateCall whole = *call;
    whole.function = call->function->whole;
    return whole;
}

static FsStatus update(const AggregateCall *call, FsError *err) {
    AggregateCall whole = of_whole(call);
    return whole.function->aggregate->update(&whole, err);
}

static FsStatus save(const AggregateCall *call, const Vector **out, FsError *err) {
    AggregateCall whole = of_whole(call);
    return whole.function->aggregate->save(&whole, out, err);
}

static FsStatus merge(const AggregateCall *call, FsError *err) {
    AggregateCall whole = of_whole(call);
    return whole.function->aggregate->merge(&whole, err);
}

static FsStatus finish(const AggregateCall *call, const Vector **out, FsError *err) {
    AggregateCall whole = of_whole(call);
    return whole.function->aggregate->finish(&whole, out, err);
}

static FsStatus find_saved_type(Arena *arena, const BoundFunction *whole, const Type **out, FsError *err) {
    const Vector *saved;
    AggregateCall call = {whole, arena, arena, arena_zalloc(arena, whole->aggregate->state_bytes), 1};
    FS_TRY(whole->aggregate->save(&call, &saved, err));
    *out = saved->type;
    return FS_OK;
}

FsStatus aggregate_phase(Arena *arena, const BoundFunction *whole, AggregatePhase phase, const BoundFunction **out,
                         FsError *err) {
    bool is_partial = phase == PHASE_PARTIAL;
    const Type **saved_type = arena_array(arena, const Type *, 1);
    FS_TRY(find_saved_type(arena, whole, saved_type, err));
    FunctionDef def = {arena_printf(arena, "%s_%s", is_partial ? "partial" : "merge", whole->def->name),
                       .is_aggregate = true};
    AggregateOps ops = {whole->aggregate->state_bytes,
                        is_partial && whole->aggregate->takes_encoded,
                        is_partial ? update : merge,
                        save,
                        merge,
                        is_partial ? save : finish};
    BoundFunction function = {arena_copy(arena, &def, sizeof(def)),
                              whole->settings,
                              is_partial ? whole->arg_count : 1,
                              is_partial ? whole->arg_types : saved_type,
                              is_partial ? *saved_type : whole->result_type,
                              is_partial || whole->nullable,
                              .aggregate = arena_copy(arena, &ops, sizeof(ops)),
                              .whole = whole,
                              .phase = phase};
    *out = arena_copy(arena, &function, sizeof(function));
    return FS_OK;
}
