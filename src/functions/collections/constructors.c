/* Arrays, maps and structs from their parts. */
#include "functions/collections/collection.h"
#include "functions/families.h"

/* Gives each row the arguments `first`, `first + step`, ... as the elements in one child of the result. */
static FsStatus interleave(const Call *call, uint32_t first, uint32_t step, FsError *err) {
    uint32_t width = call->arg_count / step;
    const Vector **parts = arena_array(call->arena, const Vector *, width), *pool;
    for (uint32_t i = 0; i < width; i++) parts[i] = call->args[first + i * step];
    Picker picker;
    FS_TRY(picker_start(call, (uint64_t)width * call->row_count, &picker, err));
    FS_TRY(vectors_concatenate(call->arena, call->result->type->fields[first].type, parts, width, &pool, err));
    for (uint32_t row = 0; row < call->row_count; row++) {
        for (uint32_t i = 0; i < width; i++) picker_add(&picker, i * call->row_count + row);
        picker_end_row(&picker, row);
    }
    call->result->children[first] = vector_take(call->arena, pool, picker.picks, picker.count);
    return FS_OK;
}

static bool any_nullable(const Argument *args, const BoundFunction *bound, uint32_t first, uint32_t step) {
    for (uint32_t i = first; i < bound->arg_count; i += step)
        if (args[i].nullable || cast_may_give_null(args[i].type, bound->arg_types[i], bound->mode)) return true;
    return false;
}

static FsStatus array_kernel(const Call *call, FsError *err) { return interleave(call, 0, 1, err); }

static FsStatus bind_array(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    bound->result_type = type_array(arena, bound->result_type, any_nullable(args, bound, 0, 1));
    return FS_OK;
}

static FsStatus map_kernel(const Call *call, FsError *err) {
    FS_TRY(interleave(call, 0, 2, err));
    FS_TRY(interleave(call, 1, 2, err));
    return map_settle_keys(call, err);
}

static FsStatus check_pairs(const BoundFunction *bound, FsError *err) {
    if (bound->arg_count % 2 == 0) return FS_OK;
    return fs_fail(err, "WRONG_NUM_ARGS.WITHOUT_SUGGESTION",
                   "The `%s` requires 2n (n > 0) parameters but the actual number is %u.", bound->def->name,
                   bound->arg_count);
}

/* Brings the keys (side 0) or the values (side 1) to one type. */
static FsStatus unify_side(Arena *arena, BoundFunction *bound, uint32_t side, const Type **out, FsError *err) {
    uint32_t count = bound->arg_count / 2;
    const Type **types = arena_array(arena, const Type *, count);
    for (uint32_t i = 0; i < count; i++) types[i] = bound->arg_types[2 * i + side];
    *out = coerce_common_type_of(arena, types, count, &bound->settings);
    if (!*out)
        return fs_fail(
            err, side ? "DATATYPE_MISMATCH.CREATE_MAP_VALUE_DIFF_TYPES" : "DATATYPE_MISMATCH.CREATE_MAP_KEY_DIFF_TYPES",
            "The %s of `map` should all be the same type.", side ? "values" : "keys");
    for (uint32_t i = 0; i < count; i++) bound->arg_types[2 * i + side] = *out;
    return FS_OK;
}

static FsStatus bind_map(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    const Type *key, *value;
    FS_TRY(check_pairs(bound, err));
    FS_TRY(unify_side(arena, bound, 0, &key, err));
    FS_TRY(unify_side(arena, bound, 1, &value, err));
    bound->result_type = type_map(arena, key, value, any_nullable(args, bound, 1, 2));
    return check_map_key_type(arena, key, err);
}

/* The variant is the number of arguments for each field, of which the last is its value. */
static FsStatus struct_kernel(const Call *call, FsError *err) {
    uint32_t step = (uint32_t)call_variant(call);
    for (uint32_t i = 0; i < call->arg_count / step; i++)
        call->result->children[i] = vector_flatten(call->arena, call->args[i * step + step - 1]);
    return FS_OK;
}

static FsStatus bind_struct(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Field *fields = arena_array(arena, Field, bound->arg_count);
    for (uint32_t i = 0; i < bound->arg_count; i++)
        fields[i] = (Field){args[i].name ? args[i].name : arena_printf(arena, "col%u", i + 1), args[i].type,
                            args[i].nullable, args[i].metadata};
    bound->result_type = type_struct(arena, fields, bound->arg_count);
    return FS_OK;
}

static FsStatus bind_row(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    FS_TRY(bind_struct(arena, args, bound, err));
    TextBuffer display = text_make(arena);
    text_puts(&display, "named_struct(");
    for (uint32_t i = 0; i < bound->arg_count; i++)
        text_printf(&display, "%s%s, $>", i ? ", " : "", bound->result_type->fields[i].name);
    text_putc(&display, ')');
    bound->display = text_string(&display);
    return FS_OK;
}

static FsStatus bind_named_struct(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    FS_TRY(check_pairs(bound, err));
    Field *fields = arena_array(arena, Field, bound->arg_count / 2);
    for (uint32_t i = 0; i < bound->arg_count; i += 2) {
        const Argument *name = &args[i], *value = &args[i + 1];
        if (!name->constant || name->type->kind != TYPE_STRING)
            return fs_fail(err, "DATATYPE_MISMATCH.CREATE_NAMED_STRUCT_WITHOUT_FOLDABLE_STRING",
                           "The name of a field must be a constant string, and argument %u is not.", i + 1);
        if (vector_is_null(name->constant, 0))
            return fs_fail(err, "DATATYPE_MISMATCH.UNEXPECTED_NULL", "The name of a field must not be null.");
        fields[i / 2] = (Field){arena_string(arena, vector_bytes_at(name->constant, 0)), value->type, value->nullable,
                                value->metadata};
    }
    bound->result_type = type_struct(arena, fields, bound->arg_count / 2);
    return FS_OK;
}

#define MAKES (FN_SEES_NULLS | FN_NEVER_NULL)
#define MAKES_STRUCT (MAKES | FN_TAKES_CONSTANTS | FN_CHEAP | FN_NEVER_FAILS)

/* clang-format off */
const FunctionDef constructor_functions[] = {
    {"array", "[T]... -> T", MAKES | FN_NEVER_FAILS, .kernel = array_kernel, .bind = bind_array,
     .summary = "An array of the arguments."},
    {"map", "[any]... -> ?", MAKES, .kernel = map_kernel, .bind = bind_map,
     .summary = "A map of alternating keys and values."},
    {"struct", "[any]... -> ?", MAKES_STRUCT, .kernel = struct_kernel, .bind = bind_struct, .variant = 1,
     .summary = "A struct whose fields are named after the arguments."},
    {"row", "[any]... -> ?", MAKES_STRUCT | FN_INTERNAL, .kernel = struct_kernel, .bind = bind_row, .variant = 1,
     .summary = "Values in parentheses, as a struct."},
    {"named_struct", "[any]... -> ?", MAKES_STRUCT, .kernel = struct_kernel, .bind = bind_named_struct, .variant = 2,
     .summary = "A struct of alternating names and values."},
    {0},
};
/* clang-format on */
