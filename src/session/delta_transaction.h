/* What the files that change Delta tables share. The caller holds a core.
 *
 * A transaction reads one snapshot, writes new files, and then makes the next file of the log. If another writer has
 * made that first, it goes on to the one after, unless the other changed something that this one read. */
#pragma once

#include "formats/delta/source.h"
#include "plan/delta_command.h"
#include "session/delta.h"
#include "session/tables.h"

static inline FsStatus acquire_core_after(const Statement *statement, FsStatus status) {
    pool_acquire_core(statement->query->context.pool);
    return status;
}

/* Makes a call that takes a core for itself. */
#define OFF_CORE(statement, call) \
    (pool_release_core((statement)->query->context.pool), acquire_core_after(statement, call))

/* What a transaction's result depends on. */
typedef struct ReadSet {
    bool is_whole_table;
    json_t *partitions;  /* an object with the `partition_key` of each that it replaces, or NULL */
    json_t *doomed;      /* an object with the path of each file that it is about to delete, or NULL */
    DeltaFileList files; /* besides those that it removes */
    /* A plan that yields a row if the files of `probed` have one that the transaction would have acted on; or NULL. */
    const Plan *probe;
    DeltaSource *probed;
} ReadSet;

typedef struct Transaction {
    Statement *statement;
    Arena *arena;
    const QueryContext *query;
    FsError *err;
    OptionList options;   /* the writer's */
    const char *database; /* of the table's name, or NULL */
    const Snapshot *snapshot;
    ReadSet read;

    /* What it commits. */
    json_t *protocol;
    TableMetadata metadata;
    DeltaFileList added, removed;
    bool only_rearranges;
    const char *app_id; /* or NULL */
    int64_t app_version;
    const char *operation;
    json_t *parameters, *metrics;
    bool is_always_logged; /* even if it changes nothing */

    const char *id;
    bool owns_added; /* they are removed if the query ends without the commit */
} Transaction;

/* delta_transaction.c */
/* `known` is a snapshot that may still be the latest, or NULL. The table need not exist. */
FS_MUST_CHECK FsStatus transaction_begin(Statement *statement, const char *path, const Snapshot *known,
                                         OptionList options, Transaction **out);
/* Whether the table already has this version of the application's writes. */
bool transaction_is_repeat(const Transaction *transaction);
/* Fails if the table lets no row be removed. */
FS_MUST_CHECK FsStatus transaction_check_removal(const Transaction *transaction);
FS_MUST_CHECK FsStatus transaction_commit(Transaction *transaction);
FS_MUST_CHECK FsStatus load_snapshot(Statement *statement, const char *path, OptionList options, const Snapshot **out);

/* A session's `spark.databricks.delta.NAME`, or NULL. */
const char *delta_setting(const Statement *statement, const char *name);
bool delta_setting_is(const Statement *statement, const char *name, const char *value);
/* For the history. A parameter is kept as text, and the reference is taken. */
void set_parameter(Transaction *transaction, const char *key, json_t *value);
void set_metric(Transaction *transaction, const char *key, uint64_t value);

/* delta_conflicts.c. Fails unless the transaction could as well have started after this commit. */
FS_MUST_CHECK FsStatus check_against_commit(Transaction *transaction, int64_t version);
/* Notes whether an analysed plan reads the table itself. */
FS_MUST_CHECK FsStatus note_reads(Transaction *transaction, const Plan *plan);

/* delta_plans.c */
FS_MUST_CHECK FsStatus resolve_plan(const Transaction *transaction, const Plan *plan, const Plan **out);
FS_MUST_CHECK FsStatus collect_plan(const Transaction *transaction, const Plan *plan, BatchList *out);
/* An expression of single rows of the analysed `input`. */
FS_MUST_CHECK FsStatus resolve_over(const Transaction *transaction, const Plan *input, const Expr *expr,
                                    const Expr **out);
