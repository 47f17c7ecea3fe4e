#include "doctor/rules/terms.h"

/* A scan lists the fields of `_metadata` that the query uses as columns of their own. */
#define METADATA_COLUMNS \
    "_metadata file_path file_name file_size file_block_start file_block_length file_modification_time"

typedef struct TermReader {
    Exam *exam;
    ScanFilter *filter;
    Lookup types, columns; /* by name in lower case; `columns` also by id */
    bool has_schema, has_ids, has_unlisted_columns;
} TermReader;

bool starts_with_date(Bytes text) {
    static const char pattern[] = "0000-00-00";
    if (text_starts(text, "'")) text = bytes_from(text, 1);
    for (size_t i = 0; pattern[i]; i++)
        if (i == text.size || (pattern[i] == '0' ? !ascii_is_digit(text.data[i]) : text.data[i] != '-')) return false;
    return true;
}

bool name_has_word(Arena *arena, Bytes name, const char *words) {
    for (name = in_lower_case(arena, name); name.size > 0; name = text_after(name, "_"))
        if (text_is_among(text_before(name, "_"), words)) return true;
    return false;
}

/* "struct<a:int,b:array<string>>". Returns whether it is complete. */
static bool read_schema(TermReader *reader, Bytes schema) {
    Bytes fields = text_after(schema, "<");
    int64_t depth = 0;
    for (size_t at = 0, start = 0; at < fields.size; at++) {
        char character = fields.data[at];
        depth += bracket_step(character) + (character == '<') - (character == '>');
        if (depth > 0 || (depth == 0 && character != ',')) continue;
        Bytes field = text_trim(bytes_between(fields, start, at)), name = text_before(field, ":");
        if (text_has(field, "...") && !text_has(field, "<")) return false;
        if (name.size > 2 && text_starts(name, "`")) name = bytes_between(name, 1, name.size - 1);
        const char *type = arena_string(reader->exam->arena, text_trim(text_after(field, ":")));
        lookup_put(reader->types, in_lower_case(reader->exam->arena, name), type);
        if (depth < 0) return true;
        start = at + 1;
    }
    return false;
}

/* Remembers the words of all operators but file scans. */
static void index_words(Exam *exam) {
    LIST_EACH (node, exam->plan->nodes) {
        Bytes rest = (*node)->scan ? (Bytes){0} : (*node)->arguments;
        for (Mention word; next_mention(&rest, false, &word);) lookup_put(exam->memory, word.name, *node);
    }
    lookup_put(exam->memory, (Bytes){0}, exam->plan);
}

static bool is_mentioned_elsewhere(Exam *exam, Bytes name) {
    if (lookup_size(exam->memory) == 0) index_words(exam);
    return lookup_get(exam->memory, name);
}

static ScanColumn *add_column(TermReader *reader, Mention mention) {
    Arena *arena = reader->exam->arena;
    ScanColumn *column = arena_new(arena, ScanColumn);
    Bytes name = in_lower_case(arena, mention.name);
    const char *type = lookup_get(reader->types, name);
    bool is_date_like = name_has_word(arena, name, DATE_WORDS);
    *column = (ScanColumn){mention, .is_temporal = type && text_is_among(bytes_of(type), "date timestamp")};
    if (reader->filter->scan->scan->read_schema.data)
        column->is_partition = reader->has_schema && !type && !text_is_among(name, METADATA_COLUMNS) &&
                               !text_starts(name, "_tmp_metadata");
    else
        column->is_partition = is_date_like && !is_mentioned_elsewhere(reader->exam, mention.name);
    const ScanColumn **best = &reader->filter->date_partition;
    if (column->is_partition && is_date_like && (!*best || name_has_word(arena, name, DAY_WORDS))) *best = column;
    lookup_put(reader->columns, name, column);
    if (mention.id.size) lookup_put(reader->columns, mention.id, column);
    list_push(arena, &reader->filter->columns, column);
    return column;
}

