#include "catalog/config.h"

#include <pthread.h>
#include <stdlib.h>
#include <strings.h>

#include "catalog/config_keys.h"
#include "data/time_zone.h"
#include "text/number_text.h"

typedef struct Entry {
    struct Entry *next;
    const char *value; /* follows the key */
    char key[];
} Entry;

struct Config {
    pthread_mutex_t lock;
    Entry *entries; /* sorted by key */
    Arena arena;
    OptionList initial;
};

static FsStatus fail_for_memory(FsError *err) {
    return fs_fail(err, "UNABLE_TO_ACQUIRE_MEMORY", "No memory is left for the configuration.");
}

FsStatus config_create(Config **out, FsError *err) {
    if (!(*out = malloc(sizeof(Config)))) return fail_for_memory(err);
    **out = (Config){.lock = PTHREAD_MUTEX_INITIALIZER};
    return FS_OK;
}

void config_destroy(Config *config) {
    for (Entry *entry; (entry = config->entries); free(entry)) config->entries = entry->next;
    arena_free(&config->arena);
    pthread_mutex_destroy(&config->lock);
    free(config);
}

bool byte_size_parse(Bytes text, int64_t *out) {
    static const char units[] = "kmgtp";
    text = text_trim(text);
    if (text.size > 0 && ascii_lower(text.data[text.size - 1]) == 'b') text.size--;
    const char *unit = text.size > 0 ? memchr(units, ascii_lower(text.data[text.size - 1]), strlen(units)) : NULL;
    if (unit) text.size--;
    return integer_parse(text, false, out) &&
           !__builtin_mul_overflow(*out, INT64_C(1) << (unit ? 10 * (unit - units + 1) : 0), out);
}

static bool is_among(const char *value, const char *choices) {
    Bytes word = text_trim(bytes_of(value));
    for (; *choices; choices += strspn(choices, ", ")) {
        size_t size = strcspn(choices, ",");
        if (size == word.size && strncasecmp(choices, word.data, size) == 0) return true;
        choices += size;
    }
    return false;
}

/* What Spark calls the key's type if the value does not have it, else NULL. */
static const char *mismatched_type(ConfigKind kind, const char *value) {
    int64_t number;
    switch (kind) {
    case CONFIG_BOOLEAN: return is_among(value, "true, false") ? NULL : "boolean";
    case CONFIG_INT:
        return integer_parse(text_trim(bytes_of(value)), false, &number) && number == (int32_t)number ? NULL : "int";
    case CONFIG_SIZE: return byte_size_parse(bytes_of(value), &number) ? NULL : "bytes in BYTE";
    default: return NULL;
    }
}

#define INVALID_VALUE "The value '%s' in the config \"%s\" is invalid. "

static FsStatus check_value(const ConfigKey *key, const char *name, const char *value, FsError *err) {
    const TimeZone *zone;
    const char *type = mismatched_type(key->kind, value);
    if (type)
        return fs_fail(err, "INVALID_CONF_VALUE.TYPE_MISMATCH", INVALID_VALUE "It should be a/an '%s' value.", value,
                       name, type);
    if (key->kind == CONFIG_CHOICE && !is_among(value, key->choices))
        return fs_fail(err, "INVALID_CONF_VALUE.OUT_OF_RANGE_OF_OPTIONS", INVALID_VALUE "It should be one of '%s'.",
                       value, name, key->choices);
    if (key->kind == CONFIG_ZONE && time_zone_find(bytes_of(value), &zone, err) != FS_OK)
        return fs_fail(err, "INVALID_CONF_VALUE.TIME_ZONE", INVALID_VALUE "Cannot resolve the given timezone.", value,
                       name);
    if (key->fixed && !(key->fallback && is_among(value, key->fallback)))
        return fs_unsupported(err, "Setting \"%s\" to '%s'", name, value);
    return FS_OK;
}

/* Removes the key's entry, and puts `added` in its place unless that is NULL. */
static void replace(Config *config, const char *key, Entry *added) {
    pthread_mutex_lock(&config->lock);
    Entry **link = &config->entries;
    while (*link && strcmp((*link)->key, key) < 0) link = &(*link)->next;
    Entry *removed = *link && strcmp((*link)->key, key) == 0 ? *link : NULL;
    if (removed) *link = removed->next;
    if (added) {
        added->next = *link;
        *link = added;
    }
    pthread_mutex_unlock(&config->lock);
    free(removed);
}

