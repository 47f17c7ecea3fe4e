/* The function table as users read it. */
#pragma once

#include "functions/function.h"

/* As `function_find`, for a name that a user wrote. */
const FunctionDef *function_find_public(const char *name);

/* The first row of each such name, in alphabetical order. `family` may be NULL. */
FunctionList function_list_public(Arena *arena, const FunctionFamily *family);

/* How it is called, such as "add_months(date, int) -> date": one item for each overload. */
NameList function_usages(Arena *arena, const FunctionDef *first);

/* missing.c: the functions that Spark has and we refuse, in alphabetical order. */
NameList functions_missing(void);
bool function_is_missing(const char *name);
