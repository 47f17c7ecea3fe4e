/* Lays operators out as Spark's trees. */
#include "base/nesting.h"
#include "plan/figures.h"
#include "plan/operators.h"

/* Deeper nodes are not indented further, which keeps the text of a long chain linear in its length. An analysed plan
 * shares nodes, so its tree may be exponentially large. */
enum { MAX_INDENT_BYTES = 300, MAX_PRINTED_NODES = 20000 };

typedef struct Line {
    Operator op;
    ExprList output;
    const char *figures; /* or NULL */
    LIST_OF(struct Line *) inputs;
    uint32_t number;
} Line;

typedef struct Printer {
    TextBuffer *out;
    PlanStyle style;
    uint32_t node_count, line_count;
} Printer;

static OperatorChain describe(Arena *arena, const Plan *plan, PlanStyle style) {
    Describer describer = {arena, style};
    (style.is_logical ? describe_logical : describe_physical)(&describer, plan);
    return describer.chain;
}

static const char *detail_text(Arena *arena, const Operator *op) {
    TextBuffer text = text_make(arena);
    text_puts(&text, op->arguments);
    LIST_EACH (fact, op->facts)
        text_printf(&text, "%s%s: %s", fact == op->facts.items ? " " : ", ", fact->label, fact->text);
    return text_string(&text);
}

NodeText plan_node_text(Arena *arena, const Plan *node, PlanStyle style) {
    OperatorChain chain = describe(arena, node, style);
    TextBuffer detail = text_make(arena);
    text_puts(&detail, detail_text(arena, chain.items));
    for (const Operator *below = chain.items + 1; below < chain.items + chain.count; below++)
        text_printf(&detail, "; %s %s", below->name, detail_text(arena, below));
    return (NodeText){chain.items[0].name, text_string(&detail)};
}

/* Inputs come first, so that lines and columns are numbered from the leaves up, as in Spark. */
static Line *make_lines(Printer *printer, const Plan *plan) {
    Arena *arena = printer->out->arena;
    PlanStyle style = printer->style;
    Line *line = arena_new(arena, Line);
    if (++printer->node_count > MAX_PRINTED_NODES || stack_is_low()) {
        *line = (Line){{"...", ""}, .number = ++printer->line_count};
        return line;
    }
    const Plan *absorbed = style.is_logical ? NULL : absorbed_input(plan);
    LIST_EACH (input, (absorbed ? absorbed : plan)->inputs)
        list_push(arena, &line->inputs, make_lines(printer, *input));
    OperatorChain chain = describe(arena, plan, style);
    for (uint32_t i = chain.count; i-- > 0;) {
        const Plan *yielding = i > 0 && plan->inputs.count == 1 ? plan->inputs.items[0] : plan;
        *line = (Line){chain.items[i], yielding->output, NULL, line->inputs, ++printer->line_count};
        if (i == 0) break;
        Line *above = arena_new(arena, Line);
        list_push(arena, &above->inputs, line);
        line = above;
    }
    if (style.shows_estimates) line->figures = arena_printf(arena, ", %s", estimates_text(arena, plan));
    if (style.shows_measures && plan->kind != PLAN_ROOT)
        line->figures = arena_printf(arena, "  {%s}", measures_text(arena, plan, absorbed));
    return line;
}

static void print_line(const Printer *printer, const Line *line) {
    TextBuffer *out = printer->out;
    const Operator *op = &line->op;
    text_puts(out, op->name);
    if (printer->style.details_apart) {
        text_printf(out, "%s%s (%u)", op->variety ? " " : "", op->variety ? op->variety : "", line->number);
    } else if (*op->arguments) {
        const char *detail = detail_text(out->arena, op);
        text_printf(out, op->is_call ? "(%s)" : " %s", detail);
    }
    text_printf(out, "%s\n", line->figures ? line->figures : "");
}

static void print_tree(const Printer *printer, const Line *line, TextBuffer *indent) {
    print_line(printer, line);
    size_t indent_size = indent->size;
    for (uint32_t i = 0; i < line->inputs.count; i++) {
        bool is_last = i + 1 == line->inputs.count;
        text_append(printer->out, text_bytes(indent));
        text_puts(printer->out, is_last ? "+- " : ":- ");
        if (indent_size < MAX_INDENT_BYTES) text_puts(indent, is_last ? "   " : ":  ");
        print_tree(printer, line->inputs.items[i], indent);
        indent->size = indent_size;
    }
}

static void print_paragraphs(const Printer *printer, const Line *line) {
    LIST_EACH (input, line->inputs) print_paragraphs(printer, *input);
    TextBuffer *out = printer->out;
    const Operator *op = &line->op;
    const char *output = exprs_text(out->arena, line->output, printer->style.exprs);
    text_printf(out, "\n(%u) %s\nOutput [%u]: [%s]\n", line->number, op->name, line->output.count, output);
    bool is_filter = strcmp(op->name, "Filter") == 0;
    if (*op->arguments) text_printf(out, "%s: %s\n", is_filter ? "Condition " : "Arguments", op->arguments);
    LIST_EACH (fact, op->facts) text_printf(out, "%s: %s\n", fact->label, fact->text);
}

void plan_print(TextBuffer *out, const Plan *plan, PlanStyle style) {
    Printer printer = {out, style};
    const Line *top = make_lines(&printer, plan);
    TextBuffer indent = text_make(out->arena);
    print_tree(&printer, top, &indent);
    if (!style.details_apart) return;
    text_putc(out, '\n');
    print_paragraphs(&printer, top);
}
