/* The functions that Spark has and we do not. */
#include <strings.h>

#include "functions/reference.h"

/* clang-format off */
static const char *const names[] = {
    "approx_top_k", "approx_top_k_accumulate", "approx_top_k_combine", "approx_top_k_estimate", "from_avro",
    "from_protobuf", "from_xml", "hll_sketch_agg", "hll_sketch_estimate", "hll_union", "hll_union_agg", "java_method",
    "kll_merge_agg_bigint", "kll_merge_agg_double", "kll_merge_agg_float", "kll_sketch_agg_bigint",
    "kll_sketch_agg_double", "kll_sketch_agg_float", "kll_sketch_get_n_bigint", "kll_sketch_get_n_double",
    "kll_sketch_get_n_float", "kll_sketch_get_quantile_bigint", "kll_sketch_get_quantile_double",
    "kll_sketch_get_quantile_float", "kll_sketch_get_rank_bigint", "kll_sketch_get_rank_double",
    "kll_sketch_get_rank_float", "kll_sketch_merge_bigint", "kll_sketch_merge_double", "kll_sketch_merge_float",
    "kll_sketch_to_string_bigint", "kll_sketch_to_string_double", "kll_sketch_to_string_float", "python_worker_logs",
    "reflect", "schema_of_avro", "schema_of_xml", "st_asbinary", "st_geogfromwkb", "st_geomfromwkb", "st_setsrid",
    "st_srid", "to_avro", "to_protobuf", "to_xml", "try_reflect", "xpath", "xpath_boolean", "xpath_double",
    "xpath_float", "xpath_int", "xpath_long", "xpath_number", "xpath_short", "xpath_string",
};
/* clang-format on */

NameList functions_missing(void) { return (NameList){(const char **)names, FS_COUNT_OF(names)}; }

bool function_is_missing(const char *name) {
    for (size_t i = 0; i < FS_COUNT_OF(names); i++)
        if (strcasecmp(names[i], name) == 0) return true;
    return false;
}
