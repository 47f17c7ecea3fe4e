/* Binds a call to a row of the function table. */
#include "functions/cast.h"
#include "functions/kernel.h"
#include "functions/signature.h"

FsStatus function_check_arity(Arena *arena, const FunctionDef *first, uint32_t arg_count, FsError *err) {
    uint32_t fewest = UINT32_MAX, most = 0;
    for (const FunctionDef *def = first; def; def = function_next_overload(def)) {
        uint32_t min, max;
        signature_arity(def->signature, &min, &max);
        if (arg_count >= min && arg_count <= max) return FS_OK;
        fewest = FS_MIN(fewest, min);
        most = FS_MAX(most, max);
    }
    const char *range = most == UINT32_MAX ? " or more" : most > fewest ? arena_printf(arena, " to %u", most) : "";
    return fs_fail(err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                   "The `%s` requires %u%s parameters but the actual number is %u.", first->name, fewest, range,
                   arg_count);
}

static BoundFunction *start_binding(Arena *arena, const FunctionDef *def, uint32_t arg_count,
                                    const SqlSettings *settings) {
    BoundFunction *bound = arena_new(arena, BoundFunction);
    *bound = (BoundFunction){.def = def,
                             .settings = *settings,
                             .arg_count = arg_count,
                             .arg_types = arena_new_array(arena, const Type *, arg_count),
                             .flags = def->flags,
                             .mode = def->flags & FN_TRY ? CAST_TRY : cast_mode_of(settings),
                             .kernel = def->kernel,
                             .rule = def->rule,
                             .aggregate = def->aggregate,
                             .display = def->display};
    return bound;
}

static bool needs_casts(const BoundFunction *bound, const Argument *args) {
    for (uint32_t i = 0; i < bound->arg_count; i++)
        if (!type_same(args[i].type, bound->arg_types[i])) return true;
    return false;
}

/* The first overload that takes the arguments as they are, else the first that takes them with casts. */
static FsStatus choose_overload(Arena *arena, const FunctionDef *first, const Argument *args, uint32_t arg_count,
                                const SqlSettings *settings, BoundFunction **out, FsError *err) {
    FS_TRY(function_check_arity(arena, first, arg_count, err));
    *out = NULL;
    for (const FunctionDef *def = first; def; def = function_next_overload(def)) {
        uint32_t min, max;
        signature_arity(def->signature, &min, &max);
        if (arg_count < min || arg_count > max) continue;
        BoundFunction *bound = start_binding(arena, def, arg_count, settings);
        if (signature_apply(arena, args, bound, err) != FS_OK) continue;
        bool is_exact = !needs_casts(bound, args);
        if (is_exact || !*out) *out = bound;
        if (is_exact) break;
    }
    return *out ? FS_OK : FS_FAILED;
}

static bool is_nullable(const BoundFunction *bound, const Argument *args) {
    if (bound->flags & FN_NEVER_NULL) return false;
    if (bound->flags & (FN_ALWAYS_NULLABLE | FN_TRY)) return true;
    if (bound->flags & FN_NULLABLE_UNLESS_ANSI && !bound->settings.ansi) return true;
    for (uint32_t i = 0; i < bound->arg_count; i++)
        if (args[i].nullable || cast_may_give_null(args[i].type, bound->arg_types[i], bound->mode)) return true;
    return false;
}

FsStatus function_bind(Arena *arena, const char *name, const Argument *args, uint32_t arg_count,
                       const SqlSettings *settings, const BoundFunction **out, FsError *err) {
    const FunctionDef *first = function_find(name);
    if (!first) return fs_fail(err, "UNRESOLVED_ROUTINE", "Cannot resolve routine `%s`.", name);
    BoundFunction *bound;
    FS_TRY(choose_overload(arena, first, args, arg_count, settings, &bound, err));
    if (bound->def->bind) FS_TRY(bound->def->bind(arena, args, bound, err));
    if (!bound->kernel && bound->rule) bound->kernel = run_rule;
    bound->nullable = is_nullable(bound, args);
    bound->origin =
        arena_copy(arena, &(FunctionOrigin){first->name, args, arg_count, *settings}, sizeof(FunctionOrigin));
    *out = arg_count == 1 ? cast_of_constant(arena, bound, args[0].constant) : bound;
    return FS_OK;
}
