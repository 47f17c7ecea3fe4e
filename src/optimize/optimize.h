/* Rewrites an analysed plan into the one that runs. */
#pragma once

#include "eval/typed.h"
#include "plan/plan.h"

/* `excluded_rules` is a comma-separated list of rule names to leave out, "*" for all, or NULL. The result has the same
 * columns under new ids, and lives in the typer's arena. */
FS_MUST_CHECK FsStatus optimize(const Typer *typer, const Plan *analyzed, const char *excluded_rules, const Plan **out);