static void read_columns(TermReader *reader) {
    const FileScan *scan = reader->filter->scan->scan;
    reader->has_schema = read_schema(reader, scan->read_schema);
    reader->has_unlisted_columns = !scan->is_output_closed;
    for (Bytes rest = scan->output, item; next_item(&rest, &item);) {
        size_t mark = bytes_find_last(item, bytes_of("#"));
        Mention mention = {item, mark == NOT_FOUND ? item : bytes_before(item, mark)};
        if (mark != NOT_FOUND) mention.id = text_before(bytes_from(item, mark + 1), "L");
        if (omitted_item_count(item) != UNKNOWN || text_ends(item, "..."))
            reader->has_unlisted_columns = true;
        else if (item.size > 0)
            add_column(reader, mention);
    }
}

/* Notes the columns of a part of the term, and returns whether it has any. A literal may look like one. */
static bool note_columns(TermReader *reader, Bytes text, Term *term) {
    bool has_any = false;
    for (Mention mention; next_mention(&text, reader->has_ids, &mention);) {
        const ScanColumn *column = mention.id.size ? lookup_get(reader->columns, mention.id) : NULL;
        if (!column) column = lookup_get(reader->columns, in_lower_case(reader->exam->arena, mention.name));
        if (!column && mention.id.size && reader->has_unlisted_columns && !text_has(mention.name, "subquery"))
            column = add_column(reader, mention);
        if (!column) continue;
        has_any = true;
        term->has_other_columns |= term->column && term->column != column;
        if (!term->column) term->column = column;
        if (!term->partition_column && column->is_partition) term->partition_column = column;
    }
    return has_any;
}

typedef struct Comparison {
    const char *printed, *meaning, *mirrored;
} Comparison;

static const Comparison *comparison_at(Bytes text) {
    static const Comparison comparisons[] = {
        {" = ", "=", "="},    {" < ", "<", ">"},    {" <= ", "<=", ">="},    {" > ", ">", "<"},
        {" >= ", ">=", "<="}, {" IN ", "IN", NULL}, {" INSET ", "IN", NULL},
    };
    for (size_t i = 0; text.data[0] == ' ' && i < FS_COUNT_OF(comparisons); i++)
        if (text_starts(text, comparisons[i].printed)) return &comparisons[i];
    return NULL;
}

static bool has_logic(Bytes expression) {
    return text_has(expression, " OR ") || text_has(expression, " || ") || text_has(expression, "CASE WHEN ") ||
           text_starts(expression, "NOT ");
}

static void classify(Term *term, const char *comparison, Bytes expression, Bytes literal) {
    if (!comparison || has_logic(expression) || text_has(term->text, "ubquery#") || text_has(term->text, "Subquery"))
        return;
    term->comparison = comparison;
    term->expression = expression;
    term->literal = literal;
    Bytes name = term->column->mention.name, rest = bytes_from(expression, FS_MIN(name.size, expression.size));
    bool starts_with_column = bytes_start_with(expression, name);
    if (text_starts(rest, "#")) rest = bytes_from(rest, 1 + leading_word(bytes_from(rest, 1)).size);
    term->is_wrapped = !starts_with_column || (rest.size > 0 && !ascii_is_one_of(rest.data[0], ".["));
    term->is_bare = !term->is_wrapped && !text_has(rest, "[");
}

static void add_term(TermReader *reader, Bytes text) {
    if (text.size == 0 || text_starts(text, "isnotnull(")) return;
    Term term = {text};
    const Comparison *comparison = NULL;
    size_t at = 0;
    for (int64_t depth = 0; at < text.size && (depth > 0 || !(comparison = comparison_at(bytes_from(text, at)))); at++)
        depth += bracket_step(text.data[at]);
    Bytes left = bytes_before(text, at), right = bytes_from(text, comparison ? at + strlen(comparison->printed) : at);
    bool is_on_left = note_columns(reader, left, &term), is_on_right = note_columns(reader, right, &term);
    if (comparison && is_on_left && !is_on_right) classify(&term, comparison->meaning, left, right);
    if (comparison && is_on_right && !is_on_left) classify(&term, comparison->mirrored, right, left);
    list_push(reader->exam->arena, &reader->filter->terms, term);
}

