#include "formats/parquet/binding.h"

#include <stdlib.h>

#include "base/nesting.h"
#include "formats/names.h"
#include "formats/parquet/schema.h"
#include "formats/parquet/shredding.h"

typedef struct Binder {
    Arena *arena, *scratch;
    bool case_sensitive;
    Calendars calendars;
    FileBinding *file;
} Binder;

static FsStatus bind_shape(Binder *binder, const Shape *shape, const char *path, Binding *binding, FsError *err);

static FsStatus fail_mismatch(const Binder *binder, const char *path, const Type *type, const char *found,
                              FsError *err) {
    return fs_fail(
        err, "FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH",
        "Data type mismatches when reading Parquet column [%s]. Expected Spark type %s, actual Parquet type %s.", path,
        type_simple_name(binder->scratch, type), found);
}

static FsStatus add_leaf(Binder *binder, const SchemaNode *node, const char *path, const Type *type, FsError *err) {
    Leaf leaf = {.path = path, .definition_level = node->definition_level, .repetition_level = node->repetition_level};
    if (!conversion_choose(&node->format, type, binder->calendars, &leaf.conversion))
        return fail_mismatch(binder, path, type, value_format_name(binder->scratch, &node->format), err);
    list_push(binder->arena, &binder->file->leaves, leaf);
    list_push(binder->scratch, &binder->file->nodes, node);
    return FS_OK;
}

static NameIndex index_children(const Binder *binder, const SchemaNode *group) {
    NameIndex names = name_index_make(binder->scratch, group->child_count, binder->case_sensitive);
    for (uint32_t i = 0; i < group->child_count; i++) name_index_add(&names, group->children[i]->name, i);
    return names;
}

#define ID_MEMBER "\"parquet.field.id\":"
#define BY_ID_OPENING "{\"firesteel.foundById\":true," ID_MEMBER

const char *field_id_metadata(Arena *arena, int32_t id, bool is_found_by_id) {
    return arena_printf(arena, "%s%d}", is_found_by_id ? BY_ID_OPENING : "{" ID_MEMBER, id);
}

/* A name still finds a column that has no id. */
static int32_t find_child(const SchemaNode *group, const NameIndex *names, const Field *field) {
    int32_t position = name_index_find(names, field->name);
    if (!field->metadata || strncmp(field->metadata, BY_ID_OPENING, strlen(BY_ID_OPENING)) != 0) return position;
    long id = strtol(field->metadata + strlen(BY_ID_OPENING), NULL, 10);
    if (position >= 0 && (!group->children[position]->has_id || group->children[position]->id == id)) return position;
    for (uint32_t i = 0; i < group->child_count; i++)
        if (group->children[i]->has_id && group->children[i]->id == id) return (int32_t)i;
    return NAME_MISSING;
}

static FsStatus bind_field(Binder *binder, const SchemaNode *group, const NameIndex *names, const Field *field,
                           const char *path, Binding *binding, FsError *err) {
    *binding = (Binding){.kind = BINDING_MISSING, .type = field->type};
    int32_t position = find_child(group, names, field);
    if (position == NAME_MISSING) return FS_OK;
    if (position == NAME_AMBIGUOUS) return read_fail(err, "Several of its columns match the name `%s`.", path);
    Shape shape;
    FS_TRY(shape_of(group->children[position], &shape, err));
    return bind_shape(binder, &shape, path, binding, err);
}

static FsStatus bind_struct(Binder *binder, const SchemaNode *group, const char *path, Binding *binding, FsError *err) {
    NameIndex names = index_children(binder, group);
    for (uint32_t i = 0; i < binding->type->field_count; i++) {
        const Field *field = &binding->type->fields[i];
        const char *field_path = arena_printf(binder->arena, "%s.%s", path, field->name);
        FS_TRY(bind_field(binder, group, &names, field, field_path, &binding->children[i], err));
    }
    if (binder->file->leaves.count > binding->first_leaf) return FS_OK;
    /* The file has none of the fields, so another leaf must tell where the struct is null. */
    while (group->child_count > 0) group = group->children[0];
    if (group->format.physical == PHYSICAL_GROUP) return read_fail(err, "The column `%s` has an empty group.", path);
    return add_leaf(binder, group, path, &type_null, err);
}

static FsStatus bind_elements(Binder *binder, const Shape *shape, const char *path, Binding *binding, FsError *err) {
    binding->element_definition = shape->repeated->definition_level;
    binding->element_repetition = shape->repeated->repetition_level;
    for (uint32_t i = 0; i < binding->type->field_count; i++) {
        Shape child;
        binding->children[i] = (Binding){.type = binding->type->fields[i].type};
        FS_TRY(shape_child(shape, i, &child, err));
        FS_TRY(bind_shape(binder, &child, path, &binding->children[i], err));
    }
    return FS_OK;
}

static FsStatus choose_variant_form(Binder *binder, const SchemaNode *group, const char *path, Binding *binding,
                                    FsError *err) {
    const Type *stored;
    FS_TRY(group_type(binder->arena, group, &stored, err));
    if (!is_shredded_variant(stored))
        return fail_mismatch(binder, path, binding->type, type_simple_name(binder->scratch, stored), err);
    for (uint32_t i = 0; i < stored->field_count; i++)
        binding->is_shredded |= strcmp(stored->fields[i].name, "typed_value") == 0;
    if (binding->is_shredded) binding->type = stored;
    return FS_OK;
}

static FsStatus bind_shape(Binder *binder, const Shape *shape, const char *path, Binding *binding, FsError *err) {
    static const char *const shape_names[] = {"a single value", "a group", "a list", "a map"};
    FS_TRY(nesting_check(0, err));
    if (binding->type->kind == TYPE_VARIANT && shape->kind == SHAPE_STRUCT)
        FS_TRY(choose_variant_form(binder, shape->node, path, binding, err));
    const Type *type = binding->type;
    ShapeKind wanted = type->layout == LAYOUT_STRUCT ? SHAPE_STRUCT
                       : type->kind == TYPE_ARRAY    ? SHAPE_LIST
                       : type->kind == TYPE_MAP      ? SHAPE_MAP
                                                     : SHAPE_VALUE;
    if (shape->kind != wanted) return fail_mismatch(binder, path, type, shape_names[shape->kind], err);
    binding->kind = wanted == SHAPE_VALUE ? BINDING_LEAF : BINDING_NESTED;
    binding->definition_level = shape->definition_level;
    binding->first_leaf = binder->file->leaves.count;
    binding->children = arena_array(binder->arena, Binding, type->field_count);
    FS_TRY(wanted == SHAPE_VALUE    ? add_leaf(binder, shape->node, path, type, err)
           : wanted == SHAPE_STRUCT ? bind_struct(binder, shape->node, path, binding, err)
                                    : bind_elements(binder, shape, path, binding, err));
    binding->end_leaf = binder->file->leaves.count;
    return FS_OK;
}

FsStatus bind_columns(Arena *arena, Arena *scratch, const Footer *footer, const Type *schema, IndexList fields,
                      bool case_sensitive, Calendars calendars, FileBinding *out, FsError *err) {
    *out = (FileBinding){.columns = arena_array(arena, Binding, fields.count)};
    Binder binder = {arena, scratch, case_sensitive, calendars, out};
    NameIndex names = index_children(&binder, footer->root);
    for (uint32_t i = 0; i < fields.count; i++) {
        const Field *field = &schema->fields[fields.items[i]];
        FS_TRY(bind_field(&binder, footer->root, &names, field, field->name, &out->columns[i], err));
    }
    return FS_OK;
}
