#include "eval/typed_window.h"

Expr *window_new(Arena *arena, const Expr *call, FrameEdge lower, FrameEdge upper, ExprList edge_args, ExprList order,
                 ExprList partition) {
    WindowShape shape = {order.count, partition.count, lower, upper};
    Expr *window = expr_copy(arena, call);
    window->kind = EXPR_WINDOW;
    window->window = arena_copy(arena, &shape, sizeof(shape));
    window->args = exprs_concatenate(arena, exprs_concatenate(arena, call->args, edge_args),
                                     exprs_concatenate(arena, order, partition));
    return window;
}

FsStatus typed_row_number(const Typer *typer, ExprList partition, ExprList order, const Expr **out) {
    FS_TRY(typed_call(typer, "row_number", (ExprList){0}, out));
    *out = window_new(typer->arena, *out, (FrameEdge){EDGE_PARTITION}, (FrameEdge){EDGE_ROW}, (ExprList){0}, order,
                      partition);
    return FS_OK;
}

/* The `count` args that the last `skipped` follow. */
static ExprList trailing_args(const Expr *window, uint32_t count, uint32_t skipped) {
    return count ? (ExprList){window->args.items + window->args.count - skipped - count, count} : (ExprList){0};
}

ExprList window_partition(const Expr *window) { return trailing_args(window, window->window->partition_count, 0); }

ExprList window_order(const Expr *window) {
    return trailing_args(window, window->window->order_count, window->window->partition_count);
}

const Expr *window_with_more_partition(Arena *arena, const Expr *window, ExprList more) {
    WindowShape *shape = arena_copy(arena, window->window, sizeof(*shape));
    shape->partition_count += more.count;
    Expr *copy = expr_copy(arena, window);
    copy->window = shape;
    copy->args = exprs_concatenate(arena, window->args, more);
    return copy;
}
