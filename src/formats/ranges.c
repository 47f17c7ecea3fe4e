/* Estimates of where columns' values lie, from the partitions and from the first and the last file. */
#include <math.h>

#include "formats/format.h"
#include "formats/source.h"

void range_include(ValueRange *range, const Vector *values) {
    if (values->type->layout > LAYOUT_DOUBLE) return;
    for (uint32_t row = 0; row < values->length; row++) {
        if (vector_is_null(values, row)) continue;
        double value =
            type_is_floating(values->type) ? vector_floating_at(values, row) : (double)vector_integer_at(values, row);
        if (isfinite(value))
            *range = range->known ? (ValueRange){true, fmin(range->min, value), fmax(range->max, value)}
                                  : (ValueRange){true, value, value};
    }
}

static FsStatus describe_file(const FileRequest *request, const char *path, ValueRange *ranges, FsError *err) {
    File file;
    FS_TRY(file_open(request->query, path, &file, err));
    Arena scratch = arena_make(request->query->budget);
    FsStatus status = request->source->format->describe(&scratch, request, &file, ranges, err);
    arena_free(&scratch);
    file_close(&file);
    return status;
}

FsStatus source_ranges(Arena *arena, const QueryContext *query, const Source *source, const ValueRange **out,
                       FsError *err) {
    const FileSource *files = (const FileSource *)source;
    FileRequest request = {query, files};
    for (uint32_t i = 0; i < files->data_schema->field_count; i++) list_push(arena, &request.fields, i);
    ValueRange *stored = arena_new_array(arena, ValueRange, request.fields.count);
    for (uint32_t i = 0; files->format->describe && i < FS_MIN(files->files.count, 2); i++) {
        const char *path = files->files.items[i * (files->files.count - 1)].info.path;
        /* A bad file is for the scan to report, if it gets that far. */
        if (describe_file(&request, path, stored, err) != FS_OK && error_is_fatal(err)) return FS_FAILED;
    }
    ValueRange *ranges = arena_new_array(arena, ValueRange, source->schema->field_count);
    for (uint32_t i = 0; i < source->schema->field_count; i++) {
        ColumnOrigin origin = files->origins[i];
        if (origin.is_partition)
            range_include(&ranges[i], files->partitions.columns[origin.field]);
        else
            ranges[i] = stored[origin.field];
    }
    *out = ranges;
    return FS_OK;
}
