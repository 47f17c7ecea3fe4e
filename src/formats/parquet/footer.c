#include "formats/parquet/footer.h"

#include "formats/parquet/thrift.h"

#define footer_fail(err, cause) \
    fs_fail(err, "FAILED_READ_FILE.CANNOT_READ_FILE_FOOTER", "Could not read footer: " cause)

enum { MAGIC_BYTES = 4, TRAILER_BYTES = 8, MIN_NODE_BYTES = 3, MIN_ROW_GROUP_BYTES = 4 };

/* Far beyond any real file. It bounds the morsels that a few false bytes can ask for. */
#define MAX_FILE_ROWS (UINT64_C(1) << 36)

typedef struct FooterParser {
    Arena *arena;
    Thrift in;
    uint32_t unclaimed_nodes;
    LIST_OF(SchemaNode *) leaves;
} FooterParser;

static void apply_converted_type(ValueFormat *format, uint32_t converted) {
    enum { TIME_MILLIS_ID = 7, TIMESTAMP_MICROS_ID = 10, UINT_8_ID = 11, INT_8_ID = 15, INT_64_ID = 18 };
    static const Annotation annotations[] = {
        ANNOTATION_STRING,    ANNOTATION_MAP,     ANNOTATION_MAP,     ANNOTATION_LIST,    ANNOTATION_ENUM,
        ANNOTATION_DECIMAL,   ANNOTATION_DATE,    ANNOTATION_TIME,    ANNOTATION_TIME,    ANNOTATION_TIMESTAMP,
        ANNOTATION_TIMESTAMP, ANNOTATION_INTEGER, ANNOTATION_INTEGER, ANNOTATION_INTEGER, ANNOTATION_INTEGER,
        ANNOTATION_INTEGER,   ANNOTATION_INTEGER, ANNOTATION_INTEGER, ANNOTATION_INTEGER, ANNOTATION_JSON,
        ANNOTATION_BSON,      ANNOTATION_INTERVAL};
    if (converted >= FS_COUNT_OF(annotations)) return;
    format->annotation = annotations[converted];
    if (converted >= TIME_MILLIS_ID && converted <= TIMESTAMP_MICROS_ID) {
        format->unit = (converted - TIME_MILLIS_ID) % 2 ? TIME_MICROS : TIME_MILLIS;
        format->is_utc = true;
    } else if (converted >= UINT_8_ID && converted <= INT_64_ID) {
        format->bit_width = 8U << (converted - UINT_8_ID) % 4;
        format->is_unsigned = converted < INT_8_ID;
    }
}

static TimeUnit parse_time_unit(Thrift *in) {
    uint32_t choice = thrift_choice(in);
    return choice <= TIME_NANOS ? choice : 0;
}

static void parse_annotation_field(Thrift *in, ThriftField field, ValueFormat *format) {
    bool is_time = format->annotation == ANNOTATION_TIME || format->annotation == ANNOTATION_TIMESTAMP;
    bool is_decimal = format->annotation == ANNOTATION_DECIMAL, is_integer = format->annotation == ANNOTATION_INTEGER;
    if (is_decimal && field.id == 1)
        format->scale = thrift_count(in, field);
    else if (is_decimal && field.id == 2)
        format->precision = thrift_count(in, field);
    else if (is_time && field.id == 1)
        format->is_utc = thrift_flag(in, field);
    else if (is_time && field.id == 2 && thrift_expect(in, field, THRIFT_STRUCT))
        format->unit = parse_time_unit(in);
    else if (is_integer && field.id == 1)
        format->bit_width = thrift_count(in, field);
    else if (is_integer && field.id == 2)
        format->is_unsigned = !thrift_flag(in, field);
    else
        thrift_skip(in, field.type);
}

static void parse_logical_type(Thrift *in, ValueFormat *format) {
    for (ThriftField member = {0}; thrift_next_field(in, &member) && thrift_expect(in, member, THRIFT_STRUCT);) {
        format->annotation = member.id <= ANNOTATION_GEOGRAPHY ? member.id : ANNOTATION_NONE;
        for (ThriftField field = {0}; thrift_next_field(in, &field);) parse_annotation_field(in, field, format);
    }
}

