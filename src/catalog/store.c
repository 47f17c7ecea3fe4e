#include "catalog/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>
#include <xxhash.h>

#include "catalog/config_keys.h"
#include "catalog/tables.h"
#include "io/output.h"

#define FORMAT_VERSION "1"
#define DEFAULT_WAREHOUSE "spark-warehouse"

enum { RETRY_MICROS = 1000, MOST_BUSY_RETRIES = 60000 };

/* Definitions are JSON. While `marker` names a file that is gone, `successor` stands in for `definition`. A leftover is
 * the folder of a managed table that is not there yet, or no longer. */
static const char layout[] =
    "CREATE TABLE databases (name TEXT PRIMARY KEY, definition TEXT NOT NULL);"
    "CREATE TABLE tables (database TEXT, name TEXT, definition TEXT NOT NULL, successor TEXT, marker TEXT,"
    " statistics TEXT, PRIMARY KEY (database, name));"
    "CREATE TABLE partitions (database TEXT, name TEXT, folder TEXT, PRIMARY KEY (database, name, folder))"
    " WITHOUT ROWID;"
    "CREATE TABLE leftovers (location TEXT PRIMARY KEY);"
    "PRAGMA user_version = " FORMAT_VERSION;

typedef struct Store {
    const CatalogAccess *access;
    const char *path;
    sqlite3 *connection;
} Store;

FsStatus catalog_warehouse(const CatalogAccess *access, const char **out) {
    if ((*out = access->warehouse)) return FS_OK;
    const char *path = config_get(access->catalog->config, access->arena, CONFIG_WAREHOUSE);
    return path_resolve(access->arena, path ? path : DEFAULT_WAREHOUSE, out, access->err);
}

const char *path_to_store(const char *warehouse, const char *path) {
    size_t size = strlen(warehouse);
    if (!path || strncmp(path, warehouse, size) != 0 || path[size] != '/' || strchr(path + size, ':')) return path;
    return path + size + 1;
}

const char *path_from_store(Arena *arena, const char *warehouse, const char *stored) {
    return !stored || *stored == '/' || strchr(stored, ':') ? stored : path_join(arena, warehouse, stored);
}

static uint64_t hash_of(const char *text) { return XXH64(text, strlen(text), 0); }

/* SQLite needs a local file, so the catalog of a remote warehouse lies in the default one. */
static FsStatus find_file(const CatalogAccess *access, const char *extension, const char **out) {
    const char *folder, *suffix = "";
    FS_TRY(catalog_warehouse(access, &folder));
    if (!path_is_local(folder)) {
        suffix = arena_printf(access->arena, "-%016" PRIx64, hash_of(folder));
        FS_TRY(path_resolve(access->arena, DEFAULT_WAREHOUSE, &folder, access->err));
    }
    *out = path_join(access->arena, folder, arena_printf(access->arena, ".firesteel-catalog%s.%s", suffix, extension));
    return FS_OK;
}

static FsStatus fail_in(const CatalogAccess *access, const char *path, const char *cause) {
    return fs_fail(access->err, "CATALOG_UNUSABLE", "Cannot use the catalog %s: %s.", path, cause);
}

FsStatus store_fail_damaged(const CatalogAccess *access, const char *name) {
    const char *path;
    FS_TRY(find_file(access, "sqlite", &path));
    return fail_in(access, path, arena_printf(access->arena, "the entry of `%s` is damaged", name));
}

static FsStatus fail_in_sqlite(const Store *store) {
    FS_TRY(query_check_cancelled(store->access->query, store->access->err));
    return fail_in(store->access, store->path, sqlite3_errmsg(store->connection));
}

static int wait_while_busy(void *context, int retries) {
    const Store *store = context;
    usleep(RETRY_MICROS);
    return retries < MOST_BUSY_RETRIES && !store->access->query->cancelled;
}

static int step_through(Arena *arena, sqlite3_stmt *statement, NameList values, NameList *cells) {
    int result = SQLITE_OK;
    for (int i = 0; result == SQLITE_OK && i < sqlite3_bind_parameter_count(statement); i++)
        result = sqlite3_bind_text(statement, i + 1, values.items[i], -1, SQLITE_STATIC);
    if (result != SQLITE_OK) return result;
    while ((result = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; i < sqlite3_column_count(statement); i++) {
            const char *cell = (const char *)sqlite3_column_text(statement, i);
            list_push(arena, cells, cell ? arena_string(arena, bytes_of(cell)) : NULL);
        }
    }
    return result;
}

