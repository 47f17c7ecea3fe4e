/* Logical plans. DataFrame calls and SQL text meet in the same unresolved nodes. An analysed plan is immutable and may
 * be shared by many frames; the optimizer works on a copy of its own. */
#pragma once

#include "data/batch.h"
#include "plan/expr.h"

typedef struct Plan Plan;
typedef LIST_OF(Plan *) PlanList;
typedef LIST_OF(Batch *) BatchList;

typedef enum PlanKind {
    /* Before analysis only. */
    PLAN_READ,         /* `read` */
    PLAN_TABLE,        /* the view or table `names` */
    PLAN_PINNED,       /* the analysed frame that the session keeps under the handle `name` */
    PLAN_SQL,          /* the query in `text`, still to be parsed */
    PLAN_WITH_COLUMNS, /* adds or replaces the aliases `exprs` */
    PLAN_RENAME,       /* renames each of `names` to the same item of `new_names` */
    PLAN_TO_DF,        /* renames all columns to `names` */
    PLAN_DROP,         /* drops the columns `names` and `exprs` */
    PLAN_DEDUPLICATE,  /* keeps the first row for each value of the columns `names`; with none, of all columns */

    /* Before and after. */
    PLAN_VALUES,      /* `values` */
    PLAN_RANGE,       /* `range` */
    PLAN_PROJECT,     /* `exprs`; before analysis it may lack an input, which means one row */
    PLAN_FILTER,      /* `condition` */
    PLAN_JOIN,        /* `join`, `condition`; before analysis, perhaps USING `names` */
    PLAN_AGGREGATE,   /* groups by `keys` and computes `exprs`. Its output is the keys, then `exprs` */
    PLAN_SORT,        /* by the sort keys `exprs` */
    PLAN_LIMIT,       /* skips `offset` rows and keeps `limit` */
    PLAN_TAIL,        /* the last `limit` rows */
    PLAN_SET,         /* `set` */
    PLAN_ALIAS,       /* qualifies its input's columns with `name`, if it has one */
    PLAN_HINT,        /* `name`(exprs); never changes rows */
    PLAN_REPARTITION, /* into `partition_count` (0: the default) by `exprs` */
    PLAN_SHOW,        /* the one string that `show()` prints */

    /* After analysis only. */
    PLAN_SCAN, /* `scan`; keeps the rows where `condition` holds */
} PlanKind;

typedef enum JoinType {
    JOIN_INNER,
    JOIN_LEFT,
    JOIN_RIGHT,
    JOIN_FULL,
    JOIN_SEMI,
    JOIN_ANTI,
    /* For subqueries. */
    JOIN_SINGLE, /* a left join that fails on a second match */
    JOIN_MARK,   /* each left row, with the column `mark` saying whether it has a match */
} JoinType;

typedef enum SetOperator { SET_UNION, SET_INTERSECT, SET_EXCEPT } SetOperator;

#define NO_LIMIT INT64_MAX

typedef struct Option {
    const char *key, *value; /* keys match in any letter case */
} Option;
typedef LIST_OF(Option) OptionList;

typedef struct ReadRequest {
    const char *format; /* NULL: Parquet */
    NameList paths;
    OptionList options;
    const Type *schema; /* NULL: infer it */
} ReadRequest;

/* What plans know of a set of files. `formats` extends it with the means to read them. */
typedef struct Source {
    const char *format_name;
    const char *location; /* for plans: the first path, and how many more there are */
    const Type *schema;
    uint64_t estimated_rows;
} Source;

struct Plan {
    PlanKind kind;
    PlanList inputs;
    FrameTag frame_tag;
    ExprList output;       /* after analysis: an EXPR_COLUMN for each column */
    ExprList hidden;       /* columns below it that a qualified name still finds: the keys of a USING join */
    uint32_t depth;        /* after analysis: nodes on the longest path down */
    double estimated_rows; /* from the optimizer */

    const char *name;
    NameList names;
    ExprList exprs;
    const Expr *condition;

    union {
        ReadRequest read;
        Bytes text;
        NameList new_names;
        ExprList keys;
        int32_t partition_count;
        bool renumbers; /* a PROJECT that only gives its input's columns new ids */
        struct {
            int64_t limit, offset;
        };
        struct {
            const Type *schema;
            BatchList batches; /* flat, of any length */
        } values;
        struct {
            int64_t start, end, step;
        } range;
        struct {
            JoinType type;
            /* From the optimizer: pairs that must be equal. `condition` is then what remains. */
            ExprList left_keys, right_keys;
            LIST_OF(bool) null_safe;
            const Expr *mark;
        } join;
        struct {
            SetOperator op;
            bool all, by_name, allow_missing_columns;
        } set;
        struct {
            int32_t row_count, truncate;
            bool vertical, html;
            const TimeZone *zone;
        } show;
        struct {
            const Source *source;
            IndexList fields; /* the field of the source's schema behind each output column */
        } scan;
    };
};

/* `input` may be NULL. */
Plan *plan_new(Arena *arena, PlanKind kind, Plan *input);

/* A copy of the node alone, whose lists can be pushed to and whose inputs can be replaced. */
Plan *plan_copy(Arena *arena, const Plan *plan);

/* The output of an analysed plan as a struct type. */
const Type *plan_schema(Arena *arena, const Plan *plan);

uint64_t range_row_count(int64_t start, int64_t end, int64_t step);
