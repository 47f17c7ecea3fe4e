#include "plan/expr_print.h"

#include "plan/python_kinds.h"
#include "text/value_text.h"

typedef struct Printer {
    TextBuffer *out;
    const SqlSettings *settings;
    bool for_plan, as_sql, shows_verdicts;
    ColumnMap *numbers;
} Printer;

static void print(const Printer *printer, const Expr *expr);

static void print_list(const Printer *printer, ExprList exprs, uint32_t first, const char *separator) {
    for (uint32_t i = first; i < exprs.count; i++) {
        if (i > first) text_puts(printer->out, separator);
        print(printer, exprs.items[i]);
    }
}

static void print_template(const Printer *printer, const char *template, ExprList args, bool is_distinct) {
    uint32_t taken = 0;
    for (const char *next = template; *next; next++) {
        bool is_slot = next[0] == '$' && (next[1] == '*' || next[1] == '>' || (next[1] >= '1' && next[1] <= '9'));
        if (!is_slot) {
            text_putc(printer->out, *next);
            continue;
        }
        next++;
        if (is_distinct) text_puts(printer->out, "DISTINCT ");
        is_distinct = false;
        uint32_t index = *next == '>' ? taken++ : (uint32_t)(*next - '1');
        if (*next == '*')
            print_list(printer, args, 0, ", ");
        else if (index < args.count)
            print(printer, args.items[index]);
    }
}

static void print_call(const Printer *printer, const char *name, const char *display, ExprList args, bool is_distinct) {
    if (!display) text_puts(printer->out, name);
    print_template(printer, display ? display : "($*)", args, is_distinct);
}

static void print_python_call(const Printer *printer, const Expr *expr) {
    NameList keywords = expr_is_python(expr, PYTHON_MAP) && printer->for_plan ? (NameList){0} : expr->python->keywords;
    text_printf(printer->out, "%s(", expr->python->name);
    for (uint32_t i = 0; i < expr->args.count; i++) {
        if (i > 0) text_puts(printer->out, ", ");
        if (i < keywords.count && keywords.items[i]) text_printf(printer->out, "%s => ", keywords.items[i]);
        print(printer, expr->args.items[i]);
    }
    text_putc(printer->out, ')');
    if (printer->shows_verdicts && expr->python->verdict) text_printf(printer->out, " <%s>", expr->python->verdict);
}

static void print_function(const Printer *printer, const Expr *expr) {
    ExprList args = {expr->args.items, expr->args.count - expr->has_filter};
    print_call(printer, expr->function->def->name, expr->function->display, args, expr->is_distinct);
    if (expr->has_filter) print_template(printer, " FILTER (WHERE $1)", (ExprList){args.items + args.count, 1}, false);
}

/* For plans. A column is named when the window is analysed. */
static void print_window(const Printer *printer, const Expr *expr) {
    const WindowShape *shape = expr->window;
    print_call(printer, expr->function->def->name, expr->function->display,
               (ExprList){expr->args.items, expr->function->arg_count}, false);
    uint32_t order_end = expr->args.count - shape->partition_count;
    text_puts(printer->out, shape->partition_count ? " OVER (PARTITION BY " : " OVER (");
    print_list(printer, expr->args, order_end, ", ");
    if (shape->order_count) text_puts(printer->out, shape->partition_count ? " ORDER BY " : "ORDER BY ");
    print_list(printer, (ExprList){expr->args.items, order_end}, order_end - shape->order_count, ", ");
    text_putc(printer->out, ')');
}

static void print_cast(const Printer *printer, const Expr *expr) {
    bool shown = printer->for_plan || !(expr->is_implicit || expr->type->kind >= TYPE_ARRAY);
    print_template(printer, !shown ? "$1" : expr->cast_mode == CAST_TRY ? "TRY_CAST($1" : "CAST($1", expr->args, false);
    if (shown) text_printf(printer->out, " AS %s)", type_sql_name(printer->out->arena, expr->type));
}

static void print_case(const Printer *printer, ExprList args) {
    text_puts(printer->out, "CASE");
    for (uint32_t i = 0; i < args.count; i += 2)
        print_template(printer, i + 1 < args.count ? " WHEN $1 THEN $2" : " ELSE $1",
                       (ExprList){args.items + i, args.count - i}, false);
    text_puts(printer->out, " END");
}

/* Numbers count from one, so that a plan reads the same whenever it is printed. Spark marks a bigint with an L. The
 * number tells windows apart, so the long name of one is cut to its function. */
