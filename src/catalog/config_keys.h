/* The settings that we know: their defaults, and which values we can honour. */
#pragma once

#include "base/common.h"

typedef enum ConfigKind { CONFIG_TEXT, CONFIG_BOOLEAN, CONFIG_INT, CONFIG_SIZE, CONFIG_CHOICE, CONFIG_ZONE } ConfigKind;

typedef struct ConfigKey {
    const char *name;
    ConfigKind kind;
    const char *fallback; /* Spark's default, or NULL */
    bool fixed;           /* any other value would change results in a way that we do not implement */
    const char *choices;  /* for CONFIG_CHOICE: "A, B" */
} ConfigKey;

#define CONFIG_ANSI "spark.sql.ansi.enabled"
#define CONFIG_MAP_KEY_POLICY "spark.sql.mapKeyDedupPolicy"
#define CONFIG_PRECISION_LOSS "spark.sql.decimalOperations.allowPrecisionLoss"
#define CONFIG_IGNORE_CORRUPT_FILES "spark.sql.files.ignoreCorruptFiles"
#define CONFIG_IGNORE_MISSING_FILES "spark.sql.files.ignoreMissingFiles"
#define CONFIG_JSON_IGNORE_NULL_FIELDS "spark.sql.jsonGenerator.ignoreNullFields"
#define CONFIG_LEGACY_SIZE_OF_NULL "spark.sql.legacy.sizeOfNull"
#define CONFIG_CASE_SENSITIVE "spark.sql.caseSensitive"
#define CONFIG_TIMESTAMP_TYPE "spark.sql.timestampType"
#define CONFIG_TIME_ZONE "spark.sql.session.timeZone"
#define CONFIG_BINARY_AS_BYTES "spark.sql.execution.pyspark.binaryAsBytes"
#define CONFIG_DOUBLE_QUOTED_NAMES "spark.sql.ansi.doubleQuotedIdentifiers"
#define CONFIG_RECURSION_LIMIT "spark.sql.cteRecursionLevelLimit"
#define CONFIG_SUBSTITUTE "spark.sql.variable.substitute"
#define CONFIG_SHUFFLE_PARTITIONS "spark.sql.shuffle.partitions"
#define CONFIG_ADAPTIVE "spark.sql.adaptive.enabled"
#define CONFIG_MERGE_PARTITIONS "spark.sql.adaptive.coalescePartitions.enabled"
#define CONFIG_TRANSPOSE_LIMIT "spark.sql.transposeMaxValues"
#define CONFIG_WAREHOUSE "spark.sql.warehouse.dir"
#define CONFIG_CLASSIC "spark.firesteel.classic"

/* NULL for a key that we only store. */
const ConfigKey *config_key_find(const char *name);
const ConfigKey *config_keys(size_t *count);
