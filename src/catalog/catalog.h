/* What names and handles mean in one session. All that is here is temporary; tables.h has the rest. */
#pragma once

#include "catalog/config.h"
#include "catalog/shelf.h"
#include "plan/table.h"

#define SESSION_CATALOG "spark_catalog"
#define DEFAULT_DATABASE "default"
#define GLOBAL_DATABASE "global_temp"

enum { MAX_STORED_NAME_BYTES = 250 };

typedef struct Catalog {
    Shelf *global_views; /* the engine's */
    Shelf views, functions, variables;
    Shelf pinned;   /* analysed plans, by handle */
    Config *config; /* the session's */
    pthread_mutex_t database_lock;
    char database[MAX_STORED_NAME_BYTES + 1]; /* the current one */
} Catalog;

Catalog catalog_make(Shelf *global_views, Config *config);
void catalog_free(Catalog *catalog);

/* A view of a frame has a `plan`. A view from SQL has a `query` instead, which is analysed at each use, so that it
 * follows the views that it reads. */
typedef struct View {
    const Type *schema;
    const Plan *plan;
    const Plan *defined_plan; /* `plan` as it was before any refresh */
    Frame *defining_frame;
    const Plan *query;
    NameList query_names; /* the query's column behind each field of the schema */
    const SqlSettings *settings;
    const char *database; /* which was current when it was made */
    const Table *stored;  /* NULL if it is temporary */
} View;

typedef struct SqlFunction {
    const char *name, *comment;
    const Type *parameters; /* a struct */
    ExprList declared;      /* each parameter as `name` or `name = default` */
    const Expr *body;       /* unresolved */
    const Type *result_type;
    const SqlSettings *settings;
    const PythonFunction *python; /* in place of the parameters and the body, or NULL */
} SqlFunction;

typedef struct Variable {
    const Vector *value;
    const char *default_sql; /* or NULL */
} Variable;

typedef struct Database {
    const char *name, *description, *location;
    OptionList properties;
} Database;

typedef LIST_OF(Database) DatabaseList;

/* One caller's dealings with a catalog. What it finds stays valid for as long as `arena`, and is NULL if it is not
 * there. */
typedef struct CatalogAccess {
    Catalog *catalog;
    Arena *arena;
    bool case_sensitive;
    FsError *err;
    const QueryContext *query;
    bool holds_core;
    const char *database;  /* in a view, that of its making; otherwise NULL */
    const char *warehouse; /* NULL: the session's */
    bool hides_temporary;  /* as in a stored view */
} CatalogAccess;

/* Where an item of some name is or would be. */
typedef struct Place {
    Shelf *shelf; /* NULL if nothing temporary can have the name */
    const char *key;
} Place;

FS_MUST_CHECK FsStatus catalog_view_place(const CatalogAccess *access, NameList name, Place *out);
FS_MUST_CHECK FsStatus catalog_function_place(const CatalogAccess *access, NameList name, Place *out);
FS_MUST_CHECK FsStatus catalog_variable_place(const CatalogAccess *access, NameList name, Place *out);

static inline const void *catalog_get(const CatalogAccess *access, Place place) {
    return place.shelf ? shelf_get(place.shelf, place.key, access->arena) : NULL;
}

static inline bool catalog_remove(Place place) { return place.shelf && shelf_remove(place.shelf, place.key); }

/* Turns the outcome of storing under `key` into an error: `taken_condition` if the name was taken. */
FS_MUST_CHECK FsStatus catalog_check_stored(ShelfResult result, const char *key, const char *taken_condition,
                                            FsError *err);

FS_MUST_CHECK FsStatus catalog_find_view(const CatalogAccess *access, NameList name, const View **out);
FS_MUST_CHECK FsStatus catalog_find_function(const CatalogAccess *access, NameList name, const SqlFunction **out);
FS_MUST_CHECK FsStatus catalog_fail_no_table(const CatalogAccess *access, NameList name);
