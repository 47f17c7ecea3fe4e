#include "plan/table.h"

#include <strings.h>

bool provider_is_delta(const char *provider) { return provider && strcasecmp(provider, "delta") == 0; }

const char *table_full_name(Arena *arena, const Table *table) {
    const char *parts[] = {"spark_catalog", table->database, table->name};
    uint32_t skipped = table->database && *table->database ? 0 : 2;
    return dotted_name_text(arena, (NameList){parts + skipped, 3 - skipped});
}

const char *table_kind_name(TableKind kind) {
    return (const char *const[]){"MANAGED", "EXTERNAL", "VIEW", "TEMPORARY"}[kind];
}

const char *schema_mode_name(SchemaMode mode) {
    return (const char *const[]){"BINDING", "COMPENSATION", "TYPE EVOLUTION", "EVOLUTION"}[mode];
}
