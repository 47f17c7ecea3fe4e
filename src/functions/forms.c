/* The rows whose meaning is the analyzer's. */
#include "functions/families.h"

#define LIKE_LIST "string, string... -> boolean", FN_INTERNAL, .form = FORM_LIKE_LIST, .summary = "LIKE with a list."
#define FIRST_OF_TWO "T, T -> T", .form = FORM_COALESCE

/* clang-format off */
const FunctionDef form_functions[] = {
    {"and", "boolean, boolean -> boolean", .form = FORM_AND, .summary = "Whether both are true."},
    {"or", "boolean, boolean -> boolean", .form = FORM_OR, .summary = "Whether either is true."},
    {"in", "T, [T]... -> boolean", .form = FORM_IN, .summary = "Whether the first value equals one of the others."},
    {"if", "boolean, T, T -> T", .form = FORM_CASE, .display = "(IF($*))",
     .summary = "The second value if the condition is true, otherwise the third."},
    {"when", "boolean, any... -> ?", .form = FORM_CASE,
     .summary = "The value after the first true condition. A last argument without a partner is the default."},
    {"coalesce", "T... -> T", .form = FORM_COALESCE, .summary = "The first value that is not null."},
    {"nvl", FIRST_OF_TWO, .display = "nvl($*)", .summary = "The first value, or the second if the first is null."},
    {"ifnull", FIRST_OF_TWO, .display = "ifnull($*)", .summary = "The same as `nvl`."},
    {"case", "CASE [x] WHEN a THEN b ... [ELSE c] END", .form = FORM_SYNTAX,
     .summary = "The value after the first WHEN that is true, or that equals `x`."},
    {"cast", "CAST(x AS type)", .form = FORM_SYNTAX, .summary = "Converts a value to a type."},
    {"||", "a || b", .form = FORM_SYNTAX, .summary = "The same as `concat`."},
    {"likeany", LIKE_LIST},
    {"likeall", LIKE_LIST},
    {"notlikeany", LIKE_LIST},
    {"notlikeall", LIKE_LIST},
    {0},
};

const FunctionDef table_functions[] = {
    {"range", "const bigint, [const bigint], [const bigint], [const int] -> ?", .form = FORM_TABLE,
     .summary = "The column `id`, counting up to an end, or from a start to an end by a step."},
    {"sql_keywords", "-> ?", .form = FORM_TABLE, .summary = "A row for each keyword of Spark SQL."},
    {"collations", "-> ?", .form = FORM_TABLE, .summary = "A row for each collation."},
    {0},
};
/* clang-format on */
