/* Expression trees. The front doors build unresolved nodes; the analyzer answers with new, typed ones. A node is never
 * changed once it is in a tree, so trees share nodes freely. */
#pragma once

#include "functions/cast.h"
#include "functions/function.h"

typedef struct Expr Expr;
typedef LIST_OF(const Expr *) ExprList;

/* Names one column of one plan node. Unique in the process. */
typedef uint64_t ColumnId;
/* The client's name for a frame, plus one: 0 means none. */
typedef uint64_t FrameTag;

typedef enum ExprKind {
    /* Before analysis only. */
    EXPR_NAME,     /* `parts`, perhaps of the frame `frame_tag` */
    EXPR_STAR,     /* all columns, or those under the qualifier or struct `parts`, or those of `frame_tag` */
    EXPR_FUNCTION, /* `name`(args), operators and the client's own names included */
    EXPR_EXTRACT,  /* args[0][args[1]]: a field, element or map value */
    EXPR_SQL,      /* the expression in `text`, still to be parsed */

    /* Before and after. */
    EXPR_LITERAL,    /* `value` */
    EXPR_ALIAS,      /* args[0] AS `name`; defines column `id` */
    EXPR_CAST,       /* args[0] to `type` */
    EXPR_SORT_KEY,   /* args[0], `descending`, `nulls_first` */
    EXPR_PYTHON_UDF, /* `python`(args) */

    /* After analysis only. */
    EXPR_COLUMN,    /* reads column `id` */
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
} PythonFunction;

struct Expr {
    ExprKind kind;
    ExprList args;
    const Type *type;
    bool nullable;
    const char *name;       /* on a node that defines no column, the text to show for it in place of its own */
    const Vector *constant; /* after analysis: its value, if that is known without any row */

    union {
        struct { /* NAME, STAR */
            NameList parts;
            FrameTag frame_tag;
        };
        struct { /* COLUMN, ALIAS */
            ColumnId id;
            const char *qualifier; /* the table or alias that it can be named through, or NULL */
            const char *metadata;  /* a JSON object, or NULL */
        };
        struct { /* FUNCTION, CALL, AGGREGATE, CAST */
            const BoundFunction *function;
            bool is_distinct, has_filter;
            bool has_cast_mode; /* otherwise the session's */
            bool is_implicit;   /* a cast that the analyzer added, which column names leave out */
            CastMode cast_mode;
        };
        struct { /* SORT_KEY */
            bool descending, nulls_first;
        };
        struct { /* PYTHON_UDF */
            const PythonFunction *python;
            const SqlSettings *python_settings;
            const BoundFunction *python_call; /* the kernel that asks a worker */
        };
        const Vector *value;
        Bytes text;
        uint32_t field_index;
    };
};

Expr *expr_new(Arena *arena, ExprKind kind);
Expr *expr_literal(Arena *arena, const Vector *value);

/* An unresolved name such as a.`b.c`, split as Spark splits the argument of `col`. */
FS_MUST_CHECK FsStatus name_split(Arena *arena, Bytes text, NameList *parts, FsError *err);