FsStatus config_set(Config *config, const char *key, const char *value, FsError *err) {
    const ConfigKey *known = config_key_find(key);
    if (known) FS_TRY(check_value(known, key, value, err));
    size_t key_size = strlen(key) + 1, value_size = strlen(value) + 1;
    Entry *entry = malloc(sizeof(Entry) + key_size + value_size);
    if (!entry) return fail_for_memory(err);
    entry->value = memcpy(mempcpy(entry->key, key, key_size), value, value_size);
    replace(config, key, entry);
    return FS_OK;
}

void config_unset(Config *config, const char *key) { replace(config, key, NULL); }

/* The caller holds the lock. */
static const char *current_value(const Config *config, const char *key) {
    for (const Entry *entry = config->entries; entry; entry = entry->next)
        if (strcmp(entry->key, key) == 0) return entry->value;
    const ConfigKey *known = config_key_find(key);
    return !known ? NULL : known->kind == CONFIG_ZONE ? time_zone_default_name() : known->fallback;
}

const char *config_get(Config *config, Arena *arena, const char *key) {
    pthread_mutex_lock(&config->lock);
    const char *value = current_value(config, key);
    if (value) value = arena_string(arena, bytes_of(value));
    pthread_mutex_unlock(&config->lock);
    return value;
}

OptionList config_entries(Config *config, Arena *arena) {
    OptionList list = {0};
    pthread_mutex_lock(&config->lock);
    for (const Entry *entry = config->entries; entry; entry = entry->next)
        list_push(arena, &list,
                  (Option){arena_string(arena, bytes_of(entry->key)), arena_string(arena, bytes_of(entry->value))});
    pthread_mutex_unlock(&config->lock);
    return list;
}

void config_keep_as_initial(Config *config) {
    Arena arena = arena_make(NULL);
    OptionList entries = config_entries(config, &arena);
    pthread_mutex_lock(&config->lock);
    bool is_first = config->initial.count == 0;
    if (is_first) {
        config->arena = arena;
        config->initial = entries;
    }
    pthread_mutex_unlock(&config->lock);
    if (!is_first) arena_free(&arena);
}

FsStatus config_reset(Config *config, const char *key, FsError *err) {
    pthread_mutex_lock(&config->lock);
    OptionList initial = config->initial;
    pthread_mutex_unlock(&config->lock);
    LIST_EACH (entry, initial)
        if (strcmp(entry->key, key) == 0) return config_set(config, key, entry->value, err);
    config_unset(config, key);
    return FS_OK;
}

bool config_is_modifiable(const char *key) {
    const ConfigKey *known = config_key_find(key);
    return known && !known->fixed;
}

FsStatus config_sql_settings(Config *config, SqlSettings *out, FsError *err) {
    pthread_mutex_lock(&config->lock);
    *out = (SqlSettings){.ansi = is_among(current_value(config, CONFIG_ANSI), "true"),
                         .last_map_key_wins = is_among(current_value(config, CONFIG_MAP_KEY_POLICY), "last_win"),
                         .ignores_corrupt_files = is_among(current_value(config, CONFIG_IGNORE_CORRUPT_FILES), "true"),
                         .ignores_missing_files = is_among(current_value(config, CONFIG_IGNORE_MISSING_FILES), "true"),
                         .json_keeps_nulls = is_among(current_value(config, CONFIG_JSON_IGNORE_NULL_FIELDS), "false"),
                         .size_of_null_is_null = is_among(current_value(config, CONFIG_LEGACY_SIZE_OF_NULL), "false"),
                         .case_sensitive = is_among(current_value(config, CONFIG_CASE_SENSITIVE), "true"),
                         .timestamp_means_ntz = is_among(current_value(config, CONFIG_TIMESTAMP_TYPE), "timestamp_ntz"),
                         .binary_as_bytes = is_among(current_value(config, CONFIG_BINARY_AS_BYTES), "true"),
                         .classic = is_among(current_value(config, CONFIG_CLASSIC), "true")};
    out->recursion_limit = (uint32_t)strtol(current_value(config, CONFIG_RECURSION_LIMIT), NULL, 10);
    out->shuffle_partitions = (int32_t)strtol(current_value(config, CONFIG_SHUFFLE_PARTITIONS), NULL, 10);
    out->adapts_partitions = is_among(current_value(config, CONFIG_ADAPTIVE), "true") &&
                             is_among(current_value(config, CONFIG_MERGE_PARTITIONS), "true");
    out->keeps_decimal_scale = is_among(current_value(config, CONFIG_PRECISION_LOSS), "false");
    out->double_quoted_names = out->ansi && is_among(current_value(config, CONFIG_DOUBLE_QUOTED_NAMES), "true");
    FsStatus status = time_zone_find(bytes_of(current_value(config, CONFIG_TIME_ZONE)), &out->zone, err);
    pthread_mutex_unlock(&config->lock);
    return status;
}