static void parse_element(FooterParser *parser, SchemaNode *node) {
    Thrift *in = &parser->in;
    ValueFormat *format = &node->format;
    uint32_t converted = UINT32_MAX;
    format->physical = PHYSICAL_GROUP;
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        switch (field.id) {
        case 1: format->physical = thrift_count(in, field); break;
        case 2: format->fixed_bytes = (uint32_t)thrift_integer(in, field); break;
        case 3: node->repetition = thrift_count(in, field); break;
        case 4: node->name = arena_string(parser->arena, thrift_bytes(in, field)); break;
        case 5: node->child_count = thrift_count(in, field); break;
        case 6: converted = thrift_count(in, field); break;
        case 7: format->scale = (uint32_t)thrift_integer(in, field); break;
        case 8: format->precision = (uint32_t)thrift_integer(in, field); break;
        case 9:
            node->has_id = true;
            node->id = (int32_t)thrift_integer(in, field);
            break;
        case 10:
            if (thrift_expect(in, field, THRIFT_STRUCT)) parse_logical_type(in, format);
            break;
        default: thrift_skip(in, field.type);
        }
    }
    if (format->annotation == ANNOTATION_NONE) apply_converted_type(format, converted);
    if (node->child_count > 0) format->physical = PHYSICAL_GROUP;
    bool bad_width =
        format->physical == PHYSICAL_FIXED_BYTES && (format->fixed_bytes == 0 || format->fixed_bytes > INT32_MAX);
    if (!node->name || format->physical > PHYSICAL_GROUP || node->repetition > REPETITION_REPEATED || bad_width)
        thrift_fail(in);
}

/* The schema is a tree, listed depth first. */
static SchemaNode *parse_node(FooterParser *parser, const SchemaNode *parent, uint32_t depth) {
    SchemaNode *node = arena_new(parser->arena, SchemaNode);
    parse_element(parser, node);
    if (depth > MAX_SCHEMA_DEPTH || node->child_count > parser->unclaimed_nodes) thrift_fail(&parser->in);
    if (parser->in.failed) return NULL;
    parser->unclaimed_nodes -= node->child_count;
    if (parent) {
        node->definition_level = parent->definition_level + (node->repetition != REPETITION_REQUIRED);
        node->repetition_level = parent->repetition_level + (node->repetition == REPETITION_REPEATED);
    }
    if (parent && node->format.physical != PHYSICAL_GROUP) {
        node->column = parser->leaves.count;
        list_push(parser->arena, &parser->leaves, node);
    }
    node->children = arena_array(parser->arena, SchemaNode *, node->child_count);
    for (uint32_t i = 0; i < node->child_count && !parser->in.failed; i++)
        node->children[i] = parse_node(parser, node, depth + 1);
    return node;
}

static void parse_schema(FooterParser *parser, uint32_t node_count, Footer *footer) {
    if (footer->root || node_count == 0 || node_count > thrift_remaining(&parser->in) / MIN_NODE_BYTES) {
        thrift_fail(&parser->in);
        return;
    }
    parser->unclaimed_nodes = node_count - 1;
    footer->root = parse_node(parser, NULL, 0);
    if (parser->unclaimed_nodes > 0) thrift_fail(&parser->in);
}

static void parse_row_group(FooterParser *parser, RowGroup *group) {
    Thrift *in = &parser->in;
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        if (field.id == 1) {
            group->chunk_count = thrift_struct_list(in, field);
            group->chunks = arena_array(parser->arena, const char *, group->chunk_count);
            for (uint32_t i = 0; i < group->chunk_count; i++) {
                group->chunks[i] = (const char *)in->next;
                thrift_skip(in, THRIFT_STRUCT);
            }
        } else if (field.id == 3) {
            group->row_count = (uint64_t)thrift_integer(in, field);
        } else {
            thrift_skip(in, field.type);
        }
    }
}

