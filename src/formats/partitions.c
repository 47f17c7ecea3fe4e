#include "formats/partitions.h"

#include <strings.h>

#include "data/builder.h"
#include "eval/evaluator.h"
#include "formats/names.h"
#include "text/datetime_text.h"
#include "text/inference.h"
#include "text/number_text.h"

typedef struct PartitionFolder {
    const char *path;
    const char *base;       /* the folder above the outermost `column=value` */
    NameList names, values; /* innermost first; values are still escaped */
} PartitionFolder;

typedef LIST_OF(PartitionFolder) PartitionFolderList;

static int hex_digit(char character) {
    character = ascii_lower(character);
    return ascii_is_digit(character)              ? character - '0'
           : character >= 'a' && character <= 'f' ? character - 'a' + 10
                                                  : -1;
}

/* `%XX` is a character, not a byte. */
static Bytes unescape(Arena *arena, Bytes text) {
    char *out = arena_alloc(arena, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        bool escaped = text.data[i] == '%' && i + 2 < text.size && hex_digit(text.data[i + 1]) >= 0 &&
                       hex_digit(text.data[i + 2]) >= 0;
        if (!escaped) {
            out[size++] = text.data[i];
            continue;
        }
        int code = hex_digit(text.data[i + 1]) * 16 + hex_digit(text.data[i + 2]);
        if (code >= 0x80) out[size++] = (char)(0xC0 | code >> 6);
        out[size++] = (char)(code >= 0x80 ? 0x80 | (code & 0x3F) : code);
        i += 2;
    }
    out[size] = '\0';
    return (Bytes){out, size};
}

static FsStatus parse_folder(Arena *arena, const char *path, const NameIndex *bases, PartitionFolder *out,
                             FsError *err) {
    *out = (PartitionFolder){.path = path};
    for (; path[1] && name_index_find(bases, path) == NAME_MISSING; path = folder_of(arena, path)) {
        const char *name = path_name(path), *equals = strchr(name, '=');
        if (!equals && out->names.count > 0) break;
        if (!equals) continue;
        if (equals == name || !equals[1])
            return fs_fail(err, "INVALID_PARTITION_VALUE", "The partition folder %s has an empty name or value.", path);
        list_push(arena, &out->names, unescape(arena, (Bytes){name, (size_t)(equals - name)}).data);
        list_push(arena, &out->values, equals + 1);
    }
    out->base = out->names.count > 0 ? path : out->path;
    return FS_OK;
}

/* Numbers the files' folders in `partition`. */
static FsStatus parse_folders(Arena *arena, Listing *listing, PartitionFolderList *folders, FsError *err) {
    NameIndex bases = name_index_make(arena, listing->base_folders.count, true);
    LIST_EACH (base, listing->base_folders) name_index_add(&bases, *base, 0);
    LIST_EACH (file, listing->files) {
        const char *path = folder_of(arena, file->info.path);
        if (folders->count == 0 || strcmp(path, folders->items[folders->count - 1].path) != 0) {
            PartitionFolder folder;
            FS_TRY(parse_folder(arena, path, &bases, &folder, err));
            list_push(arena, folders, folder);
        }
        file->partition = folders->count - 1;
    }
    return arena_check(arena, err);
}

static FsStatus check_same_columns(const PartitionFolder *model, const PartitionFolder *folder, FsError *err) {
    if (strcasecmp(model->base, folder->base) != 0)
        return fs_fail(err, "CONFLICTING_DIRECTORY_STRUCTURES",
                       "Conflicting directory structures detected. Suspicious paths: %s%s, %s%s. If they are "
                       "partition directories, set the option \"basePath\" to the root directory of the table.",
                       path_scheme(model->base), model->base, path_scheme(folder->base), folder->base);
    bool same = folder->names.count == 0 || folder->names.count == model->names.count;
    for (uint32_t i = 0; same && i < folder->names.count; i++)
        same = strcasecmp(model->names.items[i], folder->names.items[i]) == 0;
    if (same) return FS_OK;
    return fs_fail(err, "CONFLICTING_PARTITION_COLUMN_NAMES",
                   "Conflicting partition column names detected in %s%s and %s%s.", path_scheme(model->path),
                   model->path, path_scheme(folder->path), folder->path);
}

static const Type *infer_value_type(Arena *arena, Bytes raw, const SqlSettings *settings) {
    const Type *type = infer_number_type(arena, raw);
    DecimalText scanned; /* here, unlike in a CSV file, 1e3 is a whole decimal */
    if (decimal_scan(raw, &scanned) && scanned.scale < 0 && scanned.precision - scanned.scale <= DECIMAL_MAX_PRECISION)
        return type_decimal(arena, (int)(scanned.precision - scanned.scale), 0);
    if (type) return type;
    int32_t days;
    int64_t micros;
    if (text_has_shape(raw, "0000-00-00") && date_parse(raw, &days)) return &type_date;
    Bytes text = unescape(arena, raw);
    if ((text_has_shape(text, "0000-00-00 00:00:00") || text_has_shape(text, "0000-00-00 00:00:00.0")) &&
        timestamp_ntz_parse(text, &micros))
        return settings->timestamp_means_ntz ? &type_timestamp_ntz : &type_timestamp;
    return &type_string;
}

