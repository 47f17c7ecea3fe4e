#include "doctor/rules/rule.h"

enum { MIN_FILES = 100 };

/* "file:/data/out, false, [day#3], Parquet, ..." */
static const char *write_code(Exam *exam, Bytes arguments) {
    Bytes item = {0}, columns = {0};
    for (int i = 0; i < 3 && next_item(&arguments, &item); i++) continue;
    if (text_starts(item, "[")) bracket_contents(item, &columns);
    const char *names = python_columns(exam->arena, columns, NULL);
    return names ? exam_printf(exam, "df.repartition(%s).write.partitionBy(%s).parquet(path)", names, names)
                 : "df.hint(\"rebalance\").write.option(\"maxRecordsPerFile\", 0).parquet(path)";
}

static void check(Exam *exam, const SparkNode *node) {
    int64_t count = node->figures.file_count, bytes = node->figures.file_bytes;
    if (count < MIN_FILES || bytes == UNKNOWN || bytes / count >= 4 * MIB) return;
    bool is_read = node->kind == NODE_SCAN;
    const char *name =
        is_read ? table_words(exam, node, "a table") : brief(exam->arena, text_before(node->arguments, ", "));
    exam_report(
        exam,
        (Finding){
            SEVERITY_MEDIUM, node, name,
            exam_printf(exam, "The %s %s %s %s files of %s on average. Each must be listed and opened.",
                        is_read ? "scan of" : "write to", name, is_read ? "reads" : "makes",
                        count_words(exam->arena, count), size_words(exam->arena, bytes / count)),
            is_read ? "Compact the table, and have the job that writes it make fewer files."
                    : "Repartition by the partition columns before writing, and raise maxRecordsPerFile if it is set.",
            is_read ? exam_printf(exam, "%s.repartition(%ld).write.parquet(compacted_path)",
                                  table_variable(exam, node, "df"), (long)(bytes / (128 * MIB) + 1))
                    : write_code(exam, node->arguments)});
}

const Rule small_files_rule = {"small-files", "Files are small and many", 0.45, check};