static void parse_row_groups(FooterParser *parser, uint32_t count, Footer *footer) {
    if (footer->row_groups || count > thrift_remaining(&parser->in) / MIN_ROW_GROUP_BYTES) {
        thrift_fail(&parser->in);
        return;
    }
    footer->row_groups = arena_new_array(parser->arena, RowGroup, count);
    footer->row_group_count = count;
    for (RowGroup *group = footer->row_groups; group < footer->row_groups + count; group++) {
        parse_row_group(parser, group);
        if (group->row_count > MAX_FILE_ROWS - footer->row_count)
            thrift_fail(&parser->in);
        else
            footer->row_count += group->row_count;
    }
}

static void parse_key_value(Thrift *in, Footer *footer) {
    Bytes key = {0}, value = {0};
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        if (field.id == 1)
            key = thrift_bytes(in, field);
        else if (field.id == 2)
            value = thrift_bytes(in, field);
        else
            thrift_skip(in, field.type);
    }
    if (bytes_equal(key, bytes_of("org.apache.spark.sql.parquet.row.metadata"))) footer->spark_schema = value;
    if (bytes_equal(key, bytes_of("org.apache.spark.version"))) footer->spark_version = value;
    if (bytes_equal(key, bytes_of("org.apache.spark.timeZone"))) footer->spark_zone = value;
    footer->legacy_datetime |= bytes_equal(key, bytes_of("org.apache.spark.legacyDateTime"));
    footer->legacy_int96 |= bytes_equal(key, bytes_of("org.apache.spark.legacyINT96"));
}

static void parse_column_orders(FooterParser *parser, uint32_t count) {
    enum { TYPE_DEFINED_ORDER = 1 };
    for (uint32_t i = 0; i < count; i++)
        if (thrift_choice(&parser->in) == TYPE_DEFINED_ORDER && i < parser->leaves.count)
            parser->leaves.items[i]->has_sorted_statistics = true;
}

static FsStatus parse_footer(Arena *arena, Footer *footer, FsError *err) {
    FooterParser parser = {.arena = arena, .in = thrift_make(footer->bytes.data, footer->bytes.size)};
    Thrift *in = &parser.in;
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        switch (field.id) {
        case 2: parse_schema(&parser, thrift_struct_list(in, field), footer); break;
        case 4: parse_row_groups(&parser, thrift_struct_list(in, field), footer); break;
        case 5:
            for (uint32_t count = thrift_struct_list(in, field); count > 0; count--) parse_key_value(in, footer);
            break;
        case 7: parse_column_orders(&parser, thrift_struct_list(in, field)); break;
        case 8: return fs_unsupported(err, "An encrypted Parquet file");
        default: thrift_skip(in, field.type);
        }
    }
    if (in->failed || !footer->root || !footer->row_groups) return footer_fail(err, "it is corrupt.");
    for (uint32_t i = 0; i < footer->row_group_count; i++)
        if (footer->row_groups[i].chunk_count != parser.leaves.count && footer->row_groups[i].row_count > 0)
            return footer_fail(err, "a row group does not have the schema's columns.");
    return arena_check(arena, err);
}

FsStatus footer_parse(Arena *arena, Bytes end, uint64_t file_bytes, Footer *out, FsError *err) {
    *out = (Footer){.bytes = {end.data, end.size - TRAILER_BYTES}, .data_end = file_bytes - end.size};
    return parse_footer(arena, out, err);
}

FsStatus footer_read(Arena *arena, const File *file, Footer *out, FsError *err) {
    uint64_t file_bytes = file->info.size_bytes;
    if (file_bytes < MAGIC_BYTES + TRAILER_BYTES) return footer_fail(err, "the file is too short to be Parquet.");
    struct {
        uint32_t footer_bytes;
        char magic[MAGIC_BYTES];
    } trailer;
    FS_TRY(file_read_at(file, file_bytes - TRAILER_BYTES, &trailer, TRAILER_BYTES, err));
    if (memcmp(trailer.magic, "PARE", MAGIC_BYTES) == 0) return fs_unsupported(err, "An encrypted Parquet file");
    if (memcmp(trailer.magic, "PAR1", MAGIC_BYTES) != 0)
        return footer_fail(err, "the file is not Parquet, or it is cut short.");
    if (trailer.footer_bytes > file_bytes - MAGIC_BYTES - TRAILER_BYTES)
        return footer_fail(err, "its length is more than the file's.");

    char *bytes;
    FS_TRY(arena_try_alloc(arena, trailer.footer_bytes, &bytes, err));
    *out =
        (Footer){.bytes = {bytes, trailer.footer_bytes}, .data_end = file_bytes - TRAILER_BYTES - trailer.footer_bytes};
    FS_TRY(file_read_at(file, out->data_end, bytes, trailer.footer_bytes, err));
    return parse_footer(arena, out, err);
}

