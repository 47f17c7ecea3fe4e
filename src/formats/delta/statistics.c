#include "formats/delta/statistics.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/utf8.h"
#include "data/compare.h"
#include "formats/parquet/skipping.h"
#include "functions/coercion.h"
#include "text/datetime_text.h"
#include "text/json/print.h"
#include "text/value_text.h"

enum { MINIMUMS, MAXIMUMS, NULL_COUNTS, PART_COUNT };
enum { STRING_PREFIX_BYTES = 32 };

#define LAST_CHARACTER "\xF4\x8F\xBF\xBF"

typedef struct Summarizer {
    Arena *arena;
    Footer footer;
    FileBinding binding;
    TextBuffer parts[PART_COUNT];
    int64_t columns_left;
} Summarizer;

/* Of all row groups. `ranges` has the one with the least and the one with the greatest value, or NULLs. */
typedef struct LeafSummary {
    const Vector *ranges[2];
    int64_t null_count;
} LeafSummary;

static FsStatus summarize_leaf(Summarizer *summarizer, uint32_t leaf, LeafSummary *out, FsError *err) {
    const Footer *footer = &summarizer->footer;
    bool is_bounded = true;
    *out = (LeafSummary){0};
    for (uint32_t i = 0; i < footer->row_group_count; i++) {
        const RowGroup *group = &footer->row_groups[i];
        ColumnChunk chunk;
        Statistics known;
        FS_TRY(footer_chunk(footer, group, summarizer->binding.nodes.items[leaf], &chunk, &known, err));
        out->null_count += known.null_count;
        if (known.null_count == (int64_t)group->row_count) continue;
        const Vector *range =
            statistics_range(summarizer->arena, &summarizer->binding.leaves.items[leaf].conversion, &known, err);
        is_bounded &= range != NULL;
        if (!is_bounded) continue;
        if (!out->ranges[0] || value_compare(range, 0, out->ranges[0], 0) < 0) out->ranges[0] = range;
        if (!out->ranges[1] || value_compare(range, 1, out->ranges[1], 1) > 0) out->ranges[1] = range;
    }
    if (!is_bounded) out->ranges[0] = out->ranges[1] = NULL;
    return FS_OK;
}

/* A maximum that is cut gets a character that no other is above. */
static bool print_string(TextBuffer *out, Bytes text, bool is_maximum) {
    Bytes prefix = utf8_cut(text, STRING_PREFIX_BYTES);
    if (!utf8_is_valid(prefix)) return false;
    TextBuffer bound = text_make(out->arena);
    text_append(&bound, prefix);
    if (is_maximum && prefix.size < text.size) {
        if ((uint8_t)text.data[prefix.size] >= (uint8_t)LAST_CHARACTER[0]) return false;
        text_puts(&bound, LAST_CHARACTER);
    }
    json_print_string(out, text_bytes(&bound), ESCAPE_FEWEST);
    return true;
}

/* In whole milliseconds, rounded outwards. */
static bool print_time(TextBuffer *out, const Type *type, Int128 value, bool is_maximum) {
    Int128 micros = type->kind == TYPE_DATE ? value * MICROS_PER_DAY : value + (is_maximum ? MICROS_PER_MILLI - 1 : 0);
    if (micros < calendar_days(1, 1, 1) * MICROS_PER_DAY || micros >= calendar_days(10000, 1, 1) * MICROS_PER_DAY)
        return false;
    CivilDate date = calendar_date((int32_t)floor_div((int64_t)micros, MICROS_PER_DAY));
    int millis = (int)(floor_mod((int64_t)micros, MICROS_PER_DAY) / MICROS_PER_MILLI);
    text_printf(out, "\"%04d-%02d-%02d", date.year, date.month, date.day);
    if (type->kind != TYPE_DATE)
        text_printf(out, "T%02d:%02d:%02d.%03d", millis / 3600000, millis / 60000 % 60, millis / 1000 % 60,
                    millis % 1000);
    text_puts(out, type->kind == TYPE_TIMESTAMP ? "Z\"" : "\"");
    return true;
}

