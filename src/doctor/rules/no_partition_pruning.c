#include "doctor/rules/terms.h"

enum { DATE_BYTES = sizeof("2024-05-01") - 1, YEAR_BYTES = 4, MAX_NAMES = 8, MAX_CONDITIONS = 4 };

static const char *partition_names(Exam *exam, const ScanFilter *filter) {
    TextBuffer names = text_make(exam->arena);
    int count = 0;
    LIST_EACH (column, filter->columns)
        if ((*column)->is_partition && count++ < MAX_NAMES)
            text_printf(&names, "%s%s", names.size ? ", " : "", brief(exam->arena, (*column)->mention.name));
    return text_string(&names);
}

/* A day's partition holds all of its moments, so the bound includes it. */
static const char *implied_condition(Exam *exam, const ScanFilter *filter, const Term *term) {
    Bytes name = (term->partition_column ? term->partition_column : filter->date_partition)->mention.name;
    const char *column = python_string(exam->arena, name), *value = "...";
    if (term->partition_column || text_is(bytes_of(term->comparison), "IN"))
        return exam_printf(exam, ".where(F.col(%s).isin(...))", column);
    Bytes literal = bytes_from(term->literal, text_starts(term->literal, "'"));
    if (starts_with_date(literal) && name_has_word(exam->arena, name, DAY_WORDS))
        value = python_string(exam->arena, bytes_before(literal, DATE_BYTES));
    else if (starts_with_date(literal) && name_has_word(exam->arena, name, "year"))
        value = exam_printf(exam, "%ld", (long)leading_number(bytes_before(literal, YEAR_BYTES)));
    return exam_printf(exam, ".where(F.col(%s) %c= %s)", column, term->comparison[0], value);
}

static void check(Exam *exam, const SparkNode *node) {
    ScanFilter filter;
    if (!scan_filter_read(exam, node, &filter)) return;
    TextBuffer code = text_make(exam->arena);
    text_puts(&code, table_variable(exam, node, "df"));
    const Term *first = NULL;
    int count = 0;
    LIST_EACH (term, filter.terms) {
        if (!term_misses_pruning(&filter, term) || count++ >= MAX_CONDITIONS) continue;
        if (!first) first = term;
        text_puts(&code, implied_condition(exam, &filter, term));
    }
    if (!first) return;
    const char *table = table_words(exam, node, "the table"), *names = partition_names(exam, &filter);
    const Figures *read = &filter.scan->figures;
    const char *amount = read->file_count == UNKNOWN || read->file_bytes == UNKNOWN
                             ? ""
                             : exam_printf(exam, " (%s files, %s)", count_words(exam->arena, read->file_count),
                                           size_words(exam->arena, read->file_bytes));
    exam_report(
        exam,
        (Finding){SEVERITY_HIGH, filter.scan, table,
                  exam_printf(
                      exam,
                      "Every partition of %s is read%s. It is partitioned by %s, and Spark cannot tell from `%s` which "
                      "partitions to skip.",
                      table, amount, names, brief(exam->arena, first->text)),
                  "Keep the filter, and also filter on the bare partition column.", text_string(&code)});
}

const Rule no_partition_pruning_rule = {"no-partition-pruning", "No partitions are skipped", 0.8, check};