/* The old bounds compare as signed whatever the type, which is right only for signed numbers. */
static bool is_signed_number(const ValueFormat *format) {
    return format->physical < PHYSICAL_BYTE_ARRAY && !format->is_unsigned;
}

static void parse_statistics(Thrift *in, const SchemaNode *leaf, Statistics *out) {
    bool old_bounds_hold = is_signed_number(&leaf->format);
    bool new_bounds_hold = old_bounds_hold || leaf->has_sorted_statistics;
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        if ((field.id == 1 && old_bounds_hold) || (field.id == 5 && new_bounds_hold))
            out->max = thrift_bytes(in, field);
        else if ((field.id == 2 && old_bounds_hold) || (field.id == 6 && new_bounds_hold))
            out->min = thrift_bytes(in, field);
        else if (field.id == 3)
            out->null_count = thrift_integer(in, field);
        else
            thrift_skip(in, field.type);
    }
}

static void parse_column_metadata(Thrift *in, const SchemaNode *leaf, ColumnChunk *chunk, Statistics *statistics) {
    uint64_t dictionary_page = 0;
    for (ThriftField field = {0}; thrift_next_field(in, &field);) {
        switch (field.id) {
        case 1:
            if (thrift_count(in, field) != leaf->format.physical) thrift_fail(in);
            break;
        case 4: chunk->codec = thrift_count(in, field); break;
        case 5: chunk->entry_count = (uint64_t)thrift_integer(in, field); break;
        case 7: chunk->stated_bytes = (uint64_t)thrift_integer(in, field); break;
        case 9: chunk->first_page = (uint64_t)thrift_integer(in, field); break;
        case 11: dictionary_page = (uint64_t)thrift_integer(in, field); break;
        case 12:
            if (thrift_expect(in, field, THRIFT_STRUCT)) parse_statistics(in, leaf, statistics);
            break;
        case 14: statistics->bloom_filter = (uint64_t)thrift_integer(in, field); break;
        default: thrift_skip(in, field.type);
        }
    }
    if (dictionary_page > 0 && dictionary_page < chunk->first_page) chunk->first_page = dictionary_page;
}

FsStatus footer_chunk(const Footer *footer, const RowGroup *group, const SchemaNode *leaf, ColumnChunk *chunk,
                      Statistics *statistics, FsError *err) {
    const char *start = group->chunks[leaf->column];
    Thrift in = thrift_make(start, (size_t)(footer->bytes.data + footer->bytes.size - start));
    /* Old writers understate a chunk's size, so only the footer bounds its pages. */
    *chunk = (ColumnChunk){.end = footer->data_end};
    *statistics = (Statistics){.null_count = -1};
    for (ThriftField field = {0}; thrift_next_field(&in, &field);) {
        if (field.id == 1) {
            if (thrift_bytes(&in, field).size > 0) return fs_unsupported(err, "A Parquet column in another file");
        } else if (field.id == 3 && thrift_expect(&in, field, THRIFT_STRUCT)) {
            parse_column_metadata(&in, leaf, chunk, statistics);
        } else if (field.id >= 4 && field.id <= 7 && (leaf->has_sorted_statistics || is_signed_number(&leaf->format))) {
            FileSpan *index = field.id <= 5 ? &statistics->offset_index : &statistics->column_index;
            *(field.id % 2 ? &index->size_bytes : &index->offset) = (uint64_t)thrift_integer(&in, field);
        } else {
            thrift_skip(&in, field.type);
        }
    }
    bool count_fits =
        leaf->repetition_level ? chunk->entry_count >= group->row_count : chunk->entry_count == group->row_count;
    if (in.failed || !count_fits || chunk->first_page < MAGIC_BYTES || chunk->first_page >= chunk->end)
        return read_fail(err, "Its metadata is corrupt.");
    return FS_OK;
}
