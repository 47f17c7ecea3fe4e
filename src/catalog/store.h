/* The SQLite database of a warehouse. Private to this folder. Each call opens it anew, so it sees what other processes
 * have done. */
#pragma once

#include "catalog/catalog.h"

/* The values of ?1, ?2, ...; NULL is null. */
#define BOUND(...) \
    ((NameList){(const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *)})

/* The cells of the result, row after row. A warehouse without a catalog has no rows, and is left untouched. */
FS_MUST_CHECK FsStatus store_read(const CatalogAccess *access, const char *sql, NameList values, NameList *cells);
/* Runs statements as one transaction. */
FS_MUST_CHECK FsStatus store_change(const CatalogAccess *access, const char *sql, NameList values);

/* For an entry that makes no sense. */
FS_MUST_CHECK FsStatus store_fail_damaged(const CatalogAccess *access, const char *name);

/* A path in the warehouse is stored relative to it, so that a warehouse can be moved or copied. Both pass NULL on. */
const char *path_to_store(const char *warehouse, const char *path);
const char *path_from_store(Arena *arena, const char *warehouse, const char *stored);

/* store_json.c. What is not UTF-8 cannot be stored. */
FS_MUST_CHECK FsStatus table_to_json(const CatalogAccess *access, const Table *table, const char **out);
/* Leaves the names of the table and its database alone. */
FS_MUST_CHECK FsStatus table_from_json(const CatalogAccess *access, const char *text, Table *out);
FS_MUST_CHECK FsStatus database_to_json(const CatalogAccess *access, const Database *database, const char **out);
FS_MUST_CHECK FsStatus database_from_json(const CatalogAccess *access, const char *text, Database *out);
FS_MUST_CHECK FsStatus names_to_json(const CatalogAccess *access, NameList names, const char **out);
