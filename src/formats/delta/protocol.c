#include "formats/delta/protocol.h"

#include <stdlib.h>
#include <strings.h>

/* From these versions on, a protocol lists its features. */
enum { LISTING_READER = 3, LISTING_WRITER = 7 };

#define FEATURE_PREFIX "delta.feature."

typedef struct Feature {
    const char *name;
    int reader, writer;   /* the versions that bring it */
    const char *property; /* that turns it on, or NULL */
} Feature;

/* Those that we can read and write, in order of name. */
static const Feature features[] = {
    {"appendOnly", 1, 2, "delta.appendOnly"},
    {"changeDataFeed", 1, 4, "delta.enableChangeDataFeed"},
    {"checkConstraints", 1, 3},
    {"columnMapping", 2, 5},
    {"deletionVectors", 3, 7, "delta.enableDeletionVectors"},
    {"domainMetadata", 1, 7},
    {"generatedColumns", 1, 4},
    {"identityColumns", 1, 6}, /* as long as there is none */
    {"inCommitTimestamp", 1, 7},
    {"invariants", 1, 2},
    {"timestampNtz", 3, 7},
    {"typeWidening", 3, 7, "delta.enableTypeWidening"},
    {"typeWidening-preview", 3, 7},
    {"v2Checkpoint", 3, 7},
    {"vacuumProtocolCheck", 3, 7},
    {"variantType", 3, 7},
    {"variantType-preview", 3, 7},
};

/* A bit for each of `features`. */
typedef uint32_t FeatureSet;

static FeatureSet feature_named(const char *name) {
    for (size_t i = 0; name && i < FS_COUNT_OF(features); i++)
        if (strcasecmp(name, features[i].name) == 0) return 1U << i;
    return 0;
}

static FeatureSet implied_by(int64_t reader, int64_t writer) {
    FeatureSet set = 0;
    for (size_t i = 0; i < FS_COUNT_OF(features) && writer < LISTING_WRITER; i++)
        if (features[i].writer <= writer && features[i].reader <= reader) set |= 1U << i;
    return set;
}

static FeatureSet features_of(const json_t *protocol) {
    FeatureSet set =
        implied_by(member_integer(protocol, "minReaderVersion", 1), member_integer(protocol, "minWriterVersion", 1));
    const json_t *listed = json_object_get(protocol, "writerFeatures");
    for (size_t i = 0; i < json_array_size(listed); i++)
        set |= feature_named(json_string_value(json_array_get(listed, i)));
    return set;
}

bool protocol_has_feature(const json_t *protocol, const char *name) {
    return features_of(protocol) & feature_named(name);
}

static json_t *names_of(FeatureSet set, int least_reader) {
    json_t *names = json_array();
    for (size_t i = 0; i < FS_COUNT_OF(features); i++)
        if (set >> i & 1 && features[i].reader >= least_reader)
            json_array_append_new(names, json_string(features[i].name));
    return names;
}

json_t *protocol_feature_names(const json_t *protocol) {
    const json_t *listed = json_object_get(protocol, "writerFeatures");
    return json_is_array(listed) ? json_deep_copy(listed) : names_of(features_of(protocol), 1);
}

void protocol_describe(Arena *arena, const json_t *protocol, OptionList *properties) {
    static const char *const keys[] = {"delta.minReaderVersion", "delta.minWriterVersion"};
    const json_t *listed = json_object_get(protocol, "writerFeatures");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *name = json_string_value(json_array_get(listed, i));
        if (name) list_push(arena, properties, (Option){arena_printf(arena, FEATURE_PREFIX "%s", name), "supported"});
    }
    for (size_t i = 0; i < FS_COUNT_OF(keys); i++)
        list_push(arena, properties,
                  (Option){keys[i], json_to_text(arena, json_object_get(protocol, keys[i] + strlen("delta.")))});
}

static FsStatus check_known(const json_t *protocol, const char *version_key, int64_t highest, const char *list_key,
                            const char *action, FsError *err) {
    int64_t version = member_integer(protocol, version_key, 0);
    if (version < 1 || version > highest)
        return fs_unsupported(err, "%s a Delta table whose `%s` is %lld", action, version_key, (long long)version);
    const json_t *listed = json_object_get(protocol, list_key);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const char *name = json_string_value(json_array_get(listed, i));
        if (!feature_named(name))
            return fs_unsupported(err, "%s a Delta table with the feature `%s`", action, name ? name : "");
    }
    return FS_OK;
}

FsStatus protocol_check_readable(const json_t *protocol, FsError *err) {
    return check_known(protocol, "minReaderVersion", LISTING_READER, "readerFeatures", "Reading", err);
}

