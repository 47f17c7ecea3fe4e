/* Makes and inspects EXPR_WINDOW nodes. */
#pragma once

#include "eval/typed.h"

/* `call` is an EXPR_AGGREGATE. `edge_args` are as WindowShape describes them, and `order` holds sort keys. */
Expr *window_new(Arena *arena, const Expr *call, FrameEdge lower, FrameEdge upper, ExprList edge_args, ExprList order,
                 ExprList partition);

/* row_number() OVER (PARTITION BY partition ORDER BY order). Either list may be empty. */
FS_MUST_CHECK FsStatus typed_row_number(const Typer *typer, ExprList partition, ExprList order, const Expr **out);

ExprList window_partition(const Expr *window);
ExprList window_order(const Expr *window);
const Expr *window_with_more_partition(Arena *arena, const Expr *window, ExprList more);
