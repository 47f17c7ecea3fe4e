/* What the files that run commands share. */
#pragma once

#include "plan/text_rows.h"
#include "session/state.h"

/* One run of a command. */
typedef struct Statement {
    Query *query;
    const Command *command;
    Arena *arena;         /* the query's frame, for the result and for what is to be kept */
    CatalogAccess access; /* over memory that ends with the query, so that a frame does not hold what it replaces */
    TextRows rows;        /* the result, unless there is a `plan` */
    const Plan *plan;
    FsError *err;
} Statement;

typedef FsStatus CommandHandler(Statement *statement);

/* commands.c */
Statement statement_make(Query *query, const Command *command, FsError *err);
/* The result is one column, `value`. */
FS_MUST_CHECK FsStatus answer_truth(Statement *statement, bool truth);
const char *last_part(NameList name);
bool depends_on(DependencyList dependencies, const void *item);
/* Unresolved nodes. Without `input` there is one row, and without `type` no cast. */
Plan *select_of(Statement *statement, ExprList values, Plan *input);
const Expr *cast_to(Statement *statement, const Expr *value, const Type *type);
/* A name that two fields have, or NULL. */
const char *repeated_name(Statement *statement, const Type *schema);

static inline FsStatus fail_repeated_column(Statement *statement, const char *name) {
    return fs_fail(statement->err, "COLUMN_ALREADY_EXISTS",
                   "The column `%s` already exists. Choose another name or rename the existing column.", name);
}

/* commands_views.c */
CommandHandler run_create_view, run_alter_view, run_rename_table, run_drop_table, run_drop_temp_view;
/* Applies the command's list of columns to a view's schema, and checks the names. */
FS_MUST_CHECK FsStatus name_view_columns(Statement *statement, const Type **schema);
/* An unresolved read of what the command names. */
Plan *named_table(Statement *statement);

/* commands_cache.c */
/* For a view that is about to go, unless its analysed `successor`, which may be NULL, has the same rows. */
FS_MUST_CHECK FsStatus uncache_view(Statement *statement, Place place, const Plan *successor);
FS_MUST_CHECK FsStatus uncache_name(Statement *statement, NameList name, const Plan *successor);
CommandHandler run_refresh_table, run_refresh_path, run_cache_table, run_uncache_table, run_clear_cache, run_is_cached;

/* commands_tables.c */
CommandHandler run_describe_table, run_describe_column, run_describe_query, run_show_tables, run_show_columns,
    run_show_properties, run_list_tables, run_list_columns, run_get_table;

/* table_*.c */
CommandHandler run_create_table, run_create_stored_view, run_insert, run_insert_directory, run_alter_table,
    run_add_partitions, run_drop_partitions, run_repair_table, run_truncate_table, run_analyze_table,
    run_show_partitions, run_show_create_table, run_table_exists;

/* commands_databases.c */
CommandHandler run_describe_database, run_show_databases, run_show_catalogs, run_show_current, run_use, run_set_catalog,
    run_current_name, run_list_databases, run_get_database, run_database_exists, run_create_database,
    run_alter_database, run_drop_database;

/* commands_functions.c */
CommandHandler run_create_function, run_drop_function, run_describe_function, run_show_functions, run_list_functions,
    run_get_function, run_function_exists;

/* commands_settings.c */
CommandHandler run_set, run_show_keys, run_reset;

/* commands_variables.c */
CommandHandler run_declare, run_set_variables, run_drop_variable, run_execute;

/* commands_patterns.c: the command's pattern, in which `*` is any text and `|` parts alternatives. */
typedef struct NamePattern {
    bool matches_all;
    LIST_OF(struct Regex *) alternatives;
} NamePattern;

FS_MUST_CHECK FsStatus name_pattern_compile(Statement *statement, NamePattern *out);
FS_MUST_CHECK FsStatus name_pattern_test(Statement *statement, const NamePattern *pattern, const char *name,
                                         bool *matches);
