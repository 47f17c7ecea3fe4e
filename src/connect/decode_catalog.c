/* The calls of `spark.catalog`, as commands. Their messages share the names of their fields. */
#include <inttypes.h>

#include "connect/decode.h"
#include "plan/table.h"
#include "sql/sql.h"

typedef struct CatalogCall {
    const char *name; /* of its field in the message Catalog */
    CommandKind kind;
    const char *subject; /* the field that names what it is about, or NULL */
    enum { SUBJECT_IS_SQL, SUBJECT_IS_BARE, SUBJECT_IS_GLOBAL } form;
} CatalogCall;

static const CatalogCall calls[] = {
    {"current_catalog", COMMAND_CURRENT_CATALOG},
    {"set_current_catalog", COMMAND_SET_CATALOG, "catalog_name", SUBJECT_IS_BARE},
    {"list_catalogs", COMMAND_LIST_CATALOGS},
    {"current_database", COMMAND_CURRENT_DATABASE},
    {"set_current_database", COMMAND_USE, "db_name"},
    {"list_databases", COMMAND_LIST_DATABASES},
    {"get_database", COMMAND_GET_DATABASE, "db_name"},
    {"database_exists", COMMAND_DATABASE_EXISTS, "db_name"},
    {"list_tables", COMMAND_LIST_TABLES, "db_name"},
    {"list_views", COMMAND_LIST_VIEWS, "db_name"},
    {"list_columns", COMMAND_LIST_COLUMNS, "table_name"},
    {"get_table", COMMAND_GET_TABLE, "table_name"},
    {"get_table_properties", COMMAND_SHOW_PROPERTIES, "table_name"},
    {"table_exists", COMMAND_TABLE_EXISTS, "table_name"},
    {"list_functions", COMMAND_LIST_FUNCTIONS, "db_name"},
    {"get_function", COMMAND_GET_FUNCTION, "function_name"},
    {"function_exists", COMMAND_FUNCTION_EXISTS, "function_name"},
    {"drop_temp_view", COMMAND_DROP_TEMP_VIEW, "view_name", SUBJECT_IS_BARE},
    {"drop_global_temp_view", COMMAND_DROP_TEMP_VIEW, "view_name", SUBJECT_IS_GLOBAL},
    {"drop_table", COMMAND_DROP_TABLE, "table_name"},
    {"drop_view", COMMAND_DROP_TABLE, "view_name"},
    {"create_table", COMMAND_CREATE_TABLE, "table_name"},
    {"create_external_table", COMMAND_CREATE_TABLE, "table_name"},
    {"create_database", COMMAND_CREATE_DATABASE, "db_name"},
    {"drop_database", COMMAND_DROP_DATABASE, "db_name"},
    {"list_partitions", COMMAND_SHOW_PARTITIONS, "table_name"},
    {"recover_partitions", COMMAND_REPAIR_TABLE, "table_name"},
    {"get_create_table_string", COMMAND_SHOW_CREATE_TABLE, "table_name"},
    {"truncate_table", COMMAND_TRUNCATE_TABLE, "table_name"},
    {"analyze_table", COMMAND_ANALYZE_TABLE, "table_name"},
    {"is_cached", COMMAND_IS_CACHED, "table_name"},
    {"cache_table", COMMAND_CACHE_TABLE, "table_name"},
    {"uncache_table", COMMAND_UNCACHE_TABLE, "table_name"},
    {"clear_cache", COMMAND_CLEAR_CACHE},
    {"refresh_table", COMMAND_REFRESH_TABLE, "table_name"},
    {"refresh_by_path", COMMAND_REFRESH_PATH},
};

/* NULL if the message has no such field, or if that is optional and absent. */
static const char *text_field(Decoder *decoder, const ProtobufCMessage *message, const char *name) {
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    if (!field) return NULL;
    bool is_optional = field->flags & PROTOBUF_C_FIELD_FLAG_ONEOF;
    if (is_optional && !*(const uint32_t *)((const char *)message + field->quantifier_offset)) return NULL;
    return decode_name(decoder, *(const ProtoBytes *)proto_field(message, name));
}

