#include "catalog/catalog.h"

#include <strings.h>

#include "text/letter_case.h"

Catalog catalog_make(Shelf *global_views, Config *config) {
    return (Catalog){
        global_views,    shelf_make(), shelf_make(), shelf_make(), shelf_make(), config, PTHREAD_MUTEX_INITIALIZER,
        DEFAULT_DATABASE};
}

void catalog_free(Catalog *catalog) {
    shelf_free(&catalog->views);
    shelf_free(&catalog->functions);
    shelf_free(&catalog->variables);
    shelf_free(&catalog->pinned);
}

/* Steps past the first part if it is this qualifier. */
static bool takes_qualifier(NameList *name, const char *qualifier) {
    if (name->count < 2 || strcasecmp(name->items[0], qualifier) != 0) return false;
    *name = (NameList){name->items + 1, name->count - 1};
    return true;
}

static FsStatus place_on(const CatalogAccess *access, Shelf *shelf, NameList name, bool keeps_case, Place *out) {
    *out = (Place){0};
    if (name.count != 1 || access->hides_temporary) return FS_OK;
    Bytes key = bytes_of(name.items[0]);
    if (!keeps_case) FS_TRY(letter_case_map(access->arena, key, CASE_LOWER, &key, access->err));
    *out = (Place){shelf, arena_string(access->arena, key)};
    return FS_OK;
}

FsStatus catalog_view_place(const CatalogAccess *access, NameList name, Place *out) {
    if (name.count > 3 || (name.count == 3 && strcasecmp(name.items[0], SESSION_CATALOG) != 0))
        return fs_fail(access->err, "REQUIRES_SINGLE_PART_NAMESPACE",
                       "In %s, the database must have a name of one part.", dotted_name_text(access->arena, name));
    Shelf *shelf = takes_qualifier(&name, GLOBAL_DATABASE) ? access->catalog->global_views : &access->catalog->views;
    return place_on(access, shelf, name, access->case_sensitive, out);
}

FsStatus catalog_function_place(const CatalogAccess *access, NameList name, Place *out) {
    return place_on(access, &access->catalog->functions, name, false, out);
}

FsStatus catalog_variable_place(const CatalogAccess *access, NameList name, Place *out) {
    if (name.count == 3) takes_qualifier(&name, "system");
    takes_qualifier(&name, "session");
    return place_on(access, &access->catalog->variables, name, access->case_sensitive, out);
}

FsStatus catalog_check_stored(ShelfResult result, const char *key, const char *taken_condition, FsError *err) {
    if (result == SHELF_NO_MEMORY) return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "Cannot keep `%s`.", key);
    return result == SHELF_STORED ? FS_OK : fs_fail(err, taken_condition, "`%s` already exists.", key);
}

FsStatus catalog_find_view(const CatalogAccess *access, NameList name, const View **out) {
    Place place;
    FS_TRY(catalog_view_place(access, name, &place));
    *out = catalog_get(access, place);
    return FS_OK;
}

FsStatus catalog_find_function(const CatalogAccess *access, NameList name, const SqlFunction **out) {
    Place place;
    FS_TRY(catalog_function_place(access, name, &place));
    *out = catalog_get(access, place);
    return FS_OK;
}

FsStatus catalog_fail_no_table(const CatalogAccess *access, NameList name) {
    return fs_fail(access->err, "TABLE_OR_VIEW_NOT_FOUND", "The table or view %s cannot be found.",
                   dotted_name_text(access->arena, name));
}
