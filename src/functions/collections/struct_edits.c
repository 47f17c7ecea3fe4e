/* The client's `withField` and `dropFields`. The arguments are the struct, the new value if there is one, and the names
 * that lead to the field. */
#include <strings.h>

#include "base/nesting.h"
#include "functions/collections/collection.h"
#include "functions/families.h"

typedef enum EditKind { EDIT_DROP = 1, EDIT_SET } EditKind; /* each is the position of its first name */

/* One level of the path. */
typedef struct Edit {
    const Type *type;
    IndexList sources;        /* the old position of each field, or NO_ROW for the changed one */
    const struct Edit *inner; /* how that is made from the old field `inner_index`; NULL if it is the new value */
    uint32_t inner_index;
} Edit;

static Vector *apply(const Call *call, const Edit *edit, const Vector *old) {
    Vector *edited = vector_new(call->arena, edit->type, old->length);
    edited->validity = old->validity;
    const Vector *changed = edit->inner ? apply(call, edit->inner, old->children[edit->inner_index]) : call->args[1];
    for (uint32_t i = 0; i < edit->sources.count; i++)
        edited->children[i] = edit->sources.items[i] == NO_ROW ? changed : old->children[edit->sources.items[i]];
    return edited;
}

static FsStatus edit_kernel(const Call *call, FsError *err) {
    return put_vector(call, apply(call, call->function->data, call->args[0]));
}

typedef struct Planner {
    Arena *arena;
    const Argument *args;
    BoundFunction *bound;
    TextBuffer display;
    FsError *err;
} Planner;

static bool is_named(const Planner *planner, const Field *field, const char *name) {
    return (planner->bound->settings.case_sensitive ? strcmp : strcasecmp)(field->name, name) == 0;
}

static FsStatus find_inner(const Planner *planner, const Type *type, const char *name, uint32_t *index) {
    uint32_t matches = 0;
    for (uint32_t i = 0; i < type->field_count; i++) {
        if (!is_named(planner, &type->fields[i], name)) continue;
        *index = i;
        matches++;
    }
    return matches == 1 ? FS_OK : fail_field_lookup(planner->arena, type, name, matches, planner->err);
}

/* Puts `changed` in place of every field of its name, or last. Without a type, it drops them. */
static FsStatus replace_fields(const Planner *planner, const Type *old, Field changed, Edit *edit) {
    FieldList fields = {0};
    bool found = false;
    for (uint32_t i = 0; i <= old->field_count; i++) {
        bool is_changed = i < old->field_count ? is_named(planner, &old->fields[i], changed.name) : !found;
        found |= is_changed;
        if (is_changed ? !changed.type : i == old->field_count) continue;
        list_push(planner->arena, &fields, is_changed ? changed : old->fields[i]);
        list_push(planner->arena, &edit->sources, is_changed ? NO_ROW : i);
    }
    edit->type = type_struct(planner->arena, fields.items, fields.count);
    if (fields.count > 0) return FS_OK;
    return fs_fail(planner->err, "DATATYPE_MISMATCH.CANNOT_DROP_ALL_FIELDS", "Cannot drop all fields in struct.");
}

/* `old.name` is how the column's name shows the struct. */
static FsStatus plan_edit(Planner *planner, Field old, uint32_t name_index, const Edit **out) {
    Arena *arena = planner->arena;
    FS_TRY(nesting_check(name_index, planner->err));
    if (old.type->kind != TYPE_STRUCT) return fail_input_type(arena, 0, "STRUCT", old.type, planner->err);
    Edit *edit = arena_new(arena, Edit);
    Field changed = {arena_string(arena, vector_bytes_at(planner->args[name_index].constant, 0))};
    text_printf(&planner->display, "update_fields(%s, ", old.name);
    if (name_index + 1 < planner->bound->arg_count) {
        FS_TRY(find_inner(planner, old.type, changed.name, &edit->inner_index));
        Field inner = old.type->fields[edit->inner_index];
        inner =
            (Field){arena_printf(arena, "%s.%s", old.name, changed.name), inner.type, old.nullable || inner.nullable};
        text_puts(&planner->display, "WithField(");
        FS_TRY(plan_edit(planner, inner, name_index + 1, &edit->inner));
        changed = (Field){changed.name, edit->inner->type, inner.nullable};
    } else if (planner->bound->def->variant == EDIT_SET) {
        text_puts(&planner->display, "WithField($2");
        changed = (Field){changed.name, planner->args[1].type, planner->args[1].nullable};
    } else {
        text_puts(&planner->display, "dropfield(");
    }
    text_puts(&planner->display, "))");
    *out = edit;
    return replace_fields(planner, old.type, changed, edit);
}

static FsStatus bind_edit(Arena *arena, const Argument *args, BoundFunction *bound, FsError *err) {
    Planner planner = {arena, args, bound, text_make(arena), err};
    const Edit *edit;
    FS_TRY(plan_edit(&planner, (Field){"$1", args[0].type, args[0].nullable}, (uint32_t)bound->def->variant, &edit));
    bound->data = edit;
    bound->result_type = edit->type;
    bound->display = text_string(&planner.display);
    if (!args[0].nullable) bound->flags |= FN_NEVER_NULL;
    return FS_OK;
}

#define EDIT FN_INTERNAL | FN_SEES_NULLS | FN_CHEAP | FN_NEVER_FAILS, .kernel = edit_kernel, .bind = bind_edit

/* clang-format off */
const FunctionDef struct_edit_functions[] = {
    {"with_field", "any, any, const exact string... -> ?", EDIT, .variant = EDIT_SET,
     .summary = "Adds or replaces a field."},
    {"drop_field", "any, const exact string... -> ?", EDIT, .variant = EDIT_DROP, .summary = "Drops a field."},
    {0},
};
/* clang-format on */
