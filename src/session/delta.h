/* Delta tables, by path. The caller holds no core.
 *
 * A table is read like any other files: a ReadRequest with the format "delta", one path, no schema, and perhaps the
 * option `versionAsOf` or `timestampAsOf`. Statements such as MERGE find their table by analysing a read of its name.
 */
#pragma once

#include "session/commands.h"

/* The log has all of this, and changes it, so a catalog need keep only the path. */
typedef struct DeltaDefinition {
    const Type *schema; /* with the partition columns in their places, NOT NULL, and GENERATION_KEY in the metadata */
    NameList partition_names;
    OptionList properties;
    const char *comment; /* or NULL */
} DeltaDefinition;

/* COMMAND_DELTA. */
CommandHandler run_delta;

/* `out->schema` is NULL if there is no table. */
FS_MUST_CHECK FsStatus delta_describe(Statement *statement, const char *path, DeltaDefinition *out);

/* CREATE TABLE, perhaps AS the analysed `rows`. A table that is already there is adopted if the definition, which may
 * then lack a schema, agrees with it. With `replaces` it gets a new version with this definition and only these rows.
 * `options` are a writer's. */
FS_MUST_CHECK FsStatus delta_create(Statement *statement, const char *path, const DeltaDefinition *definition,
                                    const Plan *rows, OptionList options, bool replaces);

/* The statement's COMMAND_ALTER_TABLE. */
FS_MUST_CHECK FsStatus delta_alter(Statement *statement, const char *path);

/* Saves analysed rows to `request->path`, and makes the table if there is none. Columns match by name, and those left
 * out are null or generated. With `request->inserts` the rows are cast to the table's types, as by INSERT; they are
 * still matched by name. The option `replaceWhere` limits an overwrite. */
FS_MUST_CHECK FsStatus delta_save(Statement *statement, const Plan *rows, const SaveRequest *request);