/* Points a source to files of the transaction's snapshot, or to new ones. */
FS_MUST_CHECK FsStatus point_source(const Transaction *transaction, DeltaFileList files, DeltaSource *source);
/* Analysed. It reads the files that the source has when it runs. */
Plan *scan_of(const Transaction *transaction, const DeltaSource *source);
/* The same for two files of one partition. */
const char *partition_key(Arena *arena, const DeltaSource *source, uint32_t position);
/* Whether any writer can compute an analysed expression again. */
bool depends_on_row_alone(const Expr *expr);
/* Unresolved. */
const Expr *is_not_true(Arena *arena, const Expr *condition);
const Expr *sql_expression(Arena *arena, const char *text);
const Expr *no_argument_call(Arena *arena, const char *name);
/* Casts a value to a field as storing it does. Fields of structs match by name; with `adds_missing` they may be left
 * out. */
const Expr *assigned_to(Arena *arena, const Expr *value, const Field *field, bool adds_missing);
Plan *with_columns(Arena *arena, Plan *input, ExprList aliases);
Plan *filtered(Arena *arena, Plan *input, const Expr *condition);
Plan *grouped(Arena *arena, Plan *input, ExprList keys, ExprList results);
/* Makes the statement's result from an array of objects, whose reference is taken. */
FS_MUST_CHECK FsStatus answer_json(Statement *statement, const char *columns, json_t *rows);

/* delta_schema.c */
/* A copy of the transaction's `metaData` action, to change. For a new table it has the session's default properties. */
FS_MUST_CHECK FsStatus draft_metadata(const Transaction *transaction, json_t **out);
FS_MUST_CHECK FsStatus change_properties(const Transaction *transaction, json_t *action, OptionList changes);
/* Checks the metadata, and raises the protocol to fit it. */
FS_MUST_CHECK FsStatus transaction_set_metadata(Transaction *transaction, json_t *action, const Type *schema);
/* The columns of analysed rows as a table's. */
const Type *schema_of_rows(Arena *arena, const Plan *rows);
/* The table's schema with the fields that only `data` has. With `casts`, the others may have any type in `data`. */
FS_MUST_CHECK FsStatus merged_schema(const Transaction *transaction, const Type *data, bool casts, const Type **out);
/* Changes only the schema, if that differs. */
FS_MUST_CHECK FsStatus transaction_evolve(Transaction *transaction, const Type *schema);

/* delta_write.c */
/* Completes analysed rows to the table's columns, and has each checked against the table's constraints as it is
 * computed. `required` is the SQL of one more condition, or NULL. */
FS_MUST_CHECK FsStatus checked_rows(const Transaction *transaction, const Plan *rows, const char *required,
                                    const Plan **out);
/* Writes analysed rows that have the table's columns, and adds the files to the transaction. `row_count` may be NULL.
 */
FS_MUST_CHECK FsStatus transaction_write(Transaction *transaction, const Plan *rows, uint64_t *row_count);

/* delta_clauses.c */
#define ACTION_COLUMN "__delta_action"

typedef struct Clauses {
    const Transaction *transaction;
    const DeltaCommand *command;
    const Plan *target, *source; /* analysed; the source may be NULL */
    bool evolves_schema;
} Clauses;

/* Adds to the table the columns that the clauses take from the source. */
FS_MUST_CHECK FsStatus clauses_evolve_schema(const Clauses *clauses, Transaction *transaction);
/* Adds ACTION_COLUMN: from 1, the position of the first clause of this kind that applies, or else 0. None applies where
 * `exempt`, which may be NULL, is true. */
FS_MUST_CHECK FsStatus clauses_choose(const Clauses *clauses, MatchKind match, Plan *rows, const Expr *exempt,
                                      Plan **out);
/* The rows that are to be stored, from such a plan. */
FS_MUST_CHECK FsStatus clauses_apply(const Clauses *clauses, MatchKind match, Plan *chosen, Plan **out);

/* delta_rows.c */
typedef struct RowCounts {
    uint64_t updated[WHEN_NOT_MATCHED_BY_SOURCE + 1], deleted[WHEN_NOT_MATCHED_BY_SOURCE + 1];
    uint64_t inserted, copied, source;
    const char *predicate; /* for the history, or NULL */
} RowCounts;

/* DELETE, UPDATE or MERGE, but for the commit. */
FS_MUST_CHECK FsStatus change_rows(Transaction *transaction, const DeltaCommand *command, RowCounts *out);

/* These leave their result in the statement. */
typedef FsStatus DeltaHandler(Transaction *transaction, const DeltaCommand *command);
DeltaHandler run_row_change, run_optimize, run_vacuum, run_restore;
