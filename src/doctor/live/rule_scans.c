/* no-partition-pruning and filter-not-pushed. Also notes each scan, for repeated-scan. */
#include <strings.h>

#include "doctor/live/builtin_form.h"
#include "doctor/live/visit.h"
#include "doctor/rules/terms.h"
#include "doctor/wording.h"

/* `operand symbol constant`, where the operand reads one column. */
typedef struct Test {
    const Expr *operand, *column;
    const char *symbol;
    const Vector *constant;
    bool is_bare;
} Test;

static bool match_test(Arena *arena, const Expr *term, Test *out) {
    static const char *const symbols[][3] = {{"=", "==", "=="}, {"==", "==", "=="},
                                             {"<", "<=", ">="}, {"<=", "<=", ">="},
                                             {">", ">=", "<="}, {">=", ">=", "<="}}; /* then as a bound, and mirrored */
    *out = (Test){0};
    if (term->kind == EXPR_IN && term->args.count > 1)
        *out = (Test){term->args.items[0], .constant = term->args.items[1]->constant};
    for (size_t i = 0; i < FS_COUNT_OF(symbols); i++) {
        if (!expr_calls(term, symbols[i][0])) continue;
        bool is_mirrored = term->args.items[0]->constant != NULL;
        *out = (Test){term->args.items[is_mirrored], NULL, symbols[i][1 + is_mirrored],
                      term->args.items[!is_mirrored]->constant};
    }
    if (!out->constant || expr_contains(out->operand, EXPR_CASE)) return false;
    ExprList columns = {0};
    expr_collect_columns(arena, out->operand, &columns);
    if (columns.count != 1) return false;
    out->column = columns.items[0];
    /* Spark pushes fields of structs, and moves to the constant a cast that it added itself. */
    const Expr *inner = out->operand;
    if (inner->kind == EXPR_CAST && inner->is_implicit && inner->args.items[0]->type->kind != TYPE_STRING)
        inner = inner->args.items[0];
    while (inner->kind == EXPR_FIELD) inner = inner->args.items[0];
    out->is_bare = inner->kind == EXPR_COLUMN;
    return true;
}

static FsStatus ignore_rows(void *context, Batch *batch, FsError *err) { return FS_OK; }

static FsStatus measure_skipping(Examination *examination, const Visit *visit, FilterTerm term, const char **out) {
    const Plan *ran = NULL;
    *out = "Firesteel tested it inside the scan, and decoded the other columns only for the rows that pass.";
    if (!visit->is_dependent)
        FS_TRY(probe_counts(examination, visit->plan, (TermList){&term, 1}, (ExprList){0}, ignore_rows, NULL, &ran));
    while (ran && ran->inputs.count > 0) ran = ran->inputs.items[0];
    if (!ran || ran->kind != PLAN_SCAN || ran->measures->files_read >= ran->measures->file_count) return FS_OK;
    Arena *arena = examination->arena;
    *out = arena_printf(arena, "Firesteel skipped files by their statistics, and read %s of %s.",
                        count_words(arena, (int64_t)ran->measures->files_read),
                        count_words(arena, (int64_t)ran->measures->file_count));
    return FS_OK;
}

static const char *partition_filter_code(const Examination *examination, const Expr *partition, Test test) {
    Arena *arena = examination->arena;
    const char *column = python_column_code(arena, partition->name);
    if (partition->type->kind != TYPE_DATE || !test.symbol)
        return arena_printf(arena, "df = df.where(%s.between(first, last))", column);
    const char *constant = expr_words(examination, expr_literal(arena, test.constant)), *day = strchr(constant, '\'');
    return arena_printf(arena, "df = df.where(%s %s \"%.10s\")", column, test.symbol, day ? day + 1 : constant);
}

static FsStatus report_unpruned(Examination *examination, const Visit *visit, FilterTerm term, Test test,
                                const Expr *partition) {
    Arena *arena = examination->arena;
    const char *table = source_words(examination, visit->plan), *condition = expr_words(examination, term.expr);
    LiveFinding finding = {
        "no-partition-pruning",
        "high",
        "A filter misses the partitions",
        arena_printf(arena, "FileScan %s", table),
        partition->name,
        arena_printf(arena, "%s is partitioned by %s, but the filter is %s. Spark opens every partition, %s in all.",
                     table, partition->name, condition,
                     size_words(arena, (int64_t)input_size_bytes(examination, visit->plan))),
        arena_printf(arena, "If %s follows %s, also filter on it, with nothing around it.", partition->name,
                     test.column->name),
        partition_filter_code(examination, partition, test),
        .frame = term.frame};
    FS_TRY(measure_skipping(examination, visit, term, &finding.firesteel));
    add_finding(examination, finding);
    return FS_OK;
}

