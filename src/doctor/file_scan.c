#include "doctor/file_scan.h"

#define FILE_FORMATS "parquet orc csv json text avro xml delta binaryfile"

typedef struct Fields {
    FileScan *scan;
    Bytes format, location, output;
} Fields;

Bytes leading_field_name(Bytes text) {
    Bytes word = leading_word(text), rest = bytes_from(text, word.size);
    bool is_name = word.size > 0 && word.data[0] >= 'A' && word.data[0] <= 'Z' &&
                   (text_starts(rest, ": ") || text_starts(rest, ":[") || text_is(rest, ":"));
    return bytes_before(word, is_name ? word.size : 0);
}

/* Spark cuts a long value without closing its brackets, so only the next name shows where a value ends. */
static Bytes before_next_field(Bytes text) {
    for (size_t at = 0; at < text.size; at++)
        if ((at == 0 || text.data[at - 1] == ' ') && leading_field_name(bytes_from(text, at)).size)
            return bytes_before(text, at);
    return text;
}

static Bytes *place_of(Fields *fields, Bytes name) {
    if (text_is(name, "Format")) return &fields->format;
    if (text_is(name, "Output")) return &fields->output;
    if (text_is(name, "Location")) return &fields->location;
    if (text_is(name, "PartitionFilters")) return &fields->scan->partition_filters;
    if (text_is(name, "PushedFilters")) return &fields->scan->pushed_filters;
    if (text_is(name, "DataFilters")) return &fields->scan->data_filters;
    if (text_is(name, "RuntimeFilters")) return &fields->scan->runtime_filters;
    return text_is(name, "ReadSchema") ? &fields->scan->read_schema : NULL;
}

/* Sets those that are still missing. */
static void read_fields(Fields *fields, Bytes text) {
    for (text = bytes_from(text, before_next_field(text).size); text.size > 0;) {
        Bytes name = leading_field_name(text), value = before_next_field(bytes_from(text, name.size + 1));
        text = bytes_from(text, name.size + 1 + value.size);
        value = text_trim(value);
        value.size -= text_ends(value, ",");
        if (text_starts(value, "[]")) value.size = strlen("[]"); /* prose may follow the last field */
        Bytes *place = place_of(fields, name);
        if (place && !place->data) *place = value;
    }
}

static Bytes after_last(Bytes text, const char *separator) {
    size_t at = bytes_find_last(text, bytes_of(separator));
    return at == NOT_FOUND ? text : bytes_from(text, at + 1);
}

/* "InMemoryFileIndex(2 paths)[file:/a, file:/b]" */
static void read_location(FileScan *scan, Bytes location) {
    bool is_bare_path = !text_has(location, "[") && text_has(location, "/"); /* after an edit */
    Bytes paths = is_bare_path ? location : text_after(location, "[");
    size_t end = is_bare_path ? paths.size : bytes_find_last(paths, bytes_of("]"));
    if (end == NOT_FOUND) return;
    paths.size = end;
    Bytes first = text_before(paths, ", ");
    if (first.size == 0 || text_ends(first, "...")) return;
    scan->source = location;
    if (first.size == paths.size && leading_number(text_after(text_before(location, "["), "(")) <= 1)
        scan->only_path = first;
    first.size -= text_ends(first, "/");
    scan->table = after_last(first, "/");
}

/* "parquet db.sales[a#1,b#2] Batched: true, ..." */
const FileScan *file_scan_parse(Arena *arena, const SparkNode *node) {
    Fields fields = {arena_new(arena, FileScan)};
    FileScan *scan = fields.scan;
    read_fields(&fields, node->metadata);
    read_fields(&fields, node->arguments);
    Bytes head = before_next_field(node->arguments), names = text_trim(text_before(head, "["));
    if (text_starts(names, "JDBCRelation")) return NULL;
    Bytes output = fields.output.size ? fields.output : bytes_from(head, text_before(head, "[").size);
    scan->is_output_closed = bracket_contents(output, &scan->output);
    scan->format = in_lower_case(arena, leading_word(names));
    bool names_format = text_is_among(scan->format, FILE_FORMATS) || text_is(node->name, "FileScan");
    if (!names_format && !fields.location.data) return NULL;
    if (!names_format) {
        Bytes format = fields.format.size ? fields.format : text_before(text_trim(text_after(head, "]")), "Scan");
        scan->format = in_lower_case(arena, leading_word(format));
    }
    read_location(scan, fields.location);
    Bytes table = names_format ? text_trim(text_after(names, " ")) : (Bytes){0};
    if (table.size > 0 && !text_has(table, "/")) {
        scan->source = table;
        if (!scan_is_one_gzip_file(scan)) scan->table = after_last(table, ".");
    }
    return scan;
}
