/* WITH, recursive or not. */
#include "analyze/analyzer.h"
#include "functions/coercion.h"

typedef struct CommonTable {
    struct CommonTable *outer;
    const char *name;
    Plan *plan; /* NULL while a recursive one may not be read yet */
    bool is_read;
    /* While a recursive one is analysed. */
    const Plan *union_node;
    NameList columns;
    uint32_t level_limit;
} CommonTable;

FsStatus find_common_table(Analyzer *analyzer, const char *name, Plan **out) {
    *out = NULL;
    for (CommonTable *table = analyzer->common_tables; table && !*out; table = table->outer) {
        if (!names_equal(analyzer, table->name, name)) continue;
        if (!table->plan)
            return fs_fail(analyzer->err, "INVALID_RECURSIVE_CTE",
                           "`%s` may read itself only in the second half of a UNION ALL.", name);
        table->is_read = true;
        *out = table->plan;
    }
    return FS_OK;
}

static void find_union(CommonTable *table, const Plan *node) {
    for (; node->kind == PLAN_ALIAS || node->kind == PLAN_TO_DF || node->kind == PLAN_WITH;
         node = node->inputs.items[node->inputs.count - 1])
        if (node->kind == PLAN_TO_DF) table->columns = node->names;
    if (node->kind == PLAN_SET && node->set.op == SET_UNION) table->union_node = node;
}

FsStatus analyze_with(Analyzer *analyzer, const Plan *node, Plan **inputs, Plan **out) {
    CommonTable *outer = analyzer->common_tables;
    for (uint32_t i = 0; i < node->names.count; i++) {
        CommonTable *table = arena_new(analyzer->arena, CommonTable);
        *table = (CommonTable){analyzer->common_tables, node->names.items[i]};
        if (node->with.is_recursive) {
            uint32_t limit = node->with.level_limits.items[i];
            table->level_limit = limit ? limit : analyzer->settings->recursion_limit;
            find_union(table, node->inputs.items[i]);
            analyzer->common_tables = table;
        }
        Plan *plan;
        FS_TRY(analyze_plan(analyzer, node->inputs.items[i], &plan));
        table->plan = plan;
        analyzer->common_tables = table;
    }
    FS_TRY(analyze_plan(analyzer, node->inputs.items[node->names.count], out));
    analyzer->common_tables = outer;
    return FS_OK;
}

static ExprList columns_like(Analyzer *analyzer, ExprList like, NameList names) {
    ExprList columns = {0};
    for (uint32_t i = 0; i < like.count; i++) {
        const Expr *model = like.items[i];
        list_push(analyzer->arena, &columns,
                  expr_new_column(analyzer->arena, i < names.count ? names.items[i] : model->name,
                                  type_as_nullable(analyzer->arena, model->type), true));
    }
    return columns;
}

FsStatus analyze_if_recursion(Analyzer *analyzer, const Plan *node, Plan **out) {
    *out = NULL;
    CommonTable *table = node->kind == PLAN_SET ? analyzer->common_tables : NULL;
    while (table && table->union_node != node) table = table->outer;
    if (!table) return FS_OK;
    Plan *halves[2], *recursion = plan_new(analyzer->arena, PLAN_RECURSION, NULL);
    FS_TRY(analyze_plan(analyzer, node->inputs.items[0], &halves[0]));
    recursion->output = columns_like(analyzer, halves[0]->output, (NameList){0});
    Plan *previous = table->plan = plan_new(analyzer->arena, PLAN_REREAD, NULL);
    previous->reread.source = recursion->recursion.self = recursion;
    previous->reread.columns = recursion->output;
    previous->output = columns_like(analyzer, recursion->output, table->columns);
    FS_TRY(analyze_plan(analyzer, node->inputs.items[1], &halves[1]));
    if (table->is_read && !node->set.all)
        return fs_fail(analyzer->err, "UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE", "A recursive query needs UNION ALL.");
    FS_TRY(analyze_set(analyzer, node, halves, out));
    if (!table->is_read) return FS_OK;

    for (uint32_t i = 0; i < recursion->output.count; i++) {
        const Type *first = recursion->output.items[i]->type, *common = (*out)->output.items[i]->type;
        if (!type_same(first, common))
            return fs_fail(analyzer->err, "CANNOT_MERGE_INCOMPATIBLE_DATA_TYPE",
                           "Column %u of `%s` starts as \"%s\" and goes on as \"%s\".", i + 1, table->name,
                           type_sql_name(analyzer->arena, first), type_sql_name(analyzer->arena, common));
    }
    recursion->inputs = (*out)->inputs;
    recursion->depth = (*out)->depth;
    recursion->recursion.level_limit = table->level_limit;
    recursion->recursion.row_limit = NO_LIMIT;
    *out = recursion;
    return FS_OK;
}
