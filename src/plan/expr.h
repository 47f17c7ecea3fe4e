/* Expression trees. The front doors build unresolved nodes; the analyzer answers with new, typed ones. A node is never
 * changed once it is in a tree, so trees share nodes freely. */
#pragma once

#include "functions/cast.h"
#include "functions/function.h"

typedef struct Expr Expr;
typedef struct Plan Plan;
typedef LIST_OF(const Expr *) ExprList;

/* Names one column of one plan node. Unique in the process. */
typedef uint64_t ColumnId;
/* The client's name for a frame, plus one: 0 means none. */
typedef uint64_t FrameTag;

typedef enum ExprKind {
    /* Before analysis only. */
    EXPR_NAME, /* `parts`, perhaps of the frame `frame_tag` */
    /* All columns, or those under the qualifier or struct `parts`, or those of `frame_tag`; except the names `args`.
     * With a `name`, only those that this regular expression matches. */
    EXPR_STAR,
    /* `name`(args), operators and the client's own names included. After the arguments come the `order_count` sort keys
     * of WITHIN GROUP, then the condition of FILTER if `has_filter`. */
    EXPR_FUNCTION,
    EXPR_NAMED_ARGUMENT, /* `name` => args[0] */
    EXPR_MULTI_ALIAS,    /* the generator args[0] AS (`parts`) */
    EXPR_OVER,           /* args[0] OVER `over` */
    EXPR_RESOLVED,       /* the analysed args[0], inside a tree that is not */
    EXPR_EXTRACT,        /* args[0][args[1]]: a field, element or map value */
    EXPR_SQL,            /* the expression in `text`, still to be parsed */

    /* Before and after. */
    EXPR_LITERAL,    /* `value` */
    EXPR_ALIAS,      /* args[0] AS `name`; defines column `id` */
    EXPR_CAST,       /* args[0] to `type` */
    EXPR_SORT_KEY,   /* args[0], `descending`, `nulls_first` */
    EXPR_PYTHON_UDF, /* `python`(args) */
    EXPR_LAMBDA,     /* `parts` -> args[0]; after analysis, the variables follow the body in `args` */
    /* `subquery`. The args are the values to the left of IN, then the value of each of its parameters. */
    EXPR_SUBQUERY,

    /* After analysis only. */
    EXPR_COLUMN, /* reads column `id` */
    EXPR_OUTER,  /* the parameter `id` of the subquery that it stands in */
    /* A lambda's argument. `id` counts from the outermost lambda, and means the nearest variable that has it. */
    EXPR_VARIABLE,
    EXPR_WINDOW,    /* `function` over a window */
    EXPR_CALL,      /* `function`(args) */
    EXPR_AGGREGATE, /* `function`(args) over a group; with `has_filter`, the last of args is the condition */
    EXPR_FIELD,     /* field `field_index` of the struct args[0] */
    /* These evaluate a later argument only for the rows that need it. */
    EXPR_AND,
    EXPR_OR,
    EXPR_CASE, /* condition, value, ..., and the value for ELSE if the count is odd */
    EXPR_COALESCE,
    EXPR_IN, /* args[0] IN (the rest) */
} ExprKind;

/* A Python function as the client sent it. Only a Python worker opens `command`. */
typedef struct PythonFunction {
    const char *name;
    Bytes command;
    const char *python_version; /* "3.11" */
    int32_t eval_type;
    const Type *result_type;
    bool deterministic;
    NameList keywords; /* empty, or one for each argument: its keyword, or NULL if it is positional */
    const char *roles; /* of a table function: an ArgumentRole for each argument */
    /* Set by the optimizer. */
    bool is_compiled;
    const char *verdict; /* for `explain` */
} PythonFunction;

typedef enum NullTreatment { NULLS_UNSTATED, NULLS_IGNORED, NULLS_RESPECTED } NullTreatment;