static void print_numbered(const Printer *printer, const Expr *column) {
    ColumnMap *numbers = printer->numbers;
    const char *window = strstr(column->name, " OVER (");
    text_append(printer->out, (Bytes){column->name, window ? (size_t)(window - column->name) : strlen(column->name)});
    if (!column_map_get(numbers, column->id))
        column_map_put(numbers, column->id, (const Expr *)(uintptr_t)(numbers->count + 1));
    text_printf(printer->out, "#%zu%s", (size_t)column_map_get(numbers, column->id),
                column->type->kind == TYPE_LONG ? "L" : "");
}

static void print(const Printer *printer, const Expr *expr) {
    TextBuffer *out = printer->out;
    if (expr->kind == EXPR_VARIABLE) {
        text_puts(out, printer->for_plan && expr->name ? expr->name : "namedlambdavariable()");
        return;
    }
    if (expr->kind == EXPR_COLUMN && printer->as_sql) {
        identifier_print(out, expr->name, true);
        return;
    }
    if (expr->kind == EXPR_COLUMN || (expr->name && expr->kind != EXPR_ALIAS && !printer->for_plan)) {
        if (expr->kind == EXPR_COLUMN && printer->numbers)
            print_numbered(printer, expr);
        else
            text_puts(out, expr->name);
        return;
    }
    switch (expr->kind) {
    case EXPR_LITERAL:
        value_print(out, expr->value, 0, printer->for_plan ? VALUE_AS_SQL : VALUE_AS_NAME, printer->settings->zone);
        break;
    case EXPR_ALIAS:
        print(printer, expr->args.items[0]);
        text_puts(out, " AS ");
        if (printer->numbers)
            print_numbered(printer, expr);
        else
            identifier_print(out, expr->name, false);
        break;
    case EXPR_OUTER: text_printf(out, "outer(%s)", expr->name); break;
    case EXPR_SUBQUERY: text_puts(out, expr->name); break;
    case EXPR_CAST: print_cast(printer, expr); break;
    case EXPR_SORT_KEY:
        print(printer, expr->args.items[0]);
        text_printf(out, " %s NULLS %s", expr->descending ? "DESC" : "ASC", expr->nulls_first ? "FIRST" : "LAST");
        break;
    case EXPR_PYTHON_UDF: print_python_call(printer, expr); break;
    case EXPR_CALL:
    case EXPR_AGGREGATE: print_function(printer, expr); break;
    case EXPR_WINDOW: print_window(printer, expr); break;
    case EXPR_FIELD:
        print(printer, expr->args.items[0]);
        text_putc(out, '.');
        if (printer->as_sql)
            identifier_print(out, expr->field_name, true);
        else
            text_puts(out, expr->field_name);
        break;
    case EXPR_AND:
    case EXPR_OR:
        text_putc(out, '(');
        print_list(printer, expr->args, 0, expr->kind == EXPR_AND ? " AND " : " OR ");
        text_putc(out, ')');
        break;
    case EXPR_CASE: print_case(printer, expr->args); break;
    case EXPR_LAMBDA: print_call(printer, "lambdafunction", NULL, expr->args, false); break;
    case EXPR_COALESCE: print_call(printer, "coalesce", NULL, expr->args, false); break;
    case EXPR_IN:
        print_template(printer, "($1 IN (", expr->args, false);
        print_list(printer, expr->args, 1, ", ");
        text_puts(out, "))");
        break;
    default: assert(!"only analysed expressions are printed");
    }
}

const char *expr_name(Arena *arena, const Expr *expr, const SqlSettings *settings) {
    TextBuffer out = text_make(arena);
    print(&(Printer){&out, settings}, expr);
    return text_string(&out);
}

const char *call_name(Arena *arena, const char *name, const char *display, ExprList args, const SqlSettings *settings) {
    TextBuffer out = text_make(arena);
    print_call(&(Printer){&out, settings}, name, display, args, false);
    return text_string(&out);
}

const char *exprs_text(Arena *arena, ExprList exprs, ExprStyle style) {
    TextBuffer out = text_make(arena);
    Printer printer = {&out, style.settings, true, .shows_verdicts = !style.hides_verdicts, .numbers = style.numbers};
    print_list(&printer, exprs, 0, ", ");
    return text_string(&out);
}

FsStatus expr_to_sql(Arena *arena, const Expr *expr, const SqlSettings *settings, const char **out, FsError *err) {
    if (expr_contains(expr, EXPR_SUBQUERY) || expr_contains(expr, EXPR_LAMBDA) || expr_contains(expr, EXPR_PYTHON_UDF))
        return fs_unsupported(err, "A subquery, lambda or Python function in this condition");
    TextBuffer text = text_make(arena);
    print(&(Printer){&text, settings, true, true}, expr);
    *out = text_string(&text);
    return FS_OK;
}
