/* Follows ranges of arguments through a compiled function, down every branch that they may take. */
#include "udf/program.h"

enum { MAX_BLOCKS = 64 };

static bool may_give_null(const Expr *expr, const void *unused) {
    const BoundFunction *function = expr_function(expr);
    if (!function) return expr->kind == EXPR_LITERAL ? expr->nullable : expr->kind != EXPR_COLUMN;
    return function->flags & (FN_ALWAYS_NULLABLE | FN_TRY | FN_NULLABLE_UNLESS_ANSI) ||
           !(function->flags & FN_NEVER_FAILS);
}

/* Unknown also where a row may go to the interpreter. */
static Interval follow_block(IntervalScope scope, const Block *block) {
    uint32_t first_step = block->columns.count - block->steps.count;
    Interval *values = arena_new_array(scope.arena, Interval, block->columns.count);
    memcpy(values, scope.intervals, first_step * sizeof(Interval));
    scope.columns = block->columns;
    scope.intervals = values;
    if (block->end != END_BRANCH && block->end != END_RETURN) return (Interval){0};
    for (uint32_t i = 0; i < block->steps.count; i++) {
        const Step *step = &block->steps.items[i];
        Interval value = values[first_step + i] = expr_interval(&scope, block->exprs.items[i]);
        if (step->loop || (value.low ? !step->may_be_null && vector_is_null(value.low, 0)
                                     : expr_any(block->exprs.items[i], may_give_null, NULL)))
            return (Interval){0};
    }
    Interval last = expr_interval(&scope, block->exprs.items[block->steps.count]);
    if (block->end == END_RETURN || !last.low) return last;
    if (vector_is_null(last.low, 0)) return (Interval){0};
    Interval taken = follow_block(scope, block->branches[interval_may_be(last, true)]);
    bool takes_both = taken.low && interval_may_be(last, true) && interval_may_be(last, false);
    return takes_both ? intervals_hull(taken, follow_block(scope, block->branches[false])) : taken;
}

Interval program_interval(const Program *program, const IntervalScope *scope, const Interval *args) {
    if (program->block_count > MAX_BLOCKS) return (Interval){0};
    return follow_block((IntervalScope){scope->arena, scope->query, .intervals = args}, program->root);
}