typedef enum BoundKind {
    BOUND_UNBOUNDED_PRECEDING,
    BOUND_PRECEDING,
    BOUND_CURRENT_ROW,
    BOUND_FOLLOWING,
    BOUND_UNBOUNDED_FOLLOWING
} BoundKind;

typedef struct FrameBound {
    BoundKind kind;
    const Expr *distance; /* for PRECEDING and FOLLOWING */
} FrameBound;

typedef enum FrameUnit { FRAME_UNSTATED, FRAME_ROWS, FRAME_RANGE } FrameUnit;

/* A window as it was written. */
typedef struct WindowSpec {
    ExprList partition, order;
    FrameUnit unit;
    FrameBound lower, upper;
} WindowSpec;

typedef enum EdgeKind {
    EDGE_PARTITION,
    EDGE_ROW,   /* the row that lies `rows` after the current one */
    EDGE_PEERS, /* of the rows that sort as the current one does */
    EDGE_VALUE, /* of the rows whose key has a value that is computed from the current row */
} EdgeKind;

typedef struct FrameEdge {
    EdgeKind kind;
    int32_t rows;
} FrameEdge;

/* An analysed window. The args of its EXPR_WINDOW are the function's arguments, then the key and the value of each
 * EDGE_VALUE, then the sort keys, and last the partition keys. */
typedef struct WindowShape {
    uint32_t order_count, partition_count;
    FrameEdge lower, upper;
} WindowShape;

typedef enum SubqueryKind { SUBQUERY_SCALAR, SUBQUERY_EXISTS, SUBQUERY_IN, SUBQUERY_TABLE } SubqueryKind;

typedef struct Subquery {
    SubqueryKind kind;
    const Plan *plan;
    ExprList parameters; /* after analysis: an EXPR_OUTER for each value that it takes from the query around it */
    /* A SUBQUERY_TABLE is an argument of a table function, and does not outlast analysis. */
    ExprList partition, order;
    bool is_one_partition;
} Subquery;

struct Expr {
    ExprKind kind;
    ExprList args;
    const Type *type;
    bool nullable;
    const char *name;       /* on a node that defines no column, the text to show for it in place of its own */
    const Vector *constant; /* after analysis: its value, if that is known without any row */

    union {
        struct { /* NAME, STAR, MULTI_ALIAS, LAMBDA */
            NameList parts;
            FrameTag frame_tag;
        };
        struct { /* COLUMN, ALIAS, OUTER, VARIABLE */
            ColumnId id;
            const char *qualifier; /* the table or alias that it can be named through, or NULL */
            const char *database;  /* of that table, or NULL */
            const char *metadata;  /* a JSON object, or NULL */
        };
        struct { /* FUNCTION, CALL, AGGREGATE, CAST, WINDOW */
            const BoundFunction *function;
            bool is_distinct, has_filter;
            bool is_written;    /* its name stood in a user's SQL, so it cannot mean an internal function */
            bool has_cast_mode; /* otherwise the session's */
            bool is_implicit;   /* a cast that the analyzer added, which column names leave out */
            CastMode cast_mode;
            NullTreatment null_treatment;
            uint32_t order_count;
            const WindowShape *window;
        };
        struct { /* SORT_KEY */
            bool descending, nulls_first;
        };
        struct { /* PYTHON_UDF */
            const PythonFunction *python;
            const SqlSettings *python_settings;
            const BoundFunction *python_call; /* the kernel that asks a worker */
        };
        const WindowSpec *over;
        const Subquery *subquery;
        const Vector *value;
        Bytes text;
        struct { /* FIELD */
            uint32_t field_index;
            const char *field_name; /* as it was spelt */
        };
    };
};

Expr *expr_new(Arena *arena, ExprKind kind);
Expr *expr_literal(Arena *arena, const Vector *value);

/* An unresolved name such as a.`b.c`, split as Spark splits the argument of `col`. */
FS_MUST_CHECK FsStatus name_split(Arena *arena, Bytes text, NameList *parts, FsError *err);
