/* Turns `input_file_name()` and the fields of `_metadata` into columns of the scan below them. */
#include "base/nesting.h"
#include "functions/file_facts.h"
#include "optimize/rules.h"

/* In Spark, `input_file_name` asks the running task, which knows no file after a shuffle. `_metadata` is a column. */
static bool passes_on(const Plan *plan, const Expr *call) {
    bool shuffles = plan->kind == PLAN_WINDOW || plan->kind == PLAN_LIMIT ||
                    (plan->kind == PLAN_SORT && !plan->sort.is_local) ||
                    (plan->kind == PLAN_REPARTITION && plan->partitions.method != PARTITION_COALESCE);
    return plan->kind != PLAN_AGGREGATE && plan->kind != PLAN_RECURSION &&
           (!shuffles || call->function->flags & FN_INTERNAL);
}

static FsStatus supply(const Typer *typer, Plan *plan, const Expr *call, const Expr **column);

/* `*column` is NULL if no input reads a file. */
static FsStatus supply_from_inputs(const Typer *typer, Plan *plan, const Expr *call, const Expr **column) {
    bool shows_right = plan->kind == PLAN_JOIN && plan->join.type <= JOIN_FULL;
    const Expr *right = NULL;
    *column = NULL;
    if (plan->inputs.count > 0) FS_TRY(supply(typer, plan->inputs.items[0], call, column));
    if (shows_right) FS_TRY(supply(typer, plan->inputs.items[1], call, &right));
    if (*column && right)
        return fs_fail(typer->err, "MULTI_SOURCES_UNSUPPORTED_FOR_EXPRESSION",
                       "`%s` cannot tell which side of a join is meant. Call it before the join.",
                       call->function->def->name);
    if (right) *column = right;
    if (*column && plan->kind == PLAN_JOIN) {
        Expr *padded = expr_copy(typer->arena, *column);
        padded->nullable = true;
        *column = padded;
    }
    return FS_OK;
}

static const Expr *or_default(Arena *arena, const Expr *column, const Expr *call) {
    if (!column || !column->nullable) return column ? column : call;
    Expr *either = syntax_node(arena, EXPR_COALESCE, ARGS(column, call));
    either->type = call->type;
    return either;
}

static FsStatus supply_union(const Typer *typer, Plan *plan, const Expr *call) {
    LIST_EACH (input, plan->inputs) {
        ExprList columns = {(*input)->output.items, (*input)->output.count};
        const Expr *column;
        FS_TRY(supply(typer, *input, call, &column));
        list_push(typer->arena, &columns, expr_alias(typer->arena, or_default(typer->arena, column, call), "file"));
        *input = project_above(typer->arena, *input, columns);
    }
    return FS_OK;
}

/* Adds the fact to the plan's output, unless `*column` is NULL. */
static FsStatus supply(const Typer *typer, Plan *plan, const Expr *call, const Expr **column) {
    Arena *arena = typer->arena;
    FS_TRY(nesting_check(0, typer->err));
    *column = NULL;
    if (plan->kind == PLAN_SCAN || plan->kind == PLAN_SET)
        *column = expr_new_column(arena, call->function->def->name, call->type, false);
    if (plan->kind == PLAN_SCAN) {
        plan->scan.fields.capacity = 0;
        list_push(arena, &plan->scan.fields,
                  plan->scan.source->schema->field_count + function_file_fact(call->function));
    } else if (plan->kind == PLAN_SET) {
        FS_TRY(supply_union(typer, plan, call));
    } else if (passes_on(plan, call)) {
        FS_TRY(supply_from_inputs(typer, plan, call, column));
    }
    if (!*column) return FS_OK;
    plan->output = exprs_concatenate(arena, plan->output, ARGS(*column));
    if (plan->kind == PLAN_PROJECT) plan->exprs = exprs_concatenate(arena, plan->exprs, ARGS(*column));
    return FS_OK;
}

static bool is_file_fact(const Expr *expr, const void *unused) {
    return expr->kind == EXPR_CALL && function_file_fact(expr->function);
}

typedef struct Reader {
    const Typer *typer;
    Plan *plan;
    FsStatus status;
} Reader;

static const Expr *read_fact(void *context, const Expr *expr) {
    Reader *reader = context;
    const Expr *column = NULL;
    if (!is_file_fact(expr, NULL)) return NULL;
    if (reader->status == FS_OK) reader->status = supply_from_inputs(reader->typer, reader->plan, expr, &column);
    return or_default(reader->typer->arena, column, expr);
}

static FsStatus read_facts(const Typer *typer, Plan **plan) {
    if (!node_has(*plan, is_file_fact, NULL)) return FS_OK;
    Reader reader = {typer, *plan};
    ExprList *lists[MAX_EXPR_LISTS];
    for (uint32_t i = node_expr_lists(*plan, lists); i-- > 0;)
        *lists[i] = exprs_rewrite(typer->arena, *lists[i], read_fact, &reader);
    (*plan)->condition = expr_rewrite(typer->arena, (*plan)->condition, read_fact, &reader);
    /* Later rules take a filter's output for its input's. */
    if ((*plan)->kind == PLAN_FILTER) *plan = project_above(typer->arena, *plan, (*plan)->output);
    return reader.status;
}

FsStatus read_file_facts(const Typer *typer, Plan **plan) { return plan_transform_up(typer, plan, read_facts); }