static FsStatus run(const Store *store, const char *sql, NameList values, NameList *cells) {
    while (*sql) {
        sqlite3_stmt *statement;
        if (sqlite3_prepare_v2(store->connection, sql, -1, &statement, &sql) != SQLITE_OK) return fail_in_sqlite(store);
        bool is_done = step_through(store->access->arena, statement, values, cells) == SQLITE_DONE;
        FsStatus status = is_done ? FS_OK : fail_in_sqlite(store);
        sqlite3_finalize(statement);
        FS_TRY(status);
    }
    return FS_OK;
}

static FsStatus run_plain(const Store *store, const char *sql, NameList *cells) {
    return run(store, sql, BOUND(NULL), cells);
}

static FsStatus transact(Store *store, bool changes, const char *sql, NameList values, NameList *cells) {
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (changes ? SQLITE_OPEN_CREATE : 0);
    if (sqlite3_open_v2(store->path, &store->connection, flags, NULL) != SQLITE_OK) return fail_in_sqlite(store);
    sqlite3_busy_handler(store->connection, wait_while_busy, store);
    NameList version = {0};
    FS_TRY(run_plain(store, changes ? "BEGIN IMMEDIATE; PRAGMA user_version" : "BEGIN; PRAGMA user_version", &version));
    bool is_blank = version.count == 0 || strcmp(version.items[0], "0") == 0;
    if (!is_blank && strcmp(version.items[0], FORMAT_VERSION) != 0)
        return fs_fail(store->access->err, "UNSUPPORTED_BY_FIRESTEEL",
                       "The catalog %s has format version %s, and this Firesteel reads version " FORMAT_VERSION ".",
                       store->path, version.items[0]);
    if (is_blank && !changes) return FS_OK;
    if (is_blank) FS_TRY(run_plain(store, layout, cells));
    FS_TRY(run(store, sql, values, cells));
    return run_plain(store, "COMMIT", cells);
}

static FsStatus use_store(const CatalogAccess *catalog, bool changes, const char *sql, NameList values,
                          NameList *cells) {
    Store store = {catalog};
    *cells = (NameList){0};
    FS_TRY(find_file(catalog, "sqlite", &store.path));
    if (changes) FS_TRY(folder_make(catalog->query, folder_of(catalog->arena, store.path), catalog->err));
    if (!changes && access(store.path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) return FS_OK;
    FsStatus status = transact(&store, changes, sql, values, cells);
    sqlite3_close(store.connection); /* rolls back what was not committed */
    return status;
}

FsStatus store_read(const CatalogAccess *access, const char *sql, NameList values, NameList *cells) {
    return use_store(access, false, sql, values, cells);
}

FsStatus store_change(const CatalogAccess *access, const char *sql, NameList values) {
    return use_store(access, true, sql, values, &(NameList){0});
}

static void close_descriptor(void *descriptor) { close((int)(intptr_t)descriptor); }

/* A name is a byte of an empty file. The system drops the lock when its process ends, however that happens. */
FsStatus catalog_lock(const CatalogAccess *access, const char *database, const char *table, LockMode mode) {
    const char *path, *name = arena_printf(access->arena, "%s.%s", database, table ? table : "");
    FS_TRY(find_file(access, "lock", &path));
    FS_TRY(folder_make(access->query, folder_of(access->arena, path), access->err));
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor < 0) return output_fail("open", path, access->err);
    arena_defer(access->arena, close_descriptor, (void *)(intptr_t)descriptor);
    struct flock lock = {.l_type = mode == LOCK_ALONE ? F_WRLCK : F_RDLCK,
                         .l_whence = SEEK_SET,
                         .l_start = (off_t)(hash_of(name) >> 2),
                         .l_len = 1};
    while (fcntl(descriptor, F_OFD_SETLK, &lock) != 0) {
        if (errno != EAGAIN && errno != EACCES && errno != EINTR) return output_fail("lock", path, access->err);
        FS_TRY(query_check_cancelled(access->query, access->err));
        usleep(RETRY_MICROS);
    }
    return FS_OK;
}