FsStatus protocol_check_writable(const json_t *protocol, const TableMetadata *metadata, FsError *err) {
    FS_TRY(check_known(protocol, "minWriterVersion", LISTING_WRITER, "writerFeatures", "Writing to", err));
    const char *lacked = type_has_note(metadata->schema, "delta.identity.") ? "identityColumns"
                         : type_has_note(metadata->schema, DEFAULT_KEY)     ? "allowColumnDefaults"
                         : metadata_flag(metadata, "delta.compatibility.symlinkFormatManifest.enabled")
                             ? "symlinkFormatManifest"
                             : NULL;
    return lacked ? fs_unsupported(err, "Writing to a Delta table with the feature `%s`", lacked) : FS_OK;
}

static bool has_required_field(const Type *type) {
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->field_count; i++)
        if (!type->fields[i].nullable || has_required_field(type->fields[i].type)) return true;
    return false;
}

static FeatureSet features_in_use(const TableMetadata *metadata) {
    const Type *schema = metadata->schema;
    FeatureSet set = 0;
    for (size_t i = 0; i < FS_COUNT_OF(features); i++)
        if (features[i].property && metadata_flag(metadata, features[i].property)) set |= 1U << i;
    const char *key;
    json_t *value;
    json_object_foreach(metadata_properties(metadata->action), key, value) {
        if (strncmp(key, CONSTRAINT_PREFIX, strlen(CONSTRAINT_PREFIX)) == 0) set |= feature_named("checkConstraints");
    }
    if (has_required_field(schema) || type_has_note(schema, INVARIANT_KEY)) set |= feature_named("invariants");
    if (type_has_note(schema, GENERATION_KEY)) set |= feature_named("generatedColumns");
    if (metadata->mapping != MAPPING_NONE) set |= feature_named("columnMapping");
    if (type_contains(schema, TYPE_TIMESTAMP_NTZ)) set |= feature_named("timestampNtz");
    if (type_contains(schema, TYPE_VARIANT)) set |= feature_named("variantType");
    if (strcasecmp(metadata_property(metadata, "delta.checkpointPolicy", ""), "v2") == 0)
        set |= feature_named("v2Checkpoint");
    return set;
}

typedef struct Demands {
    int64_t reader, writer;
    FeatureSet features;
} Demands;

static FsStatus take_demands(json_t *properties, Demands *demands, FsError *err) {
    const char *key;
    void *next;
    json_t *value;
    json_object_foreach_safe(properties, next, key, value) {
        int64_t number = json_is_string(value) ? strtoll(json_string_value(value), NULL, 10) : 0;
        if (strcmp(key, "delta.minReaderVersion") == 0) {
            demands->reader = FS_MAX(demands->reader, number);
        } else if (strcmp(key, "delta.minWriterVersion") == 0) {
            demands->writer = FS_MAX(demands->writer, number);
        } else if (strncmp(key, FEATURE_PREFIX, strlen(FEATURE_PREFIX)) == 0) {
            FeatureSet feature = feature_named(key + strlen(FEATURE_PREFIX));
            if (!feature) return fs_unsupported(err, "The Delta feature `%s`", key + strlen(FEATURE_PREFIX));
            demands->features |= feature;
        } else {
            continue;
        }
        json_object_del(properties, key);
    }
    return FS_OK;
}

FsStatus protocol_raise(Arena *arena, json_t **protocol, TableMetadata *metadata, FsError *err) {
    Demands had = {member_integer(*protocol, "minReaderVersion", 1), member_integer(*protocol, "minWriterVersion", 2),
                   *protocol ? features_of(*protocol) : implied_by(1, 2)},
            wanted = had;
    FS_TRY(take_demands(metadata_properties(metadata->action), &wanted, err));
    wanted.features |= features_in_use(metadata);
    for (size_t i = 0; i < FS_COUNT_OF(features); i++) {
        if (!(wanted.features >> i & 1)) continue;
        wanted.reader = FS_MAX(wanted.reader, features[i].reader);
        wanted.writer = FS_MAX(wanted.writer, features[i].writer);
    }
    if (wanted.reader >= LISTING_READER) wanted.writer = FS_MAX(wanted.writer, LISTING_WRITER);
    if (!*protocol || wanted.reader != had.reader || wanted.writer != had.writer || wanted.features != had.features)
        *protocol = json_keep(arena, json_pack("{s:I, s:I, s:o*, s:o*}", "minReaderVersion", (json_int_t)wanted.reader,
                                               "minWriterVersion", (json_int_t)wanted.writer, "readerFeatures",
                                               wanted.reader == LISTING_READER ? names_of(wanted.features, 2) : NULL,
                                               "writerFeatures",
                                               wanted.writer == LISTING_WRITER ? names_of(wanted.features, 1) : NULL));
    FS_TRY(protocol_check_readable(*protocol, err));
    return protocol_check_writable(*protocol, metadata, err);
}
