/* What the files that work on stored tables share. The caller holds no core. */
#pragma once

#include "catalog/tables.h"
#include "formats/format.h"
#include "formats/names.h"
#include "io/draft.h"
#include "session/commands.h"

static inline FsStatus release_core_after(const Statement *statement, FsStatus status) {
    pool_release_core(statement->query->context.pool);
    return status;
}

/* Makes a call of `io`, which needs a core. */
#define ON_CORE(statement, call) \
    (pool_acquire_core((statement)->query->context.pool), release_core_after(statement, call))

/* table_lookup.c */
/* A temporary view, a stored table or view, or delta.`path`; else NULL. The definition of a Delta table is read from
 * its log. */
FS_MUST_CHECK FsStatus find_table(Statement *statement, NameList name, Table **out);
/* The same for the command's name, which must exist. */
FS_MUST_CHECK FsStatus require_table(Statement *statement, Table **out);
/* A table and no view, locked until the query ends. `action` is for the error. */
FS_MUST_CHECK FsStatus lock_table(Statement *statement, const char *action, LockMode mode, Table **out);
/* Locks the `database` and `name` that are set in `named`, and finds what is stored there now, if anything. */
FS_MUST_CHECK FsStatus lock_name(Statement *statement, const Table *named, LockMode mode, const Table **stored);
/* Sets the names of a table that is to be made, and finds its database. */
FS_MUST_CHECK FsStatus name_new_table(Statement *statement, NameList name, Table *table, const Database **database);
/* Without what a Delta log has, but for the comment, which listings show. */
Table stored_form(const Table *table);
bool is_delta_path(NameList name);
FS_MUST_CHECK FsStatus fail_table_exists(Statement *statement, const Table *table);
FS_MUST_CHECK FsStatus fail_is_view(Statement *statement, const Table *view, const char *action);
/* The position of a name, or -1. */
int32_t position_of(const Statement *statement, NameList names, const char *name);
NameIndex index_of_names(const Statement *statement, NameList names);
NameList field_names(Statement *statement, const Type *schema);
/* `changes` win, and one whose value is NULL removes its key. The result is in the order of the keys. */
OptionList changed_properties(Statement *statement, OptionList old, OptionList changes);

/* table_storage.c */
typedef struct TableWrite {
    const Plan *rows; /* analysed, with the table's columns; or NULL */
    OptionList options;
    PublishMode mode;
    NameList emptied;      /* under PUBLISH_REPLACE_FOLDERS, folders that lose their files even if they get no rows */
    bool notes_partitions; /* in the catalog, before their files appear */
    NameList partitions;   /* the result: those that got rows are added */
} TableWrite;

FS_MUST_CHECK FsStatus write_table_files(Statement *statement, const Table *table, TableWrite *write);
/* Makes frames and cached plans that read the table start afresh. */
void note_table_change(Statement *statement, const Table *table);
/* `text` is relative to `base`, unless it `adopts` what lies at that path from the working folder. */
FS_MUST_CHECK FsStatus resolve_location(Statement *statement, const char *base, const char *text, bool adopts,
                                        const char **out);
FS_MUST_CHECK FsStatus path_exists(Statement *statement, const char *path, bool *out);
FS_MUST_CHECK FsStatus holds_nothing(Statement *statement, const char *path, bool *out);
/* What a plain read of its location finds. NULL for a managed table, or if nothing is there. */
FS_MUST_CHECK FsStatus read_external_files(Statement *statement, const Table *table, const FileSource **out);
/* Readies the folder of a new managed table, which must hold nothing but a leftover. */
FS_MUST_CHECK FsStatus claim_location(Statement *statement, const Table *table);
FS_MUST_CHECK FsStatus remove_leftover(Statement *statement, const char *location);
/* Puts a marker in the table's folder, and makes `successor` its definition from when that is gone. */
FS_MUST_CHECK FsStatus plan_successor(Statement *statement, const Table *table, const Table *successor,
                                      const char **marker);
/* Drops a stored table or view whose name is locked. */
FS_MUST_CHECK FsStatus drop_stored(Statement *statement, const Table *table);

/* table_columns.c */
/* Checks the names, defaults and types, and respells the partition and bucket columns. */
FS_MUST_CHECK FsStatus check_columns(Statement *statement, Table *table);
/* Unresolved: what a column gets when it is left out. */
const Expr *default_value(Statement *statement, const Field *column);
/* Casts each column of the unresolved `rows` to the same field of `schema`, as an INSERT does. */
FS_MUST_CHECK FsStatus cast_for_table(Statement *statement, const Table *table, Plan *rows, const Type *schema,
                                      FieldMatching matching, const Plan **out);

/* table_partitions.c */
/* For each partition column, its value in the spec and the folder of that, such as "a=1"; or NULL. */
typedef struct PartitionValues {
    ExprList values; /* unresolved */
    NameList folders;
} PartitionValues;

FS_MUST_CHECK FsStatus resolve_partition_spec(Statement *statement, const Table *table, const PartitionSpec *spec,
                                              PartitionValues *out);
/* The folders as far as they are given: "a=1/b=2", or "". Sets `count` to how many those are. */
const char *partition_prefix(Statement *statement, const PartitionValues *values, uint32_t *count);
FS_MUST_CHECK FsStatus matching_partitions(Statement *statement, const Table *table, const PartitionValues *values,
                                           NameList *out);
/* Those of `names` that are not among `others`. */
NameList names_except(Statement *statement, NameList names, NameList others);

/* table_insert.c. Adds analysed rows to a table that is locked. */
FS_MUST_CHECK FsStatus insert_rows(Statement *statement, const Table *table, const TableCommand *insert,
                                   const Plan *rows);

/* table_views.c */
CommandHandler alter_stored_view;
/* The stored view that the command names, locked until the query ends. */
FS_MUST_CHECK FsStatus lock_view(Statement *statement, Table **out);

/* table_alter.c */
CommandHandler rename_stored, drop_by_name;

/* table_text.c */
/* "char(3)", "array<int>" */
const char *declared_type(Arena *arena, const Field *column);
/* spark_catalog.database.name */
const char *plain_table_name(Arena *arena, const Table *table);
/* The rows of DESCRIBE EXTENDED, as keys and values. */
OptionList table_details(Statement *statement, const Table *table);
/* The same as lines, with the schema. */
const char *table_information(Statement *statement, const Table *table);
/* The value, or stars if it looks like a secret. */
const char *shown_value(const Option *option);

/* table_alter.c. Of an analysed plan. */
FS_MUST_CHECK FsStatus count_rows(Statement *statement, const Plan *plan, int64_t *out);
