/* The session settings that change a query's meaning, as they stood when it was analysed. */
#pragma once

#include "base/common.h"

/* The version whose behaviour we follow. */
#define SPARK_VERSION "4.1.2"

typedef struct TimeZone TimeZone;

typedef struct SqlSettings {
    bool ansi;
    bool case_sensitive;
    bool timestamp_means_ntz;  /* spark.sql.timestampType */
    bool binary_as_bytes;      /* what a Python function receives for a binary value */
    bool classic;              /* the script was written for classic Spark, where that differs from Spark Connect */
    bool last_map_key_wins;    /* spark.sql.mapKeyDedupPolicy */
    bool size_of_null_is_null; /* even without ANSI mode */
    bool double_quoted_names;  /* "a" is a name rather than a string */
    uint32_t recursion_limit;  /* the most levels of a recursive query */
    bool keeps_decimal_scale;  /* spark.sql.decimalOperations.allowPrecisionLoss is off */
    bool json_keeps_nulls;     /* spark.sql.jsonGenerator.ignoreNullFields is off */
    bool ignores_missing_files, ignores_corrupt_files;
    bool adapts_partitions; /* adaptive execution may merge those of a shuffle */
    int32_t shuffle_partitions;
    const TimeZone *zone;
} SqlSettings;
