#include "plan/plan_print.h"

#include <inttypes.h>

#include "plan/expr_print.h"

/* Deeper nodes are not indented further, which keeps the text of a long chain linear in its length. */
enum { MAX_INDENT_BYTES = 300 };

typedef struct Printer {
    TextBuffer *tree, details;
    PlanStyle style;
    uint32_t node_count;
} Printer;

static const char *node_name(const Plan *plan) {
    static const char *const set_names[] = {"Union", "Intersect", "Except"};
    static const char *const names[] = {[PLAN_VALUES] = "LocalTableScan",
                                        [PLAN_RANGE] = "Range",
                                        [PLAN_PROJECT] = "Project",
                                        [PLAN_FILTER] = "Filter",
                                        [PLAN_JOIN] = "Join",
                                        [PLAN_AGGREGATE] = "HashAggregate",
                                        [PLAN_SORT] = "Sort",
                                        [PLAN_LIMIT] = "Limit",
                                        [PLAN_TAIL] = "Tail",
                                        [PLAN_ALIAS] = "SubqueryAlias",
                                        [PLAN_HINT] = "Hint",
                                        [PLAN_REPARTITION] = "Repartition",
                                        [PLAN_SHOW] = "Show",
                                        [PLAN_PYTHON] = "PythonPartitions",
                                        [PLAN_SCAN] = "FileScan",
                                        [PLAN_OBSERVE] = "CollectMetrics",
                                        [PLAN_WINDOW] = "Window",
                                        [PLAN_GENERATE] = "Generate",
                                        [PLAN_EXPAND] = "Expand",
                                        [PLAN_RECURSION] = "UnionLoop",
                                        [PLAN_SHARED] = "Shared",
                                        [PLAN_REREAD] = "Reread",
                                        [PLAN_WRITE] = "WriteFiles",
                                        [PLAN_ROOT] = "WithShared"};
    if (plan->kind == PLAN_VALUES && plan->values.is_stored) return "InMemoryTableScan";
    if (plan->kind == PLAN_JOIN && plan->join.left_keys.count > 0) return "HashJoin";
    return plan->kind == PLAN_SET ? set_names[plan->set.op] : names[plan->kind];
}

static void print_exprs(TextBuffer *out, const char *label, ExprList exprs, const SqlSettings *settings) {
    if (exprs.count == 0) return;
    text_printf(out, " %s[", label);
    exprs_print(out, exprs, settings);
    text_putc(out, ']');
}

static void print_details(TextBuffer *out, const Plan *plan, const SqlSettings *settings) {
    static const char *const join_names[] = {"Inner",    "LeftOuter", "RightOuter", "FullOuter",
                                             "LeftSemi", "LeftAnti",  "LeftSingle", "Existence"};
    if (plan->name) text_printf(out, " %s", plan->name);
    switch (plan->kind) {
    case PLAN_SCAN: text_printf(out, " %s %s", plan->scan.source->format_name, plan->scan.source->location); break;
    case PLAN_RANGE:
        text_printf(out, " (%" PRId64 ", %" PRId64 ", step=%" PRId64 ")", plan->range.start, plan->range.end,
                    plan->range.step);
        break;
    case PLAN_JOIN:
        text_printf(out, " %s", join_names[plan->join.type]);
        print_exprs(out, "left=", plan->join.left_keys, settings);
        print_exprs(out, "right=", plan->join.right_keys, settings);
        break;
    case PLAN_AGGREGATE: print_exprs(out, "keys=", plan->keys, settings); break;
    case PLAN_LIMIT:
    case PLAN_TAIL:
        if (plan->limit != NO_LIMIT) text_printf(out, " %" PRId64, plan->limit);
        if (plan->offset) text_printf(out, " offset=%" PRId64, plan->offset);
        break;
    case PLAN_WINDOW:
        if (plan->limit) text_printf(out, " top=%" PRId64, plan->limit);
        break;
    case PLAN_SHARED: text_printf(out, " #%u", plan->shared.number); break;
    case PLAN_REREAD:
        if (plan->reread.source->kind == PLAN_SHARED) text_printf(out, " #%u", plan->reread.source->shared.number);
        break;
    case PLAN_SET: text_puts(out, plan->set.all && plan->set.op != SET_UNION ? " All" : ""); break;
    default: break;
    }
    print_exprs(out, "", plan->inputs.count > 0 ? plan->exprs : plan->output, settings);
    print_exprs(out, "where=", (ExprList){(const Expr **)&plan->condition, plan->condition != NULL}, settings);
}

static void print_node(Printer *printer, const Plan *plan, TextBuffer *indent) {
    TextBuffer *out = printer->tree;
    text_puts(out, node_name(plan));
    if (printer->style.details_apart) {
        text_printf(out, " (%u)\n", ++printer->node_count);
        out = &printer->details;
        text_printf(out, "\n(%u) %s\n", printer->node_count, node_name(plan));
        print_exprs(out, "output=", plan->output, printer->style.settings);
        text_putc(out, '\n');
    }
    print_details(out, plan, printer->style.settings);
    if (printer->style.shows_estimates) text_printf(out, " rows=%.0f", plan->estimated_rows);
    text_putc(out, '\n');

    size_t indent_size = indent->size;
    for (uint32_t i = 0; i < plan->inputs.count; i++) {
        bool is_last = i + 1 == plan->inputs.count;
        text_append(printer->tree, text_bytes(indent));
        text_puts(printer->tree, is_last ? "+- " : ":- ");
        if (indent_size < MAX_INDENT_BYTES) text_puts(indent, is_last ? "   " : ":  ");
        print_node(printer, plan->inputs.items[i], indent);
        indent->size = indent_size;
    }
}

void plan_print(TextBuffer *out, const Plan *plan, PlanStyle style) {
    Printer printer = {out, text_make(out->arena), style};
    TextBuffer indent = text_make(out->arena);
    print_node(&printer, plan, &indent);
    text_append(out, text_bytes(&printer.details));
}