/* With a database beside it, a name is taken as it stands. */
static FsStatus decode_subject(Decoder *decoder, const CatalogCall *call, const ProtobufCMessage *message,
                               NameList *out, FsError *err) {
    const char *subject = call->subject ? text_field(decoder, message, call->subject) : NULL;
    if (!subject) return FS_OK;
    const char *database = strcmp(call->subject, "db_name") != 0 ? text_field(decoder, message, "db_name") : NULL;
    if (!database && call->form == SUBJECT_IS_SQL)
        return sql_parse_name(&(SqlContext){decoder->arena, decoder->settings, .err = err}, bytes_of(subject), out);
    if (database) list_push(decoder->arena, out, database);
    list_push(decoder->arena, out, subject);
    return FS_OK;
}

static bool flag_field(const ProtobufCMessage *message, const char *name) {
    const protobuf_c_boolean *flag = proto_field(message, name);
    return flag && *flag;
}

/* A map is a list of messages with a key and a value. */
static OptionList map_field(Decoder *decoder, const ProtobufCMessage *message, const char *name) {
    const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor, name);
    size_t count = field ? *(const size_t *)((const char *)message + field->quantifier_offset) : 0;
    OptionList options = {0};
    for (size_t i = 0; i < count; i++) {
        const ProtobufCMessage *entry = (*(ProtobufCMessage * *const *)proto_field(message, name))[i];
        list_push(decoder->arena, &options,
                  (Option){text_field(decoder, entry, "key"), text_field(decoder, entry, "value")});
    }
    return options;
}

static FsStatus decode_table_command(Decoder *decoder, const Pb__Relation *relation, const ProtobufCMessage *message,
                                     Command *command, FsError *err) {
    const char *comment = text_field(decoder, message, "description");
    TableCommand table = {{.provider = text_field(decoder, message, "source"),
                           .location = text_field(decoder, message, "path"),
                           .comment = comment && *comment ? comment : NULL,
                           .options = map_field(decoder, message, "options"),
                           .properties = map_field(decoder, message, "properties")},
                          flag_field(message, "if_not_exists") ? SAVE_IGNORE : SAVE_ERROR_IF_EXISTS,
                          .cascades = flag_field(message, "cascade"),
                          .skips_scan = flag_field(message, "no_scan")};
    if (command->kind == COMMAND_CREATE_TABLE && relation->common)
        table.frame_handle = arena_printf(decoder->arena, "%" PRId64 " %s", relation->common->plan_id,
                                          text_field(decoder, message, "table_name"));
    if (flag_field(message, "as_serde")) return fs_unsupported(err, "SHOW CREATE TABLE AS SERDE");
    const Pb__DataType *const *schema = proto_field(message, "schema");
    if (schema && *schema) FS_TRY(decode_type(decoder, *schema, &table.given.schema, err));
    if (table.given.schema && table.given.schema->kind != TYPE_STRUCT)
        return fail_invalid_plan(err, "The schema of a table is not a struct.");
    if (table.given.schema && table.given.schema->field_count == 0) table.given.schema = NULL;
    command->table = arena_copy(decoder->arena, &table, sizeof(table));
    return FS_OK;
}

FsStatus decode_catalog(Decoder *decoder, const Pb__Relation *relation, Plan **out, FsError *err) {
    const char *name = proto_field_name(&relation->catalog->base, relation->catalog->cat_type_case);
    const CatalogCall *call = calls;
    while (call < calls + FS_COUNT_OF(calls) && strcmp(call->name, name) != 0) call++;
    if (call == calls + FS_COUNT_OF(calls)) return fs_unsupported(err, "The catalog call `%s`", name);

    const ProtobufCMessage *message = *(ProtobufCMessage **)proto_field(&relation->catalog->base, name);
    Command command = {
        call->kind, .text = text_field(decoder, message, call->kind == COMMAND_REFRESH_PATH ? "path" : "pattern"),
        .if_exists = flag_field(message, "if_exists"), .is_global = call->form == SUBJECT_IS_GLOBAL, .is_lazy = true};
    if (call->kind == COMMAND_CACHE_TABLE)
        command.storage_level = decode_storage_level(relation->catalog->cache_table->storage_level);
    command.subject = strcmp(name, "drop_view") == 0 ? SUBJECT_VIEW : SUBJECT_TABLE;
    FS_TRY(decode_table_command(decoder, relation, message, &command, err));
    FS_TRY(decode_subject(decoder, call, message, &command.name, err));
    *out = plan_of_command(decoder->arena, command);
    return FS_OK;
}
