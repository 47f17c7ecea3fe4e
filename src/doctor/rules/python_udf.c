/* Python functions, and the filters that wait for them. */
#include "doctor/rules/rule.h"

enum { ROW_AT_A_TIME_OVER_ARROW = 101, MAX_NAMES = 8, NAMED_BYTES = 4096 };

/* "[shout(name#1)#3], [pythonUDF0#6], 101" */
typedef struct UdfCalls {
    Bytes calls, results;
    int64_t eval_type;
} UdfCalls;

static UdfCalls calls_of(const SparkNode *node) {
    UdfCalls udf = {.eval_type = UNKNOWN};
    Bytes rest = node->arguments, item;
    if (next_item(&rest, &item)) bracket_contents(item, &udf.calls);
    while (next_item(&rest, &item)) {
        if (text_starts(item, "[")) bracket_contents(item, &udf.results);
        udf.eval_type = leading_number(item);
    }
    return udf;
}

/* Enough to name, however many filters ask. */
static Bytes first_calls(const SparkNode *node) {
    Bytes calls;
    bracket_contents(bytes_before(node->arguments, FS_MIN(node->arguments.size, NAMED_BYTES)), &calls);
    return calls;
}

static const char *function_names(Exam *exam, const SparkNode *node) {
    TextBuffer names = text_make(exam->arena);
    Bytes calls = first_calls(node), call;
    for (int count = 0; count < MAX_NAMES && next_item(&calls, &call); count++)
        text_printf(&names, "%s%s", count ? ", " : "", brief(exam->arena, text_before(call, "(")));
    return names.size ? text_string(&names) : "A function";
}

static Bytes first_arguments(const SparkNode *node) {
    Bytes arguments;
    bracket_contents(first_calls(node), &arguments);
    return arguments;
}

static void check_udf(Exam *exam, const SparkNode *node) {
    if (node->kind != NODE_PYTHON_UDF) return;
    UdfCalls udf = calls_of(node);
    bool is_vectorized = text_starts(node_plain_name(node), "Arrow") && udf.eval_type != ROW_AT_A_TIME_OVER_ARROW;
    const char *names = function_names(exam, node),
               *columns = python_columns(exam->arena, first_arguments(node), "...");
    const char *function = python_variable(exam->arena, udf.calls, "vectorized");
    const char *built_in =
        exam_printf(exam, "df.select(F.when(F.col(%s) == ..., ...).otherwise(...))  # or another built-in",
                    python_column(exam->arena, first_arguments(node), "..."));
    exam_report(
        exam,
        (Finding){
            is_vectorized ? SEVERITY_LOW : SEVERITY_HIGH, node, names,
            exam_printf(exam, "%s runs in Python, %s. Spark copies %s to a Python worker and back.", names,
                        is_vectorized ? "a batch at a time" : "one row at a time", all_rows_words(exam, node)),
            is_vectorized
                ? "Use built-in functions if they can do the same."
                : "Use built-in functions. Failing that, make it a pandas UDF, which takes a batch at a time.",
            is_vectorized
                ? built_in
                : exam_printf(
                      exam,
                      "%s\n\n@F.pandas_udf(...)  # the result's type\ndef %s(*columns: pd.Series) -> pd.Series: ...\n"
                      "df.select(%s(%s))",
                      built_in, function, function, columns)});
}

/* The UDF below `node` whose result the column is. */
static const SparkNode *producer_of(const Exam *exam, const SparkNode *node, Mention column) {
    const SparkNode *producer = lookup_get(exam->memory, mention_key(column));
    /* Spark 2 lists the results after all the input columns, where they may be cut off. */
    if (!producer && text_starts(column.name, "pythonUDF")) producer = lookup_get(exam->memory, (Bytes){0});
    return producer && producer->id > node->id && producer->id <= node->last_id ? producer : NULL;
}

static void remember_results(Exam *exam, const SparkNode *node) {
    UdfCalls udf = calls_of(node);
    int64_t input_count = item_count(udf.results) - item_count(udf.calls);
    for (Bytes item; next_item(&udf.results, &item);)
        if (input_count-- <= 0) lookup_put(exam->memory, mention_key(first_mention(item)), node);
    lookup_put(exam->memory, (Bytes){0}, node);
}

/* "pythonUDF0#6 AS region#4" */
static void remember_renames(Exam *exam, const SparkNode *project) {
    Bytes items;
    bracket_contents(project->arguments, &items);
    for (Bytes item; next_item(&items, &item);) {
        Bytes source = text_before(item, " AS ");
        Mention column = first_mention(source);
        const SparkNode *producer = bytes_equal(column.text, source) ? producer_of(exam, project, column) : NULL;
        if (producer && source.size < item.size)
            lookup_put(exam->memory, mention_key(first_mention(text_after(item, " AS "))), producer);
    }
}

static void check_filter(Exam *exam, const SparkNode *node) {
    if (node->kind == NODE_PYTHON_UDF) remember_results(exam, node);
    if (lookup_size(exam->memory) == 0) return;
    if (node->kind == NODE_PROJECT) remember_renames(exam, node);
    if (node->kind != NODE_FILTER) return;
    const SparkNode *udf = NULL;
    Bytes rest = node->arguments;
    bool has_ids = text_has(rest, "#");
    for (Mention column; !udf && next_mention(&rest, has_ids, &column);) udf = producer_of(exam, node, column);
    if (!udf) return;
    const char *names = function_names(exam, udf);
    exam_report(
        exam,
        (Finding){
            SEVERITY_MEDIUM, node, names,
            exam_printf(exam,
                        "The filter tests the result of %s, so it cannot move to the scan. Spark reads %s and sends "
                        "them to Python before it drops any.",
                        names, all_rows_words(exam, udf)),
            "Write the condition with built-in functions, so that Spark can move it to the scan.",
            exam_printf(exam, "%s.where(F.col(%s).isin(...))  # the values that pass", table_variable(exam, udf, "df"),
                        python_column(exam->arena, first_arguments(udf), "..."))});
}

const Rule python_udf_rule = {"python-udf", "A function runs in Python", 0.7, check_udf};
const Rule filter_blocked_by_udf_rule = {"filter-blocked-by-udf", "A filter waits for a Python function", 0.4,
                                         check_filter};
