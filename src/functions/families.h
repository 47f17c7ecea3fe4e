/* The tables that registry.c reads. Each ends with an empty row. */
#pragma once

#include "functions/function.h"

extern const FunctionDef arithmetic_functions[];
extern const FunctionDef array_functions[];
extern const FunctionDef array_order_functions[];
extern const FunctionDef array_query_functions[];
extern const FunctionDef array_set_functions[];
extern const FunctionDef bit_aggregates[];
extern const FunctionDef bit_functions[];
extern const FunctionDef cast_functions[];
extern const FunctionDef comparison_functions[];
extern const FunctionDef conditional_functions[];
extern const FunctionDef constructor_functions[];
extern const FunctionDef date_functions[];
extern const FunctionDef element_functions[];
extern const FunctionDef fold_functions[];
extern const FunctionDef generator_functions[];
extern const FunctionDef hash_functions[];
extern const FunctionDef higher_order_functions[];
extern const FunctionDef like_functions[];
extern const FunctionDef map_functions[];
extern const FunctionDef grouping_functions[];
extern const FunctionDef histogram_aggregates[];
extern const FunctionDef like_functions[];
extern const FunctionDef list_aggregates[];
extern const FunctionDef math_functions[];
extern const FunctionDef moment_aggregates[];
extern const FunctionDef percentile_aggregates[];
extern const FunctionDef percentile_sketch_aggregates[];
extern const FunctionDef pick_aggregates[];
extern const FunctionDef predicate_functions[];
extern const FunctionDef random_functions[];
extern const FunctionDef regex_functions[];
extern const FunctionDef rounding_functions[];
extern const FunctionDef sequence_functions[];
extern const FunctionDef set_aggregates[];
extern const FunctionDef sketch_aggregates[];
extern const FunctionDef string_functions[];
extern const FunctionDef struct_edit_functions[];
extern const FunctionDef substring_functions[];
extern const FunctionDef sum_aggregates[];
extern const FunctionDef time_constructor_functions[];
extern const FunctionDef time_field_functions[];
extern const FunctionDef time_pattern_functions[];
extern const FunctionDef time_span_functions[];
extern const FunctionDef time_window_functions[];
extern const FunctionDef timestamp_functions[];
extern const FunctionDef window_functions[];
