/* SET and RESET. */
#include <stdlib.h>

#include "base/secrets.h"
#include "catalog/config_keys.h"
#include "session/commands.h"

static bool mentions_secret(const char *text) {
    static const char *const words[] = {"secret", "password", "token", "accesskey", "access.key", "encryption.key"};
    for (size_t i = 0; i < FS_COUNT_OF(words); i++)
        if (strcasestr(text, words[i])) return true;
    return false;
}

/* As Spark's default spark.redaction.regex and spark.sql.redaction.options.regex have it. */
static const char *redacted(const char *key, const char *value) {
    bool is_secret = mentions_secret(key) || mentions_secret(value) || strcasestr(key, "url") ||
                     strcasestr(value, "url") || has_secret_url(value);
    return is_secret ? "*********(redacted)" : value;
}

static FsStatus set_key(Statement *statement, Config *config, const char *key, const char *value) {
    Place variable;
    FS_TRY(catalog_variable_place(&statement->access, (NameList){&key, 1}, &variable));
    if (catalog_get(&statement->access, variable)) {
        error_set(statement->err, "UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET", "`%s` is a variable: use SET VARIABLE.",
                  key);
        statement->err->exception = EXCEPTION_ANALYSIS;
        return FS_FAILED;
    }
    if (strcmp(key, "mapred.reduce.tasks") == 0) key = "spark.sql.shuffle.partitions";
    if (strncmp(key, "hivevar:", strlen("hivevar:")) == 0)
        FS_TRY(config_set(config, key + strlen("hivevar:"), value, statement->err));
    else
        FS_TRY(config_set(config, key, value, statement->err));
    ADD_ROW(&statement->rows, key, strstr(key, "fs.s3a.") || has_secret_url(value) ? redacted(key, value) : value);
    return FS_OK;
}

FsStatus run_set(Statement *statement) {
    const Command *command = statement->command;
    Config *config = statement->query->session->config;
    statement->rows = TEXT_ROWS(statement->arena, {"key", &type_string}, {"value", &type_string});
    if (command->text) return set_key(statement, config, command->key, command->text);
    if (command->key) {
        const char *value = config_get(config, statement->access.arena, command->key);
        ADD_ROW(&statement->rows, command->key, redacted(command->key, value ? value : "<undefined>"));
        return FS_OK;
    }
    OptionList entries = config_entries(config, statement->access.arena);
    LIST_EACH (entry, entries) ADD_ROW(&statement->rows, entry->key, redacted(entry->key, entry->value));
    return FS_OK;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(((const ConfigKey *)a)->name, ((const ConfigKey *)b)->name);
}

FsStatus run_show_keys(Statement *statement) {
    Arena *arena = statement->access.arena;
    size_t count;
    const ConfigKey *known = config_keys(&count);
    ConfigKey *keys = arena_copy(arena, known, count * sizeof(ConfigKey));
    qsort(keys, count, sizeof(ConfigKey), compare_keys);
    statement->rows = TEXT_ROWS(statement->arena, {"key", &type_string}, {"value", &type_string},
                                {"meaning", &type_string}, {"Since version", &type_string});
    for (const ConfigKey *key = keys; key < keys + count; key++) {
        const char *value = config_get(statement->query->session->config, arena, key->name);
        const char *meaning = key->fixed     ? "Firesteel takes only the default."
                              : key->choices ? arena_printf(arena, "One of %s.", key->choices)
                                             : "";
        ADD_ROW(&statement->rows, key->name, value ? value : "<undefined>", meaning, "");
    }
    return FS_OK;
}

FsStatus run_reset(Statement *statement) {
    Config *config = statement->query->session->config;
    if (statement->command->key) return config_reset(config, statement->command->key, statement->err);
    OptionList entries = config_entries(config, statement->access.arena);
    LIST_EACH (entry, entries) FS_TRY(config_reset(config, entry->key, statement->err));
    return FS_OK;
}
