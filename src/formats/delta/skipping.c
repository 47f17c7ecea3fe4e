#include "formats/delta/skipping.h"

#include <math.h>

#include "data/builder.h"
#include "formats/pruning.h"
#include "functions/coercion.h"
#include "plan/expr_tools.h"
#include "text/json/reader.h"

enum { ROW_COUNT, MINIMUMS, MAXIMUMS, NULL_COUNTS };
enum { EXACT_DECIMAL_DIGITS = 15, SHORTEST_CUT_STRING = 32 };

typedef struct TestedColumn {
    const Type *type;
    bool trusts_bounds;
    DerivationList derivations;
} TestedColumn;

typedef struct Skipper {
    const Expr *condition;
    const QueryContext *query;
    ExprList columns;
    LIST_OF(TestedColumn) tested;
    JsonOptions options;
    const JsonShape *shape;
} Skipper;

/* Some writers pass decimals through doubles, and the bounds of a float do not hold once it has become a double. */
static bool trusts_bounds(const Field *field, const Snapshot *snapshot) {
    const Type *type = field->type;
    if (type->kind == TYPE_DECIMAL) return type->precision <= EXACT_DECIMAL_DIGITS;
    if (type->kind == TYPE_DOUBLE) return !type_has_note(snapshot->metadata.schema, "delta.typeChanges");
    return type_is_numeric(type) || type_is_datetime(type) || type->kind == TYPE_STRING;
}

/* Only the condition's columns are parsed. */
static FsStatus prepare(Arena *arena, const FileRequest *request, Skipper *skipper, FsError *err) {
    const DeltaSource *source = (const DeltaSource *)request->source;
    ExprList read = {0};
    FieldList bounds = {0}, counts = {0};
    expr_collect_columns(arena, request->condition, &read);
    LIST_EACH (column, read) {
        int32_t position = columns_find(request->columns, (*column)->id);
        if (position < 0 || type_is_nested((*column)->type)) continue;
        uint32_t data_field = request->fields.items[position], field = 0;
        const ColumnOrigin *origins = source->files.origins;
        while (origins[field].is_partition || origins[field].field != data_field) field++;
        const Field *stored = &source->files.data_schema->fields[data_field];
        TestedColumn tested = {stored->type, trusts_bounds(stored, source->snapshot),
                               find_derivations(arena, source, field)};
        list_push(arena, &skipper->columns, *column);
        list_push(arena, &skipper->tested, tested);
        list_push(arena, &bounds, (Field){stored->name, tested.trusts_bounds ? stored->type : &type_string, true});
        list_push(arena, &counts, (Field){stored->name, &type_long, true});
    }
    const Type *bounds_type = type_struct(arena, bounds.items, bounds.count);
    const Field parts[] = {{"numRecords", &type_long, true},
                           {"minValues", bounds_type, true},
                           {"maxValues", bounds_type, true},
                           {"nullCount", type_struct(arena, counts.items, counts.count), true}};
    FS_TRY(json_options_parse(arena, (OptionList){0}, PATTERN_FOR_PARSING, &source->files.settings, &skipper->options,
                              err));
    return json_shape_new(arena, type_struct(arena, arena_copy(arena, parts, sizeof(parts)), FS_COUNT_OF(parts)),
                          &skipper->options, &skipper->shape, err);
}

/* NULL if the statistics lack it. */
static const Vector *figure_of(const Vector *statistics, uint32_t part, uint32_t column) {
    if (vector_is_null(statistics, 0) || vector_is_null(statistics->children[part], 0)) return NULL;
    const Vector *figure =
        part == ROW_COUNT ? statistics->children[part] : statistics->children[part]->children[column];
    return vector_is_null(figure, 0) ? NULL : figure;
}

/* Writers cut times to milliseconds, the offsets of old zones to minutes, and strings to a prefix. */
static const Vector *range_between(Arena *arena, const Vector *min, const Vector *max) {
    const Type *type = min->type;
    Vector *range = vector_new(arena, type, 2);
    size_t width = layout_width(type->layout);
    memcpy(range->values, min->values, width);
    memcpy((char *)range->values + width, max->values, width);
    if (type_is_timestamp(type)) {
        int64_t *micros = range->values, last_odd_offset = calendar_days(1973, 1, 1) * MICROS_PER_DAY;
        if (micros[0] < INT64_MIN / 2 || micros[1] > INT64_MAX / 2) return NULL;
        micros[0] -= micros[0] < last_odd_offset ? MICROS_PER_MINUTE : 0;
        micros[1] += micros[1] < last_odd_offset ? MICROS_PER_MINUTE : MICROS_PER_MILLI - 1;
    } else if (type->kind == TYPE_STRING && vector_bytes_at(max, 0).size >= SHORTEST_CUT_STRING) {
        TextBuffer above = text_make(arena);
        text_append(&above, vector_bytes_at(max, 0));
        text_putc(&above, (char)0xFF);
        ((StringView *)range->values)[1] = string_borrow(above.data, above.size);
    } else if (type_is_floating(type) && (isnan(vector_floating_at(range, 0)) || isnan(vector_floating_at(range, 1)))) {
        return NULL;
    }
    return range;
}

static FsStatus may_match(Arena *scratch, const Skipper *skipper, const DeltaFile *file, uint32_t position, bool *out,
                          FsError *err) {
    JsonReader reader = json_reader_make(scratch, &skipper->options);
    VectorBuilder *parsed = builder_new(scratch, skipper->shape->type);
    FS_TRY(
        json_read_document(&reader, skipper->shape, bytes_of(file->statistics ? file->statistics : ""), parsed, err));
    ColumnSummary *summaries = arena_new_array(scratch, ColumnSummary, skipper->tested.count);
    for (uint32_t i = 0; i < skipper->tested.count; i++) {
        const TestedColumn *column = &skipper->tested.items[i];
        const Vector *rows = figure_of(&parsed->vector, ROW_COUNT, i),
                     *nulls = figure_of(&parsed->vector, NULL_COUNTS, i),
                     *min = figure_of(&parsed->vector, MINIMUMS, i), *max = figure_of(&parsed->vector, MAXIMUMS, i);
        summaries[i].has_no_nulls = nulls && vector_integer_at(nulls, 0) == 0;
        summaries[i].has_only_nulls = nulls && rows && vector_integer_at(nulls, 0) == vector_integer_at(rows, 0);
        summaries[i].range = column->trusts_bounds && min && max
                                 ? range_between(scratch, min, max)
                                 : derived_range(scratch, column->derivations, column->type, position);
    }
    *out =
        condition_may_hold(&(BlockSummary){scratch, skipper->query, skipper->columns, summaries}, skipper->condition);
    return FS_OK;
}

FsStatus skip_by_statistics(const FileRequest *request, DataFileList *files, Arena *arena, FsError *err) {
    const DeltaSource *source = (const DeltaSource *)request->source;
    Skipper skipper = {request->condition, request->query};
    FS_TRY(prepare(arena, request, &skipper, err));
    if (skipper.tested.count == 0) return FS_OK;
    Arena *scratch = arena_child(arena);
    DataFileList kept = {0};
    LIST_EACH (file, *files) {
        bool is_wanted;
        arena_reset(scratch);
        FS_TRY(may_match(scratch, &skipper, &source->entries.items[file->partition], file->partition, &is_wanted, err));
        if (is_wanted) list_push(arena, &kept, *file);
    }
    arena_free(scratch);
    *files = kept;
    return FS_OK;
}
