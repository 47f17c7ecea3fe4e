/* The statements of Delta Lake. Their plans and expressions are unresolved. */
#pragma once

#include "plan/plan.h"

typedef enum DeltaVerb {
    DELTA_DELETE, /* its one clause */
    DELTA_UPDATE, /* its one clause */
    DELTA_MERGE,  /* `source` ON `condition`, `clauses` */
    DELTA_HISTORY,
    DELTA_DETAIL,
    DELTA_OPTIMIZE, /* WHERE `condition` ZORDER BY `columns` */
    DELTA_VACUUM,
    DELTA_RESTORE, /* to the version that the reader's `options` name */
} DeltaVerb;

typedef enum MatchKind { WHEN_MATCHED, WHEN_NOT_MATCHED, WHEN_NOT_MATCHED_BY_SOURCE } MatchKind;

typedef struct Assignment {
    NameList column;
    const Expr *value;
} Assignment;

typedef LIST_OF(Assignment) AssignmentList;

/* It deletes, or else updates or inserts. */
typedef struct RowClause {
    MatchKind match;
    const Expr *condition;      /* or NULL */
    const char *condition_text; /* of a MERGE, for the history; may be NULL */
    bool deletes, is_star;
    AssignmentList assignments;
} RowClause;

typedef LIST_OF(RowClause) RowClauseList;

typedef struct DeltaCommand {
    DeltaVerb verb;
    NameList table;
    const char *alias; /* or NULL */
    const Plan *source;
    const Expr *condition;
    const char *condition_text; /* of OPTIMIZE, for the history */
    RowClauseList clauses;
    LIST_OF(NameList) columns;
    OptionList options;
    int64_t limit;       /* of HISTORY */
    double retain_hours; /* if it `has_retention` */
    bool evolves_schema, has_retention, is_dry_run;
} DeltaCommand;

/* There is a clause, and only the last of each kind lacks a condition. */
FS_MUST_CHECK FsStatus merge_check_clauses(RowClauseList clauses, FsError *err);
