#include "doctor/rules/terms.h"

enum { MAX_NAMES = 8 };

/* The range that an equality with a year, a month or a day stands for; or NULL. */
static const char *period_bounds(Exam *exam, const Term *term) {
    const char *literal = brief(exam->arena, term->literal);
    if (!term->column->is_temporal || term->comparison[0] != '=') return NULL;
    const char *year = exam_printf(exam, "%s-01-01", literal), *month = exam_printf(exam, "%s-01", literal);
    bool is_year = text_starts(term->expression, "year(") || text_has(term->expression, ", yyyy,");
    bool is_day = text_ends(term->expression, " as date)") || text_has(term->expression, ", yyyy-MM-dd,");
    const char *start = is_year ? year : is_day ? literal : text_has(term->expression, ", yyyy-MM,") ? month : "";
    if (!starts_with_date(bytes_of(start))) return NULL;
    return exam_printf(exam, "start = F.lit(%s).cast(\"date\")\nend = F.%s(start, %d)",
                       python_string(exam->arena, bytes_of(start)), is_day ? "date_add" : "add_months",
                       is_year ? 12 : 1);
}

static const char *range_code(Exam *exam, const SparkNode *node, const Term *term) {
    const char *column = python_string(exam->arena, term->column->mention.name), *bounds = period_bounds(exam, term);
    if (!bounds) bounds = exam_printf(exam, "start, end = ...  # the values of %s that pass", column);
    return exam_printf(exam, "%s\n%s.where((F.col(%s) >= start) & (F.col(%s) < end))", bounds,
                       table_variable(exam, node, "df"), column, column);
}

static void check(Exam *exam, const SparkNode *node) {
    ScanFilter filter;
    if (!scan_filter_read(exam, node, &filter) || !text_is_among(filter.scan->scan->format, "parquet orc")) return;
    Lookup settled = lookup_make(exam->arena);
    LIST_EACH (term, filter.terms)
        if (term->is_bare) lookup_count(settled, KEY_OF(term->column));
    TextBuffer names = text_make(exam->arena);
    const Term *first = NULL;
    int count = 0;
    LIST_EACH (term, filter.terms) {
        if (!term->is_wrapped || term->has_other_columns || term->partition_column ||
            term_misses_pruning(&filter, term) || lookup_count(settled, KEY_OF(term->column)) > 1 ||
            count++ >= MAX_NAMES)
            continue;
        text_printf(&names, "%s%s", first ? ", " : "", brief(exam->arena, term->column->mention.name));
        if (!first) first = term;
    }
    if (!first) return;
    const char *subject = text_string(&names);
    exam_report(
        exam,
        (Finding){SEVERITY_MEDIUM, node, subject,
                  exam_printf(
                      exam,
                      "The filter hides %s inside an expression, as in `%s`. The files' statistics cannot be used, so "
                      "nothing of %s%s is skipped by it.",
                      subject, brief(exam->arena, first->text), table_words(exam, node, "the table"),
                      volume_words(exam, filter.scan)),
                  "Compare the bare column, for instance with a range.", range_code(exam, node, first)});
}

const Rule filter_not_pushed_rule = {"filter-not-pushed", "A filter does not reach the files", 0.35, check};
