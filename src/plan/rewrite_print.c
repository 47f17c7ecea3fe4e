#include "plan/rewrite_print.h"

#include "base/nesting.h"
#include "plan/python_kinds.h"

enum { MAX_ITEMS = 30, MAX_EXAMPLES = 5, MAX_EXAMPLE_BYTES = 200 };

/* The rewrites that have one rule and text. */
typedef struct Item {
    const char *rule, *text;
    NameList examples;
    bool has_more;
} Item;

typedef struct Summary {
    Arena *arena;
    ExprStyle style;
    LIST_OF(Item) items;
    bool has_more;
} Summary;

static const char *shortened(const Summary *summary, const Expr *expr) {
    const char *text = expr_text(summary->arena, expr, summary->style);
    size_t size = strlen(text);
    if (size <= MAX_EXAMPLE_BYTES) return text;
    for (size = MAX_EXAMPLE_BYTES; (text[size] & 0xC0) == 0x80;) size--; /* not inside a character */
    return arena_printf(summary->arena, "%.*s...", (int)size, text);
}

static Item *find_item(Summary *summary, const Rewrite *rewrite) {
    LIST_EACH (item, summary->items)
        if (strcmp(item->rule, rewrite->rule) == 0 && strcmp(item->text, rewrite->text) == 0) return item;
    summary->has_more = summary->items.count == MAX_ITEMS;
    if (summary->has_more) return NULL;
    list_push(summary->arena, &summary->items, (Item){rewrite->rule, rewrite->text});
    return &summary->items.items[summary->items.count - 1];
}

static void add_rewrite(Summary *summary, const Rewrite *rewrite) {
    Item *item = find_item(summary, rewrite);
    if (!item || item->has_more || (!rewrite->before && !rewrite->after)) return;
    const char *example = shortened(summary, rewrite->before ? rewrite->before : rewrite->after);
    if (rewrite->before && rewrite->after)
        example = arena_printf(summary->arena, "%s => %s", example, shortened(summary, rewrite->after));
    LIST_EACH (known, item->examples)
        if (strcmp(*known, example) == 0) return;
    item->has_more = item->examples.count == MAX_EXAMPLES;
    if (!item->has_more) list_push(summary->arena, &item->examples, example);
}

static bool add_if_interpreted(const Expr *expr, const void *context) {
    Summary *summary = (Summary *)context;
    if (expr_is_python(expr, PYTHON_ROW) && !expr->python->is_compiled && expr->python->verdict) {
        const char *text = arena_printf(summary->arena, "Not compiled. It %s.", expr->python->verdict);
        add_rewrite(summary, &(Rewrite){"CompilePython", text, expr});
    }
    return false;
}

static void add_interpreted(Summary *summary, const Plan *plan) {
    if (stack_is_low()) return;
    LIST_EACH (input, plan->inputs) add_interpreted(summary, *input);
    node_has(plan, add_if_interpreted, summary);
}

void rewrites_print(TextBuffer *out, RewriteList rewrites, const Plan *optimized, const SqlSettings *settings) {
    Summary summary = {out->arena, {settings, .hides_verdicts = true}};
    add_interpreted(&summary, optimized);
    LIST_EACH (rewrite, rewrites) add_rewrite(&summary, rewrite);
    if (summary.items.count > 0) text_puts(out, "\n== Rewrites ==\n");
    LIST_EACH (item, summary.items) {
        text_printf(out, "%s: %s\n", item->rule, item->text);
        LIST_EACH (example, item->examples) text_printf(out, "    %s\n", *example);
        if (item->has_more) text_puts(out, "    and more\n");
    }
    if (summary.has_more) text_puts(out, "and more\n");
}
