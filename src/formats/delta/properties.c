#include "formats/delta/properties.h"

#include <strings.h>

#include "text/number_text.h"

typedef enum ValueKind { ANY_TEXT, FLAG, NUMBER, DURATION, ONE_OF, ONLY_OFF } ValueKind;

typedef struct Property {
    const char *key;
    ValueKind kind;
    int64_t least;
    const char *choices[3];
} Property;

static const Property known[] = {
    {"delta.appendOnly", FLAG},
    {"delta.autoOptimize", FLAG},
    {"delta.autoOptimize.autoCompact", ANY_TEXT},
    {"delta.autoOptimize.optimizeWrite", FLAG},
    {"delta.checkpoint.writeStatsAsJson", FLAG},
    {"delta.checkpoint.writeStatsAsStruct", FLAG},
    {"delta.checkpointInterval", NUMBER, 1},
    {"delta.checkpointPolicy", ONE_OF, .choices = {"classic", "v2"}},
    {"delta.checkpointRetentionDuration", DURATION},
    {MAPPING_MODE, ONE_OF, .choices = {"none", "name", "id"}},
    {"delta.compatibility.symlinkFormatManifest.enabled", ONLY_OFF},
    {"delta.dataSkippingNumIndexedCols", NUMBER, -1},
    {"delta.dataSkippingStatsColumns", ANY_TEXT},
    {"delta.deletedFileRetentionDuration", DURATION},
    {"delta.enableChangeDataFeed", FLAG},
    {"delta.enableDeletionVectors", FLAG},
    {"delta.enableExpiredLogCleanup", FLAG},
    {"delta.enableIcebergCompatV1", ONLY_OFF},
    {"delta.enableIcebergCompatV2", ONLY_OFF},
    {"delta.enableInCommitTimestamps", ONLY_OFF},
    {"delta.enableRowTracking", ONLY_OFF},
    {"delta.enableTypeWidening", FLAG},
    {"delta.enableVariantShredding", ONLY_OFF},
    {"delta.isolationLevel", ONE_OF, .choices = {"Serializable"}},
    {"delta.logRetentionDuration", DURATION},
    {"delta.minReaderVersion", NUMBER, 1},
    {"delta.minWriterVersion", NUMBER, 1},
    {"delta.randomPrefixLength", NUMBER, 1},
    {"delta.randomizeFilePrefixes", FLAG},
    {"delta.setTransactionRetentionDuration", DURATION},
    {"delta.universalFormat.enabledFormats", ONLY_OFF},
};

static bool starts_with(const char *key, const char *prefix) { return strncasecmp(key, prefix, strlen(prefix)) == 0; }

static bool is_valid(const Property *property, const char *value) {
    int64_t number;
    switch (property->kind) {
    case FLAG: return strcasecmp(value, "true") == 0 || strcasecmp(value, "false") == 0;
    case NUMBER:
        return integer_parse(bytes_of(value), false, &number) && number >= property->least && number <= INT32_MAX;
    case DURATION: return duration_parse(value, &number);
    case ONE_OF:
        for (size_t i = 0; i < FS_COUNT_OF(property->choices) && property->choices[i]; i++)
            if (strcasecmp(value, property->choices[i]) == 0) return true;
        return false;
    default: return true;
    }
}

static FsStatus check(Option *change, bool allows_unknown, FsError *err) {
    for (const Property *property = known; property < known + FS_COUNT_OF(known); property++) {
        if (strcasecmp(change->key, property->key) != 0) continue;
        change->key = property->key;
        if (!change->value) return FS_OK;
        if (property->kind == ONLY_OFF && *change->value && strcasecmp(change->value, "false") != 0)
            return fs_unsupported(err, "The Delta table property `%s`", change->key);
        if (is_valid(property, change->value)) return FS_OK;
        return fail_requirement(err, "The property `%s` cannot be '%s'.", change->key, change->value);
    }
    if (strcasecmp(change->key, MAPPING_LAST_ID) == 0)
        return fs_fail(err, "DELTA_CANNOT_MODIFY_TABLE_PROPERTY", "The property `%s` cannot be set by the user.",
                       change->key);
    if (!change->value || allows_unknown || !starts_with(change->key, "delta.") ||
        strncmp(change->key, "delta.feature.", strlen("delta.feature.")) == 0)
        return FS_OK;
    if (starts_with(change->key, CONSTRAINT_PREFIX))
        return fs_fail(err, "DELTA_ADD_CONSTRAINTS", "Please use ALTER TABLE ADD CONSTRAINT to add CHECK constraints.");
    return fs_fail(err, "DELTA_UNKNOWN_CONFIGURATION", "Unknown configuration was specified: %s", change->key);
}

FsStatus properties_change(json_t *action, OptionList changes, bool allows_unknown, FsError *err) {
    LIST_EACH (given, changes) {
        Option change = *given;
        FS_TRY(check(&change, allows_unknown, err));
        if (!change.value)
            json_object_del(metadata_properties(action), change.key);
        else if (json_object_set_new(metadata_properties(action), change.key, json_string(change.value)) != 0)
            return fs_unsupported(err, "A table property that is not UTF-8");
    }
    return FS_OK;
}