/* False if the log has no way to state it. */
static bool print_bound(TextBuffer *out, const Vector *range, uint32_t row) {
    const Type *type = range->type;
    if (type->kind == TYPE_STRING) return print_string(out, vector_bytes_at(range, row), row == MAXIMUMS);
    if (type_is_datetime(type)) return print_time(out, type, vector_integer_at(range, row), row == MAXIMUMS);
    if (type_is_floating(type)) {
        json_print_floating(out, vector_floating_at(range, row), false);
        return isfinite(vector_floating_at(range, row));
    }
    if (!type_is_numeric(type) && type->kind != TYPE_BOOLEAN) return false;
    value_print(out, range, row, VALUE_AS_CAST, NULL);
    return true;
}

static TextBuffer *start_member(TextBuffer *out, const char *name) {
    if (out->data[out->size - 1] != '{') text_putc(out, ',');
    json_print_string(out, bytes_of(name), ESCAPE_FEWEST);
    text_putc(out, ':');
    return out;
}

static FsStatus describe_leaf(Summarizer *summarizer, const char *name, uint32_t leaf, FsError *err) {
    LeafSummary summary;
    FS_TRY(summarize_leaf(summarizer, leaf, &summary, err));
    text_printf(start_member(&summarizer->parts[NULL_COUNTS], name), "%" PRId64, summary.null_count);
    TextBuffer bounds[] = {text_make(summarizer->arena), text_make(summarizer->arena)};
    for (uint32_t part = MINIMUMS; part <= MAXIMUMS; part++)
        if (!summary.ranges[part] || !print_bound(&bounds[part], summary.ranges[part], part)) return FS_OK;
    for (uint32_t part = MINIMUMS; part <= MAXIMUMS; part++)
        text_append(start_member(&summarizer->parts[part], name), text_bytes(&bounds[part]));
    return FS_OK;
}

static FsStatus describe_struct(Summarizer *summarizer, const Type *type, const Binding *fields, FsError *err) {
    for (int part = 0; part < PART_COUNT; part++) text_putc(&summarizer->parts[part], '{');
    for (uint32_t i = 0; i < type->field_count && summarizer->columns_left != 0; i++) {
        const Field *field = &type->fields[i];
        if (field->type->kind == TYPE_STRUCT) {
            for (int part = 0; part < PART_COUNT; part++) start_member(&summarizer->parts[part], field->name);
            FS_TRY(describe_struct(summarizer, field->type, fields[i].children, err));
            continue;
        }
        summarizer->columns_left--;
        if (fields[i].kind == BINDING_LEAF) FS_TRY(describe_leaf(summarizer, field->name, fields[i].first_leaf, err));
    }
    for (int part = 0; part < PART_COUNT; part++) text_putc(&summarizer->parts[part], '}');
    return FS_OK;
}

FsStatus statistics_of_file(Arena *scratch, const TableMetadata *metadata, const Type *schema, const WrittenFile *file,
                            const char **out, FsError *err) {
    Summarizer summarizer = {scratch, .parts = {text_make(scratch), text_make(scratch), text_make(scratch)}};
    /* Where the table names its columns, all get statistics. */
    bool takes_all = metadata_property(metadata, "delta.dataSkippingStatsColumns", NULL);
    summarizer.columns_left =
        takes_all ? -1
                  : (int32_t)strtol(metadata_property(metadata, "delta.dataSkippingNumIndexedCols", "32"), NULL, 10);
    IndexList fields = {0};
    for (uint32_t i = 0; i < schema->field_count; i++) list_push(scratch, &fields, i);
    FS_TRY(footer_parse(scratch, file->footer, file->info.size_bytes, &summarizer.footer, err));
    FS_TRY(bind_columns(scratch, scratch, &summarizer.footer, schema, fields, true, (Calendars){0}, &summarizer.binding,
                        err));
    FS_TRY(describe_struct(&summarizer, schema, summarizer.binding.columns, err));
    *out = arena_printf(scratch, "{\"numRecords\":%" PRIu64 ",\"minValues\":%s,\"maxValues\":%s,\"nullCount\":%s}",
                        file->row_count, text_string(&summarizer.parts[MINIMUMS]),
                        text_string(&summarizer.parts[MAXIMUMS]), text_string(&summarizer.parts[NULL_COUNTS]));
    return FS_OK;
}
