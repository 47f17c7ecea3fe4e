#include "plan/delta_command.h"

FsStatus merge_check_clauses(RowClauseList clauses, FsError *err) {
    static const char *const conditions[] = {"NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION",
                                             "NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION",
                                             "NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION"};
    bool is_closed[FS_COUNT_OF(conditions)] = {0};
    if (clauses.count == 0)
        return fs_fail(err, "MERGE_WITHOUT_WHEN", "There must be at least one WHEN clause in a MERGE statement.");
    LIST_EACH (clause, clauses) {
        if (is_closed[clause->match])
            return fs_fail(err, conditions[clause->match],
                           "Of several clauses of one kind in a MERGE, only the last can omit the condition.");
        is_closed[clause->match] = !clause->condition;
    }
    return FS_OK;
}
