#include "doctor/log/plan_info.h"

#include "doctor/log/fields.h"
#include "io/file.h"

enum { NANOS_IN_MILLI = 1000000 };

typedef struct InfoReader {
    Arena *arena;
    JsonScanner scanner;
    Accumulators accumulators;
    size_t node_count;
    FsError *err;
} InfoReader;

/* Spark 2 adds " total (min, med, max)" to some names. */
static int64_t *figure_named(Figures *figures, Bytes name, Bytes type) {
    name = text_before(name, " total (");
    if (text_is(name, "number of output rows") || text_is(name, "shuffle records written")) return &figures->rows;
    if (text_is(name, "data size") || text_is(name, "data size (bytes)")) return &figures->bytes;
    if (text_is(name, "spill size")) return &figures->spill_bytes;
    if (text_is(name, "peak memory")) return &figures->memory_bytes;
    if (text_is(name, "number of files read") || text_is(name, "number of written files")) return &figures->file_count;
    if (text_is(name, "size of files read") || text_ends(name, "written output")) return &figures->file_bytes;
    return text_is_among(type, "timing nsTiming") ? &figures->time_ms : NULL;
}

/* An operator's timings may overlap, so the longest stands for all. */
static void read_metric(InfoReader *reader, Figures *figures) {
    Bytes name = {0}, type = {0};
    const Accumulator *accumulator = NULL;
    for (JsonValue key, value; json_next_field(&reader->scanner, &key, &value); json_skip(&reader->scanner, value)) {
        if (text_is(key.text, "name")) name = value.text;
        if (text_is(key.text, "metricType")) type = value.text;
        if (text_is(key.text, "accumulatorId"))
            accumulator = accumulator_find(reader->accumulators, value_as_figure(value));
    }
    int64_t *figure = accumulator ? figure_named(figures, name, type) : NULL;
    if (!figure) return;
    *figure = FS_MAX(*figure, accumulator->value / (text_is(type, "nsTiming") ? NANOS_IN_MILLI : 1));
    if (figure == &figures->rows) figures->largest_task_bytes = accumulator->largest_task_bytes;
    /* A shuffle is timed on both of its sides, and belongs to the stage that writes it. */
    bool decides_stage = figure != &figures->time_ms || figures->stage == UNKNOWN;
    if (decides_stage && accumulator->stage != UNKNOWN) figures->stage = accumulator->stage;
}

static void read_metrics(InfoReader *reader, Figures *figures) {
    for (JsonValue metric; json_next_element(&reader->scanner, &metric);) {
        if (metric.kind == JSON_IS_OBJECT)
            read_metric(reader, figures);
        else
            json_skip(&reader->scanner, metric);
    }
}

static Bytes read_metadata(InfoReader *reader) {
    TextBuffer text = text_make(reader->arena);
    for (JsonValue key, value; json_next_field(&reader->scanner, &key, &value); json_skip(&reader->scanner, value)) {
        if (value.kind != JSON_IS_STRING) continue;
        text_append(&text, key.text);
        text_puts(&text, ": ");
        text_append(&text, json_characters(reader->arena, value));
        text_puts(&text, ", ");
    }
    return text_bytes(&text);
}

static FsStatus read_node(InfoReader *reader, size_t depth, SparkNode **out);

static FsStatus read_children(InfoReader *reader, size_t depth, SparkNode *parent) {
    uint32_t json_depth = reader->scanner.depth;
    for (JsonValue element; json_next_element(&reader->scanner, &element);) {
        if (element.kind != JSON_IS_OBJECT) return read_fail(reader->err, "An operator is no JSON object.");
        SparkNode *child;
        reader->scanner.depth = 2; /* a plan may be deeper than the scanner allows, and has its own limit */
        FS_TRY(read_node(reader, depth + 1, &child));
        reader->scanner.depth = json_depth;
        node_adopt(reader->arena, parent, child);
    }
    return FS_OK;
}

static FsStatus read_node(InfoReader *reader, size_t depth, SparkNode **out) {
    FS_TRY(spark_plan_check_limits(++reader->node_count, depth, reader->err));
    SparkNode *node = *out = node_new(reader->arena, bytes_of(""));
    Bytes name = bytes_of(""), line = {0};
    for (JsonValue key, value; json_next_field(&reader->scanner, &key, &value);) {
        if (value.kind == JSON_IS_STRING && text_is(key.text, "nodeName"))
            name = json_characters(reader->arena, value);
        else if (value.kind == JSON_IS_STRING && text_is(key.text, "simpleString"))
            line = json_characters(reader->arena, value);
        else if (value.kind == JSON_IS_ARRAY && text_is(key.text, "children"))
            FS_TRY(read_children(reader, depth, node));
        else if (value.kind == JSON_IS_ARRAY && text_is(key.text, "metrics"))
            read_metrics(reader, &node->figures);
        else if (value.kind == JSON_IS_OBJECT && text_is(key.text, "metadata"))
            node->metadata = read_metadata(reader);
        else
            json_skip(&reader->scanner, value);
    }
    SparkNode parsed = node_parse(line.size ? line : name);
    node->kind = parsed.kind;
    node->name = parsed.name;
    node->arguments = parsed.arguments;
    return FS_OK;
}

FsStatus plan_info_read(Arena *arena, Bytes json, Accumulators accumulators, SparkNode **root, FsError *err) {
    InfoReader reader = {arena, container_open(json, JSON_IS_OBJECT), accumulators, .err = err};
    FS_TRY(read_node(&reader, 0, root));
    return reader.scanner.failed ? read_fail(err, "Its plan is not valid JSON.") : FS_OK;
}
