/* Keeping every column of every row of a wide table costs far more than the queries on it. Such a frame keeps only the
 * pages that they read, and its few cheap steps run again each time. */
#include "formats/source.h"
#include "session/cache.h"
#include "udf/python_function.h"

/* Less than this costs nothing to keep whole, or to join again. */
enum { SMALL_BYTES = 1 << 20, GUESSED_VALUE_BYTES = 8, MAX_NODES = 256 };

typedef struct Survey {
    const Typer *typer;
    uint32_t node_count;
    bool is_raw;
    ExprList python_calls;
} Survey;

/* Whether it could give other values the next time, or is costly. */
static bool must_be_kept(const Expr *expr, const void *context) {
    Survey *survey = (Survey *)context;
    if (expr->kind == EXPR_PYTHON_UDF) list_push(survey->typer->arena, &survey->python_calls, expr);
    return expr_node_is_random(expr, NULL) || expr->kind == EXPR_SUBQUERY ||
           (expr->kind == EXPR_CALL && expr->function->flags & FN_PER_QUERY);
}

/* Returns the size of what it reads. */
static uint64_t survey_node(Survey *survey, const Plan *plan) {
    survey->is_raw &= ++survey->node_count <= MAX_NODES && !node_has(plan, must_be_kept, survey);
    uint64_t total = 0, least = UINT64_MAX;
    for (uint32_t i = 0; survey->is_raw && i < plan->inputs.count; i++) {
        uint64_t size = survey_node(survey, plan->inputs.items[i]);
        total += size;
        least = FS_MIN(least, size);
    }
    switch (plan->kind) {
    case PLAN_SCAN:
        total = source_size_bytes(plan->scan.source);
        survey->is_raw &= total <= SMALL_BYTES || source_has_pages(plan->scan.source);
        break;
    case PLAN_VALUES:
        LIST_EACH (batch, plan->values.batches)
            total += (uint64_t)(*batch)->row_count * (*batch)->column_count * GUESSED_VALUE_BYTES;
        survey->is_raw &= total <= SMALL_BYTES;
        break;
    case PLAN_JOIN:
        survey->is_raw &= least <= SMALL_BYTES && plan->condition && plan->join.parameters.count == 0;
        break;
    case PLAN_SET: survey->is_raw &= plan->set.op == SET_UNION; break;
    case PLAN_PROJECT:
    case PLAN_FILTER:
    case PLAN_ALIAS:
    case PLAN_HINT:
    case PLAN_REPARTITION: break;
    default: survey->is_raw = false;
    }
    return total;
}

FsStatus plan_is_raw(const Typer *typer, const Plan *plan, bool *out) {
    Survey survey = {typer, .is_raw = true};
    *out = survey_node(&survey, plan) > SMALL_BYTES && survey.is_raw;
    for (uint32_t i = 0; *out && i < survey.python_calls.count; i++) {
        const Expr *call;
        FS_TRY(python_function_compile(typer, survey.python_calls.items[i], &call));
        *out = call->python->is_compiled;
    }
    return FS_OK;
}

Plan *plan_with_pages(Arena *arena, const Plan *plan, PageCache *pages) {
    Plan *copy = plan_copy(arena, plan);
    if (copy->kind == PLAN_SCAN && !copy->scan.cache) copy->scan.cache = pages;
    LIST_EACH (input, copy->inputs) *input = plan_with_pages(arena, *input, pages);
    return copy;
}
