/* A session's configuration. Safe to use from several threads. */
#pragma once

#include "data/settings.h"
#include "plan/plan.h"

typedef struct Config Config;

FS_MUST_CHECK FsStatus config_create(Config **out, FsError *err);
void config_destroy(Config *config);

/* Checks the value. A setting that would change results in a way that we do not implement is refused by name; tuning,
 * deployment and users' own keys are stored. */
FS_MUST_CHECK FsStatus config_set(Config *config, const char *key, const char *value, FsError *err);
void config_unset(Config *config, const char *key);

/* What is set at the first call of this is what `config_reset` goes back to. */
void config_keep_as_initial(Config *config);
FS_MUST_CHECK FsStatus config_reset(Config *config, const char *key, FsError *err);

/* The value that was set, else Spark's default, else NULL. */
const char *config_get(Config *config, Arena *arena, const char *key);
/* What has been set. */
OptionList config_entries(Config *config, Arena *arena);
bool config_is_modifiable(const char *key);

/* A size as Spark's settings write it: "1048576", "64k", "10MB", "-1". Units are powers of 1024. */
FS_MUST_CHECK bool byte_size_parse(Bytes text, int64_t *out);

FS_MUST_CHECK FsStatus config_sql_settings(Config *config, SqlSettings *out, FsError *err);
