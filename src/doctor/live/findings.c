/* Words and JSON for what the rules find. */
#include <inttypes.h>

#include "doctor/live/visit.h"
#include "doctor/wording.h"

enum { MAX_EXPR_BYTES = 160 };

void add_item(Examination *examination, const char *array, json_t *item) {
    json_array_append_new(json_object_get(examination->result, array), item);
}

void add_finding(Examination *examination, LiveFinding finding) {
    const char *fields[][2] = {
        {"rule", finding.rule},      {"severity", finding.severity}, {"title", finding.title},
        {"node", finding.node},      {"subject", finding.subject},   {"evidence", finding.evidence},
        {"fix", finding.fix},        {"code", finding.code},         {"firesteel", finding.firesteel},
        {"setting", finding.setting}};
    json_t *item = json_pack("{sI}", finding.is_at_cache ? "cached_frame" : "frame", (json_int_t)finding.frame - 1);
    for (size_t i = 0; i < FS_COUNT_OF(fields); i++)
        if (fields[i][1]) json_object_set_new(item, fields[i][0], json_of_text(examination->arena, fields[i][1]));
    add_item(examination, "findings", item);
}

const char *exprs_words(const Examination *examination, ExprList exprs) {
    ExprStyle style = examination->examiner->style.exprs;
    style.hides_verdicts = true;
    return shortened(examination->arena, bytes_of(exprs_text(examination->arena, exprs, style)), MAX_EXPR_BYTES);
}

const char *expr_words(const Examination *examination, const Expr *expr) {
    return exprs_words(examination, (ExprList){&expr, 1});
}

const char *source_words(const Examination *examination, const Plan *plan) {
    while (plan->inputs.count > 0) plan = plan->inputs.items[0];
    if (plan->kind != PLAN_SCAN) return "the rows";
    const char *location = plan->scan.source->location;
    size_t end = strlen(location), start;
    while (end > 1 && location[end - 1] == '/') end--;
    for (start = end; start > 0 && location[start - 1] != '/';) start--;
    return arena_string(examination->arena, (Bytes){location + start, end - start});
}

FsStatus rows_key(const Examination *examination, const Plan *plan, TermList terms, const char **out) {
    Fingerprint key;
    FS_TRY(plan_fingerprint(examination->fingerprinter, plan, &key, examination->examiner->typer.err));
    LIST_EACH (term, terms)
        key = fingerprint_add(key,
                              bytes_of(expr_text(examination->arena, term->expr, examination->examiner->style.exprs)));
    *out = arena_printf(examination->arena, "%016" PRIx64 "%016" PRIx64, key.high, key.low);
    return FS_OK;
}
