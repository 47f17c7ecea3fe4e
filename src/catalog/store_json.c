/* Definitions as the catalog stores them. */
#include <jansson.h>

#include "catalog/store.h"
#include "catalog/tables.h"
#include "text/type_text.h"

/* These two give NULL for text that is not UTF-8, which makes what they are packed into fail. */
static json_t *pack_names(NameList names) {
    json_t *array = json_array();
    LIST_EACH (name, names) json_array_append_new(array, json_string(*name));
    if (json_array_size(array) == names.count) return array;
    json_decref(array);
    return NULL;
}

static json_t *pack_options(OptionList options) {
    json_t *object = json_object();
    LIST_EACH (option, options) {
        if (json_object_set_new(object, option->key, json_string(option->value)) == 0) continue;
        json_decref(object);
        return NULL;
    }
    return object;
}

static FsStatus dump(const CatalogAccess *access, json_t *json, const char **out) {
    size_t size = json ? json_dumpb(json, NULL, 0, JSON_COMPACT) : 0;
    char *text = arena_zalloc(access->arena, size + 1);
    if (size > 0) json_dumpb(json, text, size, JSON_COMPACT);
    json_decref(json);
    *out = text;
    return size > 0 ? FS_OK : fs_fail(access->err, "INVALID_UTF8_STRING", "The catalog stores only UTF-8 text.");
}

FsStatus names_to_json(const CatalogAccess *access, NameList names, const char **out) {
    return dump(access, pack_names(names), out);
}

FsStatus table_to_json(const CatalogAccess *access, const Table *table, const char **out) {
    const char *warehouse, *schema = table->schema ? type_to_json(access->arena, table->schema) : NULL;
    FS_TRY(catalog_warehouse(access, &warehouse));
    json_t *details =
        table_is_view(table)
            ? json_pack("{ss ss so so ss}", "text", table->view_text, "database", table->view_database, "columns",
                        pack_names(table->query_names), "settings", pack_options(table->view_settings), "schemaMode",
                        schema_mode_name(table->schema_mode))
            : json_pack("{ss ss so so so so si}", "provider", table->provider, "location",
                        path_to_store(warehouse, table->location), "options", pack_options(table->options),
                        "partitionBy", pack_names(table->partition_names), "bucketBy", pack_names(table->bucket_names),
                        "sortBy", pack_names(table->sort_names), "buckets", table->bucket_count);
    return dump(access,
                json_pack("{ss ss* ss* so sI so}", "kind", table_kind_name(table->kind), "schema", schema, "comment",
                          table->comment, "properties", pack_options(table->properties), "created",
                          (json_int_t)table->created_seconds, table_is_view(table) ? "view" : "files", details),
                out);
}

FsStatus database_to_json(const CatalogAccess *access, const Database *database, const char **out) {
    const char *warehouse;
    FS_TRY(catalog_warehouse(access, &warehouse));
    const char *location = strcmp(database->location, warehouse) ? path_to_store(warehouse, database->location) : NULL;
    return dump(access,
                json_pack("{ss ss* so}", "comment", database->description, "location", location, "properties",
                          pack_options(database->properties)),
                out);
}

static const char *text_in(Arena *arena, const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? arena_string(arena, bytes_of(text)) : NULL;
}

static NameList names_in(Arena *arena, const json_t *object, const char *key) {
    const json_t *array = json_object_get(object, key);
    NameList names = {0};
    for (size_t i = 0; json_is_string(json_array_get(array, i)); i++)
        list_push(arena, &names, arena_string(arena, bytes_of(json_string_value(json_array_get(array, i)))));
    return names;
}

static OptionList options_in(Arena *arena, const json_t *object, const char *key) {
    json_t *members = json_object_get(object, key), *value;
    OptionList options = {0};
    const char *name;
    json_object_foreach(members, name, value) {
        if (json_is_string(value))
            list_push(arena, &options, (Option){arena_string(arena, bytes_of(name)), text_in(arena, members, name)});
    }
    return options;
}

static bool unpack_view(Arena *arena, const json_t *view, Table *out) {
    const char *mode = text_in(arena, view, "schemaMode");
    out->view_text = text_in(arena, view, "text");
    out->view_database = text_in(arena, view, "database");
    out->query_names = names_in(arena, view, "columns");
    out->view_settings = options_in(arena, view, "settings");
    if (!mode || !out->view_text || !out->view_database || !out->schema) return false;
    for (out->schema_mode = SCHEMA_BINDING; out->schema_mode <= SCHEMA_EVOLUTION; out->schema_mode++)
        if (strcmp(mode, schema_mode_name(out->schema_mode)) == 0)
            return out->query_names.count == out->schema->field_count;
    return false;
}

static bool ends_in_partitions(const Table *table) {
    NameList names = table->partition_names;
    if (!table->schema || names.count > table->schema->field_count) return false;
    const Field *fields = table->schema->fields + table->schema->field_count - names.count;
    for (uint32_t i = 0; i < names.count; i++)
        if (strcmp(fields[i].name, names.items[i]) != 0) return false;
    return true;
}

static bool unpack_files(Arena *arena, const char *warehouse, const json_t *files, Table *out) {
    const char *location = text_in(arena, files, "location");
    out->provider = text_in(arena, files, "provider");
    out->location = path_from_store(arena, warehouse, location);
    out->options = options_in(arena, files, "options");
    out->partition_names = names_in(arena, files, "partitionBy");
    out->bucket_names = names_in(arena, files, "bucketBy");
    out->sort_names = names_in(arena, files, "sortBy");
    out->bucket_count = (int32_t)json_integer_value(json_object_get(files, "buckets"));
    return out->provider && location && *location && (table_is_delta(out) || ends_in_partitions(out));
}

static bool unpack_table(const CatalogAccess *access, const char *warehouse, const json_t *json, Table *out) {
    Arena *arena = access->arena;
    const char *kind = text_in(arena, json, "kind"), *schema = text_in(arena, json, "schema");
    if (!kind || (schema && (type_parse_json(arena, bytes_of(schema), &out->schema, access->err) != FS_OK ||
                             out->schema->kind != TYPE_STRUCT)))
        return false;
    out->comment = text_in(arena, json, "comment");
    out->properties = options_in(arena, json, "properties");
    out->created_seconds = json_integer_value(json_object_get(json, "created"));
    for (out->kind = TABLE_MANAGED; out->kind <= TABLE_VIEW; out->kind++)
        if (strcmp(kind, table_kind_name(out->kind)) == 0)
            return table_is_view(out) ? unpack_view(arena, json_object_get(json, "view"), out)
                                      : unpack_files(arena, warehouse, json_object_get(json, "files"), out);
    return false;
}

FsStatus table_from_json(const CatalogAccess *access, const char *text, Table *out) {
    const char *warehouse;
    FS_TRY(catalog_warehouse(access, &warehouse));
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    bool is_whole = unpack_table(access, warehouse, json, out);
    json_decref(json);
    return is_whole ? FS_OK : store_fail_damaged(access, out->name);
}

FsStatus database_from_json(const CatalogAccess *access, const char *text, Database *out) {
    const char *warehouse;
    FS_TRY(catalog_warehouse(access, &warehouse));
    json_t *json = text ? json_loads(text, 0, NULL) : NULL;
    const char *location = path_from_store(access->arena, warehouse, text_in(access->arena, json, "location"));
    out->location = location ? location : warehouse;
    out->description = text_in(access->arena, json, "comment");
    out->properties = options_in(access->arena, json, "properties");
    json_decref(json);
    return out->description ? FS_OK : store_fail_damaged(access, out->name);
}
