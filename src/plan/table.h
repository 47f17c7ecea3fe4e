/* Tables and views as the catalog keeps them, and the statements about them. */
#pragma once

#include "plan/command.h"

typedef enum TableKind { TABLE_MANAGED, TABLE_EXTERNAL, TABLE_VIEW, TABLE_TEMPORARY } TableKind;

/* What a view does when the columns of its query change. */
typedef enum SchemaMode { SCHEMA_BINDING, SCHEMA_COMPENSATION, SCHEMA_TYPE_EVOLUTION, SCHEMA_EVOLUTION } SchemaMode;

/* Keys in the metadata of a table's column. */
#define DEFAULT_KEY "CURRENT_DEFAULT"
#define FIRST_DEFAULT_KEY "EXISTS_DEFAULT"
#define TEXT_TYPE_KEY "__CHAR_VARCHAR_TYPE_STRING"  /* "char(3)" or "varchar(3)" */
#define GENERATION_KEY "delta.generationExpression" /* the SQL of GENERATED ALWAYS AS (...) */

typedef struct Table {
    const char *database; /* "" for a view of the session; NULL for a table that is named by its path */
    const char *name;
    TableKind kind;
    const Type *schema; /* of files: the partition columns come last. NULL if a Delta log has it */
    const char *comment;
    OptionList properties;
    int64_t created_seconds;

    const char *provider, *location;
    OptionList options;
    NameList partition_names, bucket_names, sort_names;
    int32_t bucket_count;
    const char *statistics; /* as DESCRIBE shows them, or NULL */

    const char *view_text;
    const char *view_database; /* which was current when the view was made */
    NameList query_names;      /* the query's column behind each field of the schema */
    OptionList view_settings;
    SchemaMode schema_mode;
} Table;

typedef LIST_OF(Table) TableList;

static inline bool table_is_view(const Table *table) { return table->kind >= TABLE_VIEW; }
bool provider_is_delta(const char *provider);
static inline bool table_is_delta(const Table *table) { return provider_is_delta(table->provider); }
/* `spark_catalog`.`database`.`name` */
const char *table_full_name(Arena *arena, const Table *table);
const char *table_kind_name(TableKind kind);
const char *schema_mode_name(SchemaMode mode);

/* PARTITION (a = 1, b) */
typedef struct PartitionSpec {
    NameList names;
    ExprList values; /* NULL for a name alone */
} PartitionSpec;

typedef enum Alteration {
    ALTER_PROPERTIES, /* and the comment, if there is one. A value that is NULL removes its key */
    ALTER_SET_LOCATION,
    ALTER_ADD_COLUMNS,
    ALTER_COLUMN, /* `column` has a new type, or else what changes in its metadata */
    ALTER_SCHEMA_MODE,
    /* Only a Delta table takes these. */
    ALTER_RENAME_COLUMN, /* to the command's `new_name` */
    ALTER_DROP_COLUMNS,
    ALTER_DROP_NOT_NULL,
    ALTER_MOVE_COLUMN,
    ALTER_ADD_CONSTRAINT, /* the command's `key` CHECK (`condition_text`) */
    ALTER_DROP_CONSTRAINT,
} Alteration;

/* A column or a field of a struct that an alteration is about, and where it is to stand. */
typedef struct ColumnPlace {
    NameList parent;
    const char *name;
    bool is_first;
    const char *after; /* or NULL */
} ColumnPlace;

typedef struct TableCommand {
    Table given; /* what the statement says of the table, view or database */
    SaveMode mode;
    Alteration alteration;
    NameList like; /* the table whose definition is copied */
    NameList columns;
    const Field *column;
    LIST_OF(ColumnPlace) places;
    LIST_OF(PartitionSpec) partitions;
    const Expr *condition; /* of the rows that an overwrite replaces, or NULL */
    const char *condition_text;
    OptionList write_options;
    bool is_save;             /* `saveAsTable` */
    bool is_dynamic;          /* an overwrite of only the partitions that get rows, whatever the settings say */
    const char *frame_handle; /* `createTable` gives a frame, which is pinned under this once the table is made */
    bool must_exist;          /* REPLACE without CREATE */
    bool by_name, cascades, skips_scan, skips_new_partitions, drops_partitions;
} TableCommand;
