/* Window functions. */
#pragma once

#include "analyze/analyzer.h"

/* From an EXPR_OVER to an EXPR_WINDOW. */
FS_MUST_CHECK FsStatus resolve_window(Analyzer *analyzer, const Scope *scope, const Expr *over, const Expr **out);

/* Replaces each EXPR_WINDOW by a column, which window nodes that it stacks on `*input` compute. */
FS_MUST_CHECK FsStatus extract_windows(Analyzer *analyzer, Plan **input, ExprList *exprs);

/* window_frames.c */
typedef struct ResolvedFrame {
    FrameEdge lower, upper;
    ExprList edge_args;
    const char *text; /* as column names show it */
} ResolvedFrame;

/* The frame of `function` in `spec`, whose sort keys are the resolved `order`. */
FS_MUST_CHECK FsStatus resolve_frame(Analyzer *analyzer, const WindowSpec *spec, const BoundFunction *function,
                                     ExprList order, ResolvedFrame *out);

/* time_windows.c */
/* Whether it is an unresolved call of `window` or `session_window`. */
bool is_time_window(const Expr *expr);
/* Runs the node's analysis once such a call has been replaced by a column. */
FS_MUST_CHECK FsStatus analyze_with_time_windows(Analyzer *analyzer, const Plan *node, Plan **inputs,
                                                 NodeAnalysis *analysis, Plan **out);
