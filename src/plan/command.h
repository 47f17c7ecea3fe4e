/* Statements that change or describe the session, rather than compute rows. The calls of `spark.catalog` are among
 * them. */
#pragma once

#include "plan/plan.h"

typedef enum ExplainMode {
    EXPLAIN_SIMPLE,
    EXPLAIN_EXTENDED,
    EXPLAIN_CODEGEN,
    EXPLAIN_COST,
    EXPLAIN_FORMATTED,
    EXPLAIN_ANALYZE, /* runs the query */
} ExplainMode;

/* Reported back as it was given. Whatever it says, rows are cached in memory. All zeros means not cached. */
typedef struct StorageLevel {
    bool uses_disk, uses_memory, is_off_heap, is_deserialized;
    int32_t replication;
} StorageLevel;

#define DEFAULT_STORAGE_LEVEL ((StorageLevel){true, true, .is_deserialized = true, .replication = 1})

typedef enum CommandKind {
    COMMAND_CREATE_VIEW,  /* `name` (`columns`) AS `query`; for a view USING files, that is a PLAN_READ */
    COMMAND_ALTER_VIEW,   /* `name` AS `query`, written `text` */
    COMMAND_RENAME_TABLE, /* `name` TO `new_name` */
    COMMAND_DROP_TABLE,   /* or view */
    COMMAND_REFRESH_TABLE,
    COMMAND_REFRESH_PATH, /* `text` */
    COMMAND_CACHE_TABLE,  /* `name`, perhaps AS `query` */
    COMMAND_UNCACHE_TABLE,
    COMMAND_CLEAR_CACHE,

    COMMAND_EXPLAIN, /* `query`, which may be a command */
    COMMAND_DESCRIBE_TABLE,
    COMMAND_DESCRIBE_COLUMN, /* `column` of `name` */
    COMMAND_DESCRIBE_QUERY,
    COMMAND_DESCRIBE_FUNCTION,
    COMMAND_DESCRIBE_DATABASE,

    /* A listing takes the database `name`, if there is one, and the pattern `text`. */
    COMMAND_SHOW_TABLES,
    COMMAND_SHOW_VIEWS,
    COMMAND_SHOW_FUNCTIONS,
    COMMAND_SHOW_DATABASES,
    COMMAND_SHOW_CATALOGS,
    COMMAND_SHOW_COLUMNS,    /* of the table `name` */
    COMMAND_SHOW_PROPERTIES, /* of the table `name` */
    COMMAND_SHOW_CURRENT,
    COMMAND_USE,
    COMMAND_SET_CATALOG,

    COMMAND_SET,       /* `key` to `text`; without that it shows the key, and without either, all that are set */
    COMMAND_SHOW_KEYS, /* SET -v */
    COMMAND_RESET,     /* `key`, or all */

    COMMAND_DECLARE,       /* `variables`, of `type`, with the default `body`, written `text`; one may be missing */
    COMMAND_SET_VARIABLES, /* `variables` to the row of `query`, or to `values`, in which NULL means the default */
    COMMAND_DROP_VARIABLE,
    COMMAND_EXECUTE,         /* the string `body` with the parameters `values`, perhaps INTO `variables` */
    COMMAND_CREATE_FUNCTION, /* `name`(`columns`, with the defaults `values`) RETURNS `type` COMMENT `text` RETURN
                                `body` */
    COMMAND_DROP_FUNCTION,
    COMMAND_DROP_LASTING_FUNCTION,

    COMMAND_DELTA, /* `delta` */

    /* These change what is stored under `name`. The rest of what they say is in `table`. */
    COMMAND_CREATE_DATABASE,
    COMMAND_ALTER_DATABASE,
    COMMAND_DROP_DATABASE,
    COMMAND_CREATE_TABLE,       /* perhaps AS `query` */
    COMMAND_CREATE_STORED_VIEW, /* (`columns`) AS `query` */
    COMMAND_INSERT,             /* `query` */
    COMMAND_INSERT_DIRECTORY,   /* `query` */
    COMMAND_ALTER_TABLE,
    COMMAND_ADD_PARTITIONS,
    COMMAND_DROP_PARTITIONS,
    COMMAND_REPAIR_TABLE,
    COMMAND_TRUNCATE_TABLE,
    COMMAND_ANALYZE_TABLE,
    COMMAND_SHOW_PARTITIONS,
    COMMAND_SHOW_CREATE_TABLE,

    /* Only `spark.catalog` asks these. */
    COMMAND_CURRENT_CATALOG,
    COMMAND_CURRENT_DATABASE,
    COMMAND_LIST_CATALOGS,
    COMMAND_LIST_DATABASES,
    COMMAND_LIST_TABLES,
    COMMAND_LIST_VIEWS,
    COMMAND_LIST_FUNCTIONS,
    COMMAND_LIST_COLUMNS,
    COMMAND_GET_DATABASE,
    COMMAND_GET_TABLE,
    COMMAND_GET_FUNCTION,
    COMMAND_DATABASE_EXISTS,
    COMMAND_TABLE_EXISTS,
    COMMAND_FUNCTION_EXISTS,
    COMMAND_DROP_TEMP_VIEW,
    COMMAND_IS_CACHED,
} CommandKind;

typedef enum SaveMode { SAVE_ERROR_IF_EXISTS, SAVE_APPEND, SAVE_OVERWRITE, SAVE_IGNORE } SaveMode;

/* `df.write`. */
typedef struct SaveRequest {
    const char *format; /* NULL: Parquet, or the table's own */
    const char *path;   /* or NULL */
    NameList table;
    bool inserts; /* into the table by position, rather than saving as it */
    SaveMode mode;
    OptionList options;
    NameList partition_names, cluster_names, bucket_names, sort_names;
    int32_t bucket_count;
} SaveRequest;

typedef LIST_OF(NameList) VariableNames;

/* Its plans and expressions are unresolved. */
typedef struct Command {
    CommandKind kind;
    NameList name, new_name, column;
    const Plan *query;
    const struct DeltaCommand *delta;
    const struct TableCommand *table;
    enum { SUBJECT_ANY, SUBJECT_TABLE, SUBJECT_VIEW } subject; /* what the statement calls `name` */
    const char *key, *text;
    FieldList columns;
    VariableNames variables;
    const Type *type;
    const Expr *body;
    ExprList values;
    ExplainMode explain_mode;
    StorageLevel storage_level;
    bool replaces, if_exists, is_global, is_extended, is_lazy;
    bool hides_built_ins, hides_user_functions;
} Command;

static inline Plan *plan_of_command(Arena *arena, Command command) {
    Plan *plan = plan_new(arena, PLAN_COMMAND, NULL);
    plan->command = arena_copy(arena, &command, sizeof(command));
    return plan;
}
