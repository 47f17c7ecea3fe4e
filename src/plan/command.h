/* Statements that change or describe the session, rather than compute rows. */
#pragma once

#include "plan/plan.h"

typedef enum ExplainMode { EXPLAIN_SIMPLE, EXPLAIN_EXTENDED, EXPLAIN_COST, EXPLAIN_FORMATTED } ExplainMode;

typedef enum CommandKind {
    COMMAND_CREATE_VIEW, /* `name` (`columns`) AS `query` */
    COMMAND_EXPLAIN,     /* `query` */
} CommandKind;

typedef struct Command {
    CommandKind kind;
    NameList name, columns;
    const Plan *query; /* unresolved */
    bool replaces;
    ExplainMode explain_mode;
} Command;