/* The text of a column's value in a folder, or NULL. */
static const char *value_in(const PartitionFolder *folder, uint32_t depth) {
    if (folder->values.count == 0) return NULL;
    return strcmp(folder->values.items[depth], "__HIVE_DEFAULT_PARTITION__") == 0 ? NULL : folder->values.items[depth];
}

static const Type *infer_column_type(Arena *arena, PartitionFolderList folders, uint32_t depth,
                                     const SqlSettings *settings) {
    const Type *type = &type_null;
    LIST_EACH (folder, folders) {
        if (!value_in(folder, depth)) continue;
        const Type *next = infer_value_type(arena, bytes_of(value_in(folder, depth)), settings);
        bool any_double = type->kind == TYPE_DOUBLE || next->kind == TYPE_DOUBLE;
        bool any_wide = type->kind == TYPE_LONG || next->kind == TYPE_LONG || type->kind == TYPE_DECIMAL ||
                        next->kind == TYPE_DECIMAL;
        type = any_double && any_wide ? &type_string : infer_common_type(arena, type, next); /* no digit is lost */
    }
    return type;
}

static FsStatus append_value(Arena *scratch, const QueryContext *query, const Field *field, const BoundFunction *cast,
                             Bytes text, VectorBuilder *values, FsError *err) {
    if (!cast) return builder_append_bytes(values, text, err);
    Expr *expr = expr_new(scratch, EXPR_CAST);
    list_push(scratch, &expr->args, expr_literal(scratch, vector_of_bytes(scratch, &type_string, text)));
    expr->type = field->type;
    expr->nullable = true;
    expr->function = cast;
    const Vector *value;
    FS_TRY(evaluate_constant(scratch, query, expr, &value, err));
    if (vector_is_null(value, 0))
        return fs_fail(err, "INVALID_PARTITION_VALUE",
                       "Failed to cast value '%s' to data type \"%s\" for partition column `%s`.", text.data,
                       type_sql_name(scratch, field->type), field->name);
    return builder_append_range(values, value, 0, 1, err);
}

static FsStatus read_values(Arena *arena, const QueryContext *query, PartitionFolderList folders, uint32_t depth,
                            const Field *field, const SqlSettings *settings, const Vector **out, FsError *err) {
    const BoundFunction *cast = NULL;
    if (field->type->kind != TYPE_STRING && field->type->kind != TYPE_NULL)
        FS_TRY(cast_bind(arena, &type_string, true, field->type, CAST_TRY, settings, &cast, err));
    VectorBuilder *values = builder_new(arena, field->type);
    Arena *scratch = arena_child(arena);
    LIST_EACH (folder, folders) {
        const char *raw = field->type->kind == TYPE_NULL ? NULL : value_in(folder, depth);
        arena_reset(scratch);
        FS_TRY(raw ? append_value(scratch, query, field, cast, unescape(scratch, bytes_of(raw)), values, err)
                   : builder_append_nulls(values, 1, err));
    }
    arena_free(scratch);
    *out = &values->vector;
    return FS_OK;
}

static FsStatus read_columns(Arena *arena, const QueryContext *query, PartitionFolderList folders, NameList names,
                             const Type *given_schema, const SqlSettings *settings, Partitions *out, FsError *err) {
    Field *fields = arena_new_array(arena, Field, names.count);
    const Vector **columns = arena_array(arena, const Vector *, names.count);
    NameIndex given = {0};
    if (given_schema) given = name_index_of_fields(arena, given_schema, settings->case_sensitive);
    for (uint32_t i = 0; i < names.count; i++) {
        uint32_t depth = names.count - 1 - i;
        int32_t position = given_schema ? name_index_find(&given, names.items[depth]) : NAME_MISSING;
        fields[i] = position >= 0 ? given_schema->fields[position]
                                  : (Field){names.items[depth], infer_column_type(arena, folders, depth, settings)};
        fields[i].nullable = true;
        FS_TRY(read_values(arena, query, folders, depth, &fields[i], settings, &columns[i], err));
    }
    *out = (Partitions){type_struct(arena, fields, names.count), columns, folders.count};
    return FS_OK;
}

FsStatus partitions_discover(Arena *arena, const QueryContext *query, Listing *listing, const Type *given_schema,
                             const SqlSettings *settings, Partitions *out, FsError *err) {
    PartitionFolderList folders = {0};
    FS_TRY(parse_folders(arena, listing, &folders, err));
    const PartitionFolder *model = NULL;
    LIST_EACH (folder, folders) {
        if (!model && folder->names.count > 0) model = folder;
    }

    /* A partitioned table has no files outside its partitions, and another table has none in deeper folders. */
    uint32_t kept = 0;
    LIST_EACH (file, listing->files) {
        if (model ? folders.items[file->partition].names.count > 0 : !file->is_nested)
            listing->files.items[kept++] = *file;
    }
    listing->files.count = kept;

    *out = (Partitions){.schema = type_struct(arena, NULL, 0)};
    if (!model) return FS_OK;
    LIST_EACH (folder, folders) FS_TRY(check_same_columns(model, folder, err));
    return read_columns(arena, query, folders, model->names, given_schema, settings, out, err);
}