static FsStatus report_unpushed(Examination *examination, const Visit *visit, FilterTerm term, Test test) {
    Arena *arena = examination->arena;
    const char *name = test.column->name, *column = python_column_code(arena, name);
    LiveFinding finding = {
        "filter-not-pushed",
        "medium",
        "A filter cannot skip data",
        arena_printf(arena, "Filter %s", expr_words(examination, term.expr)),
        name,
        arena_printf(
            arena,
            "The filter wraps %s in an expression, so Spark cannot use the statistics of %s, and reads all of it.",
            name, source_words(examination, visit->plan)),
        "Compare the bare column, for instance with a range.",
        arena_printf(arena, "df = df.where((%s >= first) & (%s < end))", column, column),
        .frame = term.frame};
    FS_TRY(measure_skipping(examination, visit, term, &finding.firesteel));
    add_finding(examination, finding);
    return FS_OK;
}

static bool is_tested_bare(Arena *arena, TermList terms, const Expr *column) {
    Test test;
    LIST_EACH (term, terms)
        if (match_test(arena, term->expr, &test) && test.is_bare && test.column->id == column->id) return true;
    return false;
}

/* The nearest aggregate above is what the job could cache, if its queries share that too. */
static FsStatus note_scan(Examination *examination, const Visit *visit) {
    const Visit *shuffle = visit;
    while (shuffle && !needs_shuffle(shuffle)) shuffle = shuffle->above;
    const Visit *result = shuffle;
    while (result && result->plan->kind != PLAN_AGGREGATE) result = result->above;
    if (!shuffle || is_below_cache(visit)) return FS_OK;
    const char *key, *result_key = "";
    FS_TRY(rows_key(examination, visit->plan, visit->terms, &key));
    if (result) FS_TRY(rows_key(examination, result->plan, (TermList){0}, &result_key));
    add_item(examination, "scans",
             json_pack("{ss so sI sI s{ss sI}}", "key", key, "table",
                       json_of_text(examination->arena, source_words(examination, visit->plan)), "bytes",
                       (json_int_t)input_size_bytes(examination, visit->plan), "frame", (json_int_t)visit->frame - 1,
                       "result", "key", result_key, "frame", (json_int_t)(result ? result : visit)->frame - 1));
    return FS_OK;
}

FsStatus check_scan(Examination *examination, const Visit *visit) {
    Arena *arena = examination->arena;
    const Plan *plan = visit->plan;
    if (plan->kind != PLAN_SCAN) return FS_OK;
    const Source *source = plan->scan.source;
    ExprList partitions = {0};
    const Expr *by_date = NULL;
    for (uint32_t i = plan->output.count; i-- > 0;) {
        uint32_t field = plan->scan.fields.items[i];
        if (field >= source->schema->field_count || !examination->examiner->style.is_partition_field(source, field))
            continue;
        list_push(arena, &partitions, plan->output.items[i]);
        if (name_has_word(arena, bytes_of(plan->output.items[i]->name), DATE_WORDS)) by_date = plan->output.items[i];
    }
    LIST_EACH (term, visit->terms)
        if (expr_reads_only(term->expr, partitions) && !expr_calls(term->expr, "isnotnull")) by_date = NULL;

    bool has_statistics =
        strcasecmp(source->format_name, "parquet") == 0 || strcasecmp(source->format_name, "delta") == 0;
    LIST_EACH (term, visit->terms) {
        Test test;
        if (!match_test(arena, term->expr, &test) || expr_reads_only(term->expr, partitions)) continue;
        TypeKind kind = test.constant->type->kind;
        if (by_date && kind >= TYPE_DATE && kind <= TYPE_TIMESTAMP_NTZ)
            FS_TRY(report_unpruned(examination, visit, *term, test, by_date));
        else if (has_statistics && !is_tested_bare(arena, visit->terms, test.column))
            FS_TRY(report_unpushed(examination, visit, *term, test));
    }
    return note_scan(examination, visit);
}
