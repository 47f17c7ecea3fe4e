#include "formats/table_files.h"

#include "data/builder.h"
#include "formats/names.h"
#include "io/glob.h"

static _Atomic uint64_t change_count;

void tables_note_change(void) { change_count++; }
uint64_t tables_change_count(void) { return change_count; }

/* A location is a pattern only if nothing has that very name. */
static const char *pattern_of(Arena *arena, const QueryContext *query, const char *location, FsError *err) {
    FileInfo info;
    if (!glob_is_pattern(location) || file_stat(query, location, &info, err) != FS_OK) return location;
    TextBuffer pattern = text_make(arena);
    for (; *location; location++) text_printf(&pattern, "%s%c", strchr("*?[]{}\\", *location) ? "\\" : "", *location);
    return text_string(&pattern);
}

static void keep_partitions(Arena *arena, const char *location, NameList folders, DataFileList *files) {
    NameIndex known = name_index_make(arena, folders.count, true);
    LIST_EACH (folder, folders) name_index_add(&known, path_join(arena, location, *folder), 0);
    uint32_t kept = 0;
    LIST_EACH (file, *files)
        if (name_index_find(&known, folder_of(arena, file->info.path)) != NAME_MISSING) files->items[kept++] = *file;
    files->count = kept;
}

/* A write notes its partitions before their files appear, and forgets others after theirs are gone. So those from
 * before and after the listing together cover it. */
FsStatus list_table_files(Arena *arena, const QueryContext *query, const TableFiles *table, OptionList options,
                          Listing *out, FsError *err) {
    NameList folders = {0};
    const char *pattern = pattern_of(arena, query, table->location, err);
    if (table->partition_count > 0) FS_TRY(table->add_partitions(table, arena, query, &folders, err));
    if (list_files(arena, query, &(ReadRequest){.paths = {&pattern, 1}, .options = options}, out, err) != FS_OK) {
        /* Past the root, something was removed under the listing. */
        if (!error_is(err, "PATH_NOT_FOUND") || out->base_folders.count > 0) return FS_FAILED;
        *out = (Listing){0};
    }
    out->paths = (NameList){0};
    list_push(arena, &out->paths, table->location);
    FS_TRY(table->add_partitions(table, arena, query, &folders, err));
    if (table->partition_count > 0) keep_partitions(arena, table->location, folders, &out->files);
    return FS_OK;
}

FsStatus partitions_of_empty_table(Arena *arena, const TableFiles *table, const Type *schema, Partitions *out,
                                   FsError *err) {
    uint32_t count = table->partition_count;
    const Field *fields = schema->fields + schema->field_count - count;
    *out = (Partitions){type_struct(arena, fields, count), arena_array(arena, const Vector *, count), 1};
    for (uint32_t i = 0; i < count; i++) {
        VectorBuilder *builder = builder_new(arena, fields[i].type);
        FS_TRY(builder_append_nulls(builder, 1, err));
        out->columns[i] = &builder->vector;
    }
    return FS_OK;
}
