/* A file scan as Spark shows one. */
#include <ctype.h>

#include "base/nesting.h"
#include "plan/operators.h"
#include "text/value_text.h"

static const char *column_name(const Expr *expr) {
    bool widens = expr->kind == EXPR_CAST && type_is_integral(expr->type) &&
                  type_is_integral(expr->args.items[0]->type) && expr->args.items[0]->type->kind <= expr->type->kind;
    if (widens) expr = expr->args.items[0];
    return expr->kind == EXPR_COLUMN ? expr->name : NULL;
}

static const char *literal_text(const Describer *describer, const Vector *value) {
    TextBuffer text = text_make(describer->arena);
    value_print(&text, value, 0, VALUE_AS_CAST, describer->style.exprs.settings->zone);
    return text_string(&text);
}

static const char *pushed_membership(const Describer *describer, ExprList args) {
    if (!column_name(args.items[0])) return NULL;
    TextBuffer text = text_make(describer->arena);
    for (uint32_t i = 1; i < args.count; i++) {
        if (args.items[i]->kind != EXPR_LITERAL) return NULL;
        text_printf(&text, "%s%s", i > 1 ? "," : "", literal_text(describer, args.items[i]->value));
    }
    return arena_printf(describer->arena, "In(%s, [%s])", column_name(args.items[0]), text_string(&text));
}

/* Spark's name for a test that statistics can answer, or NULL if it is none. */
static const char *pushed_filter(const Describer *describer, const Expr *test) {
    static const char *const comparisons[] = {"EqualTo", "LessThan", "LessThanOrEqual", "GreaterThan",
                                              "GreaterThanOrEqual"};
    Arena *arena = describer->arena;
    if (stack_is_low()) return NULL;
    if (test->kind == EXPR_IN) return pushed_membership(describer, test->args);
    if (test->kind == EXPR_AND || test->kind == EXPR_OR) {
        TextBuffer operands = text_make(arena);
        LIST_EACH (operand, test->args) {
            const char *text = pushed_filter(describer, *operand);
            if (!text) return NULL;
            text_printf(&operands, "%s%s", operands.size ? "," : "", text);
        }
        return arena_printf(arena, "%s(%s)", test->kind == EXPR_AND ? "And" : "Or", text_string(&operands));
    }
    bool wants_null = expr_calls(test, "isnull");
    if ((wants_null || expr_calls(test, "isnotnull")) && test->args.items[0]->kind == EXPR_COLUMN)
        return arena_printf(arena, "%s(%s)", wants_null ? "IsNull" : "IsNotNull", test->args.items[0]->name);
    const Expr *operand;
    Comparison comparison;
    const Vector *literal;
    if (!expr_match_comparison(test, &operand, &comparison, &literal) || !column_name(operand)) return NULL;
    return arena_printf(arena, "%s(%s,%s)", comparisons[comparison], column_name(operand),
                        literal_text(describer, literal));
}

static const char *pushed_filters(const Describer *describer, ExprList conjuncts) {
    TextBuffer text = text_make(describer->arena);
    LIST_EACH (conjunct, conjuncts) {
        const char *pushed = pushed_filter(describer, *conjunct);
        if (pushed) text_printf(&text, "%s%s", text.size ? ", " : "", pushed);
    }
    return text_string(&text);
}

const char *source_format_word(Arena *arena, const Source *source) {
    char *word = arena_string(arena, bytes_of(source->format_name));
    for (char *next = word; *next; next++) *next = (char)tolower(*next);
    return word;
}

static void add_list(Describer *describer, Operator *scan, const char *label, const char *items) {
    /* Spark's paragraphs leave empty lists out. */
    if (*items || !describer->style.details_apart)
        list_push(describer->arena, &scan->facts, (OperatorFact){label, arena_printf(describer->arena, "[%s]", items)});
}

void describe_file_scan(Describer *describer, const Plan *plan) {
    Arena *arena = describer->arena;
    const Source *source = plan->scan.source;
    ExprList partition_columns = {0}, conjuncts = {0}, on_partitions = {0}, on_rows = {0};
    FieldList read = {0};
    for (uint32_t i = 0; i < plan->output.count; i++) {
        uint32_t field = plan->scan.fields.items[i];
        if (field >= source->schema->field_count) continue;
        if (describer->style.is_partition_field(source, field))
            list_push(arena, &partition_columns, plan->output.items[i]);
        else
            list_push(arena, &read, source->schema->fields[field]);
    }
    expr_split_conjuncts(arena, plan->condition, &conjuncts);
    LIST_EACH (conjunct, conjuncts) {
        bool per_partition = partition_columns.count > 0 && expr_reads_only(*conjunct, partition_columns);
        list_push(arena, per_partition ? &on_partitions : &on_rows, *conjunct);
    }

    const char *columns = described_list(describer, plan->output), *format = source_format_word(arena, source);
    if (plan->scan.cache) operator_add(describer, "InMemoryTableScan", "[%s]", columns);
    Operator *scan = describer->style.details_apart
                         ? operator_add(describer, arena_printf(arena, "Scan %s", format), "%s", "")
                         : operator_add(describer, "FileScan", "%s [%s]", format, columns);
    const char *location = arena_printf(arena, "InMemoryFileIndex(%u paths)[%s%s]", FS_MAX(source->paths.count, 1),
                                        source->location[0] == '/' ? "file:" : "", source->location);
    list_push(arena, &scan->facts, (OperatorFact){"Batched", "true"});
    add_list(describer, scan, "DataFilters", described_list(describer, on_rows));
    list_push(arena, &scan->facts, (OperatorFact){"Format", source->format_name});
    list_push(arena, &scan->facts, (OperatorFact){"Location", location});
    add_list(describer, scan, "PartitionFilters", described_list(describer, on_partitions));
    add_list(describer, scan, "PushedFilters", pushed_filters(describer, on_rows));
    list_push(arena, &scan->facts,
              (OperatorFact){"ReadSchema", type_simple_name(arena, type_struct(arena, read.items, read.count))});
}
