/* The files of a table in the catalog. Unlike those of a path, they are listed again once a table has changed, the
 * folder may be missing, and only the partitions that the catalog knows of count. */
#pragma once

#include "formats/partitions.h"

typedef struct TableFiles {
    const char *name, *location;
    uint32_t partition_count; /* the last fields of the schema */
    /* Appends the folder of each partition, as in "a=1/b=2". Fails if the table no longer has this layout. */
    FsStatus (*add_partitions)(const struct TableFiles *table, Arena *arena, const QueryContext *query,
                               NameList *folders, FsError *err);
} TableFiles;

/* Counts the changes that this process has made to any table. */
void tables_note_change(void);
uint64_t tables_change_count(void);

FS_MUST_CHECK FsStatus list_table_files(Arena *arena, const QueryContext *query, const TableFiles *table,
                                        OptionList options, Listing *out, FsError *err);
/* The partition columns of a table that has no files. */
FS_MUST_CHECK FsStatus partitions_of_empty_table(Arena *arena, const TableFiles *table, const Type *schema,
                                                 Partitions *out, FsError *err);