typedef struct Span {
    size_t start, end;
} Span;

/* For each opening bracket, where it closes; the text's size if it does not. */
static uint32_t *match_brackets(Arena *arena, Bytes text) {
    uint32_t *closers = arena_array(arena, uint32_t, text.size);
    IndexList open = {0};
    for (uint32_t at = 0; at < text.size; at++) {
        closers[at] = (uint32_t)text.size;
        if (bracket_step(text.data[at]) > 0) list_push(arena, &open, at);
        if (bracket_step(text.data[at]) < 0 && open.count > 0) closers[open.items[--open.count]] = at;
    }
    return closers;
}

/* Where the first AND outside brackets is, or the span's end. After a comparison in brackets of its own, as Spark
 * prints it, an AND or an OR is part of a literal. */
static size_t find_and(const TermReader *reader, Bytes text, const uint32_t *closers, Span span) {
    for (size_t at = span.start; at < span.end; at++) {
        Bytes rest = bytes_between(text, at, span.end);
        if (text_starts(rest, " AND ") || text_starts(rest, " && ")) return at;
        const Comparison *comparison = comparison_at(rest);
        bool is_enclosed = span.start > 0 && text.data[span.start - 1] == '(';
        if (comparison && comparison->mirrored && reader->has_ids && is_enclosed) break;
        if (bracket_step(text.data[at]) > 0) at = closers[at];
    }
    return span.end;
}

static void read_terms(TermReader *reader, Bytes text) {
    Arena *arena = reader->exam->arena;
    const uint32_t *closers = match_brackets(arena, text);
    LIST_OF(Span) pending = {0};
    list_push(arena, &pending, (Span){0, text.size});
    while (pending.count > 0) {
        Span span = pending.items[--pending.count];
        while (span.start < span.end && text.data[span.start] == '(' && closers[span.start] + 1 >= span.end)
            span = (Span){span.start + 1, FS_MIN(closers[span.start], span.end)};
        size_t at = find_and(reader, text, closers, span);
        if (at < span.end) {
            list_push(arena, &pending, (Span){at + strlen(text.data[at + 1] == 'A' ? " AND " : " && "), span.end});
            list_push(arena, &pending, (Span){span.start, at});
        } else if (span.end < text.size || bracket_balance(text) <= 0) { /* else it is cut off */
            add_term(reader, bytes_between(text, span.start, span.end));
        }
    }
}

bool scan_filter_read(Exam *exam, const SparkNode *node, ScanFilter *out) {
    const SparkNode *input = node->kind == NODE_FILTER ? node_input(node, 0) : NULL;
    if (!input || !input->scan) return false;
    const FileScan *scan = input->scan;
    *out = (ScanFilter){input,
                        .reads_all_partitions = text_is(scan->partition_filters, "[]") &&
                                                (!scan->runtime_filters.data || text_is(scan->runtime_filters, "[]"))};
    TermReader reader = {exam, out, lookup_make(exam->arena), lookup_make(exam->arena),
                         .has_ids = text_has(node->arguments, "#")};
    read_columns(&reader);
    read_terms(&reader, node->arguments);
    return true;
}

/* Spark 2 prints a date as its number of days, and a timestamp as microseconds. */
static bool compares_with_date(const Term *term) {
    if (!term->comparison) return false;
    Bytes literal = bytes_from(term->literal, text_starts(term->literal, "(")), expression = term->expression;
    bool is_temporal = term->is_bare ? term->column->is_temporal
                                     : text_ends(expression, " as date)") || text_ends(expression, " as timestamp)") ||
                                           text_starts(expression, "date_trunc(") || text_starts(expression, "trunc(");
    return starts_with_date(literal) || (is_temporal && leading_number(literal) != UNKNOWN);
}

bool term_misses_pruning(const ScanFilter *filter, const Term *term) {
    return filter->reads_all_partitions &&
           (term->partition_column || (filter->date_partition && compares_with_date(term)));
}
